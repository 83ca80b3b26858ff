"""Puts the converted constant in the place of a cast."""

from __future__ import annotations

from functools import partial

from castopt.analysis.cache import Analyses
from castopt.analysis.expressions import GlobalFlow
from castopt.analysis.flow.symbols import Symbols
from castopt.analysis.flow.transfers import Transfer
from castopt.analysis.ops.casts import Cast
from castopt.analysis.origins import MOVES, Flow
from castopt.dialects.legality import takes
from castopt.ir.core import Operation
from castopt.ir.reasons import Kept, Outcome, protected
from castopt.ir.spec import Role
from castopt.ir.types import is_tensor
from castopt.passes.flow_options import allowed_flow
from castopt.retype import retype_web
from castopt.retype.goal import Goal
from castopt.retype.plan import GONE, Constants, Fold
from castopt.rewrite import build, literals
from castopt.rewrite.rewriter import Prepared, Rewriter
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
    return retype_web(cast.op, _ConstantGoal(cast, allowed_flow(rewriter), rewriter), rewriter)


def fold_global(cast: Cast, rewriter: Rewriter) -> Outcome:
    return retype_web(cast.op, _GlobalGoal(cast, rewriter.memo(_from_globals), rewriter), rewriter)


def _from_globals(analyses: Analyses) -> Flow:
    return GlobalFlow(analyses, MOVES)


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
    def __init__(self, cast: Cast, flow: Flow, rewriter: Rewriter) -> None:
        old, new = cast.source_type.scalar, cast.result_type.scalar
        super().__init__(flow, old, new, rewriter, cast.conversion)
        self.constants = Constants(cast.conversion, weights=True)
        self._conversion = cast.conversion

    def fold(self, cast: Cast) -> Fold | Kept:
        if _plain(cast.conversion) == _plain(self._conversion):
            return GONE
        return Kept("stored-twice", "the constant is also cast in another way, and would be stored twice", cast.op)


class _GlobalGoal(_ConstantGoal):
    def carry(self, transfer: Transfer) -> Prepared | Kept | None:
        op, rewriter = transfer.op, self.rewriter
        if op.role is not Role.GLOBAL:
            return None
        data = _why_not_weights(transfer, rewriter.analyses.symbols) or literals.data_of(op, rewriter)
        if isinstance(data, Kept):
            return data
        unstorable = data.why_not_store(self._conversion) if data.splat is None else None
        converted = unstorable or data.converted(self._conversion, rewriter.index_widths(op))
        if isinstance(converted, Kept):
            return converted
        return partial(literals.set_held, op, self.new, rewriter, converted)


def _why_not_weights(loads: Transfer, symbols: Symbols) -> Outcome:
    """Whether or not it is declared mutable, a private global that is only loaded never changes."""
    op, symbol = loads.op, symbols.of(loads.op)
    assert symbol is not None
    if op.is_protected:
        return protected(op)
    if other := symbols.other_than_load(symbol):
        return Kept("escapes", f"'{other.name}' may change the global, or use it as it is", other)
    if not all(is_tensor(value.type) for value in loads.targets):
        return Kept("target", "IREE holds a global that is no tensor in its virtual machine, which has few types", op)
    if not literals.holds_elements(op):
        return Kept("resource-missing", "the file does not hold the elements of the global", op)
    if not symbol.is_private:
        return Kept("public", "the global is public, so other modules may read it", op)
    return None


def _plain(conversion: Conversion) -> Conversion:
    return conversion._replace(flags=conversion.flags - {"contract"})
