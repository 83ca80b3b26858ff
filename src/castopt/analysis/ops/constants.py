"""The number that a constant holds in all its elements."""

from __future__ import annotations

from functools import lru_cache

from castopt.ir.core import Value
from castopt.ir.form import Form
from castopt.ir.spec import Role
from castopt.ir.types import Type
from castopt.semantics.formats import FLOATS, FloatFormat, format_of
from castopt.semantics.scalars import as_float, to_integer
from castopt.syntax.constants import splat_bits
from castopt.syntax.numbers import read_number

_LONGEST_SEARCH = 4
_F64 = FLOATS["f64"]


def splat_of(value: Value) -> float | None:
    """Also through broadcasts and other views. A signless integer is read as signed, and is exact."""
    op = value.op
    for _ in range(_LONGEST_SEARCH):
        if op and op.role is Role.VIEW and len(op.data) == 1 and (not op.regions or op.has_implied_body):
            op = op.operands[op.data[0]].op
    return _number_in(op.form, op.results[0].type) if op and op.form.literal else None


@lru_cache(maxsize=4096)
def _number_in(form: Form, type_: Type | None) -> float | None:
    if form.literal and form.role is Role.OTHER:
        # A number of no particular format, as torch has them.
        text = form.literal.head
        return _as_float(bits, _F64) if "0x" not in text and (bits := read_number(text, _F64)) is not None else None
    number, bits = format_of(type_), splat_bits(form)
    if number is None or bits is None:
        return None
    if isinstance(number, FloatFormat):
        return _as_float(bits, number)
    return to_integer(bits, number._replace(width=number.width or 64), signed=number.name[0] != "u")


def _as_float(bits: int, float_format: FloatFormat) -> float | None:
    return None if float_format.width > _F64.width else as_float(bits, float_format)


def is_none(value: Value) -> bool:
    """Whether it stands for an operand that is left out."""
    return value.type is not None and value.type.text.rpartition(".")[2] == "none"
