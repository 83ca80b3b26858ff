"""The numbers that are written in an op: a constant's elements, a clamp's bounds, an alignment."""

from __future__ import annotations

from collections.abc import Mapping

from castopt.ir.core import Operation
from castopt.ir.reasons import Kept
from castopt.ir.types import Type
from castopt.rewrite.rewriter import Prepared, Rewriter
from castopt.semantics.formats import Format
from castopt.syntax.constants import ConstantData, Converted, constant_data
from castopt.syntax.write import restate

__all__ = ["ConstantData", "Converted", "can_set_integer", "data_of", "number_attribute", "set_held", "with_numbers"]

number_attribute = restate.number_attribute
can_set_integer = restate.may_edit_integer


def data_of(constant: Operation, rewriter: Rewriter) -> ConstantData | Kept:
    return constant_data(constant, rewriter.module)


def holds_elements(op: Operation) -> bool:
    """Not so for a global with no initial value, or with one such as `#stream.parameter.named<"w">`."""
    return op.form.literal is not None and not op.form.literal.head.startswith("#")


def with_numbers(op: Operation, numbers: Mapping[str, int], number_format: Format) -> Converted:
    """New bits for attributes that `number_attribute` has read."""
    return Converted([restate.number_edit(op, name, bits, number_format) for name, bits in numbers.items()])


def accumulating_in(op: Operation, scalar: Type, rewriter: Rewriter) -> Prepared:
    """For an op that names its accumulator, as in `acc_type = f16`."""
    return lambda: rewriter.restate_now(op, edits=[restate.attribute_edit(op, "acc_type", scalar)])


def set_held(
    op: Operation,
    scalar: Type,
    rewriter: Rewriter,
    converted: Converted | None = None,
    integers: Mapping[str, int] = {},
) -> None:
    """Set the element type of what an op holds or points to, with its converted numbers and integer attributes."""
    edits = [restate.attribute_edit(op, name, number) for name, number in integers.items()]
    rewriter.restate_now(op, scalar, [*edits, *(converted.edits if converted else ())])
    for commit in converted.commits if converted else ():
        commit()
