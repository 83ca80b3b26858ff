"""An op's attributes, as values."""

from __future__ import annotations

from castopt.ir.core import Operation
from castopt.ir.items import Item, integer, words
from castopt.ir.types import Shape

_DYNAMIC = -(1 << 63)


def has_attribute(op: Operation, name: str) -> bool:
    return name in op.form.attributes


def has_discardable_attributes(op: Operation) -> bool:
    return any("." in name and name not in op.spec.attributes.split() for name in op.form.attributes)


def integer_attribute(op: Operation, name: str) -> int | None:
    value = op.form.attributes.get(name, ())
    return integer(value[0].phrase.aliases.definition(value[0].head) or value) if value else None


def words_attribute(op: Operation, name: str) -> list[str]:
    """`cast_unsigned` for `#linalg.type_fn<cast_unsigned>`, and likewise for a list."""
    return words(op.form.attributes.get(name, ()))


def integers_in(item: Item) -> tuple[int, ...]:
    """The numbers of `[1, 2]` or of `array<i64: 1, 2>`."""
    numbers = (integer([part]) for part in item.resolved().children if part.type == "NUMBER")
    return tuple(number for number in numbers if number is not None)


def slice_bounds(op: Operation) -> list[Shape]:
    """The offsets, sizes and strides of a slice. A number that an operand gives is None."""
    form = op.form
    if not form.is_generic:
        return [tuple(map(integer, item.entries())) for item in form.items if item.type == "SQUARE"]
    arrays = (form.attributes.get(f"static_{name}") for name in ("offsets", "sizes", "strides"))
    return [tuple(None if size == _DYNAMIC else size for size in integers_in(array[0])) for array in arrays if array]


def keywords(op: Operation) -> list[str]:
    """The bare words in front of an op's first symbol, such as `private`."""
    items = op.form.items
    first_symbol = next((index for index, item in enumerate(items) if item.type == "SYMBOL"), 0)
    return words(items[:first_symbol])
