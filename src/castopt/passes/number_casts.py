"""Chains of number casts, side by side or with views and generics between them."""

from __future__ import annotations

from castopt.analysis.casts import Cast, as_cast
from castopt.analysis.flow import Flow
from castopt.dialects.conversions import is_portable
from castopt.ir.core import Operation
from castopt.ir.spec import Role
from castopt.passes import flows
from castopt.passes.folds import contracted_fold, exact_fold, fold_adjacent
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import Kept, Outcome, rule
from castopt.semantics.algebra import may_contract


@rule(Role.CAST, after=[Role.CAST])
def fold_cast_pair(op: Operation, rewriter: Rewriter) -> Outcome:
    """Two casts in a row become one, or none, if every defined result keeps its bits."""
    if (outer := as_cast(op)) is None or (inner := outer.inner) is None:
        return None
    return fold_adjacent(exact_fold(inner, outer, inner.source_type, rewriter, inner.history()), inner, outer, rewriter)


@rule(Role.CAST, after=[Role.CAST, *flows.MOVERS], exact=False)
def contract_round_trip(op: Operation, rewriter: Rewriter) -> Outcome:
    """A narrowing and the widening back go if both carry fastmath<contract>."""
    if (outer := as_cast(op)) is None or "contract" not in outer.conversion.flags:
        return None
    if outer.conversion.source.width > outer.conversion.target.width:
        return None
    inner = outer.inner or _distant_inner(outer, rewriter)
    if inner is None or not may_contract(inner.conversion, outer.conversion):
        return None
    if outer.inner:
        return fold_adjacent(contracted_fold(inner, outer, inner.source_type, rewriter), inner, outer, rewriter)
    from castopt.passes.chain_goal import fold_through_views

    return fold_through_views(inner, outer, contracted_fold, rewriter)


@rule(Role.CAST, after=flows.MOVERS)
def fold_casts_through_views(op: Operation, rewriter: Rewriter) -> Outcome:
    """Two casts fold across views, and into and out of generics, which then carry the first type."""
    if (outer := as_cast(op)) is None or (inner := _distant_inner(outer, rewriter)) is None:
        return None
    from castopt.passes.chain_goal import fold_through_views

    return fold_through_views(inner, outer, exact_fold, rewriter)


@rule(Role.CAST, after=[Role.MONOTONE, *flows.MOVERS])
def narrow_monotone_ops(op: Operation, rewriter: Rewriter) -> Outcome:
    """A negation or another monotone op between a widening and the narrowing back is done in the narrow type."""
    if (outer := as_cast(op)) is None or not outer.conversion.is_float:
        return None
    flow = rewriter.analysis(flows.through_monotone_values)
    inner = (
        _distant_inner(outer, rewriter, flow) if outer.conversion.target.width < outer.conversion.source.width else None
    )
    if inner is None or inner.conversion.source != outer.conversion.target or not inner.conversion.is_lossless:
        return None
    if not is_portable(inner.conversion.source):
        return Kept(f"arithmetic in {inner.conversion.source.name} may not lower", inner.op)
    from castopt.passes.chain_goal import fold_through_views

    return fold_through_views(inner, outer, exact_fold, rewriter, flow)


def _distant_inner(outer: Cast, rewriter: Rewriter, flow: Flow | None = None) -> Cast | None:
    origin = (flow or rewriter.analysis(flows.through_views)).origin(outer.source)
    inner = as_cast(origin.op if origin else None)
    return inner if inner and inner.conversion.target == outer.conversion.source else None
