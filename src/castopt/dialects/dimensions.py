"""The dimension numbers of dots and the bounds of slices, as StableHLO writes them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from castopt.ir.attributes import integers_in
from castopt.ir.core import Operation
from castopt.ir.items import Item, integer
from castopt.ir.types import Shape, Shaped, Type

SLICE_BOUNDS = ("start_indices", "limit_indices", "strides")


class Factor(NamedTuple):
    """An operand of a dot, with the part that each of its dimensions plays."""

    shape: Shape
    contracting: tuple[int, ...]
    batch: tuple[int, ...]

    @property
    def free(self) -> list[int]:
        return [axis for axis in range(len(self.shape)) if axis not in (*self.contracting, *self.batch)]


def shape_of(type_: Type | None) -> Shape | None:
    return type_.shape if isinstance(type_, Shaped) else None


def factors_of(dot: Operation) -> tuple[Factor, Factor] | None:
    shapes = [shape for value in dot.operands if (shape := shape_of(value.type)) is not None]
    if len(shapes) != 2:
        return None
    items = dot.form.items
    if numbers := dot.form.attributes.get("dot_dimension_numbers"):
        inside = numbers[0].resolved().children
        lists = [
            [_after(inside, f"{side}_{kind}_dimensions") for kind in ("contracting", "batching")]
            for side in ("lhs", "rhs")
        ]
    elif "contracting_dims" in dot.form.attributes:
        lists = [[_after(items, f"{kind}_dims", gap) for kind in ("contracting", "batching")] for gap in (2, 4)]
    else:
        # `stablehlo.dot` contracts the last dimension of its left operand with the first of its right one.
        lists = [[(len(shapes[0]) - 1,), ()], [(0,), ()]]
    if any(not 0 <= axis < len(shape) for shape, axes in zip(shapes, lists) for listed in axes for axis in listed):
        return None
    return Factor(shapes[0], *lists[0]), Factor(shapes[1], *lists[1])


def _after(items: Sequence[Item], key: str, gap: int = 2) -> tuple[int, ...]:
    """Returns the list in `key = [1]`. With a gap of 4, returns the second list in `key = [1] x [0]`."""
    return next((integers_in(listed) for item, listed in zip(items, items[gap:]) if item.head == key), ())


def sliced_ranges(op: Operation) -> list[range] | None:
    """Returns the indices that a slice keeps of each dimension, or None if its bounds are not static."""
    if len(op.operands) != 1:
        return None
    if op.form.is_generic:
        values = (op.form.attributes.get(key) for key in SLICE_BOUNDS)
        bounds = list(zip(*(integers_in(value[0]) if value else () for value in values)))
    else:
        entries = (entry for item in op.form.items if item.type == "SQUARE" for entry in item.entries())
        bounds = [tuple(integer([item]) or 0 for item in entry[::2]) for entry in entries]
    ranges = [range(*numbers) for numbers in bounds if len(numbers) in (2, 3) and 0 not in numbers[2:]]
    return ranges if tuple(map(len, ranges)) == shape_of(op.result.type) else None
