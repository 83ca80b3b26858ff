"""Which roundings may be dropped, and what is left of the widening when one is."""

from __future__ import annotations

from castopt.analysis.casts import Cast, as_cast, contraction_fed_by
from castopt.dialects.casts import CastSpelling
from castopt.ir.core import Operation
from castopt.ir.types import Type
from castopt.passes import flows
from castopt.passes.folds import Fold, spell
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import Kept, Outcome, protected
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


def is_narrowing(cast: Cast) -> bool:
    conversion = cast.conversion
    if conversion.is_float:
        return not conversion.is_lossless
    return conversion.is_integer and conversion.source.width > conversion.target.width > 0


def why_keep_widening(cast: Cast, rewriter: Rewriter) -> Outcome:
    narrow, options = cast.conversion.source, rewriter.options
    if not isinstance(narrow, FloatFormat):
        if not options.integers:
            return Kept(f"passing through {narrow.name} wraps or quantises, which is no rounding")
    elif narrow.is_scale:
        return Kept(f"{narrow.name} is a scale, and rounding to it is deliberate")
    elif narrow.width < options.min_bits:
        return Kept(f"passing through {narrow.name} is quantisation, as it has fewer than {options.min_bits} bits")
    if multiply := contraction_fed_by(cast.result):
        return Kept(f"this is how a contraction of {narrow.name} values is written", multiply)
    return None


def why_keep_narrowing(cast: Cast, rewriter: Rewriter) -> Outcome:
    if cast.op.is_protected:
        return protected(cast.op)
    if cast.conversion.rounding:
        return Kept(f"the narrowing asks for the rounding mode {cast.conversion.rounding}", cast.op)
    flow, step = rewriter.analysis(flows.through_memory), cast
    for _ in range(_LONGEST_CONSTANT_CHAIN):
        origin = flow.origin(step.source)
        if origin and flow.is_constant(origin):
            return Kept("the narrowing rounds a constant, and that rounding is kept", cast.op)
        if (earlier := as_cast(origin.op if origin else None)) is None:
            break
        step = earlier
    return None


def fold_onto(wide: Type, made_by: Operation, widening: Cast, rewriter: Rewriter) -> Fold | Kept:
    """What a widening becomes when it is given a value of the type `wide`, which the op `made_by` takes."""
    conversion, source = widening.conversion, format_of(wide)
    assert source is not None
    direct = conversion._replace(source=source, flags=conversion.flags - {"nneg"})
    shrinks = conversion.is_integer and conversion.target.width <= source.width
    either = (direct, direct._replace(signed_source=not direct.signed_source)) if shrinks else (direct,)
    narrowing = CastSpelling(made_by.form.spec, conversion._replace(source=source, target=conversion.source))
    return spell(Composition(source == conversion.target, either), narrowing, widening, wide, rewriter)
