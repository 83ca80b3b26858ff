"""Reads and writes a file without loading its long hex strings, the weights, into the text."""

import re
from binascii import a2b_hex, b2a_hex
from collections.abc import Callable, Iterator
from typing import BinaryIO, NamedTuple

from castopt.diagnostics import BLOB_MARK, Source

CHUNK = 1 << 20
SHORTEST_LIFTED = 1 << 12
_OPENING = b'"0x'


class Extent(NamedTuple):
    offset: int
    length: int


class Lazy(NamedTuple):
    """Bytes that are made a piece at a time, whenever they are read, so that they never lie in memory whole."""

    size: int
    read: Callable[[int, int], bytes]  # takes the first byte and the number of bytes


Blob = Extent | Lazy | bytes | bytearray


class Blobs:
    """Holds the runs of hex digits. In the text, each is replaced by its number and length between two marks."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._blobs: list[Blob] = []
        self.checked: set[str] = set()  # the blobs that have been read to their end, and so are known to be hex

    def add(self, blob: Blob) -> str:
        """Store digits that are in the file, or new bytes. Returns what stands for them in the text."""
        self._blobs.append(blob)
        length = blob.length if isinstance(blob, Extent) else 2 * (blob.size if isinstance(blob, Lazy) else len(blob))
        return f"{BLOB_MARK}{len(self._blobs) - 1}x{length}{BLOB_MARK}"

    def digit_count(self, digits: str) -> int:
        return int(digits[1:-1].partition("x")[2]) if digits.startswith(BLOB_MARK) else len(digits)

    def read(self, digits: str, start: int, count: int) -> bytes:
        """Decode `count` bytes from byte `start`. Raises ValueError if the digits are not hex."""
        blob = self._find(digits)
        if blob is None:
            return bytes.fromhex(digits[2 * start : 2 * (start + count)])
        if isinstance(blob, Lazy):
            return blob.read(start, count)
        if not isinstance(blob, Extent):
            return bytes(blob[start : start + count])
        self._file.seek(blob.offset + 2 * start)
        return a2b_hex(self._file.read(2 * count))

    def part(self, digits: str, offset: int) -> Lazy:
        """The bytes from `offset` on."""
        return Lazy(
            self.digit_count(digits) // 2 - offset, lambda start, count: self.read(digits, offset + start, count)
        )

    def _find(self, digits: str) -> Blob | None:
        return self._blobs[int(digits[1:].partition("x")[0])] if digits.startswith(BLOB_MARK) else None

    def encode(self, text: str) -> Iterator[bytes]:
        """The bytes of a text, with its blobs put back."""
        for index, part in enumerate(text.split(BLOB_MARK)):
            if index % 2 == 0:
                yield part.encode("utf-8", "surrogateescape")
            elif isinstance(blob := self._blobs[int(part.partition("x")[0])], Extent):
                for start in range(0, blob.length, CHUNK):
                    self._file.seek(blob.offset + start)
                    yield self._file.read(min(CHUNK, blob.length - start))
            else:
                digits = f"{BLOB_MARK}{part}{BLOB_MARK}"
                size = self.digit_count(digits) // 2
                for start in range(0, size, CHUNK):
                    yield b2a_hex(self.read(digits, start, min(CHUNK, size - start))).upper()

    def expand(self, text: str) -> str:
        return decode(b"".join(self.encode(text))) if BLOB_MARK in text else text


def decode(data: bytes | bytearray) -> str:
    return data.decode("utf-8", "surrogateescape")


def read_source(file: BinaryIO, name: str) -> tuple[Source, Blobs]:
    """Read a seekable file, which must stay open while its blobs are in use."""
    blobs, pieces, pending = Blobs(file), list[str](), bytearray()
    position = file.tell()
    long_hex = re.compile(_OPENING + b"[0-9A-Fa-f]{%d}" % SHORTEST_LIFTED)
    overlap = SHORTEST_LIFTED + len(_OPENING)
    while True:
        file.seek(position)
        chunk = file.read(CHUNK + overlap)
        taken = 0
        while (found := long_hex.search(chunk, taken)) and found.start() < CHUNK:
            digits = found.start() + len(_OPENING)
            length = _string_length(file, chunk, digits)
            pieces += decode(pending + chunk[taken:digits]), blobs.add(Extent(position + digits, length))
            pending.clear()
            taken = digits + length
        pending += chunk[taken:CHUNK]
        if len(chunk) <= CHUNK:
            return Source(name, "".join(pieces) + decode(pending)), blobs
        position += max(taken, CHUNK)


def _string_length(file: BinaryIO, chunk: bytes, start: int) -> int:
    """The distance to the first byte that ends a string or may change how it is read."""
    length = 0
    while chunk:
        end = len(chunk)
        for stop in b'"\n\r\\':
            found = chunk.find(stop, start, end)
            end = end if found < 0 else found
        length += end - start
        if end < len(chunk):
            break
        chunk, start = file.read(CHUNK), 0
    return length
