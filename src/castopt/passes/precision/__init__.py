"""Drops roundings whose results are widened again. These rules change results, by rounding less."""

from __future__ import annotations

from functools import partial

from castopt.analysis.flow.sums import is_sum
from castopt.analysis.ops.casts import Cast
from castopt.analysis.origins import Flow
from castopt.dialects.pairs import as_pair
from castopt.ir.core import Operation
from castopt.ir.reasons import MatchFailure, Outcome
from castopt.ir.spec import Role
from castopt.ir.types import Type
from castopt.passes.policies import MOVERS, allowed_flow
from castopt.passes.precision.forwarding import read_wide_source
from castopt.passes.precision.pairs import pair_edges, unpacked
from castopt.passes.precision.policy import accumulator_type, widening
from castopt.passes.precision.round_trips import as_widening, why_keep_narrowing, why_keep_widening
from castopt.passes.precision.sliced_dots import slice_operands
from castopt.passes.precision.vetoes import objections_to
from castopt.retype import retype
from castopt.retype.cost import FEWER_CASTS, Objective
from castopt.rewrite.options import SUMS, WIDEN_OPS
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import rule
from castopt.semantics.formats import format_of

_BETWEEN_CASTS = (Role.COMMUTING, *MOVERS)
# A wide sum always converts more elements, its input instead of its result. So only the casts are limited.
_FOR_SUMS = Objective(("casts", "targets", "elements"), most_casts=0)


@rule(Role.CAST, after=[Role.CAST], exact=False)
def drop_round_trip(op: Operation, rewriter: Rewriter) -> Outcome:
    """A narrowing that is directly widened again is skipped."""
    if (outer := as_widening(op)) is None or outer.inner is None:
        return None
    return _widen_from_narrowing(outer, _flow(outer, rewriter), rewriter)


@rule(Role.CAST, after=_BETWEEN_CASTS, exact=False)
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
        # The buffer only ever holds constants, whose narrowings have been folded into them.
        return why_keep_widening(outer, rewriter) or _widen(outer, outer.result_type.scalar, op, flow, rewriter)
    return _widen_from_narrowing(outer, flow, rewriter)


@rule(Role.CAST, after=[Role.CAST, *_BETWEEN_CASTS], exact=False)
def widen_packed_pair(op: Operation, rewriter: Rewriter) -> Outcome:
    """An instruction that rounds two floats into a vector which is widened again becomes a vector of the wide ones."""
    if (outer := as_widening(op)) is None or (pair := as_pair(_origin(outer, rewriter))) is None:
        return None
    if failure := why_keep_widening(outer, rewriter):
        return failure
    flow = rewriter.analyses.flow(_flow(outer, rewriter).roles, pair_edges)
    policy = widening(outer, pair.elements[0].known_type, op, flow, rewriter)
    policy = policy._replace(constraint=partial(unpacked, rewriter))
    return retype(op, policy, rewriter, veto=lambda plan: objections_to(plan, policy, rewriter))


@rule(Role.CAST, after=_BETWEEN_CASTS, exact=False)
def slice_before_dot(op: Operation, rewriter: Rewriter) -> Outcome:
    """A large dot of which only a slice is widened takes slices of its operands instead."""
    if (outer := as_widening(op)) is None or (origin_op := _origin(outer, rewriter)) is None:
        return None
    if origin_op.role is not Role.CONTRACTION or origin_op.computes != "dot":
        return None
    if not (why_keep_widening(outer, rewriter) or isinstance(accumulator_type(outer, origin_op), MatchFailure)):
        slice_operands(origin_op, rewriter)
    return None


@rule(Role.CAST, after=[Role.CONTRACTION, *_BETWEEN_CASTS], exact=False)
def widen_accumulator(op: Operation, rewriter: Rewriter) -> Outcome:
    """A contraction whose result is widened produces the wide type itself."""
    if (outer := as_widening(op)) is None or (origin_op := _origin(outer, rewriter)) is None:
        return None
    return (
        _widen_total(outer, origin_op, _flow(outer, rewriter), rewriter)
        if origin_op.role in (Role.CONTRACTION, Role.ALLOC)
        else None
    )


@rule(Role.CAST, after=[Role.SUM, *_BETWEEN_CASTS], exact=False)
def widen_sum(op: Operation, rewriter: Rewriter) -> Outcome:
    """With sums=true, a sum whose result is widened adds up its widened input instead."""
    if not rewriter.option(SUMS) or (outer := as_widening(op)) is None or not outer.conversion.is_float:
        return None
    # This flow stops at ops with regions, so it also finds a reduction with a body.
    origin = rewriter.analyses.flow(frozenset({Role.VIEW})).origin(outer.source)
    if origin is None or origin.op is None or not is_sum(origin.op):
        return None
    return _widen_total(outer, origin.op, _flow(outer, rewriter, Role.SUM), rewriter)


@rule(Role.CAST, after=[Role.VIEW, None], exact=False)
def forward_wide_value(op: Operation, rewriter: Rewriter) -> Outcome:
    """A widened load from a buffer that stays narrow uses the wide value that was stored, or its wide buffer."""
    return None if (outer := as_widening(op)) is None else read_wide_source(outer, rewriter)


@rule(Role.CAST, exact=False)
def widen_arithmetic(op: Operation, rewriter: Rewriter) -> Outcome:
    """With widen-ops=true, arithmetic between a narrowing and a widening is done wide, if that removes casts."""
    if not rewriter.option(WIDEN_OPS) or (outer := as_widening(op)) is None or not outer.conversion.is_float:
        return None
    origin_op = _origin(outer, rewriter)
    if origin_op is None or origin_op.role is not Role.ARITHMETIC:
        return None
    return _widen_from_narrowing(outer, _flow(outer, rewriter, Role.ARITHMETIC), rewriter)


def _flow(cast: Cast, rewriter: Rewriter, *roles: Role) -> Flow:
    return allowed_flow(rewriter, Role.ALLOC, *([Role.COMMUTING] if cast.conversion.is_float else []), *roles)


def _origin(cast: Cast, rewriter: Rewriter) -> Operation | None:
    origin = _flow(cast, rewriter).origin(cast.source)
    return origin.op if origin else None


def _widen_from_narrowing(outer: Cast, flow: Flow, rewriter: Rewriter) -> Outcome:
    if (inner := flow.cast_upstream(outer)) is None or not inner.is_narrowing:
        return None
    if failure := why_keep_widening(outer, rewriter) or why_keep_narrowing(inner, rewriter):
        return failure
    return _widen(outer, inner.source_type.scalar, inner.op, flow, rewriter)


def _widen_total(outer: Cast, origin_op: Operation, flow: Flow, rewriter: Rewriter) -> Outcome:
    wide = why_keep_widening(outer, rewriter) or accumulator_type(outer, origin_op)
    return wide if isinstance(wide, MatchFailure) else _widen(outer, wide, outer.op, flow, rewriter)


def _widen(outer: Cast, wide: Type, defined_by: Operation, flow: Flow, rewriter: Rewriter) -> Outcome:
    narrow, target = outer.conversion.source, format_of(wide) or outer.conversion.target
    policy = widening(outer, wide, defined_by, rewriter.analyses.flow(flow.roles | {Role.CONTRACTION}), rewriter)
    if outer.conversion.is_float and not outer.conversion._replace(target=target, flags=frozenset()).is_lossless:
        if outer.inner is None:
            return MatchFailure("not-wider", f"{wide} does not hold every {narrow.name}", defined_by)
        # In f16 to bf16 to f32 the first cast can be skipped, but no op in between may become f16.
        policy = policy._replace(flow=rewriter.analyses.flow(frozenset()))
    elif Role.SUM in flow.roles:
        policy = policy._replace(objective=_FOR_SUMS)
    elif Role.ARITHMETIC in flow.roles:
        policy = policy._replace(objective=FEWER_CASTS)
    return retype(outer.op, policy, rewriter, veto=lambda plan: objections_to(plan, policy, rewriter))
