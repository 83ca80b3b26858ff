"""Roundings that are undone at once. These rules change results, by rounding less."""

from __future__ import annotations

from castopt.analysis.casts import Cast, as_cast
from castopt.analysis.flow import Flow
from castopt.ir.core import Operation
from castopt.ir.spec import Role
from castopt.passes import flows
from castopt.passes.folds import fold_adjacent
from castopt.passes.precision.forwarding import read_wide_source
from castopt.passes.precision.goal import WideGoal, accumulator_type
from castopt.passes.precision.policy import as_widening, fold_onto, is_narrowing, why_keep_narrowing, why_keep_widening
from castopt.passes.web import retype_web
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import Kept, Outcome, rule


@rule(Role.CAST, after=[Role.CAST], exact=False)
def drop_round_trip(op: Operation, rewriter: Rewriter) -> Outcome:
    """The widening of a value that was just narrowed gets the wide value."""
    if (outer := as_widening(op)) is None or (inner := outer.inner) is None or not is_narrowing(inner):
        return None
    if kept := why_keep_widening(outer, rewriter) or why_keep_narrowing(inner, rewriter):
        return kept
    return fold_adjacent(fold_onto(inner.source_type, inner.op, outer, rewriter), inner, outer, rewriter)


@rule(Role.CAST, after=[Role.MONOTONE, *flows.MOVERS], exact=False)
def widen_round_trip(op: Operation, rewriter: Rewriter) -> Outcome:
    """The views, generics, buffers and monotone ops between a narrowing and a widening carry the wide type."""
    if (outer := as_widening(op)) is None:
        return None
    return _widen_from_narrowing(outer, _flow(outer, rewriter), rewriter)


@rule(Role.CAST, after=[Role.CONTRACTION, Role.MONOTONE, *flows.MOVERS], exact=False)
def widen_accumulator(op: Operation, rewriter: Rewriter) -> Outcome:
    """A contraction whose result is widened produces the wide type itself."""
    return _widen_accumulator(op, (Role.CONTRACTION, Role.ALLOC), rewriter)


@rule(Role.CAST, after=[Role.SUM, Role.MONOTONE, *flows.MOVERS], exact=False)
def widen_sum(op: Operation, rewriter: Rewriter) -> Outcome:
    """A StableHLO sum that is only widened becomes a dot product with ones, in the wide type."""
    return _widen_accumulator(op, (Role.SUM,), rewriter)


@rule(Role.CAST, after=[Role.VIEW, None], exact=False)
def forward_wide_value(op: Operation, rewriter: Rewriter) -> Outcome:
    """A widened read of a buffer that stays narrow gets the wide value, or reads the unchanged wide buffer."""
    return None if (outer := as_widening(op)) is None else read_wide_source(outer, rewriter)


@rule(Role.CAST, exact=False)
def widen_arithmetic(op: Operation, rewriter: Rewriter) -> Outcome:
    """With widen-ops, narrow arithmetic between a narrowing and a widening is done wide, if that removes casts."""
    if not rewriter.options.widen_ops or (outer := as_widening(op)) is None or not outer.conversion.is_float:
        return None
    origin = _flow(outer, rewriter).origin(outer.source)
    if origin is None or origin.op is None or origin.op.role is not Role.ARITHMETIC:
        return None
    return _widen_from_narrowing(outer, rewriter.analysis(flows.through_arithmetic), rewriter)


def _flow(widening: Cast, rewriter: Rewriter) -> Flow:
    return rewriter.analysis(flows.through_monotone_ops if widening.conversion.is_float else flows.through_memory)


def _widen_from_narrowing(outer: Cast, flow: Flow, rewriter: Rewriter) -> Outcome:
    origin = flow.origin(outer.source)
    inner = as_cast(origin.op if origin else None)
    if inner is None or not is_narrowing(inner) or inner.conversion.target != outer.conversion.source:
        return None
    if kept := why_keep_widening(outer, rewriter) or why_keep_narrowing(inner, rewriter):
        return kept
    return retype_web(outer, WideGoal(flow, outer, inner.source_type.scalar, inner.op, rewriter), rewriter)


def _widen_accumulator(op: Operation, roles: tuple[Role, ...], rewriter: Rewriter) -> Outcome:
    if (outer := as_widening(op)) is None:
        return None
    flow = _flow(outer, rewriter)
    origin = flow.origin(outer.source)
    if origin is None or origin.op is None or origin.op.role not in roles:
        return None
    wide = why_keep_widening(outer, rewriter) or accumulator_type(outer, origin.op)
    if isinstance(wide, Kept):
        return wide
    return retype_web(outer, WideGoal(flow, outer, wide, op, rewriter, takes_sums=Role.SUM in roles), rewriter)
