"""When a float op gives the same result in the type that its operands were widened from."""

from __future__ import annotations

import struct
from collections.abc import Sequence

from castopt.analysis.expressions import Expressions
from castopt.analysis.ops.casts import Cast
from castopt.analysis.ops.computations import Computation
from castopt.dialects.predicates import orders_nans
from castopt.ir.core import Operation, Value
from castopt.ir.reasons import MatchFailure
from castopt.ir.types import Scalar, Type
from castopt.retype.literals import not_held
from castopt.retype.policy import Constants
from castopt.rewrite import computations
from castopt.rewrite.rewriter import Prepared, Rewriter
from castopt.semantics import scalars
from castopt.semantics.algebra import Composition
from castopt.semantics.computations import ROUNDED_ONCE
from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.formats import FLOATS, FloatFormat, format_of
from castopt.semantics.narrowing import is_narrow_float_op_exact


class FloatArithmetic:
    """Assumes that every value fits the narrow type, except the result of an op that rounds, such as `addf`."""

    narrowings: Sequence[Conversion] = ()

    def __init__(self, model: Cast, expressions: Expressions, old: Type, new: Type, rewriter: Rewriter) -> None:
        wide, narrow = format_of(old), format_of(new)
        assert isinstance(wide, FloatFormat)
        assert isinstance(narrow, FloatFormat)
        self._wide, self._narrow, self._is_rounded, self._rewriter = wide, narrow, expressions.is_rounded, rewriter
        self.constants = Constants(Conversion(Kind.ROUND, wide, narrow), back=Conversion(Kind.ROUND, narrow, wide))

    def narrowed(self, computation: Computation) -> Prepared | MatchFailure | None:
        op, name = computation.op, computation.name
        if orders_nans(op):
            return MatchFailure("inexact", f"'{op.name}' tells NaNs apart, and a cast may change them", op)
        if not all(self._is_held(number) for number in computation.inputs if not isinstance(number, Value)):
            return not_held(Scalar(self._narrow.name), op)
        if any(self._is_rounded(op.operands[index]) for index in computation.data):
            return MatchFailure(
                "rounded-twice", f"'{op.name}' is given a result that {self._narrow.name} may not hold", op
            )
        if not is_narrow_float_op_exact(name, self._narrow, self._wide):
            return MatchFailure(
                "rounded-twice",
                f"{self._wide.name} is too short for '{op.name}' to round as it does in {self._narrow.name}",
                op,
            )
        return computations.clearing_flags(op, self._rewriter) if name in ROUNDED_ONCE else None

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

    def remainder(self, cast: Cast) -> Composition | None:
        conversion = cast.conversion
        is_plain = "may-saturate" not in conversion.flags and conversion.rounding in ("", scalars.NEAREST_EVEN)
        is_narrowing = conversion.is_float and conversion.target == self._narrow
        return Composition(is_identity=True) if is_plain and is_narrowing else None
