"""Reads a long list of number literals at once. It gives the bits that `numbers` gives for each."""

from __future__ import annotations

import math
import struct
from collections.abc import Iterator

from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.formats import FLOATS, FloatFormat, Format, storage_bytes
from castopt.semantics.packed import FLOAT_CODES
from castopt.syntax.numbers import read_number

_INTEGER_CODES = {8: "B", 16: "H", 32: "I", 64: "Q"}
_CHARACTERS_AT_ONCE = 1 << 20
_ONLY_SPACES = str.maketrans("[],", "   ")


def read_list(text: str, number_format: Format) -> bytes | None:
    """The little-endian elements of a list. None if they must be read one by one."""
    read = _floats if isinstance(number_format, FloatFormat) else _integers
    try:
        return b"".join(read(piece.translate(_ONLY_SPACES).split(), number_format) for piece in _pieces(text))
    except (LookupError, ValueError, OverflowError):
        return None


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while (end := text.find(",", start + _CHARACTERS_AT_ONCE)) > 0:
        yield text[start:end]
        start = end
    yield text[start:]


def _integers(literals: list[str], number_format: Format) -> bytes:
    code, modulus, values = _INTEGER_CODES[number_format.width], 1 << number_format.width, list(map(int, literals))
    if not -modulus // 2 <= min(values) <= max(values) < modulus:
        raise OverflowError
    return struct.pack(f"<{len(values)}{code}", *[value % modulus for value in values])


def _floats(literals: list[str], number_format: Format) -> bytes:
    """Compilers print infinities and NaNs as their bits, in hex."""
    in_hex = {index: literal for index, literal in enumerate(literals) if "x" in literal}
    for index in in_hex:
        literals[index] = "1.0"
    values = list(map(float, literals))
    if not all(map(math.isfinite, values)):
        raise OverflowError
    data, size = bytearray(_rounded(values, number_format)), storage_bytes(number_format)
    for index, literal in in_hex.items():
        if (bits := read_number(literal, number_format)) is None:
            raise ValueError(literal)
        data[index * size : (index + 1) * size] = bits.to_bytes(size, "little")
    return bytes(data)


def _rounded(values: list[float], float_format: Format) -> bytes:
    code = FLOAT_CODES.get(float_format.name)
    data = struct.pack(f"<{len(values)}{code or 'd'}", *values)
    if code:
        return data
    from castopt.semantics import arrays

    if (rounded := arrays.convert(data, Conversion(Kind.ROUND, FLOATS["f64"], float_format))) is None:
        raise OverflowError
    return rounded
