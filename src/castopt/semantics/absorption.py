"""Decides when an op already does the work of a cast, so that the cast can be removed."""

from castopt.semantics.algebra import compose
from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.formats import FloatFormat, Format, IntFormat, integers


def input_conversion(source: Format, accumulator: Format, signed: bool) -> Conversion | None:
    """The conversion by which a contraction widens an input to its accumulator type, or None if there is none."""
    if any(isinstance(end, IntFormat) and (end.is_index or not end.is_signless) for end in (source, accumulator)):
        return None
    if isinstance(source, IntFormat) and isinstance(accumulator, FloatFormat):
        return Conversion(Kind.ROUND, source, accumulator, signed, signed)
    if type(source) is not type(accumulator) or source.width >= accumulator.width:
        return None
    if isinstance(source, FloatFormat):
        return Conversion(Kind.ROUND, source, accumulator)
    return Conversion(Kind.WRAP, source, accumulator, signed, signed)


def contraction_absorbs(widening: Conversion, accumulator: Format, signed: bool) -> bool:
    """Whether a contraction that reads integers with this sign gives the same result without this input's widening."""
    direct = input_conversion(widening.source, accumulator, signed)
    if direct is None or not widening.is_lossless:
        return False
    if widening.target != accumulator:
        rest = input_conversion(widening.target, accumulator, signed)
        return rest is not None and any(_does_the_same(way, direct) for way in compose(widening, rest).conversions)
    return _does_the_same(widening, direct)


def _does_the_same(widening: Conversion, direct: Conversion) -> bool:
    has_no_sign = isinstance(widening.source, FloatFormat) or "nneg" in widening.flags
    return has_no_sign or widening.signed_source == direct.signed_source


def iota_absorbs(conversion: Conversion, count: int) -> bool:
    """Whether both types of a cast hold every number from 0 to count - 1 exactly."""
    if conversion.kind in (Kind.BITS, Kind.NONZERO):
        return False
    counted = integers(0, max(count - 1, 0))
    narrowest = conversion.at_index_width(32)
    return counted.fits(narrowest.source_values()) and counted.fits(narrowest.target_values())
