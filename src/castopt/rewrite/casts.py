"""Builds and changes casts, in the dialect and the form of the ops around them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from castopt.analysis.ops.casts import Cast
from castopt.dialects.casts import CastSpelling, breaks_tosa, conversion_of, model_for_pair, spellings
from castopt.dialects.legality import takes
from castopt.dialects.targets import why_not_cast
from castopt.ir.attributes import has_attribute, has_discardable_attributes
from castopt.ir.core import OpaqueUse, Operation, Value
from castopt.ir.reasons import MatchFailure
from castopt.ir.spec import Role, Trait
from castopt.ir.types import (
    Shaped,
    Type,
    differ_only_in_elements,
    is_buffer,
    is_tensor,
    is_tied_to_its_element,
    kind_of,
    rank_of,
)
from castopt.rewrite import build
from castopt.rewrite.options import TARGET
from castopt.rewrite.rewriter import Place, Rewriter
from castopt.semantics.conversion import Conversion
from castopt.syntax.write import templates
from castopt.syntax.write.casts import cast_text
from castopt.syntax.write.float_casts import WITH_OWN_CASTS, float_cast

_USUAL_FLOATS = ("f16", "bf16", "f32", "f64")


class Caster(NamedTuple):
    """How to write a new cast to `target`, which is an element type unless it copies a shape or an unrealized cast.

    With a spelling, the new cast is a copy of the cast `like`. Without one, it is the usual cast in the dialect of
    `style`, or else of `like`, which may then be any op.
    """

    like: Operation
    target: Type
    rewriter: Rewriter
    spelling: CastSpelling | None = None
    style: Operation | None = None

    @property
    def _is_of_whole_types(self) -> bool:
        return self.style is None and self.like.role in (Role.SHAPE_CAST, Role.UNREALIZED_CAST)

    def can_cast(self, value: Value) -> bool:
        type_, like = value.type, self.like
        if self._is_of_whole_types:
            return True
        if (
            type_ is None
            or value.opaque_use is OpaqueUse.MAY_DEFINE
            or is_buffer(type_)
            or is_tied_to_its_element(type_)
        ):
            return False
        if self.spelling is None:
            return self._has_usual_cast(type_)
        model = like.operands[0].known_type
        if like.has(Trait.SAME_SHAPES):  # A copy of a linalg op would also need a destination of its own.
            return differ_only_in_elements(type_, model) and not like.has(Trait.STRUCTURED)
        if kind_of(type_) == kind_of(model):
            return kind_of(type_) != "vector" or like.has(Trait.ANY_CONTAINER) or rank_of(type_) == rank_of(model)
        return like.has(Trait.ANY_CONTAINER) if kind_of(type_) in ("", "vector") else self._needs_generic(value)

    def _has_usual_cast(self, source: Type) -> bool:
        forms = self.rewriter.module.forms
        if isinstance(source, Shaped) and source.kind in forms.dialects.shaped_types:
            return False  # no built-in cast takes the types of a dialect file
        form = forms.form(float_cast((self.style or self.like).form, source, source.with_scalar(self.target)).template)
        if form.spec.dialect == "onnx" and not (takes(form.spec, source) and takes(form.spec, self.target)):
            return False  # an old opset has no Cast for bf16
        if form.spec.dialect == "stablehlo" and rank_of(source) is None:
            return False  # only a custom call takes an unranked tensor
        conversion = conversion_of(form)
        return not (conversion and why_not_cast(form.spec, conversion, self.like, self.rewriter.option(TARGET)))

    def _needs_generic(self, value: Value) -> bool:
        """Whether the cast must be put in a generic. Not every linalg pipeline lowers arith ops on tensors."""
        like = self.style or self.like
        if self.spelling:
            is_among_generics = like.parent and like.parent.role is Role.GENERIC and not kind_of(like.result.type)
        else:
            is_among_generics = any(near and near.has(Trait.STRUCTURED) for near in (like, like.parent))
        return bool(is_among_generics) and is_tensor(value.type) and build.can_make_empty(value)

    def cast(self, value: Value, place: Place, result_type: Type | None = None) -> Value:
        """Creates the cast. `result_type` is for one that also changes the shape or the strides."""
        like, target, rewriter = self.like, self.target, self.rewriter
        if self._is_of_whole_types:
            template = templates.plain_cast(like, value.known_type, target)
            return rewriter.create(template, [value], place, like, [rewriter.fresh_name(value, "cast")]).result
        located_at = (value.op or like) if self.spelling else like
        if self._needs_generic(value):
            return build.elementwise(value, target, self.cast, located_at, like.parent, place, rewriter)
        type_ = result_type or value.known_type.with_scalar(target)
        if self.spelling and (like.result.known_type.scalar == target or not _names_its_result_type(like)):
            template, settings = cast_text(like.form, self.spelling), like.operands[1:]
        else:
            template, constants = float_cast((self.style or like).form, value.known_type, type_)
            settings = [rewriter.constant_for(constant, like) for constant in constants]
            place = rewriter.after_shared_constants(place)
        op = rewriter.create(template, [value, *settings], place, located_at, [rewriter.fresh_name(value, target)])
        if self.spelling and has_discardable_attributes(op):
            rewriter.set_text(op, templates.without_discardable_attributes(op.form))
        op.result.type = type_
        rewriter.update_types_now(op)
        return op.result


def caster_like(model: Cast, wanted: Sequence[Conversion], target: Type, rewriter: Rewriter) -> Caster | None:
    """A caster that does one of the wanted conversions in the dialect of `model`, if the target runs one."""
    op = model.op
    if _names_its_result_type(op):
        return Caster(op, target, rewriter) if any(map(_is_usual, wanted)) else None
    spelling = spelling_for(wanted, [model.spelling], op, rewriter)
    return Caster(op, target, rewriter, spelling) if isinstance(spelling, CastSpelling) else None


def shows_how_to_cast(op: Operation, kind: str) -> bool:
    """Whether an op is of a dialect that has its own way to cast a value of this kind, so that it can be a `style`."""
    if kind not in WITH_OWN_CASTS or kind not in (kind_of(value.type) for value in op.results):
        return False
    is_in_any_torch_file = op.role is Role.CONSTANT and kind != "tensor"  # in imported ONNX too
    return op.has(Trait.STRUCTURED) or (op.spec.dialect in WITH_OWN_CASTS[kind] and not is_in_any_torch_file)


def _names_its_result_type(cast: Operation) -> bool:
    """Whether a cast names its result type outside its signature, so that a copy of it cannot convert to another."""
    return len(cast.operands) > 1 or has_attribute(cast, "to") or has_attribute(cast, "torch.onnx.to")


def _is_usual(conversion: Conversion) -> bool:
    ends = conversion.source.name, conversion.target.name
    return conversion.is_float and not conversion.rounding and all(end in _USUAL_FLOATS for end in ends)


def spelling_for(
    wanted: Sequence[Conversion], steps: Sequence[CastSpelling], place: Operation, rewriter: Rewriter
) -> CastSpelling | MatchFailure | None:
    """Finds one cast to replace those in `steps`. It does one of the wanted conversions, and the target runs it.

    None if their dialect has no such cast.
    """
    like, failure = model_for_pair(steps[0], steps[-1].spec), None
    for spelling in spellings(wanted, like, rewriter.module.forms.dialects):
        spec, conversion = spelling
        if breaks_tosa(spelling, steps):
            return MatchFailure(
                "no-single-cast", f"TOSA 1.0 has no cast from {conversion.source.name} to {conversion.target.name}"
            )
        is_there = any(spelling.joins_the_types_of(step) for step in steps)
        if is_there or not (objection := why_not_cast(spec, conversion, place, rewriter.option(TARGET))):
            return spelling
        failure = failure or objection
    return failure


def recast(cast: Operation, spelling: CastSpelling, source: Value, rewriter: Rewriter) -> None:
    """Give a cast another operand and another conversion. Its result type stays."""
    rewriter.set_operand(cast, 0, source)
    rewriter.set_text(cast, cast_text(cast.form, spelling))
    rewriter.update_types_now(cast)
    rewriter.worklist += cast.result.users()
