"""The number that a constant holds in all its elements."""

from __future__ import annotations

from functools import lru_cache

from castopt.ir.core import Value
from castopt.ir.form import Form
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Type, is_none_type
from castopt.semantics.formats import FLOATS, FloatFormat, Format, format_of
from castopt.semantics.scalars import as_float, to_integer
from castopt.syntax.constants import ConstantData, constant_data, splat_bits
from castopt.syntax.numbers import read_number
from castopt.syntax.parser import ParsedModule

_LONGEST_SEARCH = 4
_F64 = FLOATS["f64"]


def splat_of(value: Value) -> float | None:
    """The number in a splat, also through broadcasts and other views. A signless integer is read as signed."""
    op = value.op
    for _ in range(_LONGEST_SEARCH):
        if op and op.has(Trait.CONVERGENT):
            return None  # A thread that has no partner in a shuffle may get any value.
        if op and op.role is Role.VIEW and len(op.data) == 1 and (not op.regions or op.has_implied_body):
            op = op.operands[op.data[0]].op
    return _number_in(op.form, op.results[0].type) if op and op.form.literal else None


@lru_cache(maxsize=4096)
def _number_in(form: Form, type_: Type | None) -> float | None:
    if form.literal and form.role is Role.OTHER:
        # This is a number with no format, such as `torch.constant.float 6.0`.
        text = form.literal.head
        is_read = "0x" not in text or len(text) == len("0x7FF0000000000000")  # an infinity is printed as its bits
        return _as_float(bits, _F64) if is_read and (bits := read_number(text, _F64)) is not None else None
    number, bits = format_of(type_), splat_bits(form)
    return None if number is None or bits is None else _as_number(bits, number)


def _as_number(bits: int, number: Format) -> float | None:
    if isinstance(number, FloatFormat):
        return _as_float(bits, number)
    return to_integer(bits, number._replace(width=number.width or 64), signed=number.name[0] != "u")


def _as_float(bits: int, float_format: FloatFormat) -> float | None:
    return None if float_format.width > _F64.width else as_float(bits, float_format)


def leading_numbers(value: Value, module: ParsedModule, count: int) -> list[float]:
    """The first elements of a constant, however it is stored, or the one of a splat. Empty if they are not known."""
    if (number := splat_of(value)) is not None:
        return [number]
    data = constant_data(value.op, module) if value.op and value.op.role is Role.CONSTANT else None
    if not isinstance(data, ConstantData):
        return []
    numbers = [_as_number(bits, data.format) for bits in data.first_elements(count)]
    return [number for number in numbers if number is not None]


def is_none(value: Value) -> bool:
    """Whether `value` is a `none`, which stands for an operand that is left out."""
    return is_none_type(value.type)
