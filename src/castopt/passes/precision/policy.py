"""The policy of dropping roundings: values that are narrow only between narrowings and widenings become wide."""

from __future__ import annotations

from functools import cache

from castopt.analysis.flow.edges import Edge
from castopt.analysis.flow.sums import is_sum
from castopt.analysis.memory.buffers import sets_its_destination
from castopt.analysis.ops.casts import Cast
from castopt.analysis.origins import Flow
from castopt.analysis.targets import Targets
from castopt.ir.attributes import words_attribute
from castopt.ir.core import Operation, Use
from castopt.ir.reasons import MatchFailure, Outcome
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Scalar, Type
from castopt.passes.precision.round_trips import as_widening, fold_onto, why_keep_narrowing, why_keep_widening
from castopt.retype.cost import NO_MORE_CASTS
from castopt.retype.policy import GONE, Constants, Fold, Policy
from castopt.rewrite.casts import Caster, caster_like, spelling_for
from castopt.rewrite.options import TARGET
from castopt.rewrite.rewriter import Rewriter
from castopt.semantics.conversion import Conversion
from castopt.semantics.formats import FLOATS, IntFormat, format_of

ACCUMULATOR_BITS = 32


def widening(model: Cast, wide: Type, defined_by: Operation, flow: Flow, rewriter: Rewriter) -> Policy:
    """The policy for widenings like `model`. A fold may use the dialect of `defined_by`, which takes the wide value."""
    old, is_signed = model.source_type.scalar, _is_signed(model.conversion)
    forth = model.conversion._replace(target=format_of(wide) or model.conversion.target, flags=frozenset())
    back = forth._replace(source=forth.target, target=forth.source)

    def source(cast: Cast) -> Fold | MatchFailure:
        if not cast.is_narrowing or cast.source_type.scalar != wide:
            reason = f"some of the elements are cast from {cast.source_type.scalar}, not {wide}"
            return MatchFailure("other-cast", reason, cast.op)
        if failure := why_keep_narrowing(cast, rewriter):
            return failure
        if cast.changes_only_elements:
            return GONE
        # A cast that also changes strides or sizes stays to do that.
        spelling = spelling_for([forth._replace(source=forth.target)], [cast.spelling], cast.op, rewriter)
        return spelling if isinstance(spelling, MatchFailure) else Fold(spelling)

    def sink(cast: Cast) -> Fold | MatchFailure | None:
        if as_widening(cast.op) is None or _is_signed(cast.conversion) != is_signed:
            return None
        return why_keep_widening(cast, rewriter) or fold_onto(
            cast.source_type.with_scalar(wide), defined_by, cast, rewriter
        )

    def constraint(edge: Edge) -> Outcome:
        return _why_not_accumulate(edge.op, forth, rewriter) if edge.role is Role.CONTRACTION else None

    def to_new(use: Use, edge: Edge) -> Caster | None:
        return caster_like(model, [forth], wide, rewriter) if _may_widen_operand(use, edge, flow) else None

    @cache
    def narrowing() -> Caster | None:
        return caster_like(model, [back, back._replace(signed_source=not back.signed_source)], old, rewriter)

    return Policy(
        old,
        wide,
        flow,
        NO_MORE_CASTS,  # Dropping a rounding is worthwhile even if as many casts are left.
        source=source,
        sink=sink,
        constraint=constraint,
        constants=Constants(forth, short_lists=True),
        to_new=to_new,
        to_old=lambda _: narrowing(),
        key=is_signed,
    )


def _may_widen_operand(use: Use, edge: Edge, flow: Flow) -> bool:
    """Whether a widening may be added for an operand: only for arithmetic, a sum, or a loop's initial value."""
    if edge.op.has(Trait.REDUCES) or edge.role is Role.SUM:
        return Role.SUM in flow.roles and use[0] is edge.op and is_sum(edge.op)
    return use in edge.entries or (edge.role is Role.ARITHMETIC and Role.ARITHMETIC in flow.roles)


def accumulator_type(widening: Cast, contraction: Operation) -> Type | MatchFailure:
    conversion = widening.conversion
    if conversion.source.width >= ACCUMULATOR_BITS:
        return MatchFailure("accumulator-width", f"an accumulator has at most {ACCUMULATOR_BITS} bits", contraction)
    if conversion.target.width <= ACCUMULATOR_BITS:
        return widening.result_type.scalar
    target = conversion.target
    if not isinstance(target, IntFormat):
        return Scalar("f32")
    return Scalar("i32" if target.is_signless else "si32" if target.is_signed else "ui32")


def _why_not_accumulate(op: Operation, widening: Conversion, rewriter: Rewriter) -> Outcome:
    narrow, wide = widening.source, widening.target
    if wide == FLOATS["tf32"] or wide.width > ACCUMULATOR_BITS:
        return MatchFailure(
            "accumulator-type", f"'{op.name}' cannot accumulate in {wide.name} instead of {narrow.name}", op
        )
    if not sets_its_destination(op):
        reason = f"'{op.name}' combines its result with what its {narrow.name} destination holds"
        return MatchFailure("store-method", reason, op)
    if isinstance(narrow, IntFormat):
        is_unsigned = "cast_unsigned" in words_attribute(op, "cast") or not (narrow.is_signless or narrow.is_signed)
        if is_unsigned == widening.signed_source:
            return MatchFailure("accumulator-sign", f"'{op.name}' and the widening do not agree on the sign", op)
    return rewriter.memo(Targets).why_not_widen(op, rewriter.option(TARGET))


def _is_signed(widening: Conversion) -> bool:
    return widening.signed_source or widening.is_float
