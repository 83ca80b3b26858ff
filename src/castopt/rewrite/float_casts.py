"""Builds a cast between floats next to any op, in that op's dialect."""

from __future__ import annotations

from castopt.analysis.cache import Analyses
from castopt.dialects.casts import conversion_of
from castopt.dialects.float_casts import Setting, float_cast
from castopt.dialects.targets import why_not_cast, why_tied
from castopt.ir.core import Operation, Region, Value
from castopt.ir.reasons import Outcome
from castopt.ir.spec import Trait
from castopt.ir.types import Type, is_tensor
from castopt.rewrite import build
from castopt.rewrite.options import TARGET
from castopt.rewrite.rewriter import Place, Rewriter


def why_not_cast_beside(op: Operation, source: Type, scalar: Type, rewriter: Rewriter) -> Outcome:
    """What stops `cast_beside` from casting a value of the type `source`."""
    if kept := why_tied(source, op):
        return kept
    form = rewriter.module.forms.form(float_cast(op.form, source, source.with_scalar(scalar)).template)
    conversion = conversion_of(form)
    return why_not_cast(form.spec, conversion, op, rewriter.option(TARGET)) if conversion else None


def cast_beside(op: Operation, value: Value, scalar: Type, place: Place, rewriter: Rewriter) -> Value:
    def cast(operand: Value, at: Place) -> Value:
        template, settings = float_cast(op.form, operand.known_type, operand.known_type.with_scalar(scalar))
        operands = [operand, *(_constant(setting, op, rewriter) for setting in settings)]
        return rewriter.create(template, operands, at, op, [rewriter.fresh_name(operand, scalar)]).result

    # Among linalg's ops a tensor is cast by a generic, as not every pipeline lowers arith on tensors.
    is_among_generics = any(near and near.has(Trait.STRUCTURED) for near in (op, op.parent))
    if is_among_generics and is_tensor(value.type) and build.can_make_empty(value):
        return build.elementwise(value, scalar, cast, op, op.parent, place, rewriter)
    return cast(value, place)


def _constant(setting: Setting, user: Operation, rewriter: Rewriter) -> Value:
    """One at the top of the function serves all its new casts."""
    made, entry = rewriter.memo(_constants), user.fence.blocks[0]
    constant = made.get((user.fence, setting))
    if constant is None or constant.erased:
        name = rewriter.fresh_name(setting.name, "cast")
        constant = made[user.fence, setting] = rewriter.create(setting.template, [], entry.first or entry, user, [name])
        constant.result.type = rewriter.module.forms.read_type(setting.type)
    return constant.result


def _constants(_: Analyses) -> dict[tuple[Region, Setting], Operation]:
    return {}
