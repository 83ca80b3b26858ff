"""Step 2: decides what becomes of each node.

A node is *available* if it can be had in the new type, which needs all its inputs to be. If some user needs
the old type, the node is cloned, and then its inputs are needed in the old type too; or a cast restores the old
type behind it; or else it is not available after all.
"""

from __future__ import annotations

from collections.abc import Iterator

from castopt.ir.core import Operation, Value
from castopt.ir.reasons import Kept
from castopt.retype.goal import Goal
from castopt.retype.legality import may_be_cast_back
from castopt.retype.plan import Action, Entry, Graph, Node, Plan, Reader


def choose(graph: Graph, goal: Goal, left_out: dict[Operation, Kept]) -> Plan:
    """The casts in `left_out` stay as they are."""
    needs = _Needs(graph, goal, left_out)
    refused = {**graph.refused, **left_out}
    for node, kept in needs.unavailable.items():
        refused.update((sink.cast, kept) for sink in node.sinks if sink.cast not in left_out)
    sinks = {node: [sink for sink in node.sinks if sink.cast not in refused] for node in graph.nodes}
    actions = _actions([node for node in graph.nodes if sinks[node] or node.end or node is graph.start], needs)
    ends = dict.fromkeys(node.end for node in actions if node.end)
    refused.update((node.end, kept) for node, kept in needs.unavailable.items() if node.end and node.end not in ends)
    entries = [link for node in actions for link in node.inputs if link.node not in actions]
    exits = [
        value
        for node, action in actions.items()
        if action is Action.RESTORE
        for value in _exits(node, actions, left_out)
    ]
    chosen = [sink for node in actions for sink in sinks[node]]
    casts = [sink.cast for sink in chosen] if graph.start is None else _starting_ops(graph.start, actions)
    return Plan(actions, chosen, entries, exits, needs.old_type, refused, dict.fromkeys(casts) | ends)


class _Needs:
    """Which nodes are not available, and which are needed in the old type, each with the first reason found."""

    def __init__(self, graph: Graph, goal: Goal, left_out: dict[Operation, Kept]) -> None:
        self.unavailable: dict[Node, Kept] = {}
        self.old_type: dict[Node, Kept] = {}
        self._goal = goal
        self._can_restore: dict[Value, bool] = {}
        self._pending: list[tuple[Node, Kept]] = []  # nodes whose ops keep operands of the old type
        self._dependents: dict[Node, list[Node]] = {node: [] for node in graph.nodes}
        self._operands: dict[Node, list[tuple[Node, Value]]] = {node: [] for node in graph.nodes}
        for node in graph.nodes:
            self._connect(node)
        for node in graph.nodes:
            self._start(node, left_out)
        while self._pending:
            self._spread(*self._pending.pop())

    def _connect(self, node: Node) -> None:
        for link in node.inputs:
            if link.node and link.entry is Entry.NEVER:
                self._dependents[link.node].append(node)
        for reader in node.readers:
            if isinstance(reader.node, Node):
                self._operands[reader.node].append((node, reader.value))

    def _start(self, node: Node, left_out: dict[Operation, Kept]) -> None:
        if node.obstacle:
            self._rule_out(node, node.obstacle)
        if node.is_apart:
            self._need_old(
                node, node.values[0], Kept("used", f"{node.values[0].name} has other users", node.values[0].op)
            )
        for reader in node.readers:
            if isinstance(reader.node, Kept):
                self._need_old(node, reader.value, reader.node)
        for sink in node.sinks:
            if sink.cast in left_out:
                self._need_old(node, sink.value, left_out[sink.cast])

    def _spread(self, node: Node, why: Kept) -> None:
        for dependent in self._dependents[node] if node in self.unavailable else ():
            self._rule_out(dependent, self.unavailable[node])
        for source, value in self._operands[node]:
            self._need_old(source, value, why)

    def _rule_out(self, node: Node, why: Kept) -> None:
        if node not in self.unavailable:
            self.unavailable[node] = why
            self._pending.append((node, why))

    def _need_old(self, node: Node, value: Value, why: Kept) -> None:
        if node.can_clone and node not in self.old_type:
            self._pending.append((node, why))
        self.old_type.setdefault(node, why)
        if not node.can_clone and node not in self.unavailable and not self._is_restorable(node, value):
            self._rule_out(node, why)

    def _is_restorable(self, node: Node, value: Value) -> bool:
        if value not in self._can_restore:
            goal, transfer = self._goal, node.transfer
            cast = goal.cast_back(value, transfer) if transfer and may_be_cast_back(value, goal) else None
            self._can_restore[value] = cast is not None
        return self._can_restore[value]


def _actions(wanted: list[Node], needs: _Needs) -> dict[Node, Action]:
    """For the wanted nodes, what they are made from, and the readers of those that change in place."""
    actions: dict[Node, Action] = {}
    for node in wanted:  # grows as the walk goes on
        if node in actions or node in needs.unavailable:
            continue
        is_shared = node in needs.old_type
        actions[node] = Action.RETYPE if not is_shared else Action.CLONE if node.can_clone else Action.RESTORE
        wanted += [link.node for link in node.inputs if link.node]
        if actions[node] is not Action.CLONE:
            readers = (reader.node for reader in node.readers if isinstance(reader.node, Node))
            wanted += [reader for reader in readers if not (reader.can_clone and reader in needs.old_type)]
    return actions


def _starting_ops(start: Node, actions: dict[Node, Action]) -> list[Operation]:
    ops = (node.values[-1].op if node is start else node.cast for node in actions)
    return [op for op in ops if op]


def _exits(node: Node, actions: dict[Node, Action], left_out: dict[Operation, Kept]) -> Iterator[Value]:
    values = [reader.value for reader in node.readers if not _takes_new_type(reader, actions)]
    yield from dict.fromkeys((*values, *(sink.value for sink in node.sinks if sink.cast in left_out)))


def _takes_new_type(reader: Reader, actions: dict[Node, Action]) -> bool:
    return isinstance(reader.node, Node) and actions.get(reader.node, Action.CLONE) is not Action.CLONE
