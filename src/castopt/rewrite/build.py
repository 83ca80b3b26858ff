"""Builds new ops, in the dialect and the form of the ops around them.

Each `can_` function answers, while a rule plans, whether the builder after it can write its op.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from castopt.analysis.ops.destinations import empty_upstream
from castopt.ir.core import Operation, Value
from castopt.ir.types import Layout, Shaped, Type
from castopt.rewrite.rewriter import Place, Rewriter
from castopt.syntax.write import structured, templates
from castopt.syntax.write.sizes import with_shape


def elementwise(
    value: Value,
    scalar: Type,
    compute: Callable[[Value, Place], Value],
    like: Operation,
    model: Operation | None,
    place: Place,
    rewriter: Rewriter,
) -> Value:
    """Builds a generic that maps each element of a tensor to a `scalar`. Its maps are written like `model`'s."""
    type_ = value.known_type.with_scalar(scalar)
    assert isinstance(type_, Shaped)
    template = structured.elementwise(value.known_type, type_, model.form if model else None)
    empty = empty_like(value, type_, place, like, rewriter)
    generic = rewriter.create(template, [value, empty], place, like, [rewriter.fresh_name(value, scalar)])
    scalars = value.known_type.scalar, scalar
    body = rewriter.add_body(generic, list(map(rewriter.fresh_name, ("%in", "%out"), scalars)), scalars)
    rewriter.create(structured.yield_of([scalar]), [compute(body.arguments[0], body)], body, like, [])
    return generic.result


def bitcast(value: Value, scalar: Type, place: Place, like: Operation, rewriter: Rewriter) -> Value:
    template = templates.bitcast(value.known_type, value.known_type.with_scalar(scalar))
    return rewriter.create(template, [value], place, like, [rewriter.fresh_name(value, scalar)]).result


def zero(scalar: Type, before: Operation, rewriter: Rewriter) -> Value:
    return rewriter.create(templates.zero(scalar), [], before, before, [rewriter.fresh_name("%zero", scalar)]).result


def can_make_empty(value: Value) -> bool:
    return (isinstance(value.type, Shaped) and value.type.is_static) or empty_upstream(value) is not None


def empty_like(value: Value, type_: Type, place: Place, like: Operation, rewriter: Rewriter) -> Value:
    """Builds an empty tensor with the sizes of `value`, by copying the one that it was written into, if any."""
    model = empty_upstream(value)
    template, sizes = (model.form.template, model.operands) if model else (templates.empty_tensor(type_), [])
    name = rewriter.fresh_name(model.result if model else "%empty", type_.scalar)
    empty = rewriter.create(template, sizes, place, model or like, [name]).result
    rewriter.set_type(empty, type_)
    return empty


def sized_empty(model: Operation, type_: Type, sizes: Sequence[Value], before: Operation, rewriter: Rewriter) -> Value:
    """Builds an empty tensor like `model`, with fewer dynamic sizes."""
    template = templates.with_size_count(model.form, len(sizes))
    empty = rewriter.create(template, sizes, before, model, [rewriter.fresh_name(model.result, "sized")]).result
    rewriter.set_type(empty, type_)
    return empty


def replace_by_sized_empty(old: Operation, model: Operation, sizes: Sequence[Value], rewriter: Rewriter) -> None:
    rewriter.create_in_place_of(old, templates.with_size_count(model.form, len(sizes)), sizes)


def replace_by_vector(old: Operation, elements: Sequence[Value], rewriter: Rewriter) -> None:
    """Uses the LLVM dialect, since the vector dialect may have been lowered already where NVVM or ROCDL is."""

    def create(template: str, operands: Sequence[Value], suffix: str) -> Value:
        return rewriter.create(template, operands, old, old, [rewriter.fresh_name(old.result, suffix)]).result

    type_ = old.result.known_type
    vector = create(templates.poison(type_), [], "empty")
    for index, element in enumerate(elements):
        place = create(templates.position(index), [], "at")
        vector = create(templates.insert_element(type_), [element, vector, place], "filled")
    rewriter.replace(old, [vector])


def replace_by_copy(old: Operation, model: Operation, operands: Sequence[Value], rewriter: Rewriter) -> Operation:
    """Replaces `old` by a copy of `model` with these operands. It takes over the names, types and uses of `old`."""
    return rewriter.create_in_place_of(old, model.form.template, operands)


def replace_by_matmul(
    generic: Operation, inputs: Sequence[Value], maps: Sequence[tuple[int, ...]], is_signed: bool, rewriter: Rewriter
) -> None:
    template = structured.matmul(generic, [value.known_type for value in inputs], maps, is_signed)
    rewriter.create_in_place_of(generic, template, [*inputs, generic.operands[2]])


def with_layout(buffer: Shaped, layout: Layout, rewriter: Rewriter) -> Type:
    return rewriter.module.forms.read_type(with_shape(buffer, buffer.shape or (), layout))
