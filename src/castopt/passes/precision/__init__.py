"""Roundings that are undone at once. These rules change results, by rounding less."""

from __future__ import annotations

from castopt.analysis.flow.sums import is_sum
from castopt.analysis.ops.casts import Cast, as_cast
from castopt.analysis.origins import Flow
from castopt.analysis.rounding.question import Rounding
from castopt.ir.core import Operation
from castopt.ir.reasons import Kept, Outcome
from castopt.ir.spec import Role
from castopt.ir.types import Type
from castopt.passes.flow_options import MOVERS, allowed_flow
from castopt.passes.folds import fold_adjacent, why_not_fold
from castopt.passes.precision.forwarding import read_wide_source
from castopt.passes.precision.goal import WideGoal, accumulator_type
from castopt.passes.precision.harm import objection
from castopt.passes.precision.policy import as_widening, fold_onto, why_keep_narrowing, why_keep_widening
from castopt.passes.precision.sliced_dots import slice_operands
from castopt.retype import retype_web
from castopt.rewrite.options import SUMS, WIDEN_OPS
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import rule

_IN_WEBS = (Role.COMMUTING, *MOVERS)


@rule(Role.CAST, after=[Role.CAST], exact=False)
def drop_round_trip(op: Operation, rewriter: Rewriter) -> Outcome:
    """The widening of a value that was just narrowed gets the wide value."""
    if (outer := as_widening(op)) is None or (inner := outer.inner) is None or not inner.is_narrowing:
        return None
    if kept := why_keep_widening(outer, rewriter) or why_keep_narrowing(inner, rewriter):
        return kept
    fold = fold_onto(inner.source_type, inner.op, outer, rewriter)
    if kept := why_not_fold(fold, inner, outer, rewriter):
        return kept
    if outer.conversion.is_float and len(inner.result.uses) > 1:
        return _widen(outer, inner.source_type.scalar, inner.op, _flow(outer, rewriter), rewriter)  # all users at once
    if outer.conversion.is_float and (found := objection(Rounding([(op, 0)], [inner.op], [inner.result]), rewriter)):
        return found.kept
    return fold_adjacent(fold, inner, outer, rewriter)


@rule(Role.CAST, after=_IN_WEBS, exact=False)
def widen_round_trip(op: Operation, rewriter: Rewriter) -> Outcome:
    """The views, generics, buffers, loops and commuting ops between a narrowing and a widening carry the wide type."""
    if (outer := as_widening(op)) is None:
        return None
    flow = _flow(outer, rewriter)
    origin = flow.origin(outer.source)
    if (
        origin
        and flow.is_constant(origin)
        and allowed_flow(rewriter, Role.COMMUTING).origin(outer.source) is not origin
    ):
        # A buffer that only ever holds constants, whose narrowings have been folded into them.
        return why_keep_widening(outer, rewriter) or _widen(outer, outer.result_type.scalar, op, flow, rewriter)
    return _widen_from_narrowing(outer, flow, rewriter)


@rule(Role.CAST, after=_IN_WEBS, exact=False)
def slice_before_dot(op: Operation, rewriter: Rewriter) -> Outcome:
    """A large dot of which only a slice is widened takes slices of its operands instead."""
    if (outer := as_widening(op)) is None or (maker := _origin(outer, rewriter)) is None:
        return None
    if maker.role is not Role.CONTRACTION or maker.computes != "dot":
        return None
    if not (why_keep_widening(outer, rewriter) or isinstance(accumulator_type(outer, maker), Kept)):
        slice_operands(maker, rewriter)
    return None


@rule(Role.CAST, after=[Role.CONTRACTION, *_IN_WEBS], exact=False)
def widen_accumulator(op: Operation, rewriter: Rewriter) -> Outcome:
    """A contraction whose result is widened produces the wide type itself."""
    if (outer := as_widening(op)) is None or (maker := _origin(outer, rewriter)) is None:
        return None
    return (
        _widen_total(outer, maker, _flow(outer, rewriter), rewriter)
        if maker.role in (Role.CONTRACTION, Role.ALLOC)
        else None
    )


@rule(Role.CAST, after=[Role.SUM, *_IN_WEBS], exact=False)
def widen_sum(op: Operation, rewriter: Rewriter) -> Outcome:
    """With sums, a sum whose result is widened adds up its widened input."""
    if not rewriter.option(SUMS) or (outer := as_widening(op)) is None or not outer.conversion.is_float:
        return None
    # A flow that stops at control flow finds a reduction with a body, too.
    origin = rewriter.analyses.flow(frozenset({Role.VIEW})).origin(outer.source)
    if origin is None or origin.op is None or not is_sum(origin.op):
        return None
    return _widen_total(outer, origin.op, _flow(outer, rewriter, Role.SUM), rewriter)


@rule(Role.CAST, after=[Role.VIEW, None], exact=False)
def forward_wide_value(op: Operation, rewriter: Rewriter) -> Outcome:
    """A widened read of a buffer that stays narrow gets the wide value, or reads the unchanged wide buffer."""
    return None if (outer := as_widening(op)) is None else read_wide_source(outer, rewriter)


@rule(Role.CAST, exact=False)
def widen_arithmetic(op: Operation, rewriter: Rewriter) -> Outcome:
    """With widen-ops, narrow arithmetic between a narrowing and a widening is done wide, if that removes casts."""
    if not rewriter.option(WIDEN_OPS) or (outer := as_widening(op)) is None or not outer.conversion.is_float:
        return None
    maker = _origin(outer, rewriter)
    if maker is None or maker.role is not Role.ARITHMETIC:
        return None
    return _widen_from_narrowing(outer, _flow(outer, rewriter, Role.ARITHMETIC), rewriter)


def _flow(widening: Cast, rewriter: Rewriter, *roles: Role) -> Flow:
    return allowed_flow(rewriter, Role.ALLOC, *([Role.COMMUTING] if widening.conversion.is_float else []), *roles)


def _origin(widening: Cast, rewriter: Rewriter) -> Operation | None:
    origin = _flow(widening, rewriter).origin(widening.source)
    return origin.op if origin else None


def _widen_from_narrowing(outer: Cast, flow: Flow, rewriter: Rewriter) -> Outcome:
    origin = flow.origin(outer.source)
    inner = as_cast(origin.op if origin else None)
    if inner is None or not inner.is_narrowing or inner.conversion.target != outer.conversion.source:
        return None
    if kept := why_keep_widening(outer, rewriter) or why_keep_narrowing(inner, rewriter):
        return kept
    return _widen(outer, inner.source_type.scalar, inner.op, flow, rewriter)


def _widen_total(outer: Cast, maker: Operation, flow: Flow, rewriter: Rewriter) -> Outcome:
    wide = why_keep_widening(outer, rewriter) or accumulator_type(outer, maker)
    return wide if isinstance(wide, Kept) else _widen(outer, wide, outer.op, flow, rewriter)


def _widen(outer: Cast, wide: Type, made_by: Operation, flow: Flow, rewriter: Rewriter) -> Outcome:
    goal = WideGoal(flow, outer, wide, made_by, rewriter)
    return goal.why_not_wider() or retype_web(outer.op, goal, rewriter)
