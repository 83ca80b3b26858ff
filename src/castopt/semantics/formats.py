"""Number formats, and the sets of values that they hold."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from castopt.ir.types import Scalar, Type


class IntFormat(NamedTuple):
    name: str
    width: int  # 0 for index, until a width is chosen

    @property
    def is_index(self) -> bool:
        return self.name == "index"

    @property
    def is_signless(self) -> bool:
        return self.name[0] == "i"

    @property
    def is_signed(self) -> bool:
        """Whether the ops that take the sign from the type read it as signed."""
        return self.name[0] != "u" and self.name != "i1"

    def at_index_width(self, width: int) -> IntFormat:
        return self._replace(width=width) if self.is_index else self

    def values(self, signed: bool) -> ValueSet:
        half = 1 << self.width >> 1
        return integers(-half, half - 1) if signed else integers(0, (1 << self.width) - 1)


class FloatFormat(NamedTuple):
    """A binary float. `specials` says which encodings are not finite numbers.

    ieee: the top exponent holds infinities and NaNs. fn: all ones is NaN. fnuz: what would be -0 is NaN.
    finite: none. scale: an exponent alone, with no sign or zero, and all ones is NaN.
    """

    name: str
    width: int
    exponent_bits: int
    precision: int  # with the leading bit
    bias: int
    specials: str

    @property
    def has_infinity(self) -> bool:
        return self.specials == "ieee"

    @property
    def has_nan(self) -> bool:
        return self.specials != "finite"

    @property
    def is_scale(self) -> bool:
        return self.specials == "scale"

    @property
    def has_negative_zero(self) -> bool:
        return self.specials not in ("fnuz", "scale")

    @property
    def lowest_bit(self) -> int:
        """The exponent of the smallest positive value."""
        return -self.bias if self.is_scale else 2 - self.bias - self.precision

    @property
    def largest(self) -> int:
        """The largest finite value, in units of the smallest positive one."""
        top = (1 << self.exponent_bits) - 1 - (self.specials in ("ieee", "scale"))
        significand = (1 << self.precision) - 1 - (self.specials == "fn")
        return significand << (top if self.is_scale else top - 1)

    def at_index_width(self, width: int) -> FloatFormat:
        return self

    def values(self) -> ValueSet:
        return ValueSet(
            low=1 if self.is_scale else -self.largest,
            high=self.largest,
            unit=self.lowest_bit,
            precision=self.precision,
            infinity=self.has_infinity,
            nan=self.has_nan,
            negative_zero=self.has_negative_zero,
        )


Format = IntFormat | FloatFormat


def storage_bytes(number: Format) -> int:
    return (number.width + 7) // 8


class ValueSet(NamedTuple):
    """The multiples of 2**unit, from `low` to `high` times it, that have at most `precision` significant bits."""

    low: int
    high: int
    unit: int
    precision: int
    infinity: bool = False
    nan: bool = False
    negative_zero: bool = False

    def fits(self, other: ValueSet) -> bool:
        shift = self.unit - other.unit
        return (
            shift >= 0
            and self.precision <= other.precision
            and other.low <= self.low << shift
            and self.high << shift <= other.high
            and self.infinity <= other.infinity
            and self.nan <= other.nan
            and self.negative_zero <= other.negative_zero
        )


def integers(low: int, high: int) -> ValueSet:
    # An end of the range that is even needs fewer bits than its odd neighbour.
    largest_odd = (max(-low, high, 1) - 1) | 1
    return ValueSet(low, high, 0, largest_odd.bit_length())


FLOATS = {
    fields[0]: FloatFormat(*fields)
    for fields in (
        ("f4E2M1FN", 4, 2, 2, 1, "finite"),
        ("f6E2M3FN", 6, 2, 4, 1, "finite"),
        ("f6E3M2FN", 6, 3, 3, 3, "finite"),
        ("f8E3M4", 8, 3, 5, 3, "ieee"),
        ("f8E4M3", 8, 4, 4, 7, "ieee"),
        ("f8E4M3FN", 8, 4, 4, 7, "fn"),
        ("f8E4M3FNUZ", 8, 4, 4, 8, "fnuz"),
        ("f8E4M3B11FNUZ", 8, 4, 4, 11, "fnuz"),
        ("f8E5M2", 8, 5, 3, 15, "ieee"),
        ("f8E5M2FNUZ", 8, 5, 3, 16, "fnuz"),
        ("f8E8M0FNU", 8, 8, 1, 127, "scale"),
        ("bf16", 16, 8, 8, 127, "ieee"),
        ("f16", 16, 5, 11, 15, "ieee"),
        ("tf32", 19, 8, 11, 127, "ieee"),
        ("f32", 32, 8, 24, 127, "ieee"),
        ("f64", 64, 11, 53, 1023, "ieee"),
        ("f80", 80, 15, 64, 16383, "ieee"),
        ("f128", 128, 15, 113, 16383, "ieee"),
    )
}
MAX_INTEGER_WIDTH = (1 << 24) - 1


@cache
def format_named(name: str) -> Format | None:
    if name == "index":
        return IntFormat(name, 0)
    prefix, _, width = name.partition("i")
    if prefix in ("", "s", "u") and width.isdecimal() and len(width) < 9 and 0 < int(width) <= MAX_INTEGER_WIDTH:
        return IntFormat(name, int(width))
    return FLOATS.get(name)


def format_of(type_: Type | None) -> Format | None:
    """The format of a type's elements."""
    scalar = type_.scalar if type_ else None
    return format_named(scalar.name) if isinstance(scalar, Scalar) else None
