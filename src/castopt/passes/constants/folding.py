"""Puts the converted constant in the place of a cast."""

from __future__ import annotations

from castopt.analysis.ops.casts import Cast
from castopt.dialects.legality import takes
from castopt.ir.core import Operation
from castopt.ir.reasons import Kept, Outcome, protected
from castopt.ir.spec import Role
from castopt.passes.flow_options import allowed_flow
from castopt.retype import retype_web
from castopt.retype.goal import Goal
from castopt.retype.plan import GONE, Constants, Fold
from castopt.rewrite import build, literals
from castopt.rewrite.rewriter import Rewriter
from castopt.semantics.conversion import Conversion


def fold(cast: Cast, rewriter: Rewriter) -> Outcome:
    constant = cast.source.op
    if constant and constant.role is Role.CONSTANT:
        data = protected(constant) if constant.is_protected else literals.data_of(constant, rewriter)
        if isinstance(data, Kept):
            return data
        if takes(constant.spec, cast.result_type) and cast.changes_only_elements:
            if data.splat is not None:
                return _fold_splat(cast, constant, data, rewriter)
            if _is_only_user(cast) and not rewriter.why_not_replace(cast.result):
                return _fold_in_place(cast, constant, data, rewriter)
    return retype_web(cast.op, _ConstantGoal(cast, rewriter), rewriter)


def _fold_splat(cast: Cast, constant: Operation, data: literals.ConstantData, rewriter: Rewriter) -> Outcome:
    """The new constant takes the name and the place of the cast, so no user changes."""
    converted = data.converted(cast.conversion, rewriter.index_widths(cast.op))
    if isinstance(converted, Kept):
        return converted
    if cast.result.pin:
        return rewriter.why_not_replace(cast.result)
    literals.set_held(
        build.replace_by_copy(cast.op, constant, [], rewriter), cast.result_type.scalar, rewriter, converted
    )
    return None


def _is_only_user(cast: Cast) -> bool:
    source = cast.source
    return len(source.uses) == 1 and not source.pin and source.op is not None and source.op.fence is cast.op.fence


def _fold_in_place(cast: Cast, constant: Operation, data: literals.ConstantData, rewriter: Rewriter) -> Outcome:
    """A shortcut for a constant whose only user is the cast, of which a model has thousands."""
    converted = data.why_not_store(cast.conversion) or data.converted(cast.conversion, rewriter.index_widths(cast.op))
    if isinstance(converted, Kept):
        return converted
    rewriter.set_type(constant.result, cast.source_type.with_scalar(cast.result_type.scalar))
    literals.set_held(constant, cast.result_type.scalar, rewriter, converted)
    rewriter.replace(cast.op, [constant.result])
    return None


class _ConstantGoal(Goal):
    def __init__(self, cast: Cast, rewriter: Rewriter) -> None:
        old, new = cast.source_type.scalar, cast.result_type.scalar
        super().__init__(allowed_flow(rewriter), old, new, rewriter, cast.conversion)
        self.constants = Constants(cast.conversion, weights=True)
        self._conversion = cast.conversion

    def fold(self, cast: Cast) -> Fold | Kept:
        if _plain(cast.conversion) == _plain(self._conversion):
            return GONE
        return Kept("stored-twice", "the constant is also cast in another way, and would be stored twice", cast.op)


def _plain(conversion: Conversion) -> Conversion:
    return conversion._replace(flags=conversion.flags - {"contract"})
