"""Changes the type of a web: the values that the same elements flow through, between casts.

Every rule that reaches past an adjacent pair does this, and differs only in its `Goal`. There are three steps:
`graph` finds the web, `choose` decides what becomes of each value and whether that pays, and `apply` edits.
"""

from __future__ import annotations

from castopt.analysis.cache import Analyses
from castopt.ir.core import Operation
from castopt.ir.reasons import Kept, Outcome
from castopt.retype.apply import apply
from castopt.retype.choose import choose
from castopt.retype.goal import Goal
from castopt.retype.graph import build_graph, set_aside
from castopt.retype.literals import convert_literals
from castopt.retype.plan import Plan
from castopt.retype.price import why_not_worthwhile
from castopt.rewrite.rewriter import Rewriter

_MOST_ATTEMPTS = 4


def retype_web(cast: Operation, goal: Goal, rewriter: Rewriter) -> Outcome:
    """Rewrite the web that a cast ends or starts, with all the other casts around it that the goal accepts."""
    refusals = rewriter.memo(_refusals).setdefault(goal.key, {})
    if cast in refusals:
        return refusals[cast]
    plan = _best_plan(cast, goal, rewriter, refusals)
    if cast in refusals or plan is None:
        return refusals.get(cast)
    literals = convert_literals(plan, goal, rewriter)
    if isinstance(literals, Kept):
        refusals.update(dict.fromkeys(plan.casts, literals))
        return literals
    apply(plan, literals, goal, rewriter)
    return None


def _best_plan(cast: Operation, goal: Goal, rewriter: Rewriter, refusals: dict[Operation, Kept]) -> Plan | None:
    """Leave out the casts that the goal objects to, and choose again."""
    graph, left_out = build_graph(cast, goal, rewriter), dict[Operation, Kept]()
    for attempt in range(1, _MOST_ATTEMPTS + 1):
        plan = choose(graph, goal, left_out)
        refusals.update(plan.refused)
        if not plan.actions:
            break
        kept = why_not_worthwhile(plan, goal, rewriter)
        objections = {} if kept else goal.objections(plan)
        if not kept and not objections:
            return plan if cast in plan.casts else None
        if kept or attempt == _MOST_ATTEMPTS:
            # What a plan without those casts costs is no news, beside why they were left out.
            reason = next(iter((objections or left_out).values()), kept)
            refusals.update(dict.fromkeys(plan.casts, reason) if reason else {})
            break
        left_out.update(objections)
    if goal.may_grow and cast in refusals:
        set_aside(graph, refusals[cast], goal, rewriter)
    return None


def _refusals(_: Analyses) -> dict[object, dict[Operation, Kept]]:
    """One plan answers for all the casts of its web, which keeps a round linear."""
    return {}
