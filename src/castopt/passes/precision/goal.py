"""The goal of a web that is narrow only between narrowings or accumulators, and widenings."""

from __future__ import annotations

from castopt.analysis.buffers import sets_its_destination
from castopt.analysis.casts import Cast, as_cast
from castopt.analysis.flow import Flow
from castopt.dialects.legality import may_produce
from castopt.ir.core import Operation, Pin, Value
from castopt.ir.items import words
from castopt.ir.spec import Role
from castopt.ir.types import Scalar, Shaped, Type
from castopt.passes.folds import Fold, spelling_like
from castopt.passes.precision.policy import as_widening, fold_onto, is_narrowing, why_keep_narrowing, why_keep_widening
from castopt.passes.web.goal import Goal
from castopt.passes.web.sums import why_not_sum
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import Kept, Outcome
from castopt.semantics.conversion import Conversion
from castopt.semantics.formats import format_of

ACCUMULATOR_BITS = 32


def accumulator_type(widening: Cast, contraction: Operation) -> Type | Kept:
    conversion = widening.conversion
    if conversion.source.width >= ACCUMULATOR_BITS:
        return Kept(f"an accumulator has at most {ACCUMULATOR_BITS} bits", contraction)
    if conversion.target.width <= ACCUMULATOR_BITS:
        return widening.result_type.scalar
    return Scalar(f"{'f' if conversion.is_float else conversion.target.name.rstrip('0123456789')}{ACCUMULATOR_BITS}")


class WideGoal(Goal):
    changes_rounding = True

    def __init__(
        self, flow: Flow, seed: Cast, wide: Type, made_by: Operation, rewriter: Rewriter, takes_sums: bool = False
    ) -> None:
        self._signed = seed.conversion.signed_source or seed.conversion.is_float
        super().__init__(flow, seed.source_type.scalar, wide, made_by.form.spec.dialect, (self._signed, takes_sums))
        self._seed, self._made_by, self._rewriter, self._takes_sums = seed, made_by, rewriter, takes_sums
        self._widening = seed.conversion._replace(target=format_of(wide) or seed.conversion.target, flags=frozenset())

    def fold(self, cast: Cast) -> Fold | Kept:
        if as_widening(cast.op) is None or (cast.conversion.signed_source or cast.conversion.is_float) != self._signed:
            return Kept(f"'{cast.op.name}' uses the elements as {self.old}", cast.op)
        wide = cast.source_type.with_scalar(self.new)
        return why_keep_widening(cast, self._rewriter) or fold_onto(wide, self._made_by, cast, self._rewriter)

    def check_cast(self, cast: Cast) -> Outcome:
        if not is_narrowing(cast) or cast.source_type.scalar != self.new:
            return Kept(f"some of the elements are cast from {cast.source_type.scalar}, not {self.new}", cast.op)
        return why_keep_narrowing(cast, self._rewriter)

    def check_contraction(self, op: Operation) -> Outcome:
        if op.role is Role.SUM:
            return why_not_sum(op, self._rewriter) if self._takes_sums else super().check_contraction(op)
        conversion, inputs = self._widening, [value.type for value in op.operands[:2]]
        is_standard = self.new.text != "tf32" and conversion.target.width <= ACCUMULATOR_BITS
        if not is_standard or not may_produce(op.spec, inputs, self.new):
            return Kept(f"'{op.name}' cannot accumulate in {self.new} instead of {self.old}", op)
        if not sets_its_destination(op):
            return Kept(f"'{op.name}' combines its result with what its {self.old} destination holds", op)
        is_unsigned = "cast_unsigned" in words(op.form.attributes.get("cast", ())) or self.old.text.startswith("u")
        if conversion.is_integer and is_unsigned == self._signed:
            return Kept(f"'{op.name}' and the widening do not agree on the sign", op)
        return None

    def constant_conversion(self) -> tuple[Conversion, None] | None:
        return (self._widening, None) if self._widening.is_lossless or self._widening.is_integer else None

    def may_extend(self, value: Value) -> bool:
        seed = self._seed
        if Role.ARITHMETIC not in self.flow.roles or not self._widening.is_lossless:
            return False
        if spelling_like(seed, self.old, self.new, self._rewriter) is None:
            return False
        kinds = [type_.kind if isinstance(type_, Shaped) else "" for type_ in (value.type, seed.source_type)]
        feeds_arithmetic = any(op.role is Role.ARITHMETIC for op, _ in value.uses)
        if kinds[0] != kinds[1] or not feeds_arithmetic or value.pin is Pin.FROZEN or value.home is None:
            return False
        origin = self.flow.origin(value)
        if cast := as_cast(origin.op if origin else None):
            return self.check_cast(cast) is not None
        return origin is not None and not self.flow.is_constant(origin)
