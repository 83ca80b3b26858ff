"""The dimension numbers of dots, convolutions, transposes, broadcasts, gathers and slices, as StableHLO writes them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from castopt.ir.attributes import integer_attribute, integers_in
from castopt.ir.core import Operation
from castopt.ir.items import Item, integer
from castopt.ir.types import Shape, Shaped, Type
from castopt.semantics.dots import Convolution, Factor

SLICE_BOUNDS = ("start_indices", "limit_indices", "strides")
_LISTS = ("dims", "permutation", "broadcast_dimensions")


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
        lists = [[(len(shapes[0]) - 1,), ()], [(0,), ()]]
    if any(not 0 <= axis < len(shape) for shape, axes in zip(shapes, lists) for listed in axes for axis in listed):
        return None
    return Factor(shapes[0], *lists[0]), Factor(shapes[1], *lists[1])


def _after(items: Sequence[Item], key: str, gap: int = 2) -> tuple[int, ...]:
    """The list in `key = [1]`, or with a gap of 4 the second in `key = [1] x [0]`."""
    return next((integers_in(listed) for item, listed in zip(items, items[gap:]) if item.head == key), ())


def convolution_of(op: Operation) -> Convolution:
    value = op.form.attributes.get("dimension_numbers")
    items = value[0].resolved().children if value else op.form.items
    # The layout of the output is the list after the first arrow, as in `[b, 0, 1, f]`.
    output = next((listed for item, listed in pairwise(items) if item.type == "ARROW"), None)
    layout = [entry[0].head for entry in output.entries() if entry] if output else []
    sizes = dict(zip(layout, shape_of(op.result.type) or ()))
    return Convolution(integer_attribute(op, "feature_group_count") or 1, sizes.get("f"))


def listed_dimensions(op: Operation) -> tuple[int, ...] | None:
    """Of a transpose or a broadcast: one for each dimension of its operand."""
    value = next((op.form.attributes[key] for key in _LISTS if key in op.form.attributes), None)
    listed, shape = integers_in(value[0]) if value else (), shape_of(op.operands[0].type)
    return listed if shape is not None and len(listed) == len(shape) else None


def keeps_innermost(gather: Operation) -> bool:
    """Whether the last dimension of a gather's result is one of its source."""
    value = gather.form.attributes.get("dimension_numbers")
    offsets = _after(value[0].resolved().children, "offset_dims") if value else ()
    return len(shape_of(gather.result.type) or ()) - 1 in offsets


def sliced_ranges(op: Operation) -> list[range] | None:
    """What a slice with static bounds keeps of each dimension."""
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
