"""Changes the type of a web: the values that the same elements flow through, between casts.

Every rule that reaches past an adjacent pair does this, and differs only in its `Goal`. There are three steps:
`graph` finds the web, `choose` decides what becomes of each value, and `apply` edits.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from castopt.analysis.cache import Analyses
from castopt.ir.core import Operation, Value
from castopt.ir.reasons import Kept, Outcome
from castopt.retype.apply import apply
from castopt.retype.choose import choose
from castopt.retype.goal import Goal
from castopt.retype.graph import build_graph
from castopt.retype.literals import convert_literals
from castopt.retype.plan import Graph, Plan
from castopt.retype.price import Price
from castopt.rewrite.rewriter import Rewriter

_MOST_ATTEMPTS = 4


class _Failures(NamedTuple):
    """What one goal has met in this round. Remembering it keeps a round linear."""

    refusals: dict[Operation, Kept]  # one plan decides for all the casts of its web
    obstacles: dict[Value, Kept]  # so that a buffer with many readers is looked at once


def retype_web(
    op: Operation, goal: Goal, rewriter: Rewriter, starts: Sequence[Value] = (), *, once_a_round: bool = False
) -> Outcome:
    """Rewrite the web around `starts`, which is by default the operand of `op`, a cast at its end.

    With `[op.result]`, the web starts at `op` and need not end in a cast. With `once_a_round`, no other web of this
    round goes through one that has failed: for webs that other folds keep adding to.
    """
    starts = starts or op.operands[:1]
    failures = rewriter.memo(_failures).setdefault((goal.key, starts[0] in op.results), _Failures({}, {}))
    refusals = failures.refusals
    if op in refusals:
        return refusals[op]
    graph = build_graph(op, starts, goal, failures.obstacles)
    plan = _best_plan(graph, goal, refusals)
    if plan is None and once_a_round and op in refusals:
        passed = (node for node in graph.nodes if node.transfer and not node.obstacle)
        failures.obstacles.update((node.values[0], refusals[op]) for node in passed)
    if plan is None or op in refusals or op not in plan.casts:
        return refusals.get(op)
    literals = convert_literals(plan, goal, rewriter)
    if isinstance(literals, Kept):
        refusals.update(dict.fromkeys(plan.casts, literals))
        return literals
    apply(graph, plan, literals, goal)
    return None


def _best_plan(graph: Graph, goal: Goal, refusals: dict[Operation, Kept]) -> Plan | None:
    """Leave out the casts that the goal objects to, and choose again."""
    left_out: dict[Operation, Kept] = {}
    for attempt in range(1, _MOST_ATTEMPTS + 1):
        plan = choose(graph, goal, left_out)
        refusals.update(plan.refused)
        if not plan.actions:
            break
        price = Price(graph, plan, goal.rewriter.analyses.costs)
        kept = _why_stuck_at_start(graph, plan) or goal.why_not_worthwhile(plan, price)
        objections = {} if kept else goal.objections(plan)
        if not kept and not objections:
            return plan
        if kept or attempt == _MOST_ATTEMPTS:
            # If the plan is too dear only because casts were left out, the objection to those is the real reason.
            reason = next(iter((objections or left_out).values()), kept)
            refusals.update(dict.fromkeys(plan.casts, reason) if reason else {})
            break
        left_out.update(objections)
    return None


def _why_stuck_at_start(graph: Graph, plan: Plan) -> Outcome:
    """Why a web gets no further than the cast that it starts at."""
    if graph.start and graph.start.cast and len(plan.actions) == 1 and not plan.sinks:
        return plan.needs_old_type.get(next(iter(plan.actions)))
    return None


def _failures(_: Analyses) -> dict[object, _Failures]:
    return {}
