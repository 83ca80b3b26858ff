"""Integer ranges. A range is a run of bit patterns that may wrap around, so it is neither signed nor unsigned."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.formats import IntFormat


class Bounds(NamedTuple):
    """The numbers from `low` to `high`, both included."""

    low: int
    high: int

    def holds(self, number: int) -> bool:
        return self.low <= number <= self.high

    def within(self, other: Bounds) -> bool:
        return other.low <= self.low and self.high <= other.high


def limits(width: int, signed: bool) -> Bounds:
    low = -(1 << width >> 1) if signed else 0
    return Bounds(low, low + (1 << width) - 1)


class IntRange(NamedTuple):
    """The low `width` bits of each number from `low` to `high`. It says nothing of poison. Make one with `span`."""

    width: int
    low: int
    high: int

    @property
    def size(self) -> int:
        return self.high - self.low + 1

    @property
    def is_constant(self) -> bool:
        return self.low == self.high

    def holds(self, number: int) -> bool:
        """Whether the low bits of a number are among the patterns."""
        return (number - self.low) % (1 << self.width) < self.size

    def read(self, signed: bool) -> Bounds:
        """The least and the greatest number that the patterns stand for."""
        whole = limits(self.width, signed)
        low = (self.low - whole.low) % (1 << self.width) + whole.low
        high = low + self.high - self.low
        return Bounds(low, high) if high <= whole.high else whole

    def fits(self, width: int, signed: bool) -> bool:
        """Whether the low bits, extended with this sign, give the value back."""
        return self.read(signed).within(limits(width, signed))


def span(width: int, low: int, high: int) -> IntRange:
    whole = limits(width, signed=True)
    if not 0 <= high - low < whole.high - whole.low:
        return IntRange(width, *whole)
    start = (low - whole.low) % (1 << width) + whole.low
    return IntRange(width, start, start + high - low)


def anything(width: int) -> IntRange:
    return IntRange(width, *limits(width, signed=True))


def not_negative(width: int, below: int | None = None) -> IntRange:
    """The range of a size, a position or an id."""
    largest = limits(width, signed=True).high
    return span(width, 0, largest if below is None else min(max(below - 1, 0), largest))


def tightest(candidates: Iterable[IntRange]) -> IntRange:
    """The smallest of several ranges that all hold."""
    return min(candidates, key=lambda candidate: candidate.size)


def union(first: IntRange, second: IntRange) -> IntRange:
    readings = ((first.read(signed), second.read(signed)) for signed in (True, False))
    return tightest(span(first.width, min(a.low, b.low), max(a.high, b.high)) for a, b in readings)


def hull(width: int, patterns: Collection[int]) -> IntRange:
    readings = ([span(width, bits, bits).read(signed).low for bits in patterns] for signed in (True, False))
    return tightest(span(width, min(numbers), max(numbers)) for numbers in readings)


def counter_range(start: IntRange, end: IntRange, step: IntRange, signed: bool = True) -> IntRange:
    """The range of the induction variable of a loop that counts up from `start` and stops before `end`."""
    first, last = start.read(signed).low, end.read(signed).high - 1
    stride = step.read(signed).low
    if start.is_constant and step.is_constant and stride > 0:
        last -= (last - first) % stride
    return span(start.width, first, max(first, last))


def cast_range(conversion: Conversion, source: IntRange) -> IntRange:
    """The range of the result of a cast between integers. The index width must be chosen already."""
    target = conversion.target
    assert isinstance(target, IntFormat)
    if conversion.kind is Kind.NONZERO:
        is_zero = source.is_constant and source.holds(0)
        return span(target.width, 0 if source.holds(0) else 1, 0 if is_zero else 1)
    numbers = source.read(conversion.signed_source)
    if conversion.kind not in (Kind.WRAP, Kind.BITS):
        is_kept = numbers.within(limits(target.width, conversion.signed_target))
        return span(target.width, *numbers) if is_kept else anything(target.width)
    if target.width <= source.width:
        return span(target.width, source.low, source.high)
    if "nneg" in conversion.flags:
        numbers = Bounds(numbers.low, min(numbers.high, limits(source.width, signed=True).high))
    return span(target.width, *numbers)
