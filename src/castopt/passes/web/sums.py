"""A StableHLO sum as an accumulator.

A `stablehlo.reduce` whose body is wider than its input verifies, but does not lower to linalg. A dot product with
ones computes the same sum, and may have any result type.
"""

from __future__ import annotations

from castopt.ir.core import Operation
from castopt.ir.items import VALUE_MARK, integer
from castopt.ir.types import Shaped, dimensions_text
from castopt.passes.constants.data import constant_data
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import Kept, Outcome
from castopt.semantics.formats import FloatFormat, format_of


def why_not_sum(op: Operation, rewriter: Rewriter) -> Outcome:
    heads = [item.head for item in op.form.items]
    is_float = isinstance(format_of(op.result.type), FloatFormat)
    if heads[1:3] != ["applies", "stablehlo.add"] or len(op.operands) != 2 or not is_float:
        return Kept(f"'{op.name}' is not a plain sum of floats", op)
    start = op.operands[1].op
    data = constant_data(start, rewriter) if start and start.form.literal else None
    if data is None or isinstance(data, Kept) or data.splat != 0 or _summed_sizes(op) is None:
        return Kept("the sum does not start from a constant zero, or has a dynamic length", op)
    return None


def as_dot_product(op: Operation, rewriter: Rewriter) -> None:
    summed, scalar = op.operands[0], op.result.known_type.scalar
    sizes, axes = _summed_sizes(op) or (), _axes(op)
    ones_type = f"tensor<{dimensions_text(sizes)}{scalar}>"
    name = rewriter.module.fresh_name(op.result.name, "ones")
    ones = rewriter.create(f"stablehlo.constant dense<1.000000e+00> : {ones_type}", [], op, op, [name])
    attributes = "".join(f" {item.text}" for item in op.form.items if item.type == "BRACE")
    rewriter.respell(
        op,
        f"stablehlo.dot_general {VALUE_MARK}, {VALUE_MARK}, contracting_dims = {axes} x {list(range(len(axes)))}"
        f"{attributes} : ({summed.type}, {ones_type}) -> {op.result.type}",
    )
    rewriter.set_operands(op, [summed, ones.result])


def _axes(op: Operation) -> list[int | None]:
    return [integer(entry) for listed in op.form.attributes.get("dimensions", ()) for entry in listed.entries()]


def _summed_sizes(op: Operation) -> tuple[int | None, ...] | None:
    type_ = op.operands[0].type
    shape = (type_.shape if isinstance(type_, Shaped) else None) or ()
    sizes = tuple(shape[axis] if axis is not None and 0 <= axis < len(shape) else None for axis in _axes(op))
    return sizes if sizes and None not in sizes else None
