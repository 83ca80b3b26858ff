"""The shapes and layouts that MLIR's verifiers work out for collapses, expansions and concatenations."""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce

from castopt.ir.affine import multiply_sizes
from castopt.ir.types import Layout, Shape, Size
from castopt.semantics.shapes import compatible, merged

Groups = Sequence[Sequence[int]]  # for each dimension of the lower rank, those of the higher one


def total(sizes: Iterable[Size]) -> Size:
    listed = list(sizes)
    return None if None in listed else sum(size or 0 for size in listed)


def collapsed(shape: Shape, groups: Groups) -> Shape:
    """A group with a dynamic size is dynamic, even beside a size of zero."""
    parts = ([shape[dimension] for dimension in group] for group in groups)
    return tuple(None if None in sizes else reduce(multiply_sizes, sizes) for sizes in parts)


def concatenated(shapes: Mapping[Shape, int], dimension: int) -> Shape | None:
    """The result shape, given how many operands have each shape. It is None if their other dimensions conflict."""
    rest = [(*shape[:dimension], None, *shape[dimension + 1 :]) for shape in shapes]
    common: Shape = rest[0]
    for shape in rest[1:]:
        if not compatible(common, shape):
            return None
        common = merged(common, shape)
    joined = total(multiply_sizes(shape[dimension], count) for shape, count in shapes.items())
    return (*common[:dimension], joined, *common[dimension + 1 :])


def expanded_layout(layout: Layout, result: Shape, groups: Groups) -> Layout:
    strides: list[Size] = [1] * len(result)
    for stride, group in zip(layout.strides, groups, strict=True):
        running = stride
        for dimension in reversed(group):
            strides[dimension] = running
            running = multiply_sizes(running, result[dimension])
    return Layout(tuple(strides), layout.offset)


def collapsed_layout(layout: Layout, operand: Shape, groups: Groups) -> Layout | None:
    """Returns None if the dimensions of a group are certainly not contiguous."""
    strides: list[Size] = []
    for group in groups:
        # The stride of a dimension of size 1 means nothing, and a dynamic size may be 1.
        last = next((dimension for dimension in reversed(group) if operand[dimension] != 1), group[0])
        stride = layout.strides[last] if operand[last] is not None or last == group[0] else None
        strides.append(stride)
        for dimension in reversed(group[:-1]):
            stride = multiply_sizes(stride, operand[dimension + 1])
            if operand[dimension] != 1 and not compatible((stride,), (layout.strides[dimension],)):
                return None
    return Layout(tuple(strides), layout.offset)
