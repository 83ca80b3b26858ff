"""The numbers that are written in an op: a constant's elements, a clamp's bounds, an alignment."""

from __future__ import annotations

from collections.abc import Mapping

from castopt.ir.core import Operation
from castopt.ir.reasons import MatchFailure
from castopt.ir.types import Type
from castopt.rewrite.rewriter import Rewriter
from castopt.semantics.formats import Format
from castopt.syntax.constants import ConstantData, Converted, constant_data
from castopt.syntax.parser import ParsedModule
from castopt.syntax.write import updates

__all__ = ["ConstantData", "Converted", "can_set_integer", "data_of", "number_attribute", "set_held", "with_numbers"]

number_attribute = updates.number_attribute
can_set_integer = updates.may_edit_integer


def data_of(constant: Operation, rewriter: Rewriter) -> ConstantData | MatchFailure:
    return constant_data(constant, rewriter.module)


def holds_elements(op: Operation) -> bool:
    """Whether an op's text holds its elements. A global may have none, or name a `#stream.parameter.named<"w">`."""
    return op.form.literal is not None and not op.form.literal.head.startswith("#")


def with_numbers(op: Operation, numbers: Mapping[str, int], number_format: Format) -> Converted:
    """Prepares new values, given as bits, for attributes that `number_attribute` has read."""
    return Converted([updates.number_edit(op, name, bits, number_format) for name, bits in numbers.items()])


def set_splat(constant: Operation, number: float, module: ParsedModule) -> None:
    """Give a splat of floats another number, unless an alias holds it. This edit is not in the history."""
    if template := updates.with_splat(constant, number):
        constant.form, constant.touched = module.forms.form(template), True
        module.edit_count += 1


def set_held(
    op: Operation,
    scalar: Type,
    rewriter: Rewriter,
    converted: Converted | None = None,
    integers: Mapping[str, int] = {},
) -> None:
    """Set the element type of what an op holds or points to, with its converted numbers and integer attributes."""
    edits = [updates.attribute_edit(op, name, number) for name, number in integers.items()]
    rewriter.update_types_now(op, scalar, [*edits, *(converted.edits if converted else ())])
    for commit in converted.commits if converted else ():
        commit()
