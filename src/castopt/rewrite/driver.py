"""Applies a pass's rules until none has anything left to do."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from castopt.ir.core import Operation
from castopt.ir.spec import Role
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import Rule, Sweep


def run_rules(
    rules: Sequence[Rule | Sweep], roles: Sequence[Role], selects: Callable[[Operation], bool], rewriter: Rewriter
) -> None:
    """Run rounds until one changes nothing, so that the reasons left in the ledger describe the output."""
    sweeps = [rule for rule in rules if isinstance(rule, Sweep)]
    by_role = {role: [rule for rule in rules if isinstance(rule, Rule) and role in rule.roles] for role in roles}

    def is_wanted(op: Operation) -> bool:
        return op.form.role in by_role and not op.erased and not op.is_protected and selects(op)

    module, edits_before = rewriter.module, -1
    while module.edit_count != edits_before:
        edits_before = module.edit_count
        rewriter.begin_round()
        ops = [op for op in module.ops() if op.form.role in by_role and is_wanted(op)]
        for sweep in sweeps:
            rewriter.rule = sweep
            sweep.apply(ops, rewriter)
            rewriter.finish_rule()
        waiting = set(ops)
        for op in ops:
            # An op that an edit touches is revisited at once, unless its turn is still to come.
            waiting.remove(op)
            pending = {op: None}
            while pending:
                current, _ = pending.popitem()
                if is_wanted(current):
                    _visit(current, by_role[current.role], rewriter)
                pending.update((touched, None) for touched in rewriter.worklist if touched not in waiting)
                rewriter.worklist.clear()
    module.flush_resources()


def _visit(op: Operation, rules: list[Rule], rewriter: Rewriter) -> None:
    """Try the rules in order. A later rule's reason for declining replaces an earlier one's."""
    module, ledger = rewriter.module, rewriter.ledger
    edits_before = module.edit_count
    for rule in rules:
        rewriter.rule = rule
        if kept := rule.apply(op, rewriter):
            ledger.kept[op] = kept
        if module.edit_count != edits_before:
            ledger.applications[rule.name] += 1
            ledger.kept.pop(op, None)
            rewriter.finish_rule()
            return
