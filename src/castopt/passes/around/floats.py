"""The goal of doing a float expression in the type that its operands were widened from."""

from __future__ import annotations

import struct
from collections.abc import Sequence

from castopt.analysis.cache import Analyses
from castopt.analysis.expressions import Behind, ExpressionFlow
from castopt.analysis.flow.solver import Solver
from castopt.analysis.ops.casts import Cast
from castopt.analysis.ops.computations import Computation
from castopt.dialects.predicates import orders_nans
from castopt.ir.core import Operation, Value
from castopt.ir.reasons import Kept, Outcome
from castopt.ir.spec import Role
from castopt.ir.types import Type
from castopt.passes.around.goal import ExpressionGoal
from castopt.retype import retype_web
from castopt.retype.literals import not_held
from castopt.retype.plan import GONE, Constants, Fold
from castopt.rewrite import computations
from castopt.rewrite.rewriter import Prepared, Rewriter
from castopt.semantics import scalars
from castopt.semantics.computations import ROUNDED_ONCE
from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.formats import FLOATS, FloatFormat, format_of
from castopt.semantics.narrowing import is_narrow_float_op_exact


def narrow_commuting_ops(widening: Cast, narrowing: Cast, roles: frozenset[Role], rewriter: Rewriter) -> Outcome:
    """`truncf(negf(extf %a))` becomes `negf %a`. No op of these roles rounds."""
    flows = rewriter.memo(_flows)
    if roles not in flows:
        flows[roles] = ExpressionFlow(rewriter.analyses, roles, names=())
    if not flows[roles].is_computed(narrowing.source):
        return None  # only views lead to it, so `fold-casts-through-views` has the say
    old, new = narrowing.source_type.scalar, narrowing.result_type.scalar
    goal = FloatGoal(widening, flows[roles], old, new, rewriter)
    return retype_web(narrowing.op, goal, rewriter)


def _flows(_: Analyses) -> dict[frozenset[Role], ExpressionFlow]:
    return {}


class FloatGoal(ExpressionGoal):
    """Every value of the web fits the narrow type, except the result of an op that rounds, such as `addf`."""

    def __init__(self, model: Cast, flow: ExpressionFlow, old: Type, new: Type, rewriter: Rewriter) -> None:
        super().__init__(model, flow, old, new, None, rewriter)
        wide, narrow = format_of(old), format_of(new)
        assert isinstance(wide, FloatFormat)
        assert isinstance(narrow, FloatFormat)
        self._wide, self._narrow = wide, narrow
        self.constants = Constants(Conversion(Kind.ROUND, wide, narrow), back=Conversion(Kind.ROUND, narrow, wide))
        self._rounded = None if ROUNDED_ONCE.isdisjoint(flow.names) else Solver[Value, bool](Behind(flow, self._rounds))

    def narrowed(self, computation: Computation) -> Prepared | Kept | None:
        op, name = computation.op, computation.name
        if orders_nans(op):
            return Kept("inexact", f"'{op.name}' tells NaNs apart, and a cast may change them", op)
        if not all(self._is_held(number) for number in computation.inputs if not isinstance(number, Value)):
            return not_held(self.new, op)
        if any(self._is_rounded(op.operands[index]) for index in computation.data):
            return Kept("rounded-twice", f"'{op.name}' is given a result that {self.new} may not hold", op)
        if not is_narrow_float_op_exact(name, self._narrow, self._wide):
            return Kept(
                "rounded-twice", f"{self.old} is too short for '{op.name}' to round as it does in {self.new}", op
            )
        return computations.promising_nothing(op, self.rewriter) if name in ROUNDED_ONCE else None

    def _rounds(self, value: Value) -> bool:
        computation = self.flow.computation(value.op)
        return computation is not None and computation.name in ROUNDED_ONCE

    def _is_rounded(self, value: Value) -> bool:
        return self._rounded is not None and self._rounded.fact(value)

    def _is_held(self, number: float) -> bool:
        (bits,) = struct.unpack("<Q", struct.pack("<d", number))
        narrow = scalars.convert(bits, Conversion(Kind.ROUND, FLOATS["f64"], self._narrow))
        return (
            narrow is not None and scalars.convert(narrow, Conversion(Kind.ROUND, self._narrow, FLOATS["f64"])) == bits
        )

    def widenings(self, value: Value, user: Operation) -> Sequence[Conversion]:
        return () if self._is_rounded(value) else [Conversion(Kind.ROUND, self._narrow, self._wide)]

    def shortcuts(self, cast: Cast) -> Sequence[Conversion]:
        direct = cast.conversion._replace(target=self._narrow, flags=frozenset(), rounding="")
        return [direct] if direct.kind is Kind.ROUND and direct.is_lossless else ()

    def fold(self, cast: Cast) -> Fold | Kept:
        conversion = cast.conversion
        if (
            conversion.is_float
            and conversion.target == self._narrow
            and "may-saturate" not in conversion.flags
            and conversion.rounding in ("", scalars.NEAREST_EVEN)
        ):
            return GONE
        return self.fold_widened(cast)
