"""Finds the pass or option that would remove a cast, by trying it."""

from __future__ import annotations

from collections.abc import Iterable

from castopt.analysis.cache import Analyses
from castopt.analysis.ops.casts import as_cast
from castopt.analysis.origins import MOVES, is_parameter
from castopt.ir.core import Operation
from castopt.ir.reasons import Kept
from castopt.ir.spec import CAST_ROLES, Role
from castopt.ir.types import INDEX
from castopt.pipeline import Run, Step, parse_pipeline
from castopt.semantics.formats import is_packed

_EXACT, _INEXACT = "canonicalize", "remove-redundant-casts"
BY_CALLER = "canonicalize{arguments=true}"
PROMOTION = "promote-floats{ops=all}"


class Hints:
    """Edits the module that it is given. Casts are named by their offset in the source.

    An option is tried only if a reason suggests it, since each trial takes about as long as a pass.
    """

    def __init__(self, run: Run, survivors: Iterable[int]) -> None:
        self.passes: dict[int, str] = {}
        self._left = set(survivors)
        self._run, self._steps, self._is_spoilt = run, list(run.steps), False
        self._is_settled = not run.history.is_full
        run.history.limit = None
        self._try(_EXACT, keeps=True)
        reasons = list(run.history.kept.items())
        if any(_is_on_index(op) for op, _ in reasons):
            self._try(f"{_EXACT}{{index-bitwidth=64}}")
        if any(kept.code == "does-not-lower" for _, kept in reasons):
            self._try("fold-casted-alloc")
        by_caller = self.removed_by(BY_CALLER) if self._left and self._narrows_an_argument() else set()
        self._try(_INEXACT, keeps=True)
        # Why even remove-redundant-casts leaves a cast.
        reasons = [(op, kept) for op, kept in self._fresh().history.kept.items() if op.spans and not op.erased]
        self.kept = {op.start: kept for op, kept in reasons}
        for option in self._likely_options(reasons):
            self._try(f"{_INEXACT}{{{option}}}")
        self.passes.update(dict.fromkeys(by_caller & self._left, BY_CALLER))  # a new signature is the last resort

    def _narrows_an_argument(self) -> bool:
        flow = Analyses(self._run.module.ops).flow(MOVES)
        casts = (cast for op in self._run.module.ops() if (cast := as_cast(op)))
        narrowed = (cast.source for cast in casts if cast.conversion.target.width <= cast.conversion.source.width)
        return any(origin and is_parameter(origin) for origin in map(flow.origin, narrowed))

    def _likely_options(self, reasons: list[tuple[Operation, Kept]]) -> list[str]:
        ops = self._run.module.ops() if self._left else []
        codes = {kept.code for _, kept in reasons}
        widened = [
            cast.source for op in ops if (cast := as_cast(op)) and cast.conversion.is_float and not cast.is_narrowing
        ]
        analyses, with_casts = Analyses(self._run.module.ops), {op.fence.op for op in ops if op.role in CAST_ROLES}
        flow = analyses.flow(MOVES | {Role.COMMUTING, Role.ALLOC})
        makers = (origin.op for value in widened if (origin := flow.origin(value)) and origin.op)
        likely = {
            "min-bits=8": "quantisation" in codes,
            "min-bits=4": any(kept.code == "quantisation" and _is_under_a_byte(op) for op, kept in reasons),
            "narrow-ops=true": "emulation" in codes,
            "integers=true": "integer" in codes,
            "calls=true": any(_may_meet_a_cast(op, with_casts, analyses) for op in ops if op.role is Role.CALL),
            "widen-ops=true": any(maker.role in (Role.ARITHMETIC, Role.ALLOC) for maker in makers),
        }
        return [option for option, is_likely in likely.items() if is_likely]

    def _try(self, passes: str, keeps: bool = False) -> None:
        removed = self.removed_by(passes, keeps)
        self.passes.update(dict.fromkeys(removed, passes))
        self._left -= removed

    def removed_by(self, passes: str, keeps: bool = False) -> set[int]:
        """Which of the casts that are left more passes remove. Later trials see the edits only if `keeps`."""
        (step,) = parse_pipeline(passes)
        if not self._left or self._is_implied(step):
            return set()
        run = self._fresh()
        if keeps:
            self._steps.append(step)
            self._is_settled = True
        reasons = dict(run.history.kept)
        if not run.apply(step).changed:
            run.history.kept = run.history.kept if keeps else reasons
            return set()
        self._is_spoilt = not keeps
        return self._left - {op.start for op in run.module.ops() if op.role in CAST_ROLES and op.spans}

    def _is_implied(self, step: Step) -> bool:
        """Whether the last pass has done all that this one would."""
        last = self._steps[-1] if self._steps and self._is_settled else None
        if last is None or last.anchors or last.disabled or last.options != step.options:
            return False
        return last.pass_ is step.pass_ or (last.pass_.name, step.pass_.name) == (_INEXACT, _EXACT)

    def _fresh(self) -> Run:
        if self._is_spoilt:
            self._run, self._is_spoilt = Run(self._run.module.as_read()), False
            for step in self._steps:
                self._run.apply(step)
        return self._run


def _is_on_index(op: Operation) -> bool:
    return any(value.type and value.type.scalar == INDEX for value in (*op.operands[:1], *op.results))


def _is_under_a_byte(op: Operation) -> bool:
    return any(is_packed(value.type) for value in (*op.operands[:1], *op.results))


def _may_meet_a_cast(call: Operation, with_casts: set[Operation | None], analyses: Analyses) -> bool:
    callee = analyses.symbols.of(call)
    near = (*(value.op for value in call.operands), *(user for value in call.results for user, _ in value.uses))
    return callee is not None and (callee.op in with_casts or any(op and op.role in CAST_ROLES for op in near))
