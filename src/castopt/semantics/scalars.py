"""Exact conversion of single numbers, given and returned as bit patterns."""

import math
from typing import NamedTuple

from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.formats import FloatFormat, IntFormat

NEAREST_EVEN = "to_nearest_even"
ROUNDING_MODES = (NEAREST_EVEN, "downward", "upward", "toward_zero", "to_nearest_away")  # in arith's order


class Number(NamedTuple):
    """The value is magnitude * 2**exponent with a sign, unless `special` is "inf" or "nan"."""

    negative: bool
    magnitude: int = 0
    exponent: int = 0
    special: str = ""


def convert(bits: int, conversion: Conversion) -> int | None:
    """Returns None if the result is poison, is unspecified, or has no encoding."""
    source, target, kind = conversion.source, conversion.target, conversion.kind
    if kind is Kind.BITS:
        return bits
    if isinstance(source, FloatFormat):
        number = decode(bits, source)
    else:
        value = to_integer(bits, source, conversion.signed_source)
        if _breaks_flag(bits, conversion):
            return None
        number = Number(value < 0, abs(value))
    if isinstance(target, FloatFormat):
        result = encode(number, target, conversion.rounding or NEAREST_EVEN)
        specials = {number.special, decode(result, target).special} if result is not None else set()
        if "inf" in specials and "may-saturate" in conversion.flags:
            return None
        return None if any(f"n{special}" in conversion.flags for special in specials) else result
    if kind is Kind.NONZERO:
        return None if number.special == "nan" else int(bool(number.magnitude or number.special))
    whole = _whole(number, conversion)
    return None if whole is None else whole % (1 << target.width)


def as_float(bits: int, float_format: FloatFormat) -> float:
    """Decodes the bits of a float that is at most 64 bits wide."""
    number = decode(bits, float_format)
    magnitude = float(number.special) if number.special else math.ldexp(number.magnitude, number.exponent)
    return -magnitude if number.negative else magnitude


def to_integer(bits: int, number_format: IntFormat, signed: bool) -> int:
    return bits - (1 << number_format.width) if signed and bits >> (number_format.width - 1) else bits


def _breaks_flag(bits: int, conversion: Conversion) -> bool:
    source, flags = conversion.source, conversion.flags
    assert isinstance(source, IntFormat)
    for flag, signed in (("nsw", True), ("nuw", False)):
        if flag in flags:
            allowed = conversion.target_values(signed)
            if not allowed.low <= to_integer(bits, source, signed) <= allowed.high:
                return True
    return "nneg" in flags and to_integer(bits, source, signed=True) < 0


def _whole(number: Number, conversion: Conversion) -> int | None:
    allowed, saturates = conversion.target_values(), conversion.kind is Kind.SATURATE
    if number.special:
        limit = allowed.low if number.negative else allowed.high
        return limit if saturates and number.special == "inf" else None
    magnitude = _in_units(number, 0, NEAREST_EVEN if saturates else "toward_zero")
    value = -magnitude if number.negative else magnitude
    if saturates:
        return min(max(value, allowed.low), allowed.high)
    return value if conversion.kind is Kind.WRAP or allowed.low <= value <= allowed.high else None


def decode(bits: int, float_format: FloatFormat) -> Number:
    specials, stored = float_format.specials, _stored_bits(float_format)
    top = (1 << float_format.exponent_bits) - 1
    if float_format.is_scale:
        return Number(False, special="nan") if bits == top else Number(False, 1, bits - float_format.bias)
    negative, field = bool(bits >> (float_format.width - 1)), bits >> stored & top
    leading = 1 << (float_format.precision - 1)
    fraction = bits & (leading - 1)
    if specials == "ieee" and field == top:
        return Number(negative, special="nan" if fraction else "inf")
    if (specials, field, fraction) == ("fn", top, leading - 1) or (specials, negative, field, fraction) == _FNUZ_NAN:
        return Number(negative, special="nan")
    return Number(negative, fraction | (leading if field else 0), float_format.lowest_bit + max(field - 1, 0))


_FNUZ_NAN = ("fnuz", True, 0, 0)


def encode(number: Number, float_format: FloatFormat, rounding: str = NEAREST_EVEN) -> int | None:
    """Returns None for a value outside a format that has no infinity, since targets disagree on the result."""
    if float_format.is_scale:
        return _encode_scale(number, float_format)
    if number.special:
        return _encode_special(number, float_format)
    precision, lowest = float_format.precision, float_format.lowest_bit
    unit = max(number.magnitude.bit_length() + number.exponent - precision, lowest) if number.magnitude else lowest
    significand = _in_units(number, unit, rounding)
    if significand >> precision:
        significand, unit = significand >> 1, unit + 1
    if significand << (unit - lowest) > float_format.largest:
        if not float_format.has_infinity:
            return None
        if _goes_outward(rounding, number.negative):
            return _encode_special(number._replace(special="inf"), float_format)
        return encode(Number(number.negative, float_format.largest, lowest), float_format)
    field = unit - lowest + 1 if significand >> (precision - 1) else 0
    negative = number.negative and (significand > 0 or float_format.has_negative_zero)
    return _pack(negative, field, significand, float_format)


def _in_units(number: Number, unit: int, rounding: str) -> int:
    """The magnitude as a multiple of 2**unit, rounded."""
    shift = unit - number.exponent
    if shift <= 0:
        return number.magnitude << -shift
    whole, rest = divmod(number.magnitude, 1 << shift)
    half = 1 << (shift - 1)
    if rounding == NEAREST_EVEN:
        return whole + (rest > half or (rest == half and whole % 2 == 1))
    if rounding == "to_nearest_away":
        return whole + (rest >= half)
    return whole + (rest > 0 and _goes_outward(rounding, number.negative))


def _goes_outward(rounding: str, negative: bool) -> bool:
    return rounding not in ("toward_zero", "upward" if negative else "downward")


def _encode_special(number: Number, float_format: FloatFormat) -> int | None:
    top, leading = (1 << float_format.exponent_bits) - 1, 1 << (float_format.precision - 1)
    if number.special == "inf":
        return _pack(number.negative, top, leading, float_format) if float_format.has_infinity else None
    if float_format.specials == "fnuz":
        return _pack(True, 0, 0, float_format)
    quiet = leading | leading >> 1 if float_format.has_infinity else 2 * leading - 1
    return _pack(number.negative, top, quiet, float_format) if float_format.has_nan else None


def _encode_scale(number: Number, float_format: FloatFormat) -> int | None:
    """Only a power of two is encoded, since lowerings differ in how they round to a scale."""
    if number.special or number.negative or number.magnitude.bit_count() != 1:
        return None
    field = number.magnitude.bit_length() - 1 + number.exponent + float_format.bias
    return field if 0 <= field < (1 << float_format.exponent_bits) - 1 else None


def _stored_bits(float_format: FloatFormat) -> int:
    """The bits of the significand that are stored: f80 stores the leading one too."""
    return float_format.width - 1 - float_format.exponent_bits


def _pack(negative: bool, field: int, significand: int, float_format: FloatFormat) -> int:
    stored = _stored_bits(float_format)
    return negative << (float_format.width - 1) | field << stored | significand % (1 << stored)
