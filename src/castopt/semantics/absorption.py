"""When an op does a cast's work itself, so that the cast can go."""

from castopt.semantics.algebra import compose
from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.formats import FloatFormat, Format, IntFormat, integers


def input_conversion(source: Format, accumulator: Format, signed: bool) -> Conversion | None:
    """How a contraction widens an input to the type of its accumulator. None if that is no widening."""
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
    """Whether a contraction that reads integers with this sign makes the same of an input without its widening."""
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
    """Whether the numbers from 0 to count - 1 are the same, and all there, in the types at both ends of a cast."""
    if conversion.kind in (Kind.BITS, Kind.NONZERO):
        return False
    counted = integers(0, max(count - 1, 0))
    narrowest = conversion.at_index_width(32)
    return counted.fits(narrowest.source_values()) and counted.fits(narrowest.target_values())
