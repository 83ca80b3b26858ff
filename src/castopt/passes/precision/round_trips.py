"""Which roundings may be dropped, and what is left of the widening when one is."""

from __future__ import annotations

from castopt.analysis.flow.sums import why_contraction_needs
from castopt.analysis.ops.casts import Cast, as_cast
from castopt.dialects.casts import CastSpelling
from castopt.ir.attributes import MARK, has_attribute
from castopt.ir.core import Operation
from castopt.ir.reasons import MatchFailure, Outcome, protected
from castopt.ir.spec import Role
from castopt.ir.types import Type
from castopt.passes.folds import spell
from castopt.passes.policies import allowed_flow
from castopt.retype.policy import Fold
from castopt.rewrite.options import INTEGERS, MIN_BITS
from castopt.rewrite.rewriter import Rewriter
from castopt.semantics.algebra import Composition
from castopt.semantics.formats import FloatFormat, format_of

_LONGEST_CONSTANT_CHAIN = 8


def as_widening(op: Operation) -> Cast | None:
    cast = as_cast(op)
    if cast is None or not (cast.conversion.is_float or cast.conversion.is_integer):
        return None
    source, target = cast.conversion.source, cast.conversion.target
    return (
        cast
        if 1 < source.width < target.width and (cast.conversion.is_integer or cast.conversion.is_lossless)
        else None
    )


def why_keep_widening(cast: Cast, rewriter: Rewriter) -> Outcome:
    narrow, min_bits = cast.conversion.source, rewriter.option(MIN_BITS)
    if not isinstance(narrow, FloatFormat):
        if not rewriter.option(INTEGERS):
            return MatchFailure("integer", f"passing through {narrow.name} wraps or quantises, which is no rounding")
    elif narrow.is_scale:
        return MatchFailure("scale", f"{narrow.name} is a scale, and rounding to it is deliberate")
    elif narrow.width < min_bits:
        reason = f"passing through {narrow.name} is quantisation, as it has fewer than {min_bits} bits"
        return MatchFailure("quantisation", reason)
    return why_contraction_needs(cast, rewriter.analyses.edges)


def why_keep_narrowing(cast: Cast, rewriter: Rewriter) -> Outcome:
    if cast.op.is_protected:
        return protected(cast.op)
    if rounding := cast.conversion.rounding:
        return MatchFailure("rounding-mode", f"the narrowing asks for the rounding mode {rounding}", cast.op)
    if has_attribute(cast.op, MARK):  # The mark asks for the rounding to be dropped, even that of a constant.
        return None
    flow, step = allowed_flow(rewriter, Role.ALLOC), cast
    for _ in range(_LONGEST_CONSTANT_CHAIN):
        origin = flow.origin(step.source)
        if origin and flow.is_constant(origin):
            return MatchFailure(
                "rounded-constant", "the narrowing rounds a constant, and that rounding is kept", cast.op
            )
        if (earlier := as_cast(origin.op if origin else None)) is None:
            break
        step = earlier
    return None


def fold_onto(wide: Type, defined_by: Operation, widening: Cast, rewriter: Rewriter) -> Fold | MatchFailure:
    """What a widening becomes when it is given a value of the type `wide`, which the op `defined_by` takes."""
    conversion, source = widening.conversion, format_of(wide)
    assert source is not None
    direct = conversion._replace(source=source, flags=conversion.flags - {"nneg"})
    shrinks = conversion.is_integer and conversion.target.width <= source.width
    either = (direct, direct._replace(signed_source=not direct.signed_source)) if shrinks else (direct,)
    narrowing = CastSpelling(defined_by.spec, conversion._replace(source=source, target=conversion.source))
    return spell(Composition(source == conversion.target, either), narrowing, widening, wide, rewriter)
