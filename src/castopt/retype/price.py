"""What a plan costs, in casts and in the elements that they convert. Its goal says whether that is worthwhile."""

from __future__ import annotations

from collections import Counter

from castopt.analysis.cost import Costs
from castopt.ir.core import Block, Value
from castopt.ir.reasons import Kept
from castopt.ir.spec import Role
from castopt.retype.plan import Action, Entry, Graph, Plan

_Site = tuple[Value, Block | None]  # what a cast converts, and where


class Price:
    """`casts` and `elements` are after less before, so a gain is negative."""

    def __init__(self, graph: Graph, plan: Plan, costs: Costs) -> None:
        self.added = _added(plan)
        self.removed = _removed(graph, plan)
        self.casts = len(self.added) + _cloned_shape_casts(plan) - len(self.removed) - _joined_constants(graph, plan)
        self._plan, self._costs = plan, costs

    @property
    def elements(self) -> int:
        return self._converted(self.added) - self._converted(self.removed)

    def too_many_casts(self) -> Kept:
        if (need := self._first_need()) is None:
            return Kept("no-fewer-casts", "no fewer casts would be left, as its inputs would need casts of their own")
        return Kept("no-fewer-casts", "no fewer casts would be left, as other users need the old type", need.blocker)

    def too_many_elements(self) -> Kept:
        blocker = need.blocker if (need := self._first_need()) else None
        return Kept("more-elements", "the casts that would take its place convert more elements", blocker)

    def _converted(self, sites: list[_Site]) -> int:
        return sum(self._costs.elements(value, block).number for value, block in sites if block)

    def _first_need(self) -> Kept | None:
        """Why some value is still needed in the old type. One that gets a cast back comes first."""
        actions, needs = self._plan.actions, self._plan.needs_old_type
        restored = (node for node, action in actions.items() if action is Action.RESTORE)
        return next((needs[node] for node in (*restored, *actions) if node in needs), None)


def _added(plan: Plan) -> list[_Site]:
    at_source = {op.operands[at] for (op, at), _, entry in plan.entries if entry is Entry.AT_SOURCE}
    at_use = [(op.operands[at], op.block) for (op, at), _, entry in plan.entries if entry is not Entry.AT_SOURCE]
    return [*((value, value.home) for value in (*plan.exits, *at_source)), *at_use]


def _removed(graph: Graph, plan: Plan) -> list[_Site]:
    folded = [(sink.value, sink.cast.block) for sink in plan.sinks if sink.fold.spelling is None]
    skipped = [node.values[0] for node, action in plan.actions.items() if node.cast and action is Action.RETYPE]
    entered = Counter(op.operands[at] for (op, at), _, _ in plan.entries)
    bypassed = [
        value for value, count in entered.items() if count == len(value.uses) and graph.casts_in[value].bypasses_cast
    ]
    return [*folded, *((value, value.home) for value in (*skipped, *bypassed))]


def _cloned_shape_casts(plan: Plan) -> int:
    cloned = (node.transfer for node, action in plan.actions.items() if action is Action.CLONE)
    return sum(1 for transfer in cloned if transfer and transfer.role is Role.SHAPE_CAST)


def _joined_constants(graph: Graph, plan: Plan) -> int:
    """When a cast moves behind `select %p, (extf %a), 0.0`, the constant counts as one more cast that is merged."""
    if graph.start is None:
        return 0
    definers = (node.values[0].op for node in plan.actions)
    return sum(1 for op in definers if op and op.role is Role.CONSTANT)
