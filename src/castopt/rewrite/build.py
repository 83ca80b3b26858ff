"""Builds ops by their role, in the dialect and the form at hand.

Each `can_` function answers, while a rule plans, whether the builder after it can write its op.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from castopt.analysis.ops.casts import Cast
from castopt.analysis.ops.destinations import empty_behind
from castopt.dialects.casts import CastSpelling, breaks_tosa, model_for_pair, respelt, spellings
from castopt.dialects.targets import why_not_cast
from castopt.ir.attributes import has_attribute, has_discardable_attributes
from castopt.ir.core import Operation, Value
from castopt.ir.reasons import Kept
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Layout, Shaped, Type, is_tensor, is_tied_to_its_element
from castopt.rewrite.options import TARGET
from castopt.rewrite.rewriter import Place, Rewriter
from castopt.semantics.conversion import Conversion
from castopt.syntax.write import structured, templates


def spelling_for(
    wanted: Sequence[Conversion], steps: Sequence[CastSpelling], place: Operation, rewriter: Rewriter
) -> CastSpelling | Kept | None:
    """A cast that does one of the wanted conversions, and that the target runs, to stand for the casts in `steps`.

    None if their dialect has no such cast.
    """
    like, kept = model_for_pair(steps[0], steps[-1].spec), None
    for spelling in spellings(wanted, like, rewriter.module.forms.dialects):
        spec, conversion = spelling
        if breaks_tosa(spelling, steps):
            return Kept(
                "no-single-cast", f"TOSA 1.0 has no cast from {conversion.source.name} to {conversion.target.name}"
            )
        is_there = any(spelling.joins_the_types_of(step) for step in steps)
        if is_there or not (objection := why_not_cast(spec, conversion, place, rewriter.option(TARGET))):
            return spelling
        kept = kept or objection
    return kept


def recast(cast: Operation, spelling: CastSpelling, source: Value, rewriter: Rewriter) -> None:
    """Make a cast do another conversion, of another value, to the type that it has."""
    rewriter.set_operand(cast, 0, source)
    rewriter.respell(cast, respelt(cast.form, spelling))
    rewriter.restate_now(cast)
    rewriter.worklist += cast.result.users()


def new_spelling(wanted: Sequence[Conversion], model: Cast, rewriter: Rewriter) -> CastSpelling | None:
    """The same for a new cast, unless the form of the model names its target outside its type."""
    if len(model.op.operands) > 1 or has_attribute(model.op, "to") or has_attribute(model.op, "torch.onnx.to"):
        return None
    spelling = spelling_for(wanted, [model.spelling], model.op, rewriter)
    return spelling if isinstance(spelling, CastSpelling) else None


def can_cast(value: Value, model: Cast) -> bool:
    """A tensor can also be cast by a generic, if the model is in one."""
    type_ = value.type
    if type_ is None or is_tied_to_its_element(type_):
        return False
    if _kind(type_) == _kind(model.source_type):
        return _kind(type_) != "vector" or model.op.has(Trait.ANY_CONTAINER) or _rank(type_) == _rank(model.source_type)
    if _kind(type_) in ("", "vector"):
        return model.op.has(Trait.ANY_CONTAINER)
    in_generic = model.op.parent is not None and model.op.parent.role is Role.GENERIC
    return in_generic and not _kind(model.source_type) and is_tensor(type_) and can_make_empty(value)


def cast(value: Value, scalar: Type, spelling: CastSpelling, model: Cast, place: Place, rewriter: Rewriter) -> Value:
    type_, like = value.known_type.with_scalar(scalar), value.op or model.op
    if is_tensor(type_) and not is_tensor(model.source_type):

        def cast_element(element: Value, body: Place) -> Value:
            return cast(element, scalar, spelling, model, body, rewriter)

        return elementwise(value, scalar, cast_element, like, model.op.parent, place, rewriter)
    op = rewriter.create(
        respelt(model.op.form, spelling),
        [value, *model.op.operands[1:]],
        place,
        like,
        [rewriter.fresh_name(value, scalar)],
    )
    if has_discardable_attributes(op):
        rewriter.respell(op, templates.without_discardable_attributes(op.form))
    op.result.type = type_
    rewriter.restate_now(op)
    return op.result


def elementwise(
    value: Value,
    scalar: Type,
    compute: Callable[[Value, Place], Value],
    like: Operation,
    model: Operation | None,
    place: Place,
    rewriter: Rewriter,
) -> Value:
    """A generic that makes a `scalar` of each element of a tensor. Its maps are spelt like those of `model`."""
    type_ = value.known_type.with_scalar(scalar)
    assert isinstance(type_, Shaped)
    template = structured.elementwise(value.known_type, type_, model.form if model else None)
    blank = empty_like(value, type_, place, like, rewriter)
    generic = rewriter.create(template, [value, blank], place, like, [rewriter.fresh_name(value, scalar)])
    scalars = value.known_type.scalar, scalar
    body = rewriter.add_body(generic, list(map(rewriter.fresh_name, ("%in", "%out"), scalars)), scalars)
    rewriter.create(structured.yield_of([scalar]), [compute(body.arguments[0], body)], body, like, [])
    return generic.result


def _rank(type_: Type) -> int:
    return len(type_.shape or ()) if isinstance(type_, Shaped) else 0


def _kind(type_: Type) -> str:
    return type_.kind if isinstance(type_, Shaped) else ""


def plain_cast(value: Value, type_: Type, model: Operation, place: Place, rewriter: Rewriter) -> Value:
    """A shape cast or an unrealized cast, as the model is."""
    template = templates.plain_cast(model, value.known_type, type_)
    return rewriter.create(template, [value], place, model, [rewriter.fresh_name(value, "cast")]).result


def bitcast(value: Value, scalar: Type, place: Place, like: Operation, rewriter: Rewriter) -> Value:
    template = templates.bitcast(value.known_type, value.known_type.with_scalar(scalar))
    return rewriter.create(template, [value], place, like, [rewriter.fresh_name(value, scalar)]).result


def zero(scalar: Type, before: Operation, rewriter: Rewriter) -> Value:
    return rewriter.create(templates.zero(scalar), [], before, before, [rewriter.fresh_name("%zero", scalar)]).result


def can_make_empty(value: Value) -> bool:
    return (isinstance(value.type, Shaped) and value.type.is_static) or empty_behind(value) is not None


def empty_like(value: Value, type_: Type, place: Place, like: Operation, rewriter: Rewriter) -> Value:
    """An empty tensor with the sizes of a value, made as the one is that the value was written into."""
    model = empty_behind(value)
    template, sizes = (model.form.template, model.operands) if model else (templates.empty_tensor(type_), [])
    name = rewriter.fresh_name(model.result if model else "%empty", type_.scalar)
    empty = rewriter.create(template, sizes, place, model or like, [name]).result
    rewriter.set_type(empty, type_)
    return empty


def sized_empty(model: Operation, type_: Type, sizes: Sequence[Value], before: Operation, rewriter: Rewriter) -> Value:
    """An empty tensor like another, with fewer dynamic sizes."""
    template = templates.with_size_count(model.form, len(sizes))
    empty = rewriter.create(template, sizes, before, model, [rewriter.fresh_name(model.result, "sized")]).result
    rewriter.set_type(empty, type_)
    return empty


def replace_by_sized_empty(old: Operation, model: Operation, sizes: Sequence[Value], rewriter: Rewriter) -> None:
    rewriter.create_in_place_of(old, templates.with_size_count(model.form, len(sizes)), sizes)


def replace_by_copy(old: Operation, model: Operation, operands: Sequence[Value], rewriter: Rewriter) -> Operation:
    """An op like `model`, with other operands, takes the names, types and uses of `old`."""
    return rewriter.create_in_place_of(old, model.form.template, operands)


def replace_by_matmul(
    generic: Operation, inputs: Sequence[Value], maps: Sequence[tuple[int, ...]], is_signed: bool, rewriter: Rewriter
) -> None:
    template = structured.matmul(generic, [value.known_type for value in inputs], maps, is_signed)
    rewriter.create_in_place_of(generic, template, [*inputs, generic.operands[2]])


def with_layout(buffer: Shaped, layout: Layout, rewriter: Rewriter) -> Type:
    return rewriter.module.forms.read_type(templates.strided(buffer, layout))
