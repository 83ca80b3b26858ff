"""What the back ends that a target names cannot run, or run much slower. `semantics.dots` has the observations."""

from __future__ import annotations

from collections.abc import Sequence

from castopt.analysis.cache import Analyses
from castopt.analysis.cost import element_count
from castopt.analysis.flow.solver import Solver
from castopt.analysis.ops.constants import splat_of
from castopt.analysis.origins import MOVES
from castopt.dialects.dimensions import convolution_of, factors_of, keeps_innermost, listed_dimensions, shape_of
from castopt.ir.core import Operation, Value
from castopt.ir.reasons import Kept, Outcome
from castopt.ir.spec import Role, Trait
from castopt.semantics.dots import Convolution, Dot, iree_objection, moves_innermost, xla_objection

_OBJECTORS = {
    "portable": (xla_objection, iree_objection),
    "xla-cpu": (xla_objection,),
    "iree": (iree_objection,),
    "any": (),
}
_FORWARDING = (Role.GENERIC, Role.CONTROL, Role.BRANCH, Role.CALL)
_LONGEST_CUT = 4


class Targets:
    def __init__(self, analyses: Analyses) -> None:
        self._has_dots = any(op.form.spec.computes == "dot" for op in analyses.ops())
        self._flow = analyses.flow(MOVES | {Role.CALL, Role.COMMUTING})
        self._is_transposed_before = Solver[Value, bool](_TransposedBefore(analyses)).fact
        self._is_transposed_after = Solver[Value, bool](_TransposedAfter(analyses)).fact

    def why_not_widen(self, op: Operation, target: str) -> Outcome:
        """Why a contraction should keep its result narrow."""
        if op.computes not in ("dot", "convolution") or not _OBJECTORS[target]:
            return None
        if (described := self._described(op)) is None:
            return Kept("target", f"the dimensions of '{op.name}' are not known, so it may not run wide", op)
        reasons = (objection(described) for objection in _OBJECTORS[target])
        return next((Kept("target", reason, op) for reason in reasons if reason), None)

    def why_keep_narrowing(self, wide: Sequence[Value], target: str) -> Outcome:
        """A narrowing keeps XLA from folding a transpose into a dot that is wide already."""
        for value in wide if self._has_dots and xla_objection in _OBJECTORS[target] else ():
            origin = self._flow.origin(value)
            dot = origin.op if origin and origin.op and origin.op.computes == "dot" else None
            described = (
                self._described(dot)
                if dot and dot.result.known_type.scalar != dot.operands[0].known_type.scalar
                else None
            )
            if isinstance(described, Dot) and (reason := xla_objection(described)):
                runs_alone = xla_objection(described._replace(result_is_transposed=False)) is None
                return Kept("target", reason, dot) if runs_alone else None
        return None

    def _described(self, op: Operation) -> Dot | Convolution | None:
        if op.computes == "convolution":
            return convolution_of(op)
        if (factors := factors_of(op)) is None:
            return None
        left = op.operands[0]
        transposed = self._is_transposed_before(left), self._is_transposed_after(op.result)
        return Dot(left.known_type.scalar.text, *factors, *transposed, _is_cut(op.result))


def _is_cut(result: Value) -> bool:
    """Whether the views that are all its use keep less than half of it. Sizes that are not static decide nothing."""
    part = result
    for _ in range(_LONGEST_CUT):
        users = part.users()
        if len(users) == 1 and users[0].role is Role.VIEW and users[0].results:
            part = users[0].result
    kept, whole = element_count(part), element_count(result)
    return whole.is_exact and 2 * kept.number < whole.number


def _is_transpose(op: Operation) -> bool:
    """Whether XLA may write a transpose for an op, that moves the innermost dimension."""
    if op.computes in ("transpose", "broadcast"):
        listed, shape = listed_dimensions(op), shape_of(op.operands[0].type) or ()
        if listed is None:
            return True
        if op.computes == "broadcast":
            return list(listed) != sorted(listed)
        return sorted(listed) != list(range(len(shape))) or moves_innermost(shape, listed)
    if op.computes == "gather":
        return not keeps_innermost(op)
    return op.computes in ("convolution", "window") or op.role is Role.OPAQUE or op.has(Trait.CATCH_ALL)


class _TransposedBefore:
    """Whether a value may come from a transpose that XLA moves past what is in between."""

    def __init__(self, analyses: Analyses) -> None:
        self._transfers = analyses.transfers

    def initial(self, value: Value) -> bool:
        return value.owner is not None and _is_transpose(value.owner)

    def inputs(self, value: Value) -> Sequence[Value]:
        op, transfer = value.op, self._transfers.into(value)
        if transfer and transfer.role in (*_FORWARDING, Role.VIEW):
            return [source.operands[index] for source, index in transfer.sources]
        if op is None or op.role is Role.CONTRACTION or op.has(Trait.SUMS):
            return ()
        return [operand for operand in op.operands if not _is_spread(operand)] or op.operands

    def update(self, value: Value, fact: bool, inputs: Sequence[bool]) -> bool:
        """A transpose moves past an elementwise op only if all its full-size operands have one."""
        op = value.op
        is_elementwise = op is not None and op.role is Role.ARITHMETIC and not all(map(_is_spread, op.operands))
        return fact or (all(inputs) if is_elementwise else any(inputs))


def _is_spread(value: Value) -> bool:
    return value.op is not None and (value.op.role is Role.CONSTANT or value.op.computes == "broadcast")


class _TransposedAfter:
    """Whether a value may go into a transpose or a contraction, through ops that XLA may drop."""

    def __init__(self, analyses: Analyses) -> None:
        self._transfers = analyses.transfers

    def initial(self, value: Value) -> bool:
        return any(_is_transpose(op) or op.computes == "dot" for op, _ in value.uses)

    def inputs(self, value: Value) -> Sequence[Value]:
        reached: list[Value] = []
        for op, index in value.uses:
            transfer = self._transfers.taking((op, index))
            others = (operand for operand in op.operands if operand is not value)
            if transfer and transfer.role in (*_FORWARDING, Role.VIEW):
                reached += transfer.targets
            elif op.role in (Role.CAST, Role.ARITHMETIC, Role.COMMUTING) and all(
                splat_of(other) is not None for other in others
            ):
                reached += op.results if shape_of(op.result.type) == shape_of(value.type) else ()
        return reached

    def update(self, value: Value, fact: bool, inputs: Sequence[bool]) -> bool:
        return fact or any(inputs)
