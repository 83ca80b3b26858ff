"""The common float conversions, on packed elements and without numpy. It gives the bits that `scalars` gives."""

from __future__ import annotations

import math
import struct

from castopt.semantics.conversion import Conversion, Kind

FLOAT_CODES = {"f16": "e", "f32": "f", "f64": "d"}  # for struct


def converts(conversion: Conversion) -> bool:
    source, target = conversion.source.name, conversion.target.name
    is_common = (source in FLOAT_CODES and target in FLOAT_CODES) or (source, target) == ("f32", "bf16")
    return is_common and conversion.kind is Kind.ROUND and not conversion.rounding


def convert(data: bytes, conversion: Conversion) -> bytes | None:
    """Convert little-endian elements. None for another conversion, and unless all values are and stay finite."""
    if not converts(conversion):
        return None
    source, target = conversion.source, conversion.target
    count = 8 * len(data) // source.width
    values = struct.unpack(f"<{count}{FLOAT_CODES[source.name]}", data)
    if not math.isfinite(sum(values)):
        return None
    if target.name == "bf16":
        return _high_halves(data, count) if max(map(abs, values), default=0) < 2.0**127 else None
    try:
        return struct.pack(f"<{count}{FLOAT_CODES[target.name]}", *values)
    except OverflowError:
        return None


def _high_halves(data: bytes, count: int) -> bytes:
    """A bf16 is the high half of an f32, rounded to nearest with ties to even."""
    words = struct.unpack(f"<{count}I", data)
    return struct.pack(f"<{count}H", *[(word + 0x7FFF + (word >> 16 & 1)) >> 16 for word in words])
