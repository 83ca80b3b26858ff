"""Edits to a generic: one more input or result, and removing one that only copies."""

from __future__ import annotations

from castopt.analysis.ops.destinations import carried_upstream
from castopt.analysis.ops.structured import as_generic
from castopt.ir.core import Operation, Value
from castopt.rewrite.rewriter import Rewriter
from castopt.syntax.write import structured


def can_grow(op: Operation) -> bool:
    return structured.can_grow(op.form)


def add_input(op: Operation, like: int, operand: Value, rewriter: Rewriter) -> Value:
    """Give a generic one more input, read like input `like`. Returns its argument."""
    return _add_operand(op, op.input_count, like, operand, rewriter)


def add_result(result: Value, suffix: object, rewriter: Rewriter) -> Value:
    """Give a generic a second result that is computed like one that it has."""
    op = result.op
    assert op is not None
    like, terminator = op.input_count + result.index, op.body.terminator
    copy = Value(rewriter.fresh_name(result, suffix), result.type, op, len(op.results))
    op.results.append(copy)
    op.result_text = f"{op.result_text[:-3]}, {copy.name} = "
    _add_operand(op, len(op.operands), like, op.operands[like], rewriter)
    operands = [*terminator.operands, terminator.operands[result.index]]
    template = structured.yield_of([value.known_type for value in operands], terminator.form.is_generic)
    rewriter.set_operands(terminator, template, operands)
    return copy


def _add_operand(op: Operation, index: int, like: int, operand: Value, rewriter: Rewriter) -> Value:
    template = structured.with_operand(op, index, like, operand.known_type)
    rewriter.set_operands(op, template, [*op.operands[:index], operand, *op.operands[index:]])
    body, label, model = op.body, op.body.label, op.body.arguments[like]
    assert label is not None
    argument = Value(rewriter.fresh_name(model, "clone"), model.known_type.with_scalar(operand.known_type.scalar))
    body.add_argument(argument, index)
    label.names.insert(index, argument.name)
    rewriter.set_text(label, structured.with_argument(label.form, index, argument.known_type))
    return argument


def remove_if_copy(op: Operation, rewriter: Rewriter) -> None:
    """A generic on tensors that only yields an input, element for element, is that input."""
    generic = None if op.erased else as_generic(op)
    if generic is None or len(op.results) != 1 or op.body.first is not generic.terminator:
        return
    source = generic.copied_input(0, generic.terminator.operands[0])
    if source is None or carried_upstream(op.result) not in (None, carried_upstream(source)):
        return  # the copy is what writes into the tensor that a loop carries
    if source.type == op.result.type and not rewriter.why_not_replace(op.result, source):
        rewriter.replace(op, [source])
