"""From the ops that a search chose to the ops that are to blame."""

from __future__ import annotations

import math
from collections.abc import Sequence

from castopt.diagnosis.result import Finding
from castopt.diagnosis.search import Search
from castopt.diagnosis.sites import Sites, can_be_marked
from castopt.diagnosis.symptoms import KINDS, Symptom, narrow_type
from castopt.diagnosis.trials import Trials
from castopt.ir.core import Operation
from castopt.ir.spec import Role
from castopt.report.origins import python_line
from castopt.report.remark import Neighbour
from castopt.syntax.parser import ParsedModule

_MEASURED_ALONE = 3  # findings, as each costs a compilation
_KEEP_A_ROUNDING = ("relied-on", "loop-condition", "too-many-versions", "between-devices")
_NO_GAIN = 0.9
_NOTABLE_GROWTH = 1.0  # the error doubles


class Findings:
    def __init__(self, module: ParsedModule, sites: Sites, trials: Trials, search: Search) -> None:
        self._module, self._sites, self._trials, self._search = module, sites, trials, search

    def of_choice(self, measures_each: bool) -> list[Finding]:
        """One for each group of chosen ops, worst first."""
        groups = [(self._first_cause(group), group) for group in self._sites.groups(self._search.chosen)]
        groups.sort(key=lambda pair: (-self._harm(*pair), pair[0].start))
        for _, group in groups[:_MEASURED_ALONE] if measures_each else ():
            self._trials.error(group)
        return [self._finding(op, group, None) for op, group in groups]

    def of_failure(self) -> list[Finding]:
        """Where the error still grows with all in f32 that can be, and what stands in the way."""
        history, growth = self._trials.promoted(self._search.chosen).history, self._search.growth
        reasons = {op.start: kept.reason for op, kept in history.kept.items() if op.role is not Role.CAST}
        # A cast that promotion adds has the place of its op.
        relied_on = ((op, kept) for op, kept in history.kept.items() if kept.code in _KEEP_A_ROUNDING and not op.erased)
        reasons |= {maker.start: kept.reason for op, kept in relied_on if (maker := op.operands[0].op)}
        obstacles = {op: reason for op in self._sites.all if (reason := reasons.get(op.start) or _obstacle(op))}
        blamed = [op for op in obstacles if growth[op] > _NOTABLE_GROWTH or self._meets_overflow(op)]
        blamed.sort(key=lambda op: (not self._meets_overflow(op), -growth[op]))
        if not blamed:
            # An overflow in a result, or in a buffer, is beyond any promotion.
            overflows = [op for op in self._sites.all if self._begins(op, "overflow")]
            blamed = overflows or sorted(obstacles, key=lambda op: (self._rank(op), -growth[op]))[:_MEASURED_ALONE]
        return [self._finding(op, [], obstacles.get(op)) for op in blamed]

    def _first_cause(self, group: Sequence[Operation]) -> Operation:
        """A narrowing in front of the group goes with it, and may be where the fault begins."""
        narrowings = [feeder for op in group for feeder in self._sites.feeders[op] if feeder.role is Role.CAST]
        candidates = [*group, *(op for op in narrowings if self._search.symptoms.of(op).kind != "rounding")]
        return min(candidates, key=self._rank)

    def _rank(self, op: Operation) -> tuple[int, bool, float, int]:
        kind = self._search.symptoms.of(op).kind
        return KINDS.index(kind), not self._begins(op, kind), -self._search.growth.get(op, 0), op.start

    def _begins(self, op: Operation, kind: str) -> bool:
        """Whether an op has this symptom, and is not just given it."""
        given = (self._search.symptoms.of(feeder).kind for feeder in self._sites.feeders[op] if feeder is not op)
        return self._search.symptoms.of(op).kind == kind and (kind == "rounding" or kind not in given)

    def _meets_overflow(self, op: Operation) -> bool:
        return any(self._search.symptoms.of(site).kind == "overflow" for site in (op, *self._sites.feeders[op]))

    def _harm(self, cause: Operation, group: Sequence[Operation]) -> float:
        """The largest error of the trials in which only ops of this group were missing."""
        chosen = self._search.chosen
        rest = chosen.difference(group)
        errors = [error for ops, error in self._trials.errors.items() if rest <= ops and not chosen <= ops]
        return max(errors, default=math.inf if self._search.symptoms.of(cause).kind == "overflow" else 0.0)

    def _finding(self, op: Operation, group: Sequence[Operation], obstacle: str | None) -> Finding:
        kind, what = self._symptom(op, group)
        place = self._module.source.diagnostic("warning", op.start, what)
        error = self._trials.errors.get(frozenset(group)) if group else None
        if error and math.isfinite(error) and error > _NO_GAIN * self._trials.error(()):
            error = None  # it helps only together with others
        wide = tuple(neighbour(other, self._module) for other in group)
        origin = python_line(op, self._module.forms.aliases)
        return Finding(kind, op.name, place.location, what, origin, wide, error, obstacle, place.source_line)

    def _symptom(self, op: Operation, group: Sequence[Operation]) -> Symptom:
        symptom, growth = self._search.symptoms.of(op), self._search.growth.get(op, 0)
        if symptom.kind in ("long-sum", "rounding") and group and math.isinf(self._harm(op, group)):
            return Symptom("overflow", f"overflows {narrow_type(op)} or gives NaN, in a value that was not recorded")
        if symptom.kind == "rounding" and growth > _NOTABLE_GROWTH:
            return symptom._replace(text=f"{symptom.text}, and the error grows {2**growth:,.0f} times here")
        return symptom


def neighbour(op: Operation, module: ParsedModule) -> Neighbour:
    return Neighbour(op.name, module.source.locate(op.start))


def _obstacle(op: Operation) -> str | None:
    if op.is_protected:
        return "castopt.keep protects it"
    return None if can_be_marked(op) else "castopt does not know that this op computes the same in f32"
