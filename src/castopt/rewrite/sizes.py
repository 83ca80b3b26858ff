"""Writes static sizes: into a type, an op that states them, or a new slice."""

from __future__ import annotations

from collections.abc import Sequence

from castopt.ir.attributes import stated_sizes
from castopt.ir.core import Operation, Value
from castopt.ir.types import Layout, Shape, Shaped
from castopt.rewrite import build
from castopt.rewrite.rewriter import Rewriter
from castopt.syntax.write import sizes


def with_shape(type_: Shaped, shape: Shape, layout: Layout | None, rewriter: Rewriter) -> Shaped:
    plain = rewriter.module.forms.read_type(sizes.with_shape(type_, shape))
    assert isinstance(plain, Shaped)
    new = build.with_layout(plain, layout, rewriter) if layout else plain
    assert isinstance(new, Shaped)
    return new


def state_sizes(op: Operation, new: Shape, rewriter: Rewriter) -> None:
    """Replace an op's dynamic size operands by numbers, wherever `new` is static."""
    old = stated_sizes(op)
    assert old is not None
    dynamic = [size for before, size in zip(old.sizes, new, strict=True) if before is None]
    dropped = {index for index, size in zip(old.operands, dynamic, strict=True) if size is not None}
    operands = [value for index, value in enumerate(op.operands) if index not in dropped]
    rewriter.set_operands(op, sizes.with_sizes(op.form, old, new), operands)


def sliced(value: Value, ranges: Sequence[range], model: Operation, before: Operation, rewriter: Rewriter) -> Value:
    """Builds a slice like `model` of these ranges of a tensor. If they cover all of it, returns the tensor."""
    whole, shape = value.type, tuple(map(len, ranges))
    assert isinstance(whole, Shaped)
    if shape == whole.shape:
        return value
    template = sizes.ranged_slice(model.form, ranges, whole, with_shape(whole, shape, None, rewriter))
    return rewriter.create(template, [value], before, model, [rewriter.fresh_name(value, "part")]).result
