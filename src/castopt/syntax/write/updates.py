"""Makes an op's text state the types that its values have now."""

from __future__ import annotations

from collections.abc import Sequence

from castopt.dialects.accumulators import accumulator_attribute, accumulator_format
from castopt.dialects.onnx import DTYPES
from castopt.ir.core import Operation, Value
from castopt.ir.form import Edit, edited
from castopt.ir.items import integer
from castopt.ir.spec import Role
from castopt.ir.types import Shaped, Type
from castopt.semantics.formats import FloatFormat, Format, format_of
from castopt.syntax.numbers import print_number, read_number


def with_current_types(op: Operation, held: Type | None = None, edits: Sequence[Edit] = ()) -> str:
    """The op's template with its values' types and `edits` applied. `held` is a new type for its element slots."""
    form, type_edits = op.form, list[Edit]()
    arguments, returned = _arguments(op), _returned(op)
    for slot in form.type_slots:
        owners = [
            *(op.operands[index] for index in slot.operands),
            *(op.results[index] for index in slot.results),
            *(arguments[index] for index in slot.arguments if arguments),
            *(returned[index] for index in slot.returns if returned),
        ]
        if new := next((value.type for value in owners if value.type and value.type != slot.type), None):
            is_bare = slot.item.head[0] == "<"
            type_edits.append((slot.item.start, slot.item.end, _bare(new) if is_bare else new.text))
    type_edits += _widened_accumulator(op)
    if held:
        type_edits += [
            (slot.item.start, slot.item.end, slot.type.with_scalar(held).text) for slot in form.element_slots
        ]
    uncovered = [edit for edit in type_edits if not any(start <= edit[0] < end for start, end, _ in edits)]
    return edited(form.template, [*edits, *uncovered])


def _widened_accumulator(op: Operation) -> list[Edit]:
    """Widens the accumulator with the result: a pool that becomes f32 must not keep `acc_type = f16`."""
    accumulator = accumulator_format(op.form)
    if not isinstance(accumulator, FloatFormat):
        return []
    stated = zip(op.results, op.form.result_types or ())
    for new in (format_of(value.type) for value, old in stated if value.type != old):
        if isinstance(new, FloatFormat) and new.width > accumulator.width:
            written = accumulator_attribute(op.form)[0]
            return [(written.start, written.end, str(DTYPES[new.name]) if written.type == "NUMBER" else new.name)]
    return []


def _arguments(op: Operation) -> Sequence[Value]:
    if op.block.label is op:
        return op.block.arguments
    return op.body.arguments if op.regions and op.regions[0].blocks else ()


def _returned(op: Operation) -> Sequence[Value]:
    ends = (block.last for region in op.regions for block in region.blocks) if op.role is Role.FUNCTION else ()
    return next((end.operands for end in ends if end and end.role is Role.RETURN), ())


def _bare(type_: Type) -> str:
    """A dialect's type without its name, as the dialect's own ops write it."""
    text = Shaped(type_.container, type_.element).text if isinstance(type_, Shaped) else type_.text
    return text[text.index("<") :]


def number_attribute(op: Operation, name: str, number_format: Format) -> int | None:
    """The bits of an attribute such as `1.5 : f16`, if it is written in the op itself, where it can be changed."""
    value = op.form.attributes.get(name, ())
    if len(value) != 3 or value[2].head != number_format.name or not op.form.owns(value[0]):
        return None
    return read_number(value[0].head, number_format)


def number_edit(op: Operation, name: str, bits: int, number_format: Format) -> Edit:
    value = op.form.attributes[name]
    return value[0].start, value[-1].end, f"{print_number(bits, number_format)} : {number_format.name}"


def with_splat(constant: Operation, number: float) -> str | None:
    """The template of a float constant with this number in every element. None if an alias holds its elements."""
    form, literal = constant.form, constant.form.literal
    if literal is None or not form.owns(literal):
        return None
    text = f"dense<{number:e}>" if literal.type == "ELEMENTS" else f"{number:e}"
    return edited(form.template, [(literal.start, literal.end, text)])


def may_edit_integer(op: Operation, name: str) -> bool:
    value = op.form.attributes.get(name, ())
    return integer(value) is not None and op.form.owns(value[0])


def attribute_edit(op: Operation, name: str, value: int) -> Edit:
    """Replaces the number of an attribute such as `4 : i64`, and keeps its type."""
    written = op.form.attributes[name][0]
    return written.start, written.end, str(value)
