"""Edits to `linalg.generic`: one more operand, a new narrowing one, and the end of one that only copies."""

from __future__ import annotations

from castopt.analysis.casts import Cast
from castopt.analysis.structured import as_generic, map_items, map_text
from castopt.ir.core import Block, Operation, Value
from castopt.ir.form import Edit, Form, edited
from castopt.ir.items import REGION_MARK, VALUE_MARK, Item, integer
from castopt.ir.spec import Role
from castopt.ir.types import Shaped, Type
from castopt.passes.web.destinations import empty_behind
from castopt.rewrite.rewriter import Rewriter


def can_grow(op: Operation) -> bool:
    """False if the list of maps is written in an alias, which other ops may share."""
    maps = op.form.attributes.get("indexing_maps")
    return bool(maps and maps[0].phrase.text == op.form.template and op.form.input_count)


def add_input(op: Operation, like: int, operand: Value, rewriter: Rewriter) -> Value:
    """Give a generic one more input, read like input `like`. Returns its argument."""
    index = op.form.input_count
    _add_operand(op, index, like, operand, rewriter)
    return op.body.arguments[index]


def add_result(result: Value, suffix: str, rewriter: Rewriter) -> Value:
    """Give a generic a second result that is computed like one that it has."""
    op = result.op
    assert op is not None
    like, terminator = op.form.input_count + result.index, op.body.terminator
    twin = Value(rewriter.module.fresh_name(result.name, suffix), result.type, op, len(op.results))
    op.results.append(twin)
    op.result_text = f"{op.result_text[:-3]}, {twin.name} = "
    _add_operand(op, len(op.operands), like, op.operands[like], rewriter)
    operands = [*terminator.operands, terminator.operands[result.index]]
    marks, types = ", ".join([VALUE_MARK] * len(operands)), ", ".join(value.known_type.text for value in operands)
    spelt = (
        f'"linalg.yield"({marks}) : ({types}) -> ()'
        if terminator.form.is_generic
        else f"linalg.yield {marks} : {types}"
    )
    rewriter.respell(terminator, spelt)
    rewriter.set_operands(terminator, operands)
    return twin


def _add_operand(op: Operation, index: int, like: int, operand: Value, rewriter: Rewriter) -> None:
    """Insert an operand after the last input, or after the last output."""
    form, is_output = op.form, index == len(op.operands) and like >= op.form.input_count
    mark = [part for item in form.items for part in item.walk() if part.type == "VALUE"][index - 1]
    stated = next(slot.item for slot in form.type_slots if index - 1 in slot.operands)
    maps = [item.text for item in map_items(form) or ()]
    maps.insert(index, maps[like])
    (listed,) = form.attributes["indexing_maps"]
    edits = [
        (mark.end, mark.end, f", {VALUE_MARK}"),
        (stated.end, stated.end, f", {operand.known_type}"),
        (listed.start, listed.end, f"[{', '.join(maps)}]"),
        *_segment_edits(form, is_output),
    ]
    if is_output:
        arrow = max(index for index, item in enumerate(form.items) if item.type == "ARROW")
        results = ", ".join(result.known_type.text for result in op.results)
        edits.append((form.items[arrow].end, len(form.template), f" ({results})"))
    rewriter.respell(op, edited(form.template, edits))
    rewriter.set_operands(op, [*op.operands[:index], operand, *op.operands[index:]])
    _add_argument(op, index, like, operand.known_type.scalar, rewriter)


def _segment_edits(form: Form, is_output: bool) -> list[Edit]:
    segments = form.attributes.get("operandSegmentSizes") or form.attributes.get("operand_segment_sizes")
    if not segments:
        return []
    count: Item = segments[0].children[4 if is_output else 2]
    return [(count.start, count.end, str((integer([count]) or 0) + 1))]


def _add_argument(op: Operation, index: int, like: int, scalar: Type, rewriter: Rewriter) -> None:
    body, label = op.body, op.body.label
    assert label is not None
    model = body.arguments[like]
    argument = Value(rewriter.module.fresh_name(model.name, "twin"), model.known_type.with_scalar(scalar))
    body.add_argument(argument, index)
    end = label.form.items[0].entries()[index - 1][-1].end
    label.names.insert(index, argument.name)
    rewriter.respell(label, edited(label.form.template, [(end, end, f", {VALUE_MARK}: {argument.type}")]))


def remove_if_copy(op: Operation, rewriter: Rewriter) -> None:
    """A generic on tensors that only yields an input, element for element, is that input."""
    generic = None if op.erased else as_generic(op)
    if generic is None or len(op.results) != 1 or op.body.first is not generic.terminator:
        return
    source = generic.copied_input(0, generic.terminator.operands[0])
    if source and source.type == op.result.type and not rewriter.why_not_replace(op.result, source):
        rewriter.replace(op, [source])


def can_narrow_like(widening: Cast, value: Value) -> bool:
    """Whether a cast of `value` can be written in the form of a widening that goes."""
    type_, widened = value.type, widening.source_type
    if not isinstance(type_, Shaped):
        return False
    if isinstance(widened, Shaped):
        return widened.kind == type_.kind
    in_generic = widening.op.parent is not None and widening.op.parent.role is Role.GENERIC
    return in_generic and type_.kind == "tensor" and (type_.is_static or empty_behind(value) is not None)


def new_elementwise(
    source: Value, destination: Value, before: Operation | Block, model: Operation | None, rewriter: Rewriter
) -> Operation:
    """A generic from one tensor to another, with no body yet, and its maps spelt as in `model`."""
    module, type_ = rewriter.module, destination.known_type
    assert isinstance(type_, Shaped)
    assert source.op is not None
    identity = map_text(as_generic(model), len(type_.shape or ()), range(len(type_.shape or ())))
    iterators = ", ".join(['"parallel"'] * len(type_.shape or ()))
    template = (
        f"linalg.generic {{indexing_maps = [{identity}, {identity}], iterator_types = [{iterators}]}}"
        f" ins({VALUE_MARK} : {source.type}) outs({VALUE_MARK} : {type_}) {REGION_MARK} -> {type_}"
    )
    op = rewriter.create(
        template, [source, destination], before, source.op, [module.fresh_name(source.name, type_.scalar.text)]
    )
    names = [module.fresh_name("%in", source.known_type.scalar.text), module.fresh_name("%out", type_.scalar.text)]
    rewriter.add_body(op, f"^bb0({VALUE_MARK}: {source.known_type.scalar}, {VALUE_MARK}: {type_.scalar}):", names)
    return op
