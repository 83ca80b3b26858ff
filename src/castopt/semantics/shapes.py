"""What shape and layout casts check, and which ones are valid."""

from collections.abc import Sequence
from typing import NamedTuple

from castopt.ir.affine import multiply_sizes
from castopt.ir.types import Layout, Shape, Shaped, Size


class Facts(NamedTuple):
    """What a type states: its rank, and its sizes, strides and offset as one tuple. An unranked type states nothing."""

    rank: int | None
    sizes: Shape


def facts(type_: Shaped) -> Facts:
    if type_.shape is None:
        return Facts(None, ())
    layout = type_.container.layout
    return Facts(len(type_.shape), type_.shape + ((*layout.strides, layout.offset) if layout else ()))


def join(*types: Shaped) -> Facts | None:
    """Combines what the types state. Returns None if they contradict each other."""
    ranked = list({facts(type_) for type_ in types if type_.shape is not None})
    if len(ranked) == 1:
        return ranked[0]
    if len({(known.rank, len(known.sizes)) for known in ranked}) > 1:
        return None
    joined: list[Size] = []
    for column in zip(*(known.sizes for known in ranked), strict=True):
        static = {size for size in column if size is not None}
        if len(static) > 1:
            return None
        joined.append(static.pop() if static else None)
    return Facts(ranked[0].rank if ranked else None, tuple(joined))


def compatible(first: Shape | None, second: Shape | None) -> bool:
    """Whether one run-time shape could be both."""
    if first is None or second is None:
        return True
    return len(first) == len(second) and all(None in pair or pair[0] == pair[1] for pair in zip(first, second))


def merged(first: Shape, second: Shape) -> Shape:
    """The shape with every size that is static in either of two compatible shapes."""
    return tuple(other if size is None else size for size, other in zip(first, second, strict=True))


def is_identity(buffer: Shaped) -> bool:
    """Whether MLIR takes the layout for the identity. It never does so for explicit strides above rank 1."""
    return buffer.container.detail is None or buffer.container.layout == Layout((1,), 0)


def only_forgets(source: Shaped, target: Shaped) -> bool:
    """Whether a cast only drops static information, and so checks nothing at run time."""
    return join(source, target) == facts(source)


def have_comparable_layouts(*buffers: Shaped) -> bool:
    are_strided = all(type_.shape is None or type_.container.layout is not None for type_ in buffers)
    return are_strided and len({type_.container.space for type_ in buffers}) == 1


def row_major(shape: Shape) -> Layout:
    strides: list[Size] = []
    stride: Size = 1
    for size in reversed(shape):
        strides.append(stride)
        stride = multiply_sizes(stride, size)
    return Layout(tuple(reversed(strides)), 0)


def sliced(layout: Layout, offsets: Sequence[Size], steps: Sequence[Size]) -> Layout:
    """The layout of a subview, before any dimension is dropped."""
    offset = layout.offset
    for start, stride in zip(offsets, layout.strides, strict=True):
        distance = multiply_sizes(start, stride)
        offset = None if offset is None or distance is None else offset + distance
    return Layout(tuple(map(multiply_sizes, layout.strides, steps)), offset)
