"""Changes the element type of a web: the values that the same elements flow through, between casts.

Every rule that reaches past an adjacent pair does this, and differs only in its `Goal`: which origins can give
the new type, and what becomes of the casts at the far end.
"""

from __future__ import annotations

from castopt.analysis.casts import Cast
from castopt.passes.web.goal import Goal
from castopt.passes.web.plan import Plan
from castopt.passes.web.retype import carry_out
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import Kept, Outcome


def retype_web(seed: Cast, goal: Goal, rewriter: Rewriter) -> Outcome:
    """Rewrite the web around a cast, with all the other casts that end it in a way that the goal accepts."""
    refusals = rewriter.analysis(_refusals)
    if kept := refusals.get((seed.op, goal.key)):
        return kept
    plan = Plan(seed, goal, rewriter)
    refusals.update(((op, goal.key), kept) for op, kept in plan.refused.items())
    if seed.op in plan.refused:
        return plan.refused[seed.op]
    carry_out(plan, rewriter)
    return None


def _refusals(_: Rewriter) -> dict[object, Kept]:
    """One plan answers for all the casts of its web, which keeps a round linear."""
    return {}
