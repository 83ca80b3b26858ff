"""Bounds on a float that hold however it was rounded.

Every format holds -1, 0 and 1, and rounding keeps the order of numbers. So an interval whose ends are among these
and the infinities holds for a value in any precision. An interval says nothing about NaN.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

_ENDS = (-math.inf, -1.0, 0.0, 1.0, math.inf)


class Interval(NamedTuple):
    low: float
    high: float

    def is_within(self, other: Interval) -> bool:
        return other.low <= self.low and self.high <= other.high


ANY_NUMBER = Interval(-math.inf, math.inf)
NOT_NEGATIVE = Interval(0.0, math.inf)
ZERO_TO_ONE = Interval(0.0, 1.0)
UNIT = Interval(-1.0, 1.0)


def around(numbers: Iterable[float]) -> Interval:
    """The smallest interval that holds these numbers."""
    listed = [number for number in numbers if number == number] or [0]  # NaN is left out
    low, high = min(*listed, 1), max(*listed, -1)
    return Interval(max(end for end in _ENDS if end <= low), min(end for end in _ENDS if end >= high))


def union(intervals: Iterable[Interval]) -> Interval:
    return around(end for interval in intervals for end in interval)


def negate(x: Interval) -> Interval:
    return Interval(-x.high, -x.low)


def absolute(x: Interval) -> Interval:
    return Interval(max(x.low, -x.high, 0.0), max(-x.low, x.high))


def add(x: Interval, y: Interval) -> Interval:
    return around((x.low + y.low, x.high + y.high))


def multiply(x: Interval, y: Interval) -> Interval:
    # An infinite end stands for numbers that are only large, so its product with zero is zero.
    return around(a * b if a and b else 0.0 for a in x for b in y)


def reciprocal(x: Interval) -> Interval:
    if x.low < 0 < x.high:
        return ANY_NUMBER
    ends = around(1 / end if end else math.inf for end in absolute(x))
    return ends if x.low >= 0 else negate(ends)


def maximum(x: Interval, y: Interval) -> Interval:
    return Interval(max(x.low, y.low), max(x.high, y.high))


def minimum(x: Interval, y: Interval) -> Interval:
    return Interval(min(x.low, y.low), min(x.high, y.high))


def total(terms: Interval) -> Interval:
    """Bounds the sum or the mean of any number of terms."""
    return Interval(0.0 if terms.low >= 0 else -math.inf, 0.0 if terms.high <= 0 else math.inf)
