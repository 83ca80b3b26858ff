"""An op that computes element by element, as the algebra sees it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from castopt.analysis.ops.constants import is_none, splat_of
from castopt.ir.attributes import integer_attribute
from castopt.ir.core import Operation, Value
from castopt.ir.form import Form
from castopt.ir.items import Item, integer, words
from castopt.ir.spec import Role, Trait
from castopt.ir.types import is_buffer
from castopt.semantics.computations import OPERAND_COUNTS, stem
from castopt.semantics.formats import Format, format_of
from castopt.semantics.scalars import ROUNDING_MODES
from castopt.syntax.type_reader import is_type

# What a further operand must be to change nothing: the factor of the second term, a shift, or a zero point.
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
    inputs: Sequence[Value | float]  # in the algebra's order; a number is one that has no format of its own

    @property
    def promises(self) -> frozenset[str]:
        """`nsw` and `nuw`."""
        form = self.op.form
        flags = [item for item in form.items if item.type == "NAMED" and item.name == "overflow"]
        return frozenset(words([*flags, *form.attributes.get("overflowFlags", ())]))


def computation_of(op: Operation | None) -> Computation | None:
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


def _scalar(value: Value) -> float | None:
    """A number that is written as an integer stays one, as a float does not hold them all."""
    op = value.op
    literal = op.form.literal if op and op.computes == "number" else None
    whole = integer([literal]) if literal and "0x" not in literal.head else None
    return whole if whole is not None and whole.bit_length() <= 64 else splat_of(value)


@lru_cache(maxsize=4096)
def _input_count(form: Form) -> int | None:
    """None unless its row says all that it does."""
    count = OPERAND_COUNTS.get(stem(form.spec.computes))
    if count is None or form.role is Role.OPAQUE or Trait.STRUCTURED in form.traits:
        return None
    if any("." not in key and key not in _KNOWN_ATTRIBUTES for key in form.attributes):
        return None
    return None if any(map(_may_change_meaning, form.items)) else count


def _may_change_meaning(item: Item) -> bool:
    """A rounding mode, or flags that are behind an alias or are not known, in custom form."""
    if item.type == "NAMED" and not is_type(item):
        return item.name not in (*_FLAG_LISTS, "")  # properties have no name
    return item.head in ROUNDING_MODES or item.head in _FLAG_LISTS


def _clamp_to_numbers(op: Operation, number: Format) -> Computation | None:
    """A bound that is an operand may be left out."""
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
