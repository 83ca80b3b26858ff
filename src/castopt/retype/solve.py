"""Chooses the cheapest types for a graph.

Each node has two yes-or-no variables: whether it exists in the new type, and whether its old form goes. They differ
only for an op that is cloned. Every constraint and cost has the form "this variable without that one", so the best
choice is a minimum cut.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from castopt.analysis.ops.casts import as_cast
from castopt.ir.core import Block, Operation, Value
from castopt.ir.reasons import MatchFailure, Outcome
from castopt.ir.spec import Role, Trait
from castopt.retype.cost import AT_ANY_COST, Cost, Objective
from castopt.retype.graph import Graph, Input, Node, Sink
from castopt.retype.mincut import Link, cheapest_set
from castopt.retype.policy import GONE
from castopt.rewrite.casts import Caster

# Where the other measures tie, the cheaper edit wins. Cloning a view costs nothing at run time, and other ops do.
_RETYPING, _CLONING_A_VIEW, _CASTING, _COMPUTING_TWICE = 1, 1 << 20, 1 << 40, 1 << 60


class Entry(NamedTuple):
    """A new cast to the new type."""

    caster: Caster
    user: Operation | None  # The cast goes right before this op, or if that is None right after the value's definition.


class Plan(NamedTuple):
    nodes: dict[Node, bool]  # the nodes that get the new type, each with whether it is cloned
    sinks: list[Sink]
    entries: dict[Value, Entry]
    exits: dict[Value, Caster]  # the casts back to the old type
    targets: list[Operation]  # the ops of `Problem.targets` that the plan changes
    cost: Cost


class Problem:
    """The variables of a graph, with their constraints and costs. The casts in `vetoed` stay as they are."""

    def __init__(self, graph: Graph, vetoed: Mapping[Operation, MatchFailure]) -> None:
        self._graph, self._vetoed, self._costs = graph, vetoed, graph.rewriter.analyses.costs
        # The ops that the rule wants to change, each with its variable: the sinks, the ops that only read, and the op
        # at the start. If that is a cast, the other casts upstream count as well.
        self.targets: list[tuple[Operation, int]] = []
        self.forbidden: dict[int, MatchFailure] = {}
        self._new = {node: 2 * index for index, node in enumerate(graph.nodes)}
        self._gone = {node: new + 1 if node.can_clone else new for node, new in self._new.items()}
        self._count = 2 * len(graph.nodes)
        self._required_by: dict[int, list[int]] = {}
        self._terms: list[tuple[int, int | None, Cost]] = []  # paid if the first is chosen and the second is not
        self._entries: list[tuple[Value, Entry, int, int]] = []
        self._exits: list[tuple[Value, Caster, int, int]] = []
        self._wanted = set(graph.starts if graph.op is None else ())
        self._add_nodes()
        self._propagate_forbidden()

    def solve(self, objective: Objective) -> Plan:
        forbidden = self.forbidden
        costs = {variable: 0 for variable in range(self._count) if variable not in forbidden}
        links: list[Link] = [
            (first, second, None) for second, firsts in self._required_by.items() for first in firsts if first in costs
        ]
        for first, second, cost in self._terms:
            if first in forbidden:
                continue
            if second is None or second in forbidden:
                costs[first] += objective.weight(cost)
            else:
                links.append((first, second, objective.weight(cost)))
        return self._plan(cheapest_set(costs, links))

    def why_not_change(self, node: Node) -> Outcome:
        """Why no plan can give a node the new type alone."""
        return self.forbidden.get(self._gone[node])

    def why_not_worthwhile(self) -> MatchFailure:
        """Why it costs too much to change all the targets that are not forbidden."""
        plan = self.solve(AT_ANY_COST._replace(order=("targets", "casts", "elements")))
        needs = (self._why_old_is_needed(node) for node in sorted(plan.nodes, key=plan.nodes.__getitem__))
        need = next(filter(None, needs), None)
        blocker = need.blocker if need else None
        if not self._graph.policy.objective.has_too_many_casts(plan.cost):
            return MatchFailure("more-elements", "the casts that would take its place convert more elements", blocker)
        if need:
            return MatchFailure(
                "no-fewer-casts", "no fewer casts would be left, as other users need the old type", blocker
            )
        inputs = (self.forbidden.get(self._new[link.node]) for node in plan.nodes for link in node.inputs)
        reason = "no fewer casts would be left, as its inputs would need casts of their own"
        cause = next(filter(None, inputs), None)
        return MatchFailure("no-fewer-casts", f"{reason}: {cause.reason}" if cause else reason, cause and cause.blocker)

    def _why_old_is_needed(self, node: Node) -> Outcome:
        readers = (reader.node for reader in node.readers)
        needs = (
            found if isinstance(found, MatchFailure) else self.forbidden.get(self._gone[found]) for found in readers
        )
        return next(filter(None, needs), None)

    def _add_nodes(self) -> None:
        entering: dict[Value, list[tuple[Node, Input]]] = {}
        for node in self._graph.nodes:
            self._add_targets(node)
            if node.obstacle:
                self.forbidden[self._new[node]] = self.forbidden[self._gone[node]] = node.obstacle
                continue
            self._add_own_costs(node)
            self._add_readers(node)
            for link in node.inputs:
                if link.caster:
                    entering.setdefault(link.use[0].operands[link.use[1]], []).append((node, link))
                else:
                    self._require(self._new[node], self._new[link.node])
        for value, links in entering.items():
            self._add_entry(value, links)

    def _add_targets(self, node: Node) -> None:
        if (op := self._graph.op) is None:
            self._terms += [(self._gone[node], None, Cost(targets=-1))] if node in self._wanted else []
            return
        targets = [(sink.cast, self._new[node]) for sink in node.sinks if sink.cast not in self._vetoed]
        if node.edge and not node.values:
            targets.append((node.edge.op, self._new[node]))
        elif node.cast and self._graph.starts_at_source:
            targets.append((node.cast, self._gone[node]))
        elif node in self._graph.starts and (node.obstacle or any(value.op is op for value in node.values)):
            targets.append((op, self._gone[node]))
        self.targets += targets
        self._terms += [(variable, None, Cost(targets=-1)) for _, variable in targets]

    def _add_own_costs(self, node: Node) -> None:
        new, gone, terms = self._new[node], self._gone[node], self._terms
        terms.append((new, None, Cost(edits=-_RETYPING if self._graph.policy.objective.prefers_new else _RETYPING)))
        if node.can_clone:
            self._require(gone, new)
        if node.cast:
            value = node.values[0]
            terms.append((gone, None, self._cast(value, node.cast.block, -1)))
            terms += [(new, None, self._cast(value, node.cast.block, 1))] if node.fold != GONE else []
        elif node.can_clone:
            role = node.edge.role if node.edge else None
            edits = _COMPUTING_TWICE if role in (Role.COMMUTING, Role.ARITHMETIC) else _CLONING_A_VIEW
            terms.append((new, gone, Cost(casts=1 if role is Role.SHAPE_CAST else 0, edits=edits)))
        for value, cast, fold in node.sinks:
            if fold == GONE and cast not in self._vetoed:
                terms.append((new, None, self._cast(value, cast.block, -1)))

    def _add_readers(self, node: Node) -> None:
        """Lets the old form of a value go only if all its readers lose theirs, or a cast restores the old type."""
        readers: dict[Value, list[Node | MatchFailure]] = {}
        for value, reader in node.readers:
            readers.setdefault(value, []).append(reader)
        for sink in node.sinks:
            if sink.cast in self._vetoed:
                readers.setdefault(sink.value, []).append(self._vetoed[sink.cast])
        may_cast_back = self._may_cast_back(node)
        for value, listed in readers.items():
            all_gone = self._gone[node]
            if may_cast_back and value.home and (caster := self._graph.legality.cast_back(value)):
                all_gone = self._add_variable()
                self._terms.append((self._gone[node], all_gone, self._cast(value, value.home, 1)))
                self._exits.append((value, caster, self._gone[node], all_gone))
            for reader in listed:
                if isinstance(reader, MatchFailure):
                    self.forbidden.setdefault(all_gone, reader)
                else:
                    self._require(all_gone, self._gone[reader])

    def _may_cast_back(self, node: Node) -> bool:
        if self._wanted:
            return node.edge is not None or node in self._wanted
        # A buffer is not made larger if a reader would only narrow its elements again.
        return node.edge is not None and not any(link.node.buffer for link in node.inputs)

    def _add_entry(self, value: Value, links: list[tuple[Node, Input]]) -> None:
        """Adds one cast that serves all the nodes which need `value` in the new type, if it keeps the old one."""
        is_needed, (_, first) = self._add_variable(), links[0]
        assert first.caster is not None
        assert value.home is not None
        for node, _ in links:
            self._require(self._new[node], is_needed)
        user = first.use[0] if all(link.use[0] is first.use[0] for _, link in links) else None
        if user and user.has(Trait.INSERTS):
            user = user.parent  # The region of a parallel loop's terminator may hold nothing but insertions.
        if user and self._costs.runs(user.block).number > self._costs.runs(value.home).number:
            user = None  # The cast stays out of a loop that does not change the value.
        cost = self._cast(value, user.block if user else value.home, 1)
        origin = self._graph.policy.flow.origin(value) if first.node.obstacle is None else None
        if origin and (cast := as_cast(origin.op)) and cast.is_narrowing:
            cost = cost._replace(roundings=1)
        self._terms.append((is_needed, self._new[first.node], cost))
        self._entries.append((value, Entry(first.caster, user), is_needed, self._new[first.node]))

    def _add_variable(self) -> int:
        self._count += 1
        return self._count - 1

    def _require(self, first: int, second: int) -> None:
        self._required_by.setdefault(second, []).append(first)

    def _cast(self, value: Value, block: Block, count: int) -> Cost:
        """The cost of adding one cast of a value, or with a count of -1 of removing one."""
        elements = self._costs.elements(value, block).number
        return Cost(count, count * elements, edits=_CASTING if count > 0 else 0)

    def _propagate_forbidden(self) -> None:
        """Forbids each variable that requires a forbidden one, for the same reason. `--explain` shows that reason."""
        queue = list(self.forbidden)
        for variable in queue:  # grows as the reasons spread
            for other in self._required_by.get(variable, ()):
                if other not in self.forbidden:
                    self.forbidden[other] = self.forbidden[variable]
                    queue.append(other)

    def _plan(self, chosen: set[int]) -> Plan:
        nodes = {node: self._gone[node] not in chosen for node, new in self._new.items() if new in chosen}
        paid = [cost for first, second, cost in self._terms if first in chosen and second not in chosen]
        return Plan(
            nodes,
            [sink for node in nodes for sink in node.sinks if sink.cast not in self._vetoed],
            {value: entry for value, entry, needed, new in self._entries if needed in chosen and new not in chosen},
            {value: caster for value, caster, gone, unread in self._exits if gone in chosen and unread not in chosen},
            [op for op, variable in self.targets if variable in chosen],
            Cost(*map(sum, zip(*paid))),
        )
