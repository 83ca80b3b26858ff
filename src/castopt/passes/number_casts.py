"""Chains of number casts, side by side or with views, generics and control flow between them."""

from __future__ import annotations

from castopt.analysis.flow.transfers import Transfer
from castopt.analysis.ops.casts import Cast, as_cast
from castopt.analysis.origins import Flow
from castopt.ir.core import Operation, Use
from castopt.ir.reasons import Outcome
from castopt.ir.spec import Role
from castopt.passes.flow_options import MOVERS, allowed_flow
from castopt.passes.folds import contracted_fold, exact_fold, fold_adjacent, ranged_fold
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import rule
from castopt.semantics.algebra import may_contract

_JOINS = (Role.YIELD, Role.BRANCH, Role.CALL, Role.RETURN)


@rule(Role.CAST, after=[Role.CAST])
def fold_cast_pair(op: Operation, rewriter: Rewriter) -> Outcome:
    """Two casts in a row become one, or none, if every defined result keeps its bits."""
    if (outer := as_cast(op)) is None or (inner := outer.inner) is None:
        return None
    return fold_adjacent(ranged_fold(inner, outer, rewriter), inner, outer, rewriter)


@rule(Role.CAST, after=[Role.CAST, *MOVERS], exact=False)
def contract_round_trip(op: Operation, rewriter: Rewriter) -> Outcome:
    """A narrowing and the widening back go if both carry fastmath<contract>."""
    if (outer := as_cast(op)) is None or "contract" not in outer.conversion.flags or outer.is_narrowing:
        return None
    flow = allowed_flow(rewriter)
    inner = outer.inner or _distant_inner(outer, flow)
    if inner is None or not may_contract(inner.conversion, outer.conversion):
        return None
    if outer.inner:
        return fold_adjacent(contracted_fold(inner, outer, inner.source_type, rewriter), inner, outer, rewriter)
    from castopt.passes.chain_goal import fold_through

    return fold_through(inner, outer, contracted_fold, flow, rewriter)


@rule(Role.CAST, after=MOVERS)
def fold_casts_through_views(op: Operation, rewriter: Rewriter) -> Outcome:
    """Two casts fold across views, generics and control flow, which then carry the first type."""
    flow = allowed_flow(rewriter)
    if (outer := as_cast(op)) is None or (inner := _distant_inner(outer, flow)) is None:
        return None
    from castopt.passes.chain_goal import fold_through

    return fold_through(inner, outer, exact_fold, flow, rewriter)


@rule(Role.CAST, after=[Role.COMMUTING, *MOVERS])
def narrow_monotone_ops(op: Operation, rewriter: Rewriter) -> Outcome:
    """An op that commutes with rounding, such as a maximum, is done narrow between a widening and a narrowing."""
    if (outer := as_cast(op)) is None or not (outer.conversion.is_float and outer.is_narrowing):
        return None
    flow = allowed_flow(rewriter, Role.COMMUTING)
    inner = _distant_inner(outer, flow)
    if inner is None or inner.conversion.source != outer.conversion.target or not inner.conversion.is_lossless:
        return None
    from castopt.passes.around.floats import narrow_commuting_ops

    return narrow_commuting_ops(inner, outer, flow.roles, rewriter)


@rule(Role.CAST)
def join_casts_of_arms(op: Operation, rewriter: Rewriter) -> Outcome:
    """The same cast at the end of every arm, branch or call becomes one cast where they join."""
    uses = [use for use in op.results[0].uses if _may_join(use[0])]
    if not uses or (cast := as_cast(op)) is None:
        return None
    flow = allowed_flow(rewriter)
    joins = (join for use in uses if (join := flow.taking(use)) and _is_first_cast_of_many(use, join))
    alike = [common for join in joins if (common := _common_cast(cast, join))]
    if not alike:
        return None
    from castopt.passes.chain_goal import move_behind

    return move_behind(min(alike, key=lambda common: sorted(common.conversion.flags)), flow, rewriter)


def _may_join(op: Operation) -> bool:
    return op.role in _JOINS and (op.parent is None or op.parent.role is not Role.GENERIC)


def _is_first_cast_of_many(use: Use, join: Transfer) -> bool:
    """Only the first cast that reaches a join tries it, so that a join of many is looked at once."""
    casts = ((op, index) for op, index in join.sources if as_cast(op.operands[index].op))
    return len(join.sources) > 1 and use == next(casts, None)


def _common_cast(cast: Cast, join: Transfer) -> Cast | None:
    """The cast with only the flags that all arms have, if each ends in a cast or a constant."""
    flags = cast.conversion.flags
    for op, index in join.sources:
        maker = op.operands[index].op
        if other := as_cast(maker):
            flags &= other.conversion.flags
        elif maker is None or maker.role not in (Role.CONSTANT, Role.EMPTY):
            return None
    return Cast(cast.op, cast.conversion._replace(flags=flags))


def _distant_inner(outer: Cast, flow: Flow) -> Cast | None:
    origin = flow.origin(outer.source)
    inner = as_cast(origin.op if origin else None)
    return inner if inner and inner.conversion.target == outer.conversion.source else None
