"""The elements of a constant, however they are written, and the text for them once converted."""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import islice
from typing import NamedTuple

from castopt.ir.core import Operation
from castopt.ir.form import Edit, Form
from castopt.ir.items import Item
from castopt.ir.reasons import MatchFailure, Outcome
from castopt.ir.types import INDEX, Shaped
from castopt.semantics import packed
from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.formats import FLOATS, FloatFormat, Format, format_of, storage_bytes
from castopt.syntax.blobs import Lazy
from castopt.syntax.numbers import print_number, read_number
from castopt.syntax.parser import ParsedModule
from castopt.syntax.resources import ALIGNMENT_BYTES

LONGEST_LIST = 100  # mlir-opt prints more elements in hex
SHORT_LIST = 16  # a register's worth of elements
ELEMENTS_AT_ONCE = 1 << 19
LARGEST_INLINED = 256  # in bytes. IREE 3.14 inlines such constants, and then cannot convert a bf16 resource
WIDEST_INTEGER = 4096
_FEW_ELEMENTS = 1024
_ELEMENT = re.compile(r"[^\s,\[\]]+")


class Converted(NamedTuple):
    edits: list[Edit]  # edits to the op's template; its types are updated separately
    commits: Sequence[Callable[[], object]] = ()


class _Literal(NamedTuple):
    """What a constant's text says of its elements."""

    item: Item
    format: Format
    element_count: int
    body: str  # inside `dense<...>` or `dense_resource<...>`

    @property
    def is_resource(self) -> bool:
        return self.item.head.startswith("dense_resource")

    @property
    def is_hex(self) -> bool:
        return self.is_resource or self.body.startswith('"0x')

    @property
    def digits(self) -> str | None:
        """The hex digits of the elements. Those of a resource start with its alignment, and may be missing."""
        return self.item.phrase.aliases.resource(self.body) if self.is_resource else self.body[3:-1]


def constant_data(op: Operation, module: ParsedModule) -> ConstantData | MatchFailure:
    literal = _literal_of(op.form)
    if literal is None:
        return MatchFailure("constant-not-plain", "the constant does not hold plain numbers of its result's type", op)
    if literal.item.type not in ("ELEMENTS", "NUMBER", "WORD") or not op.form.owns(literal.item):
        return MatchFailure("constant-not-read", "the constant's value is written in a form that is not read", op)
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
    return _Literal(
        item,
        number.at_index_width(packed.INDEX_BITS),
        count,
        text[text.index("<") + 1 : -1].strip() if "<" in text else text,
    )


@lru_cache(maxsize=4096)
def splat_bits(form: Form) -> int | None:
    """The bits of a splat constant's value, or None if it is not known to be a splat."""
    literal = _literal_of(form)
    if literal is None or (literal.is_resource and literal.element_count != 1):
        return None
    number, body = literal.format, literal.body
    if literal.is_hex:
        digits = (literal.digits or "")[2 * ALIGNMENT_BYTES if literal.is_resource else 0 :]
        is_single = len(digits) == 2 * storage_bytes(number) and number.width > 1
        return read_number("0x" + "".join(re.findall("..", digits)[::-1]), number) if is_single else None
    elements = (found[0] for found in _ELEMENT.finditer(body))
    first = next(elements, "")
    return read_number(first, number) if all(element == first for element in elements) else None


@lru_cache(maxsize=4096)
def listed_bits(form: Form) -> frozenset[int] | None:
    """The distinct bit patterns in a splat, or in a list of at most `LONGEST_LIST` elements."""
    if (bits := splat_bits(form)) is not None:
        return frozenset([bits])
    literal = _literal_of(form)
    if literal is None or not literal.body.startswith("[") or literal.element_count > LONGEST_LIST:
        return None
    found = {read_number(element, literal.format) for element in _ELEMENT.findall(literal.body)}
    return None if None in found else frozenset(bits or 0 for bits in found)


def dense_integers(item: Item) -> list[int]:
    """The numbers of an attribute such as `dense<[1, 2]>`. A splat gives one number."""
    return [int(number) for number in re.findall(r"\b\d{1,9}\b", item.head)]


def splat_text(constant: Form, bits: int, target: Format) -> Converted:
    """The edit that gives all elements of a constant these bits."""
    literal, number = constant.literal, print_number(bits, target)
    assert literal is not None
    if literal.type == "ELEMENTS":
        return Converted([(literal.start, literal.end, f"dense<{number}>")])
    # A scalar is written with its type, unless it is true or false.
    old_type = re.compile(r" ?: ?[!\w$.]+").match(constant.template, literal.end)
    text = number if target.name == "i1" else f"{number} : {target.name}"
    return Converted([(literal.start, old_type.end() if old_type else literal.end, text)])


class ConstantData:
    def __init__(self, op: Operation, literal: _Literal, module: ParsedModule) -> None:
        self._op, self._module, self._literal = op, module, literal
        self.format = literal.format
        self.splat = splat_bits(op.form)
        self.is_short_list = literal.body.startswith("[") and literal.element_count <= SHORT_LIST

    def _read(self, at_once: int) -> Iterator[bytes]:
        """The little-endian elements, in pieces. Raises ValueError if they are missing or do not match their type."""
        literal, blobs = self._literal, self._module.blobs
        size, count = storage_bytes(self.format), literal.element_count
        if self.splat is not None:
            yield self.splat.to_bytes(size, "little")
        elif literal.is_hex:
            digits, start = literal.digits or "", ALIGNMENT_BYTES if literal.is_resource else 0
            if blobs.digit_count(digits) != 2 * (start + count * size):
                raise ValueError(digits)
            blobs.read(digits, 0, start)  # the alignment must be hex too
            for first in range(0, count, at_once):
                yield blobs.read(digits, start + first * size, min(at_once, count - first) * size)
            blobs.checked.add(digits)
        else:
            if sum(1 for _ in _ELEMENT.finditer(literal.body)) != count:
                raise ValueError(count)
            texts = (found[0] for found in _ELEMENT.finditer(literal.body))
            while some := list(islice(texts, at_once)):
                yield _read_literals(some, self.format)

    def chunks(self, at_once: int = ELEMENTS_AT_ONCE) -> Iterator[bytes]:
        """The little-endian elements, in pieces, as far as they can be read."""
        with suppress(ValueError):
            yield from self._read(at_once)

    def stored(self) -> Lazy | None:
        """The little-endian elements, if they are written out in hex."""
        literal = self._literal
        if not literal.is_hex or self.splat is not None or literal.digits is None:
            return None
        return self._module.blobs.part(literal.digits, ALIGNMENT_BYTES if literal.is_resource else 0)

    def elements(self, most: int) -> list[int] | None:
        """The bits of each element, or of a splat's one value. None if they are unreadable or more than `most`."""
        is_short = self.splat is not None or self._literal.element_count <= most
        return (self.first_elements(most) or None) if is_short else None

    def first_elements(self, count: int) -> list[int]:
        return packed.unpack(next(self.chunks(count), b""), self.format)

    @property
    def _is_shared(self) -> bool:
        return self._literal.is_resource and self._module.resources.mentions(self._literal.body) > 1

    def why_not_store(self, conversion: Conversion, may_copy: bool = False) -> Outcome:
        """Why the converted elements cannot take the place of these. `may_copy` allows a copy of a shared resource."""
        op, literal, target = self._op, self._literal, conversion.target
        if target.at_index_width(packed.INDEX_BITS).width > self.format.width:
            return MatchFailure(
                "weights-would-grow", f"the weights would grow from {self.format.name} to {target.name}", op
            )
        if literal.digits is None:
            return MatchFailure("resource-missing", f"the file does not hold the resource '{literal.body}'", op)
        if self._is_shared and not may_copy:
            return MatchFailure("resource-shared", f"another op uses the resource '{literal.body}' as it is", op)
        if literal.is_hex and 1 in (self.format.width, target.width):
            return MatchFailure("packed-booleans", "versions of MLIR differ in how they pack i1 elements", op)
        return None

    def converted(self, conversion: Conversion, index_widths: Sequence[int]) -> Converted | MatchFailure:
        target, data = conversion.target.at_index_width(packed.INDEX_BITS), bytearray()
        reason = f"an element would be poison, or has no defined value in {target.name}"
        try:
            if self._converts_lazily(conversion):
                return self._write(self._lazily(conversion), target)
            for chunk in self._read(ELEMENTS_AT_ONCE):
                if target.width > WIDEST_INTEGER or (new := packed.convert(chunk, conversion, index_widths)) is None:
                    return MatchFailure("constant-undefined", reason, self._op)
                data += new
        except ValueError:
            return MatchFailure("constant-malformed", "the constant's data does not match its type", self._op)
        return self._write(data, target)

    def _converts_lazily(self, conversion: Conversion) -> bool:
        """Whether the elements are many, and each is sure to convert, so that this can wait until they are written."""
        is_total = conversion.is_float and conversion.is_plain and conversion.target.name in ("f16", "bf16", "f32")
        return is_total and self._literal.is_hex and self.splat is None and self._literal.element_count > _FEW_ELEMENTS

    def _lazily(self, conversion: Conversion) -> Lazy:
        literal, blobs = self._literal, self._module.blobs
        digits, offset = literal.digits or "", ALIGNMENT_BYTES if literal.is_resource else 0
        for _ in () if digits in blobs.checked else self._read(ELEMENTS_AT_ONCE):
            pass  # Bad digits must show now, and not halfway through the output.
        return converted_lazily(blobs.part(digits, offset), conversion)

    def _write(self, data: bytearray | Lazy, target: Format) -> Converted:
        """Stores new elements in the way that the old ones were stored, or as a splat or in hex if that is shorter."""
        literal, size = self._literal, storage_bytes(target)
        is_small = not isinstance(data, Lazy) and len(data) <= LARGEST_INLINED
        is_inlined = self.splat is not None or (target.name == "bf16" and is_small)
        if self._is_shared and not is_inlined:
            resources = self._module.resources
            copy = resources.name_for_copy(literal.body, target.name)
            changes = partial(resources.store, copy, data, size), partial(resources.release, literal.body)
            return Converted([(literal.item.start, literal.item.end, f"dense_resource<{copy}>")], changes)
        if literal.is_resource and not is_inlined:
            return Converted([], [partial(self._module.resources.store, literal.body, data, size)])
        commits = [partial(self._module.resources.release, literal.body)] if literal.is_resource else []
        if isinstance(data, Lazy):
            return Converted([(literal.item.start, literal.item.end, f'dense<"0x{self._module.blobs.add(data)}">')])
        if self.splat is not None or (data and not literal.is_hex and data == data[:size] * literal.element_count):
            return Converted(splat_text(self._op.form, int.from_bytes(data[:size], "little"), target).edits, commits)
        if literal.is_hex or (literal.element_count > LONGEST_LIST and target.width > 1):
            text = f'"0x{self._module.blobs.add(data)}"'
        else:
            elements = iter(packed.unpack(bytes(data), target))
            text = _ELEMENT.sub(lambda _: print_number(next(elements), target), literal.body)
        return Converted([(literal.item.start, literal.item.end, f"dense<{text}>")], commits)


def converted_lazily(elements: Lazy, conversion: Conversion) -> Lazy:
    """The conversion must be defined for every element."""
    old, new = storage_bytes(conversion.source), storage_bytes(conversion.target)

    def read(start: int, count: int) -> bytes:
        first, end = start // new, -(-(start + count) // new)
        data = packed.convert(elements.read(first * old, (end - first) * old), conversion)
        assert data is not None
        return data[start % new : start % new + count]

    return Lazy(elements.size // old * new, read)


def _read_literals(texts: list[str], number: Format) -> bytes:
    """Packs the elements of a list. Raises ValueError if one is no number of this format."""
    if isinstance(number, FloatFormat) and len(texts) > LONGEST_LIST and "x" not in "".join(texts):
        # MLIR reads a decimal float as an f64 first, so a long list can be rounded at once.
        values = list(map(float, texts))
        data = packed.convert(struct.pack(f"<{len(values)}d", *values), Conversion(Kind.ROUND, FLOATS["f64"], number))
        if data is not None and math.isfinite(sum(values)):
            return data
    elements = [bits for text in texts if (bits := read_number(text, number)) is not None]
    if len(elements) != len(texts):
        raise ValueError(number.name)
    return packed.pack(elements, number)
