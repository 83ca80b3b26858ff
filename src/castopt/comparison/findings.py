"""From the ops that a search chose to the ops that are to blame."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from itertools import chain

from castopt.analysis.ops.constants import splat_of
from castopt.analysis.origins import MOVES
from castopt.comparison.errors import count_nans
from castopt.comparison.results.diagnosis import Diagnosis, Finding
from castopt.comparison.sites import can_be_marked, narrow_type
from castopt.comparison.symptoms import KINDS, NOTABLE_GROWTH, Symptom
from castopt.comparison.trials import Trials
from castopt.comparison.versions import Versions
from castopt.ir.core import Operation
from castopt.ir.spec import Role
from castopt.passes.promotion.choice import is_narrow
from castopt.report.names import Names
from castopt.report.remark import Neighbour
from castopt.syntax.locations import python_line
from castopt.syntax.parser import ParsedModule

_MEASURED_ALONE = 3  # findings, as each costs a compilation
_KEEP_A_ROUNDING = ("relied-on", "loop-condition", "too-many-versions", "between-devices")
_READ_MASKS, _READ_EPSILONS = ("add", "subtract", "multiply", "divide", "select"), ("add", "maximum", "clamp")
_NO_GAIN = 0.9
_NEAREST_OPS = 12  # among which a constant that was lost is looked for


class Findings:
    def __init__(self, trials: Trials) -> None:
        self._module, self._sites = trials.baseline.module, trials.sites
        self._trials, self._symptoms = trials, trials.symptoms
        self._chosen: frozenset[Operation] = frozenset()
        self._names = Names(trials.sites.analyses)

    def of_choice(self, chosen: frozenset[Operation], measures_each: bool) -> list[Finding]:
        """One for each group of chosen ops, worst first."""
        self._chosen = chosen
        groups = [(self._first_cause(group), group) for group in self._sites.groups(chosen)]
        groups.sort(key=lambda pair: (-self._harm(*pair), pair[0].start))
        for _, group in groups[:_MEASURED_ALONE] if measures_each else ():
            self._trials.error(frozenset(group))
        return [self._finding(op, group, None) for op, group in groups]

    def of_overflows(self) -> list[Finding]:
        return [self._finding(op, [], None) for op in self._trials.overflows if self._begins(op, "overflow")]

    def of_failure(self, chosen: frozenset[Operation]) -> list[Finding]:
        """Where the error still grows with all in f32 that can be, and what stands in the way."""
        self._trials.suspects(chosen)
        history, growth = self._trials.with_wide(chosen).history, self._symptoms.growth
        reasons = {op.start: failure.reason for op, failure in history.failures.items() if op.role is not Role.CAST}
        # A cast that promotion adds has the place of its op.
        relied_on = (
            (op, failure)
            for op, failure in history.failures.items()
            if failure.code in _KEEP_A_ROUNDING and not op.erased
        )
        reasons |= {
            defining_op.start: failure.reason for op, failure in relied_on if (defining_op := op.operands[0].op)
        }
        obstacles = {op: reason for op in self._sites.all if (reason := reasons.get(op.start) or _obstacle(op))}
        blamed = [op for op in obstacles if growth[op] > NOTABLE_GROWTH or self._meets_overflow(op)]
        blamed.sort(key=lambda op: (not self._meets_overflow(op), -growth[op]))
        # An overflow in a result, or in a buffer, is beyond any promotion.
        if not blamed and (overflows := self.of_overflows() or self._of_infinity_left(chosen)):
            return overflows
        blamed = blamed or sorted(obstacles, key=lambda op: (self._rank(op), -growth[op]))[:_MEASURED_ALONE]
        blamed = blamed or [op for op in self._sites.all if self._loses_values(op)][:_MEASURED_ALONE]
        return [self._finding(op, [], obstacles.get(op)) for op in blamed]

    def _of_infinity_left(self, chosen: frozenset[Operation]) -> list[Finding]:
        """The op at which a NaN or an infinity begins that reaches the outputs, and that the f32 run does not have."""
        narrow, wide = self._symptoms.narrow, self._symptoms.recorded
        broken = [op for op, values in narrow.items() if op in wide and values.not_finite > wide[op].not_finite]
        sound = set(narrow).difference(broken)
        reaching = set(self._sites.walk_upstream(self._sites.results, lambda op: op not in sound))
        op = next((op for op in broken if op in reaching), None)
        if op is None or math.isfinite(self._trials.error(chosen)):
            return []
        if self._symptoms.of(op).kind == "overflow":
            return [self._finding(op, [], None)]
        what = f"gives {'NaN' if narrow[op].nans else 'an infinity'}, because its operands are in {narrow_type(op)}"
        return [self._located("not-finite", op, what)]

    def of_broken_outputs(self) -> list[Finding]:
        """The op at which a NaN or an infinity begins that the outputs have even when the whole model is in f32."""
        trials, dataset = self._trials, self._trials.baseline.dataset
        if count_nans(dataset.samples):
            trials.warnings.append("the inputs hold NaN")
            return []
        recorded = trials.wide_values
        has_nans = any(values.nans for values in recorded.values())
        sound = {op for op, values in recorded.items() if not (values.nans if has_nans else values.infinities)}
        reaching = set(self._sites.walk_upstream(self._sites.results, lambda op: op not in sound))
        broken = [*(() if has_nans else trials.origins_of_infinities()), *(op for op in recorded if op not in sound)]
        op = next((op for op in broken if op in reaching), next(iter(broken), None))
        advice = "start from the f32 model" + (", or give real inputs with --input" if dataset.recipe else "")
        if op is None:
            trials.warnings.append(f"the outputs are NaN or infinite even in f32; {advice}")
            return []
        what = f"gives {'NaN' if has_nans else 'an infinity'} even in f32{self._lost_constant(op)}; {advice}"
        return [self._located("not-finite", op, what)]

    def _lost_constant(self, broken: Operation) -> str:
        """A mask that became infinite when the model was converted, or an epsilon that became zero."""
        upstream = (op for op in self._sites.walk_upstream([broken], lambda _: True) if isinstance(op, Operation))
        near = (op for op in chain([broken], upstream) if op.role is not Role.VIEW or op.computes == "select")
        for op, _ in zip(near, range(_NEAREST_OPS)):
            for operand in filter(is_narrow, op.operands):
                constant = self._sites.analyses.flow(MOVES).origin(operand) or operand
                number = splat_of(constant)
                is_mask = number is not None and math.isinf(number) and op.computes in _READ_MASKS
                if constant.op and (is_mask or (number == 0 and op.computes in _READ_EPSILONS)):
                    line, name = self._module.source.locate(constant.op.start).line, operand.known_type.scalar
                    was = "finite" if is_mask else "an epsilon"
                    return f": the constant in line {line} is {number:g} in {name}, and may have been {was}"
        return ""

    def _first_cause(self, group: Sequence[Operation]) -> Operation:
        """A narrowing upstream of the group goes with it, and may be where the fault begins."""
        narrowings = [feeder for op in group for feeder in self._sites.feeders[op] if feeder.role is Role.CAST]
        candidates = [*group, *(op for op in narrowings if self._symptoms.of(op).kind != "rounding")]
        return min(candidates, key=self._rank)

    def _rank(self, op: Operation) -> tuple[int, bool, float, int]:
        kind = self._symptoms.of(op).kind
        return KINDS.index(kind), not self._begins(op, kind), -self._symptoms.growth.get(op, 0), op.start

    def _begins(self, op: Operation, kind: str) -> bool:
        """Whether an op has this symptom, and is not just given it."""
        given = (self._symptoms.of(feeder).kind for feeder in self._sites.feeders[op] if feeder is not op)
        return self._symptoms.of(op).kind == kind and (kind == "rounding" or kind not in given)

    def _loses_values(self, op: Operation) -> bool:
        return any(self._begins(op, kind) for kind in ("underflow", "whole-numbers"))

    def _meets_overflow(self, op: Operation) -> bool:
        return any(self._symptoms.of(site).kind == "overflow" for site in (op, *self._sites.feeders[op]))

    def _harm(self, cause: Operation, group: Sequence[Operation]) -> float:
        """The largest error of the trials in which only ops of this group were missing."""
        chosen = self._chosen
        rest = chosen.difference(group)
        errors = [error for ops, error in self._trials.errors.items() if rest <= ops and not chosen <= ops]
        return max(errors, default=math.inf if self._symptoms.of(cause).kind == "overflow" else 0.0)

    def _finding(self, op: Operation, group: Sequence[Operation], obstacle: str | None) -> Finding:
        kind, what = self._symptom(op, group)
        error = self._trials.errors.get(frozenset(group)) if group else None
        if error and set(group) != self._chosen and math.inf > error > _NO_GAIN * self._trials.error(frozenset()):
            error = None  # it helps only together with others
        if error == 0 and self._trials.differing:
            error = None  # A few integers may still differ.
        wide = tuple(_neighbour(other, self._module) for other in group)
        return self._located(kind, op, what)._replace(wide_ops=wide, error_if_wide=error, obstacle=obstacle)

    def _located(self, kind: str, op: Operation, what: str) -> Finding:
        return located(kind, op, what, self._module, self._names)

    def _symptom(self, op: Operation, group: Sequence[Operation]) -> Symptom:
        symptom, growth = self._symptoms.of(op), self._symptoms.growth.get(op, 0)
        if symptom.kind in ("long-sum", "rounding") and group and math.isinf(self._harm(op, group)):
            return Symptom("overflow", f"overflows {narrow_type(op)} or gives NaN, in a value that was not recorded")
        if symptom.kind == "rounding" and growth > NOTABLE_GROWTH:
            return symptom._replace(text=f"{symptom.text}, and the error grows {2**growth:,.0f} times here")
        return symptom


def diagnosis_of(trials: Versions, names: Names, wide: Collection[Operation], budget: float, least: float) -> Diagnosis:
    """What any search can say of its choice, with the warnings so far. `least` is the error with those ops wide."""
    baseline, ops = trials.baseline, sorted(wide, key=lambda op: op.start)
    warnings, baseline.warnings = [*baseline.warnings, *trials.warnings], []
    return Diagnosis(
        backend=baseline.backend.name,
        device=str(baseline.device),
        entry=baseline.program.entry,
        inputs=baseline.dataset.origin,
        reference=trials.reference.words,
        max_error=budget,
        error=trials.error(frozenset()),
        not_finite=trials.not_finite,
        integers_differing=trials.differing,
        error_if_wide=least,
        wide_ops=[_neighbour(op, baseline.module) for op in ops],
        wide_names=list(dict.fromkeys(chain.from_iterable(map(names.of, ops)))),
        unnamed_ops=sum(not names.of(op) for op in ops),
        candidates=0,
        findings=[],
        trials=len(trials.errors) - 1,
        warnings=list(dict.fromkeys(warnings)),
        is_repair=False,
    )


def located(kind: str, op: Operation, what: str, module: ParsedModule, names: Names) -> Finding:
    place, origin = module.source.diagnostic("warning", op.start, what), python_line(op, module.forms.aliases)
    return Finding(kind, op.name, place.location, what, origin, (), None, None, place.source_line, names.of(op))


def _neighbour(op: Operation, module: ParsedModule) -> Neighbour:
    return Neighbour(op.name, module.source.locate(op.start))


def _obstacle(op: Operation) -> str | None:
    if op.is_protected:
        return "castopt.keep protects it"
    return None if can_be_marked(op) else "castopt does not know that this op computes the same in f32"
