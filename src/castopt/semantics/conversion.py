"""A conversion between number formats, independent of the dialect that spells it."""

from __future__ import annotations

from enum import IntEnum, auto
from functools import lru_cache
from typing import NamedTuple

from castopt.semantics.formats import FloatFormat, Format, IntFormat, ValueSet, integers


class Kind(IntEnum):
    """What a conversion does with a value that its target cannot represent."""

    WRAP = auto()  # integer to integer: the low bits
    ROUND = auto()  # to a float: the nearest value, unless a rounding mode is given
    TRUNCATE = auto()  # float to integer: towards zero; poison out of range
    SATURATE = auto()  # float to integer: the nearest value in range, ties to even
    NONZERO = auto()  # to i1: whether it differs from zero
    OPEN = auto()  # to an integer: the dialect does not say
    BITS = auto()  # no conversion of values: the same bits


class Conversion(NamedTuple):
    kind: Kind
    source: Format
    target: Format
    signed_source: bool = True  # how an integer source is read
    signed_target: bool = True  # which range an integer target has
    flags: frozenset[str] = frozenset()  # nsw, nuw, nneg, may-saturate and fast-math flags
    rounding: str = ""

    def at_index_width(self, width: int) -> Conversion:
        return self._replace(source=self.source.at_index_width(width), target=self.target.at_index_width(width))

    def source_values(self) -> ValueSet:
        source = self.source
        if isinstance(source, FloatFormat):
            return source.values()
        if "nneg" in self.flags:
            return integers(0, source.values(signed=True).high)
        return source.values(self.signed_source)

    def target_values(self, signed: bool | None = None) -> ValueSet:
        if isinstance(self.target, FloatFormat):
            values = self.target.values()
            return values._replace(infinity=False) if "may-saturate" in self.flags else values
        return self.target.values(self.signed_target if signed is None else signed)

    @property
    def is_lossless(self) -> bool:
        """Whether the target holds every value of the source, at any index width."""
        return _is_lossless(self)

    @property
    def is_plain(self) -> bool:
        """Whether it has the default rounding, and no flag that leaves a result undefined."""
        return not self.rounding and self.flags <= {"contract"}

    @property
    def is_float(self) -> bool:
        return self.kind is Kind.ROUND and isinstance(self.source, FloatFormat)

    @property
    def is_integer(self) -> bool:
        return self.kind in (Kind.WRAP, Kind.OPEN) and isinstance(self.source, IntFormat)


INDEX_WIDTHS = (32, 64)


@lru_cache(maxsize=4096)
def _is_lossless(conversion: Conversion) -> bool:
    sized = (conversion.at_index_width(width) for width in INDEX_WIDTHS)
    return conversion.kind is not Kind.BITS and all(step.source_values().fits(step.target_values()) for step in sized)
