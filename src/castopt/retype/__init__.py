"""The one mechanism that changes the types of values.

A rule states a `Policy`. `graph` finds the values that it could affect, `solve` chooses their types and the places of
the casts, and `apply` edits the IR.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from castopt.analysis.cache import Analyses
from castopt.ir.core import Operation
from castopt.ir.reasons import MatchFailure, Outcome
from castopt.retype.apply import apply
from castopt.retype.graph import Graph, Obstacles, Start
from castopt.retype.policy import Policy
from castopt.retype.solve import Plan, Problem
from castopt.rewrite.rewriter import Rewriter

# Inspects a finished plan, and names the sinks that must stay after all.
Veto = Callable[[Plan], dict[Operation, MatchFailure]]
_MOST_VETOES = 3


class _Failures(NamedTuple):
    """The failures of one policy in this iteration. Remembering them keeps the iteration linear."""

    refusals: dict[Operation, MatchFailure]  # by cast, since one graph decides for all its casts
    obstacles: Obstacles  # by node, so that a buffer with many readers is looked at once


def retype(
    op: Operation,
    policy: Policy,
    rewriter: Rewriter,
    starts: Sequence[Start] = (),
    *,
    veto: Veto | None = None,
    is_tried_once: bool = False,
) -> Outcome:
    """Apply a policy at `op`, or say why not.

    By default `op` is a cast that is to fold, and the graph starts at its operand. With `is_tried_once`, a graph that
    fails is an obstacle for the rest of the iteration: other folds may keep adding to it, and each would try it again.
    """
    key = rewriter.rule.name, policy.flow, policy.old, policy.new, policy.key
    refusals, obstacles = rewriter.memo(_failures).setdefault(key, _Failures({}, {}))
    if op in refusals:
        return refusals[op]
    graph = Graph(op, starts or op.operands[:1], policy, rewriter, obstacles)
    refusals.update(graph.refused)
    plan = _best_plan(graph, veto, refusals)
    if plan is None:
        if is_tried_once and op in refusals:
            obstacles.update((node.key, refusals[op]) for node in graph.nodes if node.edge and not node.obstacle)
        return refusals.get(op)
    if failure := apply(graph, plan):
        refusals.update(dict.fromkeys(plan.targets, failure))
    return failure


def retype_operands(
    op: Operation, cast: Operation, starts: Sequence[Start], policy: Policy, rewriter: Rewriter
) -> bool:
    """Apply a policy at an op that only reads the values, such as a comparison. True if that has changed the IR.

    Reports are about casts, so a failure is recorded for the cast that would have gone.
    """
    edits_before = rewriter.module.edit_count
    if starts and (failure := retype(op, policy, rewriter, starts, is_tried_once=True)):
        rewriter.history.failures.setdefault(cast, failure)
    if rewriter.module.edit_count == edits_before:
        return False
    rewriter.worklist.append(op)
    return True


def retype_all(starts: Sequence[Start], policy: Policy, rewriter: Rewriter) -> list[Outcome]:
    """Give the new type to as many of `starts` as can have it, in one plan. Returns why not, for each of them."""
    graph = Graph(None, starts, policy, rewriter, {})
    problem = Problem(graph, {})
    failures = list(map(problem.why_not_change, graph.starts))
    failure = apply(graph, problem.solve(policy.objective)) if None in failures else None
    return [own or failure for own in failures]


def _best_plan(graph: Graph, veto: Veto | None, refusals: dict[Operation, MatchFailure]) -> Plan | None:
    """Finds a plan that folds or retypes `graph.op`. If there is none, adds the targets' reasons to `refusals`."""
    assert graph.op is not None
    objective, vetoed = graph.policy.objective, dict[Operation, MatchFailure]()
    for attempt in range(_MOST_VETOES + 1):
        problem = Problem(graph, vetoed)
        open_targets = dict.fromkeys(op for op, variable in problem.targets if variable not in problem.forbidden)
        refusals.update((op, problem.forbidden[at]) for op, at in problem.targets if op not in open_targets)
        if not open_targets or (graph.op in refusals and not (vetoed or graph.starts_at_source)):
            return None
        plan = problem.solve(objective)
        achieved = set(plan.targets if objective.accepts(plan.cost) else ())
        if not (objections := veto(plan) if veto and achieved else {}):
            if graph.op in achieved or (objective.accepts(plan.cost) and _starts_at(plan, graph)):
                return plan
            # If the rest costs too much only because casts were vetoed, the veto is the real reason.
            reason = next(iter(vetoed.values()), None) or problem.why_not_worthwhile()
            refusals.update((op, reason) for op in open_targets if op not in achieved)
            return None
        if attempt == _MOST_VETOES:
            objections = dict.fromkeys(plan.targets, next(iter(objections.values())))
        vetoed |= objections
        refusals.update(objections)
    return None


def _starts_at(plan: Plan, graph: Graph) -> bool:
    """Whether a plan bypasses the cast that the graph starts at, though other users may keep that cast."""
    return graph.starts_at_source and graph.starts[0] in plan.nodes


def _failures(_: Analyses) -> dict[object, _Failures]:
    return {}
