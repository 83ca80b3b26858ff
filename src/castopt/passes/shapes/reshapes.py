"""The type of a collapse, an expansion, a padding or a concatenation whose operand has become more static."""

from __future__ import annotations

import math
from collections import Counter

from castopt.ir.attributes import dimension_groups, joined_dimension, paddings, stated_sizes
from castopt.ir.core import Operation
from castopt.ir.reasons import Kept
from castopt.ir.types import Layout, Shape, Shaped, is_memref
from castopt.passes.shapes.sizes import contradiction, known_sizes, not_understood
from castopt.rewrite import sizes
from castopt.rewrite.rewriter import Rewriter
from castopt.semantics import reshapes
from castopt.semantics.shapes import compatible, is_identity, merged, only_forgets

_LARGEST_SIZE = (1 << 63) - 1


def reshaped_type(op: Operation, index: int, operand: Shaped, rewriter: Rewriter) -> Shaped | Kept:
    old = op.result.type
    if not isinstance(old, Shaped) or old.shape is None or operand.shape is None:
        return not_understood(op)
    shape = _SHAPE_OF[op.spec.sizes](op, index, operand.shape, old.shape)
    if isinstance(shape, Kept):
        return shape
    if not compatible(shape, old.shape) or not all(0 <= size <= _LARGEST_SIZE for size in shape if size):
        return contradiction(op)
    shape = merged(shape, old.shape)
    if is_memref(operand):
        return _buffer_type(op, operand, old, shape, rewriter)
    if shape != old.shape and old.container.detail is not None:
        return Kept("encoding", f"the encoding of {old} may depend on its sizes", op)
    return old if shape == old.shape else sizes.with_shape(old, shape, None, rewriter)


def _collapsed(op: Operation, _: int, operand: Shape, result: Shape) -> Shape | Kept:
    groups = dimension_groups(op, len(result), len(operand))
    return not_understood(op) if groups is None else reshapes.collapsed(operand, groups)


def _expanded(op: Operation, _: int, operand: Shape, result: Shape) -> Shape | Kept:
    """MLIR wants all parts of a static dimension static. One of them follows from the others."""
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
            return Kept("sizes-unknown", f"how '{op.name}' splits {extent} is known only at run time", op)
        if extent % product if None in parts else extent != product:
            return contradiction(op)
        for dimension, part in zip(group, parts, strict=True):
            shape[dimension] = extent // product if part is None else part
    return tuple(shape)


def _padded(op: Operation, _: int, operand: Shape, result: Shape) -> Shape | Kept:
    lists = paddings(op)
    if len(lists) != 2 or any(len(listed) != len(operand) for listed in lists):
        return not_understood(op)
    return tuple(map(reshapes.total, zip(operand, *lists, strict=True)))


def _concatenated(op: Operation, index: int, operand: Shape, result: Shape) -> Shape | Kept:
    # Each cast of an operand comes here, and there may be thousands, with few distinct shapes.
    others = (*op.operands[:index], *op.operands[index + 1 :])
    shapes = Counter([value.type.shape or () if isinstance(value.type, Shaped) else () for value in others])
    shapes[operand] += 1
    dimension = joined_dimension(op)
    if dimension is None or not 0 <= dimension < len(result) or any(len(shape) != len(result) for shape in shapes):
        return not_understood(op)
    return reshapes.concatenated(shapes, dimension) or contradiction(op)


_SHAPE_OF = {"collapse": _collapsed, "expand": _expanded, "pad": _padded, "concatenate": _concatenated}


def _buffer_type(op: Operation, operand: Shaped, old: Shaped, shape: Shape, rewriter: Rewriter) -> Shaped | Kept:
    """The verifier wants exactly the layout that it works out itself."""
    layout, before = operand.container.layout, operand.shape or ()
    new_layout: Layout | None = None
    if layout and not is_identity(operand):
        groups = dimension_groups(op, *sorted((len(before), len(shape)))) or []
        if op.spec.sizes == "expand":
            new_layout = reshapes.expanded_layout(layout, shape, groups)
        elif (new_layout := reshapes.collapsed_layout(layout, before, groups)) is None:
            return Kept("contradiction", f"'{op.name}' would join dimensions of {operand} that are not contiguous", op)
    new = sizes.with_shape(old, shape, new_layout, rewriter)
    if not only_forgets(new, old):
        return Kept("layout", f"'{op.name}' would give {new}, which does not say all that {old} does", op)
    return old if new == old else new
