"""What a plan costs: casts first, then the elements that they convert."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from castopt.analysis.cost import Costs
from castopt.ir.core import Block, Value
from castopt.ir.reasons import Kept, Outcome
from castopt.ir.spec import Role
from castopt.retype.goal import Goal
from castopt.retype.plan import Action, Entry, Plan
from castopt.rewrite.rewriter import Rewriter

_Site = tuple[Value, Block | None]  # what a cast converts, and where


class Price(NamedTuple):
    """After less before."""

    casts: int
    elements: int


def price(plan: Plan, goal: Goal, costs: Costs) -> Price:
    removed: list[_Site] = [(sink.value, sink.cast.block) for sink in plan.sinks if sink.fold.spelling is None]
    added: list[_Site] = [(value, value.home) for value in plan.exits]
    early = {link.use[0].operands[link.use[1]] for link in plan.entries if link.entry is Entry.AT_SOURCE}
    added += [(value, value.home) for value in early]
    added += [(op.operands[at], op.block) for (op, at), _, entry in plan.entries if entry is not Entry.AT_SOURCE]
    entered = Counter(op.operands[at] for (op, at), _, _ in plan.entries)
    bypassed = (value for value, count in entered.items() if count == len(value.uses))
    removed += [(value, value.home) for value in bypassed if goal.enters_by_its_cast(value)]
    free = 0
    for node, action in plan.actions.items():
        value = node.values[0]
        if node.cast and action is Action.RETYPE:
            removed.append((value, value.home))
        elif node.transfer and node.transfer.role is Role.SHAPE_CAST and action is Action.CLONE:
            free -= 1
        elif goal.starts_at_cast and not goal.moves_casts and value.op and value.op.role is Role.CONSTANT:
            free += 1  # it counts as a cast that could have made it
    if not added or not goal.is_of_elements:
        return Price(len(added) - len(removed) - free, 0)
    before, after = (
        sum(costs.elements(value, block).number for value, block in sites if block) for sites in (removed, added)
    )
    return Price(len(added) - len(removed) - free, after - before)


def why_not_worthwhile(plan: Plan, goal: Goal, rewriter: Rewriter) -> Outcome:
    change = price(plan, goal, rewriter.analyses.costs)
    roles = {node.transfer.role for node in plan.actions if node.transfer}
    may_tie = goal.moves_casts or (
        goal.changes_rounding and (Role.ARITHMETIC not in roles or Role.SUM in goal.flow.roles)
    )
    restored = (node for node, action in plan.actions.items() if action is Action.RESTORE)
    needs = [plan.needs_old_type[node] for node in (*restored, *plan.actions) if node in plan.needs_old_type]
    blocker = needs[0].blocker if needs else None
    if goal.starts_at_cast and needs and len(plan.actions) == 1 and not plan.sinks:
        return needs[0]  # the web does not get past the cast
    if change.casts > 0 or (change.casts == 0 and not may_tie):
        if not needs:
            return Kept("no-fewer-casts", "no fewer casts would be left, as its inputs would need casts of their own")
        return Kept("no-fewer-casts", "no fewer casts would be left, as other users need the old type", blocker)
    if change.elements >= (0 if goal.moves_casts else 1) and Role.SUM not in goal.flow.roles:
        return Kept("more-elements", "the casts that would take its place convert more elements", blocker)
    return None
