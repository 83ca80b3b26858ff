"""Asks rules what they would do to a cast, and stops them before their first edit."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NoReturn

from castopt.analysis.ops.effects import is_removable
from castopt.ir.core import Operation, Value, walk
from castopt.ir.spec import CAST_ROLES
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import ModuleRule, Rule


class WouldEdit(Exception):
    """A rewrite that a rule was about to make."""

    def __init__(self, removed: Collection[Operation] = (), changed: Collection[Operation] = ()) -> None:
        self.removed = set(removed)  # the casts that it is sure to remove
        self.touched = {*removed, *changed}


class DryRun(Rewriter):
    """A rewriter that never edits."""

    def ask(self, rules: Sequence[Rule], cast: Operation) -> WouldEdit | None:
        """What the first rule that applies would do. The reasons of those that decline go to the history."""
        source = cast.operands[0].op if cast.operands else None
        for rule in rules:
            if cast.role in rule.roles and (rule.after is None or (source and source.role) in rule.after):
                self.rule = rule
                try:
                    if failure := rule.apply(cast, self):
                        self.history.failures[cast] = failure
                except WouldEdit as rewrite:
                    rewrite.touched |= {cast, source} if source and source.role in CAST_ROLES else {cast}
                    return rewrite
        return None

    def announce(self, removed: Collection[Operation], changed: Collection[Operation] = ()) -> NoReturn:
        raise WouldEdit(removed, changed)

    def replace(self, op: Operation, values: Sequence[Value]) -> None:
        source = op.operands[0].op if op.operands else None
        if source and is_removable(source) and all(_is_left_unused(value, op, values) for value in source.results):
            raise WouldEdit([op, source])
        raise WouldEdit([op])

    def _stop(self, *_: object, **__: object) -> NoReturn:
        raise WouldEdit

    # Every other edit starts by calling one of these methods.
    set_operand = set_type = update_types = set_text = create = erase = add_body = fresh_name = _stop


def _is_left_unused(value: Value, replaced: Operation, replacements: Sequence[Value]) -> bool:
    return value not in replacements and all(user is replaced for user, _ in value.uses)


class DryMerge(DryRun):
    """A dry run of the rule that merges repeated casts. It records each replacement, and lets the rule go on."""

    def repeats(self, rule: ModuleRule, casts: list[Operation]) -> list[Operation]:
        self.rule, self._replaced = rule, list[Operation]()
        rule.apply(casts, self)
        return [part for op in self._replaced for part in (op, *walk(op.regions)) if part.role in CAST_ROLES]

    def replace(self, op: Operation, values: Sequence[Value]) -> None:
        self._replaced.append(op)
