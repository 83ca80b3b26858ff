"""The type of a slice whose operand has become more static."""

from __future__ import annotations

from castopt.ir.attributes import slice_bounds, stated_sizes
from castopt.ir.core import Operation
from castopt.ir.reasons import Kept, Outcome
from castopt.ir.types import Layout, Shape, Shaped, Type
from castopt.passes.shapes.sizes import contradiction, known_sizes, not_understood
from castopt.rewrite import build
from castopt.rewrite.rewriter import Rewriter
from castopt.semantics.shapes import compatible, sliced


def sliced_type(op: Operation, operand: Shaped, rewriter: Rewriter) -> Type | Kept:
    """For the operand that the slice is a part of."""
    lists, result = slice_bounds(op), op.results[0].type if op.results else operand
    if kept := _why_not_fit(op, lists, operand):
        return kept
    if op.destination is not None:
        return operand
    if operand.container.layout is None or not isinstance(result, Shaped):
        return op.result.known_type
    return _subview_type(op, operand.container.layout, lists, result, rewriter)


def inserted_sizes(op: Operation, inserted: Shaped) -> Shape | Kept:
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
                return Kept("contradiction", f"'{op.name}' would be out of the bounds of {whole}", op)
    return None


def _subview_type(op: Operation, layout: Layout, lists: list[Shape], old: Shaped, rewriter: Rewriter) -> Type | Kept:
    offsets, sizes, steps = lists
    before = op.operands[0].type
    old_layout = before.container.layout if isinstance(before, Shaped) else None
    if old_layout is None or old.container.layout is None or old.shape is None:
        return Kept("layout", f"the layout of '{op.name}' is not strided", op)
    kept = _kept_dimensions(sizes, sliced(old_layout, offsets, steps).strides, old.shape, old.container.layout.strides)
    if kept is None:
        return Kept("sizes-unknown", f"which dimensions '{op.name}' drops is not clear", op)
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
