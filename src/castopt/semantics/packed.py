"""Numbers that are packed into little-endian bytes, as the elements of a constant are."""

import math
import struct
from collections.abc import Iterable, Sequence
from contextlib import suppress

from castopt.semantics import scalars
from castopt.semantics.conversion import INDEX_WIDTHS, Conversion
from castopt.semantics.formats import Format, storage_bytes

INDEX_BITS = 64  # the width in which an index is stored
FEW_ELEMENTS = 512  # converting this many one by one is faster than importing numpy
FEW_FLOATS = 1 << 15  # the same limit for `_round_floats`, which saves a tenth of a run on a small model

_STRUCT_CODES = {"f16": "e", "f32": "f", "f64": "d"}


def unpack(data: bytes, number: Format) -> list[int]:
    size, mask = storage_bytes(number), (1 << number.width) - 1
    return [int.from_bytes(data[start : start + size], "little") & mask for start in range(0, len(data), size)]


def pack(elements: Iterable[int], number: Format) -> bytes:
    size = storage_bytes(number)
    return b"".join([bits.to_bytes(size, "little") for bits in elements])


def convert(data: bytes, conversion: Conversion, index_widths: Sequence[int] = INDEX_WIDTHS) -> bytes | None:
    """Converts every element. Returns None if any result is poison, is unspecified, or has no encoding."""
    stored = conversion.at_index_width(INDEX_BITS)
    count = len(data) // storage_bytes(stored.source)
    if count <= FEW_FLOATS and (rounded := _round_floats(data, count, conversion)):
        return rounded
    if count > FEW_ELEMENTS and stored == conversion:
        from castopt.semantics import arrays

        if arrays.converts(conversion):
            return arrays.convert(data, conversion)
    steps = [conversion] if stored == conversion else [conversion.at_index_width(at) for at in sorted(index_widths)]
    elements, results = unpack(data, stored.source), dict[int, int]()
    for bits in set(elements):
        if (result := _convert_alike(bits, steps)) is None:
            return None
        results[bits] = result
    return pack(map(results.__getitem__, elements), stored.target)


def _round_floats(data: bytes, count: int, conversion: Conversion) -> bytes | None:
    """Converts finite numbers between the common floats without numpy. Returns None for anything else."""
    source, target = _STRUCT_CODES.get(conversion.source.name), _STRUCT_CODES.get(conversion.target.name)
    if not (source and conversion.is_plain and conversion.is_float):
        return None
    values = struct.unpack(f"<{count}{source}", data)
    if not math.isfinite(sum(values)):
        return None
    if (conversion.source.name, conversion.target.name) == ("f32", "bf16"):
        # A bf16 is the high half of an f32, rounded to nearest with ties to even.
        words = struct.unpack(f"<{count}I", data)
        return struct.pack(f"<{count}H", *[(word + 0x7FFF + (word >> 16 & 1)) >> 16 for word in words])
    with suppress(OverflowError):
        return struct.pack(f"<{count}{target}", *values) if target else None
    return None


def _convert_alike(bits: int, steps: Sequence[Conversion]) -> int | None:
    """Returns the result at the greatest index width, or None if another width gives a different number."""
    *others, widest = (scalars.convert(bits % (1 << step.source.width), step) for step in steps)
    if widest is None or any(other != widest % (1 << step.target.width) for other, step in zip(others, steps)):
        return None
    return widest
