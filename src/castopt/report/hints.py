"""Finds the pass or option that would remove a cast, by a dry run of its rules on that cast."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

from castopt.analysis.cache import Analyses
from castopt.analysis.origins import MOVES, is_parameter
from castopt.ir.core import Operation, Value
from castopt.ir.spec import CAST_ROLES, Role
from castopt.ir.types import INDEX, is_buffer
from castopt.passes.repeats import merge_repeated_casts
from castopt.pipeline import Run, parse_pipeline
from castopt.rewrite.dry_run import DryMerge, DryRun
from castopt.rewrite.history import History
from castopt.rewrite.rule import Rule

BY_CALLER = "canonicalize{arguments=true}"


class Hints:
    """Tries passes and options on the casts, from the mildest to the strongest.

    A rewrite changes what the rules would do to the casts that are connected to it. So only the first rewrite of each
    group of connected casts gives hints.
    """

    def __init__(self, run: Run, casts: Sequence[Operation], analyses: Analyses) -> None:
        self.passes: dict[Operation, str] = {}  # the value of `--pass` that removes each cast
        self.failures = dict(run.history.failures)  # why even remove-redundant-casts leaves a cast
        self._analyses, self._flow = analyses, analyses.flow(MOVES | {Role.COMMUTING, Role.ALLOC})
        self._touched: set[Operation] = set()  # the casts that some rewrite would change
        self._connected: set[Value] = set()  # the values that are connected to those casts
        casts = [op for op in casts if not op.is_protected]

        exact, settled = _rule_names("canonicalize"), _settled_rules(run)
        if merge_repeated_casts.name not in settled:
            repeats = DryMerge(run.module, {}, History()).repeats(merge_repeated_casts, casts)
            self.passes |= dict.fromkeys(repeats, "canonicalize")
            self._touch(repeats)
        self.failures |= self._ask("canonicalize", casts, exact - settled).failures
        self._ask("canonicalize{index-bitwidth=64}", [op for op in casts if op in self.failures and _is_on_index(op)])
        self._ask("fold-casted-alloc", self._failed_for("does-not-lower"))
        self.failures |= self._ask(
            "remove-redundant-casts", casts, _rule_names("remove-redundant-casts") - exact - settled
        ).failures
        self.failures = {op: failure for op, failure in self.failures.items() if op not in self._touched}

        self._ask("remove-redundant-casts{min-bits=8}", self._failed_for("quantisation"))
        self._ask("remove-redundant-casts{min-bits=4}", self._failed_for("quantisation"))
        self._ask("remove-redundant-casts{narrow-ops=true}", self._failed_for("emulation"))
        self._ask("remove-redundant-casts{integers=true}", self._failed_for("integer"))
        self._ask("remove-redundant-casts{calls=true}", filter(self._comes_from_another_function, casts))
        self._ask("remove-redundant-casts{widen-ops=true}", casts, ["widen-arithmetic"])
        self._ask(BY_CALLER, casts, ["retype-argument"])

    def _ask(self, passes: str, casts: Iterable[Operation], only: Collection[str] | None = None) -> History:
        """Dry-run the rules of a pass on the casts. `only` limits that to the rules with these names."""
        (step,) = parse_pipeline(passes)
        listed = step.pass_.stages(step.options)[-1]
        rules = [rule for rule in listed if isinstance(rule, Rule) and (only is None or rule.name in only)]
        dry_run = DryRun(self._analyses.module, step.options, History())
        dry_run.analyses = self._analyses
        for cast in casts:
            if cast not in self._touched and step.selects(cast) and (rewrite := dry_run.ask(rules, cast)):
                if self._connected.isdisjoint(value for op in rewrite.touched for value in op.results):
                    self.passes |= dict.fromkeys(rewrite.removed, passes)
                self._touch(rewrite.touched)
        return dry_run.history

    def _touch(self, casts: Collection[Operation]) -> None:
        self._touched.update(casts)
        waiting = [value for op in casts for value in op.results]
        while waiting:
            if (value := waiting.pop()) not in self._connected:
                self._connected.add(value)
                waiting += self._neighbours(value)

    def _neighbours(self, value: Value) -> list[Value]:
        """The values across the casts and dataflow edges at a value. Constants and empty tensors connect nothing."""
        if value.op and value.op.role in (Role.CONSTANT, Role.EMPTY):
            return []
        flow, found = self._flow, [self._flow.node(value)]
        for op in (value.op, *value.users()):
            found += (*op.operands[:1], *op.results) if op and op.role in CAST_ROLES else ()
        edges = [flow.into(value)]
        if is_buffer(value.type) and flow.node(value) is value:
            buffer = flow.buffers.analyse(value)
            found += buffer.aliases
            edges += [edge for _, edge in flow.writes(buffer)]
        for edge in filter(None, edges):
            found += (*edge.targets, *(op.operands[index] for op, index in edge.sources))
        return found + [edge.targets[0] for edge in map(flow.taking, value.uses) if edge and edge.targets]

    def _failed_for(self, code: str) -> list[Operation]:
        casts = (
            op
            for op, failure in self.failures.items()
            if failure.code == code and not op.erased and not op.is_protected
        )
        return sorted(casts, key=lambda op: op.start)

    def _comes_from_another_function(self, cast: Operation) -> bool:
        origin = self._flow.origin(cast.operands[0]) if cast.operands else None
        return origin is not None and (origin.op.role is Role.CALL if origin.op else is_parameter(origin))


def _rule_names(passes: str) -> set[str]:
    (step,) = parse_pipeline(passes)
    return {rule.name for rule in step.pass_.stages({})[-1]}


def _settled_rules(run: Run) -> set[str]:
    """The rules that have just declined every cast, with their default options."""
    last = run.steps[-1] if run.steps and not run.history.is_full else None
    if (
        last is None
        or last.anchors
        or last.options
        or last.pass_.name not in ("canonicalize", "remove-redundant-casts")
    ):
        return set()
    return _rule_names(last.pass_.name) - last.disabled


def _is_on_index(op: Operation) -> bool:
    return any(value.type and value.type.scalar == INDEX for value in (*op.operands[:1], *op.results))
