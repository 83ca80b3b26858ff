"""Reads an op's attributes as Python values."""

from __future__ import annotations

from typing import NamedTuple

from castopt.ir.core import Operation
from castopt.ir.items import VALUE_MARK, Item, integer, text_of, words
from castopt.ir.spec import Trait
from castopt.ir.types import Shape

DYNAMIC = -(1 << 63)
MARK = "castopt.wide"  # marks an op that is to be computed in f32


def has_attribute(op: Operation, name: str) -> bool:
    return name in op.form.attributes


def is_marked(op: Operation | None) -> bool:
    """Whether this op, or one around it, has the attribute `castopt.wide`."""
    while op and not has_attribute(op, MARK):
        op = op.parent
    return op is not None


def has_discardable_attributes(op: Operation) -> bool:
    return any("." in name and name not in op.spec.attributes.split() for name in op.form.attributes)


def integer_attribute(op: Operation, name: str) -> int | None:
    value = op.form.attributes.get(name, ())
    return integer(value[0].phrase.aliases.definition(value[0].head) or value) if value else None


def float_attribute(op: Operation, name: str) -> float | None:
    """Returns 1.5 for `1.5 : f32`, and None for a number that is written in hex."""
    try:
        return float(text_of(op.form.attributes.get(name, ())).partition(":")[0])
    except ValueError:
        return None


def words_attribute(op: Operation, name: str) -> list[str]:
    """The bare words in an attribute, such as `cast_unsigned` in `#linalg.type_fn<cast_unsigned>`."""
    return words(op.form.attributes.get(name, ()))


def integers_in(item: Item) -> tuple[int, ...]:
    """The numbers of `[1, 2]` or of `array<i64: 1, 2>`."""
    numbers = (integer([part]) for part in item.resolved().children if part.type == "NUMBER")
    return tuple(number for number in numbers if number is not None)


def slice_bounds(op: Operation) -> list[Shape]:
    """The offsets, sizes and strides of a slice. A number that an operand gives is None."""
    return [_sizes_in(item, op) for item in _lists(op, "static_offsets", "static_sizes", "static_strides")]


def paddings(op: Operation) -> list[Shape]:
    """The low and the high padding of each dimension."""
    return [_sizes_in(item, op) for item in _lists(op, "static_low", "static_high")]


def dimension_groups(op: Operation, lower_rank: int, higher_rank: int) -> list[tuple[int, ...]] | None:
    """The reassociation of a reshape between these ranks, if it is a valid one."""
    lists = _lists(op, "reassociation")
    groups = [integers_in(entry[0]) for entry in lists[0].resolved().entries() if entry] if lists else None
    if groups is None or len(groups) != lower_rank or not all(groups):
        return None
    is_whole = [dimension for group in groups for dimension in group] == list(range(higher_rank))
    return groups if is_whole or lower_rank == 0 else None


def joined_dimension(op: Operation) -> int | None:
    if op.form.is_generic:
        return integer_attribute(op, "dim")
    return next((integer(item.children) for item in op.form.items if item.type == "PAREN"), None)


class StatedSizes(NamedTuple):
    sizes: Shape
    operands: range  # the positions of the operands that give the dynamic sizes
    item: Item
    segments: Item | None


def stated_sizes(op: Operation) -> StatedSizes | None:
    """The sizes of a slice or of an expansion, if they are written in the op itself, where they can be changed."""
    if op.has(Trait.SLICE):
        lists, count = _lists(op, "static_offsets", "static_sizes", "static_strides"), 3
    else:
        lists, count = _lists(op, "reassociation", "static_output_shape"), 2
    if len(lists) != count or not (op.form.is_generic or all(map(_holds_only_sizes, lists[1:]))):
        return None
    segments = next(iter(op.form.attributes.get("operandSegmentSizes", ())), None)
    if op.form.is_generic and op.has(Trait.SLICE) and not (segments and len(segments.entries()) > 2):
        return None
    sizes = _sizes_in(lists[1], op)
    end = len(op.operands) - sum(_sizes_in(strides, op).count(None) for strides in lists[2:])
    operands = range(end - sizes.count(None), end)
    is_own = all(op.form.owns(item) for item in (lists[1], segments) if item)
    return StatedSizes(sizes, operands, lists[1], segments) if is_own and operands.start > 0 else None


def _lists(op: Operation, *names: str) -> list[Item]:
    """The attributes of these names, or in custom form the lists that stand for them."""
    if not op.form.is_generic:
        return [item for item in op.form.items if item.type == "SQUARE"]
    return [value[0] for name in names if (value := op.form.attributes.get(name))]


def _holds_only_sizes(item: Item) -> bool:
    return all(integer(entry) is not None or text_of(entry) == VALUE_MARK for entry in item.entries())


def _sizes_in(item: Item, op: Operation) -> Shape:
    if not op.form.is_generic:
        return tuple(map(integer, item.entries()))
    return tuple(None if size == DYNAMIC else size for size in integers_in(item))


def keywords(op: Operation) -> list[str]:
    """The bare words before an op's first symbol, such as `private`."""
    items = op.form.items
    first_symbol = next((index for index, item in enumerate(items) if item.type == "SYMBOL"), 0)
    return words(items[:first_symbol])
