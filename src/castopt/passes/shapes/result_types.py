"""The result type of a slice, a reshape, a padding or a concatenation whose operand has become more static."""

from __future__ import annotations

import math
from collections import Counter

from castopt.analysis.ops.constants import splat_of
from castopt.ir.attributes import dimension_groups, joined_dimension, paddings, slice_bounds, stated_sizes
from castopt.ir.core import Operation
from castopt.ir.reasons import MatchFailure, Outcome
from castopt.ir.types import Layout, Shape, Shaped, Type, is_memref
from castopt.rewrite import build, sizes
from castopt.rewrite.rewriter import Rewriter
from castopt.semantics import reshapes
from castopt.semantics.shapes import compatible, is_identity, merged, only_forgets, sliced

_LARGEST_SIZE = (1 << 63) - 1


def reshaped_type(op: Operation, index: int, operand: Shaped, rewriter: Rewriter) -> Shaped | MatchFailure:
    old = op.result.type
    if not isinstance(old, Shaped) or old.shape is None or operand.shape is None:
        return not_understood(op)
    shape = _SHAPE_OF[op.spec.sizes](op, index, operand.shape, old.shape)
    if isinstance(shape, MatchFailure):
        return shape
    if not compatible(shape, old.shape) or not all(0 <= size <= _LARGEST_SIZE for size in shape if size):
        return contradiction(op)
    shape = merged(shape, old.shape)
    if is_memref(operand):
        return _buffer_type(op, operand, old, shape, rewriter)
    if shape != old.shape and old.container.detail is not None:
        return MatchFailure("encoding", f"the encoding of {old} may depend on its sizes", op)
    return old if shape == old.shape else sizes.with_shape(old, shape, None, rewriter)


def _collapsed(op: Operation, _: int, operand: Shape, result: Shape) -> Shape | MatchFailure:
    groups = dimension_groups(op, len(result), len(operand))
    return not_understood(op) if groups is None else reshapes.collapsed(operand, groups)


def _expanded(op: Operation, _: int, operand: Shape, result: Shape) -> Shape | MatchFailure:
    """The shape of an expansion. All parts of a static dimension must be static, and one follows from the others."""
    groups, stated = dimension_groups(op, len(operand), len(result)), stated_sizes(op)
    # Older versions of MLIR state no sizes.
    known = result if stated is None and len(op.operands) == 1 else known_sizes(op)
    if groups is None or known is None or not compatible(known, result):
        return not_understood(op)
    shape, known = list(result), merged(known, result)
    for extent, group in zip(operand, groups, strict=True):
        if extent is None:
            continue
        parts = [known[dimension] for dimension in group]
        product = math.prod(part for part in parts if part is not None)
        if parts.count(None) > 1 or (None in parts and product == 0):
            return MatchFailure("sizes-unknown", f"how '{op.name}' splits {extent} is known only at run time", op)
        if extent % product if None in parts else extent != product:
            return contradiction(op)
        for dimension, part in zip(group, parts, strict=True):
            shape[dimension] = extent // product if part is None else part
    return tuple(shape)


def _padded(op: Operation, _: int, operand: Shape, result: Shape) -> Shape | MatchFailure:
    lists = paddings(op)
    if len(lists) != 2 or any(len(listed) != len(operand) for listed in lists):
        return not_understood(op)
    return tuple(map(reshapes.total, zip(operand, *lists, strict=True)))


def _concatenated(op: Operation, index: int, operand: Shape, result: Shape) -> Shape | MatchFailure:
    # Each cast of an operand comes here, and there may be thousands, with few distinct shapes.
    others = (*op.operands[:index], *op.operands[index + 1 :])
    shapes = Counter([value.type.shape or () if isinstance(value.type, Shaped) else () for value in others])
    shapes[operand] += 1
    dimension = joined_dimension(op)
    if dimension is None or not 0 <= dimension < len(result) or any(len(shape) != len(result) for shape in shapes):
        return not_understood(op)
    return reshapes.concatenated(shapes, dimension) or contradiction(op)


_SHAPE_OF = {"collapse": _collapsed, "expand": _expanded, "pad": _padded, "concatenate": _concatenated}


def _buffer_type(
    op: Operation, operand: Shaped, old: Shaped, shape: Shape, rewriter: Rewriter
) -> Shaped | MatchFailure:
    """The result type of a reshaped buffer. The verifier accepts only the exact layout that it infers itself."""
    layout, before = operand.container.layout, operand.shape or ()
    new_layout: Layout | None = None
    if layout and not is_identity(operand):
        groups = dimension_groups(op, *sorted((len(before), len(shape)))) or []
        if op.spec.sizes == "expand":
            new_layout = reshapes.expanded_layout(layout, shape, groups)
        elif (new_layout := reshapes.collapsed_layout(layout, before, groups)) is None:
            return MatchFailure(
                "contradiction", f"'{op.name}' would join dimensions of {operand} that are not contiguous", op
            )
    new = sizes.with_shape(old, shape, new_layout, rewriter)
    if not only_forgets(new, old):
        return MatchFailure("layout", f"'{op.name}' would give {new}, which does not say all that {old} does", op)
    return old if new == old else new


def sliced_type(op: Operation, operand: Shaped, rewriter: Rewriter) -> Type | MatchFailure:
    """The result type of a slice or an insertion, once the whole that it is a part of has the type `operand`."""
    lists, result = slice_bounds(op), op.results[0].type if op.results else operand
    if failure := _why_not_fit(op, lists, operand):
        return failure
    if op.destination is not None:
        return operand
    if operand.container.layout is None or not isinstance(result, Shaped):
        return op.result.known_type
    return _subview_type(op, operand.container.layout, lists, result, rewriter)


def inserted_sizes(op: Operation, inserted: Shaped) -> Shape | MatchFailure:
    """The sizes that an insertion must state. It drops only static sizes of 1, so the dynamic ones pair up in order."""
    stated, known, old, whole = stated_sizes(op), known_sizes(op), op.operands[0].type, op.operands[1].type
    if stated is None or known is None or not isinstance(old, Shaped) or not isinstance(whole, Shaped):
        return not_understood(op)
    gained = [new for size, new in zip(old.shape or (), inserted.shape or (), strict=False) if size is None]
    if len(gained) != len(stated.operands):
        return not_understood(op)
    sizes = tuple(gained.pop(0) if size is None else size for size in stated.sizes)
    if not compatible(sizes, known):
        return contradiction(op)
    offsets, _, steps = slice_bounds(op)
    return _why_not_fit(op, [offsets, sizes, steps], whole) or sizes


def _why_not_fit(op: Operation, lists: list[Shape], whole: Shaped) -> Outcome:
    shape = whole.shape or ()
    if len(lists) != 3 or any(len(listed) != len(shape) for listed in lists):
        return not_understood(op)
    for extent, offset, size, step in zip(shape, *lists, strict=True):
        if extent is not None and offset is not None:
            last = offset if size is None or step is None else offset + (size - 1) * step
            if offset >= extent or not 0 <= last < extent:
                return MatchFailure("contradiction", f"'{op.name}' would be out of the bounds of {whole}", op)
    return None


def _subview_type(
    op: Operation, layout: Layout, lists: list[Shape], old: Shaped, rewriter: Rewriter
) -> Type | MatchFailure:
    offsets, sizes, steps = lists
    before = op.operands[0].type
    old_layout = before.container.layout if isinstance(before, Shaped) else None
    if old_layout is None or old.container.layout is None or old.shape is None:
        return MatchFailure("layout", f"the layout of '{op.name}' is not strided", op)
    kept = _kept_dimensions(sizes, sliced(old_layout, offsets, steps).strides, old.shape, old.container.layout.strides)
    if kept is None:
        return MatchFailure("sizes-unknown", f"which dimensions '{op.name}' drops is not clear", op)
    full = sliced(layout, offsets, steps)
    new = Layout(tuple(full.strides[dimension] for dimension in kept), full.offset)
    if new == old.container.layout:
        return old
    return build.with_layout(old, new, rewriter)


def _kept_dimensions(sizes: Shape, strides: Shape, shape: Shape, kept_strides: Shape) -> list[int] | None:
    """The dimensions of a slice that its result has; the others have size 1."""
    kept: list[int] = []
    for dimension, pair in enumerate(zip(sizes, strides, strict=True)):
        if len(kept) < len(shape) and pair == (shape[len(kept)], kept_strides[len(kept)]):
            kept.append(dimension)
        elif pair[0] != 1:
            return None
    return kept if len(kept) == len(shape) else None


def known_sizes(op: Operation) -> Shape | None:
    """The sizes that an op states, with constant operands filled in. None if they are not understood."""
    stated = stated_sizes(op)
    if stated is None:
        return None
    numbers = (splat_of(op.operands[index]) for index in stated.operands)
    given = iter([None if number is None else int(number) for number in numbers])
    return tuple(next(given) if size is None else size for size in stated.sizes)


def contradiction(op: Operation) -> MatchFailure:
    return MatchFailure("contradiction", f"the operands of '{op.name}' would have sizes that contradict each other", op)


def not_understood(op: Operation) -> MatchFailure:
    return MatchFailure("sizes-unknown", f"how '{op.name}' relates the sizes of its operands is not known", op)
