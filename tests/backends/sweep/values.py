"""The numbers that a probe is given, and those that it must give. NumPy and ml_dtypes are the reference.

All numbers are held as f64. A type that no runtime can be handed, such as i4, travels in a *carrier*, such as i8.
"""

from functools import cache

import numpy as np

from castopt.comparison.program import dtype_of
from castopt.semantics.formats import FloatFormat, format_named

_SMALLEST_NORMAL = 2.0**-126


def is_float(name):
    return isinstance(format_named(name), FloatFormat)


def width(name):
    return format_named(name).width


def is_signed(name):
    """To the dialects that read the sign from the type."""
    return is_float(name) or format_named(name).is_signed


def carrier(name):
    if is_float(name):
        return "i8" if width(name) <= 8 else "f64" if width(name) > 64 else name
    bits = next((bits for bits in (1, 8, 16, 32) if width(name) <= bits), 64)
    return f"{name.rstrip('0123456789')}{bits}"


def _limits(name, signed):
    bits = width(name) if width(name) <= 64 else 63
    return (-(2.0 ** (bits - 1)), 2.0 ** (bits - 1)) if signed else (0.0, 2.0**bits)


@cache
def sample(name, signed=True):
    """Every value of a type of up to 16 bits, shuffled. Of a wider one, 65,536 that f32 holds exactly."""
    random, bits = np.random.default_rng(0), width(name)
    patterns = random.permutation(1 << (8 if bits <= 8 else 16)) % (1 << min(bits, 16))
    if not is_float(name):
        low, _ = _limits(name, signed)
        numbers = patterns + max(low, -(2.0**15))
        return numbers * 2.0 ** random.choice([0, 1, min(bits, 63) - 16], len(numbers)) if bits > 16 else numbers
    if bits > 16:
        low_halves = random.choice([0, 1, 0x1000, 0x8000, 0xFFFF], len(patterns))
        return (patterns << 16 | low_halves).astype(np.uint32).view(np.float32).astype(float)
    return patterns.astype(np.uint8 if bits <= 8 else np.uint16).view(dtype_of(name)).astype(float)


def encode(numbers, name):
    """The carrier of these numbers. A float is rounded, and an integer keeps its low bits."""
    held = dtype_of(carrier(name))
    if is_float(name):
        return numbers.astype(held if width(name) > 64 else dtype_of(name)).view(held)
    words = np.where(numbers < 0, numbers.astype(np.int64).view(np.uint64), numbers.astype(np.uint64))
    return (words & 1 if name == "i1" else words).astype(held)


def converted(numbers, name, signed, rounding=np.trunc):
    """Floats as a type holds them. An integer out of range is NaN, which here means that any result will do."""
    if is_float(name):
        return numbers
    low, high = _limits(name, signed)
    whole = rounding(numbers)
    return np.where((low <= whole) & (whole < high), whole, np.nan)


def agree(found, expected, name):
    """Whether a carrier holds the expected numbers. Back ends may flush what is subnormal in f32."""
    wanted = encode(expected, name)
    found = found.reshape(expected.shape)
    if not is_float(name):
        mask = np.uint64((1 << min(width(name), 64)) - 1)
        return bool(np.all(np.isnan(expected) | ((found.astype(np.uint64) ^ wanted.astype(np.uint64)) & mask == 0)))
    if width(name) < 8:
        found = found & (1 << width(name)) - 1
    found, wanted = (side.view(float if width(name) > 64 else dtype_of(name)).astype(float) for side in (found, wanted))
    is_same = (found == wanted) & (np.signbit(found) == np.signbit(wanted))
    is_nan = np.isnan(found) & np.isnan(wanted) if format_named(name).has_nan else np.isnan(expected)
    return bool(np.all(is_same | is_nan | is_subnormal(expected)))


def is_subnormal(numbers):
    return (numbers != 0) & (np.abs(numbers) < _SMALLEST_NORMAL)


def maximum(left, right):
    """As IEEE 754 has it: NaN wins, and 0 is above -0."""
    return np.where(left == right, np.where(np.signbit(left), right, left), np.maximum(left, right))


def minimum(left, right):
    return -maximum(-left, -right)
