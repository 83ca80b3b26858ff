"""Puts the converted constant in the place of a cast."""

from __future__ import annotations

from castopt.analysis.casts import Cast
from castopt.dialects.conversions import is_portable
from castopt.ir.core import Operation
from castopt.ir.spec import Role
from castopt.passes import flows
from castopt.passes.constants.data import ConstantData, constant_data
from castopt.passes.folds import GONE, Fold
from castopt.passes.web import retype_web
from castopt.passes.web.goal import Goal
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import Kept, Outcome, protected
from castopt.semantics.conversion import Conversion


def fold(cast: Cast, rewriter: Rewriter) -> Outcome:
    constant = cast.source.op
    if constant and constant.role is Role.CONSTANT:
        data = protected(constant) if constant.is_protected else constant_data(constant, rewriter)
        if isinstance(data, Kept):
            return data
        is_native = constant.form.spec.dialect == cast.op.form.spec.dialect or is_portable(cast.conversion.target)
        if data.splat is not None and is_native and cast.changes_only_elements:
            return _fold_splat(cast, constant, data, rewriter)
    return retype_web(cast, _ConstantGoal(cast, rewriter), rewriter)


def _fold_splat(cast: Cast, constant: Operation, data: ConstantData, rewriter: Rewriter) -> Outcome:
    """The new constant takes the name and the place of the cast, so no user changes."""
    converted = data.converted(cast.conversion)
    if isinstance(converted, Kept):
        return converted
    if cast.result.pin:
        return rewriter.why_not_replace(cast.result)
    new = rewriter.create_in_place_of(cast.op, constant.form.template, [])
    rewriter.restate_types(new, cast.result_type.scalar, converted.edits)
    return None


class _ConstantGoal(Goal):
    changes_weights = True

    def __init__(self, cast: Cast, rewriter: Rewriter) -> None:
        flow, dialect = rewriter.analysis(flows.through_views), cast.op.form.spec.dialect
        super().__init__(flow, cast.source_type.scalar, cast.result_type.scalar, dialect, cast.conversion)
        self._conversion = cast.conversion

    def fold(self, cast: Cast) -> Fold | Kept:
        same = cast.conversion._replace(flags=cast.conversion.flags - {"contract"})
        if same == self._conversion._replace(flags=self._conversion.flags - {"contract"}):
            return GONE
        return Kept("the constant is also cast in another way, and would be stored twice", cast.op)

    def constant_conversion(self) -> tuple[Conversion, None]:
        return self._conversion, None
