"""Number literals, read and printed as MLIR does."""

from __future__ import annotations

import math
from functools import lru_cache

from castopt.semantics.formats import FLOATS, FloatFormat, Format, IntFormat
from castopt.semantics.scalars import Number, decode, encode, to_integer

_F64 = FLOATS["f64"]


@lru_cache(maxsize=4096)
def read_number(text: str, number_format: Format) -> int | None:
    """The bits of a literal, or None if it is not one of this format."""
    width = number_format.width
    try:
        if text in ("true", "false"):
            return int(text == "true") if width == 1 else None
        if "0x" in text or isinstance(number_format, IntFormat):
            value = int(text, 16 if "0x" in text else 10)
            lowest = -(1 << width >> 1) if isinstance(number_format, IntFormat) else 0
            return value % (1 << width) if lowest <= value < 1 << width else None
        # MLIR reads a decimal float as an f64 first, whatever its type.
        double = float(text)
        numerator, denominator = abs(double).as_integer_ratio()
    except (ValueError, OverflowError):
        return None
    return encode(Number(math.copysign(1, double) < 0, numerator, 1 - denominator.bit_length()), number_format)


@lru_cache(maxsize=4096)
def print_number(bits: int, number_format: Format) -> str:
    if isinstance(number_format, FloatFormat):
        return _print_float(bits, number_format)
    if number_format.name == "i1":
        return "true" if bits else "false"
    return str(to_integer(bits, number_format, signed=number_format.name[0] != "u"))


def _print_float(bits: int, float_format: FloatFormat) -> str:
    """Prints six digits if they give the bits back, else as many as the format needs, else the bits in hex."""
    number = decode(bits, float_format)
    as_double = None if number.special else encode(number, _F64)
    if as_double is not None and not (double := decode(as_double, _F64)).special:
        value = math.copysign(math.ldexp(double.magnitude, double.exponent), -1 if double.negative else 1)
        for text in (f"{value:.5e}".replace("e", "0e"), _all_digits(value, 2 + float_format.precision * 59 // 196)):
            if "." in text and read_number(text, float_format) == bits:
                return text
    return f"0x{bits:0{(float_format.width + 3) // 4}X}"


def _all_digits(value: float, count: int) -> str:
    significand, _, power = f"{abs(value):.{count - 1}e}".partition("e")
    digits, exponent = significand.replace(".", "").rstrip("0") or "0", int(power)
    zeros = exponent + 1 - len(digits)
    if exponent < -3 or zeros > 3 or exponent >= count:
        text = f"{digits[0]}.{digits[1:] or '0'}E{exponent:+d}"
    elif exponent < 0:
        text = f"0.{'0' * (-exponent - 1)}{digits}"
    else:
        text = digits + "0" * zeros if zeros >= 0 else f"{digits[: exponent + 1]}.{digits[exponent + 1 :]}"
    return f"-{text}" if value < 0 else text
