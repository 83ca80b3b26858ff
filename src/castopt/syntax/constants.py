"""The elements of a constant, however they are written, and the text for them once converted."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from castopt.ir.core import Operation
from castopt.ir.form import Edit, Form
from castopt.ir.reasons import Kept, Outcome
from castopt.ir.types import INDEX, Shaped, Type
from castopt.semantics import scalars
from castopt.semantics.conversion import Conversion
from castopt.semantics.formats import Format, IntFormat, format_of, storage_bytes
from castopt.syntax.numbers import print_number, read_number
from castopt.syntax.parser import ParsedModule
from castopt.syntax.resources import ALIGNMENT_BYTES

LONGEST_LIST = 100  # mlir-opt prints more elements in hex
SHORT_LIST = 16  # a register's worth of elements
FEW_ELEMENTS = 512  # are converted sooner than numpy is imported
ELEMENTS_AT_ONCE = 1 << 19
WIDEST_INTEGER = 4096
_ELEMENT = re.compile(r"[^\s,\[\]]+")


class Converted(NamedTuple):
    edits: list[Edit]  # to the op's template, whose types are restated apart
    commits: Sequence[Callable[[], object]] = ()


def constant_data(op: Operation, module: ParsedModule) -> ConstantData | Kept:
    form, literal = op.form, op.form.literal
    if literal is None or (number := _format_of(form)) is None:
        return Kept("constant-not-plain", "the constant does not hold plain numbers of its result's type", op)
    if literal.type not in ("ELEMENTS", "NUMBER", "WORD") or literal.phrase.text != form.template:
        return Kept("constant-not-read", "the constant's value is written in a form that is not read", op)
    return ConstantData(op, _stated_types(form)[0], number, module)


def _stated_types(form: Form) -> list[Type]:
    return [slot.type for slot in form.element_slots] + [type_ for type_ in form.result_types or () if type_]


def _format_of(form: Form) -> Format | None:
    stated = _stated_types(form)
    number = format_of(stated[-1]) if stated else None
    # The LLVM dialect gives an index constant the type of an integer.
    agree = all(type_.scalar == stated[-1].scalar or type_ == INDEX for type_ in stated)
    return _stored(number) if number and agree and number.width <= WIDEST_INTEGER else None


@lru_cache(maxsize=4096)
def splat_bits(form: Form) -> int | None:
    """The bits of the one value that all elements of a constant have."""
    literal, number = form.literal, _format_of(form)
    if literal is None or number is None or literal.head.startswith("dense_resource"):
        return None
    body = _body_of(literal.head)
    if body.startswith('"0x'):
        digits = body[3:-1]
        is_single = len(digits) == 2 * storage_bytes(number) and number.width > 1
        return read_number("0x" + "".join(re.findall("..", digits)[::-1]), number) if is_single else None
    elements = (found[0] for found in _ELEMENT.finditer(body))
    first = next(elements, "")
    return read_number(first, number) if all(element == first for element in elements) else None


def _body_of(literal: str) -> str:
    return literal[literal.index("<") + 1 : -1].strip() if "<" in literal else literal


class ConstantData:
    def __init__(self, op: Operation, type_: Type, number: Format, module: ParsedModule) -> None:
        assert op.form.literal is not None
        self._op, self._literal, self._module = op, op.form.literal, module
        self.format = _stored(number)
        self._count = math.prod(size or 0 for size in type_.shape or ()) if isinstance(type_, Shaped) else 1
        text = self._literal.head
        self._body = _body_of(text)
        self._is_resource = text.startswith("dense_resource")
        self._digits = self._body[3:-1] if self._body.startswith('"0x') and not self._is_resource else None
        self.splat = splat_bits(op.form)
        self.is_short_list = self._body.startswith("[") and self._count <= SHORT_LIST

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
            return Converted([], [partial(module.resources.store, self._body, data, storage_bytes(target))])
        if self._digits is not None:
            data = self._convert_hex(self._digits, 0, conversion, convert)
            return None if data is None else Converted(self._edit(f'dense<"0x{module.blobs.add(data)}">'))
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
            if count > FEW_ELEMENTS and "index" not in (conversion.source.name, conversion.target.name):
                from castopt.semantics import arrays

                result = arrays.convert(chunk, conversion)
            else:
                result = _convert_each(chunk, self.format, _stored(conversion.target), convert)
            if result is None:
                return None
            data += result
        return data


def _convert_each(chunk: bytes, source: Format, target: Format, convert: Callable[[int], int | None]) -> bytes | None:
    data, size = bytearray(), storage_bytes(source)
    for start in range(0, len(chunk), size):
        if (bits := convert(int.from_bytes(chunk[start : start + size], "little") % (1 << source.width))) is None:
            return None
        data += bits.to_bytes(storage_bytes(target), "little")
    return bytes(data)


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
