"""Chains of number casts, adjacent or with views, generics and control flow between them."""

from __future__ import annotations

from castopt.analysis.flow.edges import Edge
from castopt.analysis.ops.casts import Cast, as_cast
from castopt.analysis.origins import Flow
from castopt.ir.core import Operation, Use
from castopt.ir.reasons import MatchFailure, Outcome
from castopt.ir.spec import Role
from castopt.passes.folds import contracted_fold, exact_fold, fold_adjacent, ranged_fold, with_known_flags
from castopt.passes.policies import MOVERS, Folder, allowed_flow, sinking
from castopt.retype import retype
from castopt.retype.cost import FEWER_CASTS, NO_MORE_CASTS
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import rule
from castopt.semantics.algebra import may_contract

_JOINS = (Role.YIELD, Role.BRANCH, Role.CALL, Role.RETURN)


@rule(Role.CAST, after=[Role.CAST])
def fold_cast_pair(op: Operation, rewriter: Rewriter) -> Outcome:
    """Two adjacent casts become one, or none, if every defined result keeps its bits."""
    if (outer := as_cast(op)) is None or (inner := outer.inner) is None:
        return None
    return fold_adjacent(ranged_fold(inner, outer, rewriter), inner, outer, rewriter)


@rule(Role.CAST, after=[Role.CAST, *MOVERS], exact=False)
def contract_round_trip(op: Operation, rewriter: Rewriter) -> Outcome:
    """A narrowing and the widening back are removed if both carry fastmath<contract>."""
    if (outer := as_cast(op)) is None or "contract" not in outer.conversion.flags or outer.is_narrowing:
        return None
    flow = allowed_flow(rewriter)
    inner = outer.inner or flow.cast_upstream(outer)
    if inner is None or not may_contract(inner.conversion, outer.conversion):
        return None
    if outer.inner:
        return fold_adjacent(contracted_fold(inner, outer, inner.source_type, rewriter), inner, outer, rewriter)
    return _fold_through(inner, outer, contracted_fold, flow, rewriter)


@rule(Role.CAST, after=MOVERS)
def fold_casts_through_views(op: Operation, rewriter: Rewriter) -> Outcome:
    """Two casts fold across views, generics and control flow, which then carry the first type."""
    flow = allowed_flow(rewriter)
    if (outer := as_cast(op)) is None or (inner := flow.cast_upstream(outer)) is None:
        return None
    return _fold_through(inner, outer, exact_fold, flow, rewriter)


@rule(Role.CAST)
def join_casts_of_arms(op: Operation, rewriter: Rewriter) -> Outcome:
    """The same cast at the end of every arm, branch or call becomes one cast where they join."""
    uses = [use for use in op.results[0].uses if _may_join(use[0])]
    if not uses or (cast := as_cast(op)) is None:
        return None
    flow = allowed_flow(rewriter)
    joins = (join for use in uses if (join := flow.taking(use)) and _is_first_cast_of_many(use, join))
    alike = [(common, join) for join in joins if (common := _common_cast(cast, join))]
    if not alike:
        return None
    common, join = min(alike, key=lambda pair: sorted(pair[0].conversion.flags))
    # A constant that the cast could have made counts as one more cast that is joined.
    arms = (user.operands[index].op for user, index in join.sources)
    objective = NO_MORE_CASTS if any(arm and arm.role is Role.CONSTANT for arm in arms) else FEWER_CASTS
    policy = sinking(common, flow, rewriter)._replace(objective=objective)
    return retype(op, policy, rewriter, [cast.result])


def _may_join(op: Operation) -> bool:
    return op.role in _JOINS and (op.parent is None or op.parent.role is not Role.GENERIC)


def _is_first_cast_of_many(use: Use, join: Edge) -> bool:
    """Whether `use` is the first source of a join that is a cast. Only that one tries it, so it is tried once."""
    casts = ((op, index) for op, index in join.sources if as_cast(op.operands[index].op))
    return len(join.sources) > 1 and use == next(casts, None)


def _common_cast(cast: Cast, join: Edge) -> Cast | None:
    """The cast with only the flags that all arms have. None unless each arm ends in a cast or a constant."""
    flags = cast.conversion.flags
    for op, index in join.sources:
        defining_op = op.operands[index].op
        if other := as_cast(defining_op):
            flags &= other.conversion.flags
        elif defining_op is None or defining_op.role not in (Role.CONSTANT, Role.EMPTY):
            return None
    return Cast(cast.op, cast.conversion._replace(flags=flags))


def _fold_through(inner: Cast, outer: Cast, folder: Folder, flow: Flow, rewriter: Rewriter) -> Outcome:
    source = outer.source_type.with_scalar(inner.source_type.scalar)
    fold = folder(inner, outer, source, rewriter)
    if isinstance(fold, MatchFailure) and (flagged := with_known_flags(inner, rewriter)).conversion != inner.conversion:
        inner, fold = flagged, folder(flagged, outer, source, rewriter)
    return (
        fold if isinstance(fold, MatchFailure) else retype(outer.op, sinking(inner, flow, rewriter, folder), rewriter)
    )
