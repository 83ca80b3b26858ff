"""Describes an elementwise op in the terms of `semantics.computations`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from castopt.analysis.ops.constants import is_none, splat_of
from castopt.ir.attributes import integer_attribute, integers_in
from castopt.ir.core import Operation, Value
from castopt.ir.form import Form
from castopt.ir.items import Item, integer, words
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Shaped, is_buffer
from castopt.semantics.computations import EXTREMES, OPERAND_COUNTS, reads_signed, stem
from castopt.semantics.formats import Format, IntFormat, format_of
from castopt.semantics.scalars import ROUNDING_MODES
from castopt.syntax.constants import splat_bits
from castopt.syntax.type_reader import is_type

# The value at which an extra operand changes nothing. It is the second term's factor, a shift or a zero point.
_NEUTRAL = {"add": 1, "subtract": 1, "multiply": 0, "negate": 0}
_FLAG_LISTS = ("overflow", "fastmath")
_KNOWN_ATTRIBUTES = {
    *("fastmath", "fastmathFlags", "overflowFlags", "isExact", "isDisjoint"),
    *("predicate", "comparison_direction", "compare_type", "nan_mode", "min_val", "max_val"),
}


class Computation(NamedTuple):
    op: Operation
    name: str  # in the words of `semantics.computations`
    format: Format
    data: Sequence[int]  # the operands that have this format
    inputs: Sequence[Value | float]  # in the order of `semantics.computations`; a float is a number with no format

    @property
    def overflow_flags(self) -> frozenset[str]:
        """The `nsw` and `nuw` flags that the op has."""
        form = self.op.form
        flags = [item for item in form.items if item.type == "NAMED" and item.name == "overflow"]
        return frozenset(words([*flags, *form.attributes.get("overflowFlags", ())]))


def computation_of(op: Operation | None) -> Computation | None:
    if op and op.computes in EXTREMES:
        return _integer_extreme(op)
    if op is None or (count := _input_count(op.form)) is None or op.regions or len(op.results) != 1:
        return None
    data = op.data or range(min(count, len(op.operands)))
    typed = [op.operands[index] for index in data] + ([] if op.role is Role.COMPARE else op.results)
    number = format_of(typed[0].type) if data else None
    if number is None or any(format_of(value.type) != number or is_buffer(value.type) for value in typed):
        return None
    if op.computes == "clamp" and op.spec.bounds:
        return _clamp_to_numbers(op, number)
    if any(splat_of(extra) != _NEUTRAL.get(op.computes, "") for extra in op.operands[count:]):
        return None
    is_select = op.computes == "select"
    found = [value if is_select or at in data else _scalar(value) for at, value in enumerate(op.operands[:count])]
    inputs = [known for known in found if known is not None]
    return Computation(op, op.computes, number, data, inputs) if len(inputs) == count else None


def _integer_extreme(op: Operation) -> Computation | None:
    """Describes an integer max or min reduction of `x` as `maximum(x, x)` or `minimum(x, x)`, which has its range.

    An initial value that is the identity is not an input, since another type needs another identity.
    """
    name, source = EXTREMES[op.computes], op.operands[0]
    number = format_of(source.type)
    if op.role is not Role.COMMUTING or not isinstance(number, IntFormat) or format_of(op.result.type) != number:
        return None
    if number.width <= 1 or _may_reduce_nothing(op):
        return None  # With no elements, the result is the initial value, which depends on the type.
    start = op.operands[op.data[-1]]
    if len(op.data) == 2 and _plain_bits(start) == identity_of(name, number):
        return Computation(op, name, number, op.data[:1], [source, source])
    return Computation(op, name, number, op.data, [source, start])


def _may_reduce_nothing(op: Operation) -> bool:
    """Whether a reduced dimension may be empty. If the op lists no dimensions, any of them may be reduced."""
    if op.has(Trait.NEVER_EMPTY):
        return False
    type_, listed = op.operands[0].type, op.form.attributes.get("dimensions")
    if not isinstance(type_, Shaped) or type_.shape is None:
        return True
    reduced = integers_in(listed[0]) if listed else ()
    return not all(size for at, size in enumerate(type_.shape) if at in reduced or not reduced)


def _plain_bits(value: Value) -> int | None:
    """The bits of a splat constant, if a clone of it can be given another value."""
    op = value.op
    if op is None or op.role is not Role.CONSTANT or op.is_protected or op.form.literal is None:
        return None
    return splat_bits(op.form) if op.form.owns(op.form.literal) else None


def identity_of(name: str, number: IntFormat) -> int:
    """The bits of the identity of a `maximum` or a `minimum`: the least or the largest number of the type."""
    held = number.values(reads_signed(name, number.is_signed))
    return int(held.low if stem(name) == "maximum" else held.high) % (1 << number.width)


def _scalar(value: Value) -> float | None:
    """The number in a splat. An integer literal stays an int, as a float does not hold every integer."""
    op = value.op
    literal = op.form.literal if op and op.computes == "number" else None
    whole = integer([literal]) if literal and "0x" not in literal.head else None
    return whole if whole is not None and whole.bit_length() <= 64 else splat_of(value)


@lru_cache(maxsize=4096)
def _input_count(form: Form) -> int | None:
    """How many inputs an op takes, or None if its text may say more than its definition describes."""
    count = OPERAND_COUNTS.get(stem(form.spec.computes))
    if count is None or form.role is Role.OPAQUE or Trait.STRUCTURED in form.traits:
        return None
    if any("." not in key and key not in _KNOWN_ATTRIBUTES for key in form.attributes):
        return None
    unread = (item for item in form.items if item.type != "NAMED" or item.name not in form.attributes)
    return None if any(map(_may_change_meaning, unread)) else count


def _may_change_meaning(item: Item) -> bool:
    """Whether a part of a custom form is a rounding mode, or flags that are unknown or hidden by an alias."""
    if item.type == "NAMED" and not is_type(item):
        return item.name not in (*_FLAG_LISTS, "")  # properties have no name
    return item.head in ROUNDING_MODES or item.head in _FLAG_LISTS


def _clamp_to_numbers(op: Operation, number: Format) -> Computation | None:
    """Describes a clamp to constant bounds. If one bound is left out, it is a maximum or a minimum."""
    found: dict[str, float] = {}
    for name, bound in zip(("maximum", "minimum"), op.spec.bounds):
        value = op.operands[bound] if isinstance(bound, int) and bound < len(op.operands) else None
        limit = integer_attribute(op, bound) if isinstance(bound, str) else _scalar(value) if value else None
        if limit is not None:
            found[name] = limit
        elif value is None or not is_none(value):
            return None
    name = "clamp" if len(found) == 2 else next(iter(found), "")
    return Computation(op, name, number, op.data, [op.operands[0], *found.values()]) if name else None
