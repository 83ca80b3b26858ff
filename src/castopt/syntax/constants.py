"""The elements of a constant, however they are written, and the text for them once converted."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import NamedTuple

from castopt.ir.core import Operation
from castopt.ir.form import Edit, Form
from castopt.ir.items import Item
from castopt.ir.reasons import Kept, Outcome
from castopt.ir.types import INDEX, Shaped
from castopt.semantics import packed, scalars
from castopt.semantics.conversion import Conversion
from castopt.semantics.formats import Format, IntFormat, format_of, storage_bytes
from castopt.syntax.lists import read_list
from castopt.syntax.numbers import print_number, read_number
from castopt.syntax.parser import ParsedModule
from castopt.syntax.resources import ALIGNMENT_BYTES

LONGEST_LIST = 100  # mlir-opt prints more elements in hex
SHORT_LIST = 16  # a register's worth of elements
FEW_ELEMENTS = 512  # are converted sooner than numpy is imported
FEW_FLOATS = 1 << 18  # likewise, in a whole file, where `packed` converts them
FEW_LITERALS = 1 << 13  # likewise, in a list, whose literals often repeat
ELEMENTS_AT_ONCE = 1 << 19
LARGEST_INLINED = 256  # bytes. IREE 3.14 puts such constants into kernels, where it cannot convert a bf16 resource
WIDEST_INTEGER = 4096
_ELEMENT = re.compile(r"[^\s,\[\]]+")


class Converted(NamedTuple):
    edits: list[Edit]  # to the op's template, whose types are restated apart
    commits: Sequence[Callable[[], object]] = ()


class _Literal(NamedTuple):
    """What a constant's text says of its elements."""

    item: Item
    format: Format
    element_count: int
    body: str  # inside `dense<...>`


def constant_data(op: Operation, module: ParsedModule) -> ConstantData | Kept:
    literal = _literal_of(op.form)
    if literal is None:
        return Kept("constant-not-plain", "the constant does not hold plain numbers of its result's type", op)
    if literal.item.type not in ("ELEMENTS", "NUMBER", "WORD") or literal.item.phrase.text != op.form.template:
        return Kept("constant-not-read", "the constant's value is written in a form that is not read", op)
    return ConstantData(op, literal, module)


@lru_cache(maxsize=4096)
def _literal_of(form: Form) -> _Literal | None:
    item = form.literal
    stated = [slot.type for slot in form.element_slots] + [type_ for type_ in form.result_types or () if type_]
    number = format_of(stated[-1]) if stated else None
    if item is None or number is None or number.width > WIDEST_INTEGER:
        return None
    # The LLVM dialect gives an index constant the type of an integer.
    if any(type_ is not stated[-1] and type_.scalar != stated[-1].scalar and type_ != INDEX for type_ in stated):
        return None
    count = math.prod([size or 0 for size in stated[0].shape or ()]) if isinstance(stated[0], Shaped) else 1
    text = item.head
    return _Literal(item, _stored(number), count, text[text.index("<") + 1 : -1].strip() if "<" in text else text)


@lru_cache(maxsize=4096)
def splat_bits(form: Form) -> int | None:
    """The bits of the one value that all elements of a constant have."""
    literal = _literal_of(form)
    if literal is None or literal.item.head.startswith("dense_resource"):
        return None
    number, body = literal.format, literal.body
    if body.startswith('"0x'):
        digits = body[3:-1]
        is_single = len(digits) == 2 * storage_bytes(number) and number.width > 1
        return read_number("0x" + "".join(re.findall("..", digits)[::-1]), number) if is_single else None
    elements = (found[0] for found in _ELEMENT.finditer(body))
    first = next(elements, "")
    return read_number(first, number) if all(element == first for element in elements) else None


@lru_cache(maxsize=4096)
def listed_bits(form: Form) -> frozenset[int] | None:
    """The bits of the elements of a constant that has one value, or a list of them no longer than mlir-opt prints."""
    if (bits := splat_bits(form)) is not None:
        return frozenset([bits])
    literal = _literal_of(form)
    if literal is None or not literal.body.startswith("[") or literal.element_count > LONGEST_LIST:
        return None
    found = {read_number(element, literal.format) for element in _ELEMENT.findall(literal.body)}
    return None if None in found else frozenset(bits or 0 for bits in found)


class ConstantData:
    def __init__(self, op: Operation, literal: _Literal, module: ParsedModule) -> None:
        self._op, self._module = op, module
        self._literal, self.format, self._count, self._body = literal
        self._is_resource = self._literal.head.startswith("dense_resource")
        self._digits = self._body[3:-1] if self._body.startswith('"0x') and not self._is_resource else None
        self.splat = splat_bits(op.form)
        self.is_short_list = self._body.startswith("[") and self._count <= SHORT_LIST

    def chunks(self) -> Iterator[bytes]:
        """The little-endian elements, in pieces. There are none if the file lacks them, or they are malformed."""
        size, blobs = storage_bytes(self.format), self._module.blobs
        digits = self._module.resources.digits(self._body) if self._is_resource else self._digits
        if self.splat is not None:
            yield self.splat.to_bytes(size, "little")
        elif digits is not None:
            start = ALIGNMENT_BYTES if self._is_resource else 0
            is_whole = blobs.digit_count(digits) == 2 * (start + self._count * size)
            with suppress(ValueError):
                for first in range(0, self._count if is_whole else 0, ELEMENTS_AT_ONCE):
                    yield blobs.read(digits, start + first * size, min(ELEMENTS_AT_ONCE, self._count - first) * size)
        elif self._count > LONGEST_LIST and (data := read_list(self._body, self.format)):
            yield data
        elif not self._is_resource:
            listed = [read_number(element, self.format) for element in _ELEMENT.findall(self._body)]
            yield b"" if None in listed else b"".join((bits or 0).to_bytes(size, "little") for bits in listed)

    def elements(self, most: int) -> list[int] | None:
        """The bits of each element, or the one of a splat. None if there are more, or they cannot be read."""
        if self.splat is None and self._count > most:
            return None
        data, size = b"".join(self.chunks()), storage_bytes(self.format)
        return [int.from_bytes(data[start : start + size], "little") for start in range(0, len(data), size)] or None

    def why_not_store(self, conversion: Conversion) -> Outcome:
        """Why the converted elements cannot take the place of these."""
        op, resources = self._op, self._module.resources
        if _stored(conversion.target).width > self.format.width:
            return Kept(
                "weights-would-grow", f"the weights would grow from {self.format.name} to {conversion.target.name}", op
            )
        if self._is_resource and resources.digits(self._body) is None:
            return Kept("resource-missing", f"the file does not hold the resource '{self._body}'", op)
        if self._is_resource and resources.mentions(self._body) > 1:
            return Kept("resource-shared", f"another op uses the resource '{self._body}' as it is", op)
        is_packed = self._is_resource or self._digits is not None
        if is_packed and 1 in (self.format.width, conversion.target.width):
            return Kept("packed-booleans", "versions of MLIR differ in how they pack i1 elements", op)
        return None

    def converted(self, conversion: Conversion, index_widths: Sequence[int]) -> Converted | Kept:
        try:
            converted = self._convert(conversion, index_widths)
        except ValueError:
            return Kept("constant-malformed", "the constant's data does not match its type", self._op)
        target = conversion.target.name
        return converted or Kept(
            "constant-undefined", f"an element would be poison, or has no defined value in {target}", self._op
        )

    def _convert(self, conversion: Conversion, index_widths: Sequence[int]) -> Converted | None:
        if _stored(conversion.target).width > WIDEST_INTEGER:
            return None
        convert = partial(_convert_element, conversion=conversion, index_widths=index_widths)
        target, module = _stored(conversion.target), self._module
        if self.splat is not None:
            return None if (bits := convert(self.splat)) is None else self._splat(print_number(bits, target), target)
        if self._is_resource:
            data = self._convert_hex(module.resources.digits(self._body) or "", ALIGNMENT_BYTES, conversion, convert)
            if data is None:
                return None
            if target.name == "bf16" and len(data) - ALIGNMENT_BYTES <= LARGEST_INLINED:
                inline = f'dense<"0x{module.blobs.add(data[ALIGNMENT_BYTES:])}">'
                return Converted(self._edit(inline), [partial(module.resources.remove, self._body)])
            return Converted([], [partial(module.resources.store, self._body, data, storage_bytes(target))])
        if self._digits is not None:
            data = self._convert_hex(self._digits, 0, conversion, convert)
            return None if data is None else Converted(self._edit(f'dense<"0x{module.blobs.add(data)}">'))
        if self._is_long_list(conversion) and (elements := read_list(self._body, self.format)):
            text = self._convert_long_list(elements, conversion, convert)
        else:
            text = self._convert_list(target, convert)
        return None if text is None else Converted(self._edit(f"dense<{text}>"))

    def _edit(self, text: str) -> list[Edit]:
        return [(self._literal.start, self._literal.end, text)]

    def _splat(self, number: str, target: Format) -> Converted:
        literal, template = self._literal, self._op.form.template
        if literal.type == "ELEMENTS":
            return Converted(self._edit(f"dense<{number}>"))
        # A scalar is written with its type, unless it is true or false.
        old_type = re.compile(r" ?: ?[!\w$.]+").match(template, literal.end)
        text = number if target.name == "i1" else f"{number} : {target.name}"
        return Converted([(literal.start, old_type.end() if old_type else literal.end, text)])

    def _is_long_list(self, conversion: Conversion) -> bool:
        """Whether converting it as an array, which may mean importing numpy, is faster than literal by literal."""
        most = LONGEST_LIST if packed.converts(conversion) else FEW_LITERALS
        return self._count > most and conversion.target.width > 1

    def _convert_long_list(
        self, elements: bytes, conversion: Conversion, convert: Callable[[int], int | None]
    ) -> str | None:
        if len(elements) != self._count * storage_bytes(self.format):
            raise ValueError(len(elements))
        if (data := self._convert_packed(elements, conversion, convert)) is None:
            return None
        target = _stored(conversion.target)
        first = data[: storage_bytes(target)]
        if data == first * self._count:
            return print_number(int.from_bytes(first, "little"), target)
        return f'"0x{self._module.blobs.add(data)}"'

    def _convert_list(self, target: Format, convert: Callable[[int], int | None]) -> str | None:
        results: dict[str, int] = {}
        elements = _ELEMENT.findall(self._body)
        for element in dict.fromkeys(elements):
            if (bits := read_number(element, self.format)) is None or len(elements) != self._count:
                raise ValueError(element)
            if (result := convert(bits)) is None:
                return None
            results[element] = result
        if len(set(results.values())) == 1:
            return print_number(results[elements[0]], target)
        if len(elements) > LONGEST_LIST and target.width > 1:
            data = b"".join(results[element].to_bytes(storage_bytes(target), "little") for element in elements)
            return f'"0x{self._module.blobs.add(data)}"'
        return _ELEMENT.sub(lambda element: print_number(results[element[0]], target), self._body)

    def _convert_hex(
        self, digits: str, start: int, conversion: Conversion, convert: Callable[[int], int | None]
    ) -> bytearray | None:
        """The bytes before `start`, then the converted elements."""
        blobs, size, count = self._module.blobs, storage_bytes(self.format), self._count
        if blobs.digit_count(digits) != 2 * (start + count * size):
            raise ValueError(digits)
        data = bytearray(blobs.read(digits, 0, start))
        for first in range(0, count, ELEMENTS_AT_ONCE):
            chunk = blobs.read(digits, start + first * size, min(ELEMENTS_AT_ONCE, count - first) * size)
            if (result := self._convert_packed(chunk, conversion, convert)) is None:
                return None
            data += result
        return data

    def _convert_packed(
        self, elements: bytes, conversion: Conversion, convert: Callable[[int], int | None]
    ) -> bytes | None:
        """Convert packed elements in the way that is quickest for a file of this size."""
        in_file = self._module.blobs.lifted_bytes // storage_bytes(self.format)
        if max(self._count, in_file) <= FEW_FLOATS and (data := packed.convert(elements, conversion)) is not None:
            return data
        if self._count > FEW_ELEMENTS and "index" not in (conversion.source.name, conversion.target.name):
            from castopt.semantics import arrays

            return arrays.convert(elements, conversion)
        return _convert_each(elements, self.format, _stored(conversion.target), convert)


def _convert_each(chunk: bytes, source: Format, target: Format, convert: Callable[[int], int | None]) -> bytes | None:
    size, results = storage_bytes(source), dict[bytes, bytes]()
    elements = [chunk[start : start + size] for start in range(0, len(chunk), size)]
    for element in set(elements):
        if (bits := convert(int.from_bytes(element, "little") % (1 << source.width))) is None:
            return None
        results[element] = bits.to_bytes(storage_bytes(target), "little")
    return b"".join(map(results.__getitem__, elements))


def _convert_element(bits: int, conversion: Conversion, index_widths: Sequence[int]) -> int | None:
    """An index is stored in 64 bits, and a result must be the same at each width that it may have."""
    if "index" not in (conversion.source.name, conversion.target.name):
        return scalars.convert(bits, conversion)
    sized = [conversion.at_index_width(width) for width in sorted(index_widths)]
    results = [scalars.convert(bits % (1 << step.source.width), step) for step in sized]
    if (widest := results[-1]) is None or any(
        result != widest % (1 << step.target.width) for step, result in zip(sized, results, strict=True)
    ):
        return None
    return widest


def _stored(number: Format) -> Format:
    return IntFormat("index", 64) if number.name == "index" else number
