"""The goal of a web that is narrow only between narrowings or accumulators, and widenings."""

from __future__ import annotations

from castopt.analysis.flow.sums import is_sum
from castopt.analysis.flow.transfers import Transfer
from castopt.analysis.memory.buffers import sets_its_destination
from castopt.analysis.ops.casts import Cast, as_cast
from castopt.analysis.origins import Flow
from castopt.analysis.targets import Targets
from castopt.ir.attributes import words_attribute
from castopt.ir.core import Operation, Pin, Use, Value
from castopt.ir.reasons import Kept, Outcome
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Scalar, Type
from castopt.passes.precision.harm import objections_to
from castopt.passes.precision.policy import as_widening, fold_onto, why_keep_narrowing, why_keep_widening
from castopt.retype.goal import Goal, cast_like, needed_by
from castopt.retype.plan import Constants, Entry, Fold, NewCast, Plan
from castopt.retype.price import Price
from castopt.rewrite import build
from castopt.rewrite.options import TARGET
from castopt.rewrite.rewriter import Rewriter
from castopt.semantics.formats import FLOATS, IntFormat, format_of

ACCUMULATOR_BITS = 32


def accumulator_type(widening: Cast, contraction: Operation) -> Type | Kept:
    conversion = widening.conversion
    if conversion.source.width >= ACCUMULATOR_BITS:
        return Kept("accumulator-width", f"an accumulator has at most {ACCUMULATOR_BITS} bits", contraction)
    if conversion.target.width <= ACCUMULATOR_BITS:
        return widening.result_type.scalar
    target = conversion.target
    if not isinstance(target, IntFormat):
        return Scalar("f32")
    return Scalar("i32" if target.is_signless else "si32" if target.is_signed else "ui32")


class WideGoal(Goal):
    def __init__(self, origins: Flow, widening: Cast, wide: Type, made_by: Operation, rewriter: Rewriter) -> None:
        """`made_by` is the cast that `wide` was taken from, whose dialect new casts may use."""
        self._is_signed = _is_signed(widening)
        flow = rewriter.analyses.flow(origins.roles | {Role.CONTRACTION})
        super().__init__(flow, widening.source_type.scalar, wide, rewriter, self._is_signed)
        self._model, self._made_by, self._origins = widening, made_by, origins
        target = format_of(wide) or widening.conversion.target
        self._widening = forth = widening.conversion._replace(target=target, flags=frozenset())
        back = forth._replace(source=target, target=forth.source)
        self.constants = Constants(forth, short_lists=True)
        self._forth = build.new_spelling([forth], widening, rewriter)
        self._back = build.new_spelling([back, back._replace(signed_source=not back.signed_source)], widening, rewriter)

    def why_not_wider(self) -> Outcome:
        if self._widening.is_lossless or self._widening.is_integer:
            return None
        return Kept("not-wider", f"{self.new} does not hold every {self.old}", self._made_by)

    def fold(self, cast: Cast) -> Fold | Kept:
        if as_widening(cast.op) is None or _is_signed(cast) != self._is_signed:
            return needed_by(cast.op, self.old)
        wide = cast.source_type.with_scalar(self.new)
        return why_keep_widening(cast, self.rewriter) or fold_onto(wide, self._made_by, cast, self.rewriter)

    def why_not_skip(self, cast: Cast) -> Outcome:
        if not cast.is_narrowing or cast.source_type.scalar != self.new:
            reason = f"some of the elements are cast from {cast.source_type.scalar}, not {self.new}"
            return Kept("other-cast", reason, cast.op)
        return why_keep_narrowing(cast, self.rewriter)

    def carry(self, transfer: Transfer) -> Outcome:
        return self._why_not_accumulate(transfer.op) if transfer.role is Role.CONTRACTION else None

    def _why_not_accumulate(self, op: Operation) -> Outcome:
        if self._widening.target == FLOATS["tf32"] or self._widening.target.width > ACCUMULATOR_BITS:
            return Kept("accumulator-type", f"'{op.name}' cannot accumulate in {self.new} instead of {self.old}", op)
        if not sets_its_destination(op):
            return Kept(
                "store-method", f"'{op.name}' combines its result with what its {self.old} destination holds", op
            )
        is_unsigned = "cast_unsigned" in words_attribute(op, "cast") or _is_unsigned(self.old)
        if self._widening.is_integer and is_unsigned == self._is_signed:
            return Kept("accumulator-sign", f"'{op.name}' and the widening do not agree on the sign", op)
        return self.rewriter.memo(Targets).why_not_widen(op, self.rewriter.option(TARGET))

    def cast_in(self, value: Value, use: Use, transfer: Transfer) -> NewCast | None:
        if transfer.role is Role.ARITHMETIC and Role.ARITHMETIC in self.flow.roles:
            widening = self._widened(value, Entry.AT_SOURCE)
            return widening if widening and self._stays_narrow(value) else None
        if transfer.op.has(Trait.REDUCES) or transfer.role is Role.SUM:
            may_enter = Role.SUM in self.flow.roles and use[0] is transfer.op and is_sum(transfer.op)
        else:
            may_enter = use in transfer.entries
        return self._widened(value, Entry.IF_NEEDED) if may_enter else None

    def _widened(self, value: Value, entry: Entry) -> NewCast | None:
        return cast_like(self._model, self._forth, value, self.new, self.rewriter, entry)

    def _stays_narrow(self, value: Value) -> bool:
        """Whether an operand of narrow arithmetic needs a widening of its own."""
        if value.pin is Pin.FROZEN or value.home is None:
            return False
        origin = self._origins.origin(value)
        if cast := as_cast(origin.op if origin else None):
            return self.why_not_skip(cast) is not None
        return origin is not None and not self.flow.is_constant(origin)

    def cast_back(self, value: Value, transfer: Transfer) -> NewCast | None:
        return cast_like(self._model, self._back, value, self.old, self.rewriter)

    def why_not_worthwhile(self, plan: Plan, price: Price) -> Outcome:
        """A rounding less is worth as many casts as before, unless arithmetic gets wider.

        A wide sum is asked for by an option, and always converts more elements: its input instead of its result.
        """
        if Role.SUM in self.flow.roles:
            return price.too_many_casts() if price.casts > 0 else None
        if any(node.transfer and node.transfer.role is Role.ARITHMETIC for node in plan.actions):
            return super().why_not_worthwhile(plan, price)
        if price.casts > 0:
            return price.too_many_casts()
        return price.too_many_elements() if price.added and price.elements > 0 else None

    def objections(self, plan: Plan) -> dict[Operation, Kept]:
        return objections_to(plan, self.flow, self._widening, self.rewriter)


def _is_signed(widening: Cast) -> bool:
    return widening.conversion.signed_source or widening.conversion.is_float


def _is_unsigned(scalar: Type) -> bool:
    number = format_of(scalar)
    return isinstance(number, IntFormat) and not (number.is_signless or number.is_signed)
