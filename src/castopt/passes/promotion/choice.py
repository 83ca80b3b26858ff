"""Which ops are promoted."""

from __future__ import annotations

from castopt.analysis.flow.sums import is_contraction_multiply, is_running_total
from castopt.analysis.ops.casts import Cast, as_cast
from castopt.analysis.ops.constants import splat_of
from castopt.analysis.origins import MOVES, Flow
from castopt.analysis.rounding.dependence import is_unknown
from castopt.analysis.targets import Targets
from castopt.dialects.accumulators import adds_up_in
from castopt.dialects.targets import why_not_accumulate
from castopt.ir.attributes import is_marked
from castopt.ir.core import Operation, Value
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Scalar
from castopt.passes.precision.round_trips import why_keep_narrowing
from castopt.rewrite.options import PROMOTED_OPS, TARGET
from castopt.rewrite.rewriter import Rewriter
from castopt.semantics.formats import FLOATS

F32 = Scalar("f32")
NARROW = (Scalar("f16"), Scalar("bf16"))

_COMPUTING = (Role.ARITHMETIC, Role.SUM, Role.CONTRACTION, Role.COMPARE)
_BETWEEN = MOVES | {Role.CALL, Role.ALLOC, Role.COMMUTING}


def is_narrow(value: Value) -> bool:
    return value.type is not None and value.type.scalar in NARROW


def is_promotable(op: Operation) -> bool:
    """Whether an op has 16-bit floats, and its definition says that it computes the same thing in f32."""
    computes = op.role in _COMPUTING or op.has(Trait.SUMS) or op.has(Trait.FLOAT_MATH)
    return computes and not op.has(Trait.FIXED_ROUNDING) and any(map(is_narrow, (*op.operands, *op.results)))


def narrow_flow(rewriter: Rewriter) -> Flow:
    """The flow between promoted ops. It follows calls, since the body of a JAX scan is a private function."""
    return rewriter.analyses.flow(_BETWEEN)


class Chooser:
    def __init__(self, rewriter: Rewriter) -> None:
        self._rewriter, self._flow = rewriter, narrow_flow(rewriter)
        self._edges, self._ops = rewriter.analyses.edges, rewriter.option(PROMOTED_OPS)

    def chooses(self, op: Operation) -> bool:
        if not is_promotable(op) or self._is_part_of_a_maximum(op):
            return False
        if not any(map(is_narrow, op.results)):
            # A comparison, or a contraction that is wide already, gains only if a rounding upstream can be dropped.
            return self._wants_wide_inputs(op)
        if self._ops == "marked" or is_marked(op):
            return is_marked(op)
        is_scatter = has_own_body(op) or _is_whole_body_of_unknown_op(op)
        return not is_scatter and (self._ops == "all" or self._adds_up(op))

    def _is_part_of_a_maximum(self, op: Operation) -> bool:
        return op.role is Role.COMPARE and self._edges.taking((op, 0)) is not None

    def keeps_inputs_narrow(self, op: Operation) -> bool:
        """Whether a contraction only gets a wide accumulator."""
        if op.role is not Role.CONTRACTION or self._wants_wide_inputs(op):
            return False
        target = self._rewriter.option(TARGET)
        return not (why_not_accumulate(op, F32, target) or self._rewriter.memo(Targets).why_not_widen(op, target))

    def _wants_wide_inputs(self, op: Operation) -> bool:
        if op.has(Trait.MATRIX_INSTRUCTION) or (self._ops != "all" and not is_marked(op)):
            return False
        narrowings = (self._narrowing_upstream(value) for value in op.operands if is_narrow(value))
        return any(cast and not why_keep_narrowing(cast, self._rewriter) for cast in narrowings)

    def _narrowing_upstream(self, value: Value) -> Cast | None:
        origin = self._flow.origin(value)
        cast = as_cast(origin.op) if origin else None
        return cast if cast and cast.source_type.scalar == F32 else None

    def _adds_up(self, op: Operation) -> bool:
        if op.role is Role.CONTRACTION or op.has(Trait.NORMALIZES):
            return True
        if self._is_sum(op):
            return not adds_up_in(op, FLOATS["f32"])
        return is_contraction_multiply(op, self._edges) or self._ends_a_mean(op)

    def _is_sum(self, op: Operation) -> bool:
        return op.role is Role.SUM or op.has(Trait.SUMS) or is_running_total(op, self._edges)

    def _ends_a_mean(self, op: Operation) -> bool:
        """Whether an op scales a promoted sum by a constant. `sum(x) / 4096` may fit in f16 where the sum does not."""
        if op.computes not in ("divide", "multiply") or len(op.operands) < 2 or not self._is_number(op.operands[1]):
            return False
        narrowing = self._narrowing_upstream(op.operands[0])
        origin = self._flow.origin(narrowing.source) if narrowing else None
        total = origin.op if origin else None
        return total is not None and total.role is not Role.CONTRACTION and self._is_sum(total)

    def _is_number(self, value: Value) -> bool:
        return splat_of(self._flow.origin(value) or value) is not None


def has_own_body(op: Operation) -> bool:
    """Whether a promotable op combines elements in a region, as a scatter does."""
    return bool(op.regions and op.regions[0].blocks) and not op.has_implied_body


def _is_whole_body_of_unknown_op(op: Operation) -> bool:
    """Whether an op is all of a body, such as a scatter's addition. Back ends expect no casts in such a body."""
    is_alone = op.previous is None and op.next is op.block.last
    return is_alone and op.parent is not None and is_unknown(op.parent)
