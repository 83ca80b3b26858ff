"""A sparse dataflow solver, which computes only the facts that it is asked for."""

from __future__ import annotations

from collections import deque
from collections.abc import Hashable, Iterable, Sequence
from typing import Generic, Protocol, TypeVar

Node = TypeVar("Node", bound=Hashable)
Fact = TypeVar("Fact")


class Equations(Protocol[Node, Fact]):
    """How the fact about a node follows from the facts about others."""

    def inputs(self, node: Node) -> Sequence[Node]: ...

    def initial(self, node: Node) -> Fact:
        """What holds before any input is known."""

    def update(self, node: Node, fact: Fact, inputs: Sequence[Fact]) -> Fact:
        """The next fact. Around a cycle this is called until nothing changes, so it must stop changing."""


class Solver(Generic[Node, Fact]):
    def __init__(self, equations: Equations[Node, Fact]) -> None:
        self._equations = equations
        self._facts: dict[Node, Fact] = {}
        self._dependents: dict[Node, list[Node]] = {}

    def fact(self, node: Node) -> Fact:
        if node not in self._facts:
            self._solve(node)
        return self._facts[node]

    def forget(self, nodes: Iterable[Node]) -> None:
        """Drop the facts about nodes that were edited, and all facts derived from them."""
        pending = list(nodes)
        while pending:
            node = pending.pop()
            self._facts.pop(node, None)
            pending += self._dependents.pop(node, ())

    def forget_alone(self, node: Node) -> None:
        """Drop the fact about one node, after an edit that leaves the facts derived from it true."""
        self._facts.pop(node, None)

    def _solve(self, root: Node) -> None:
        """Solve the nodes that `root` depends on. Inputs go first, so only nodes in a cycle are updated twice."""
        facts, update = self._facts, self._equations.update
        inputs = self._explore(root)
        queue, waiting = deque(inputs), set(inputs)
        while queue:
            node = queue.popleft()
            waiting.remove(node)
            fact = update(node, facts[node], [facts[source] for source in inputs[node]])
            if fact != facts[node]:
                facts[node] = fact
                for dependent in self._dependents.get(node, ()):
                    if dependent not in waiting and dependent in inputs:
                        waiting.add(dependent)
                        queue.append(dependent)

    def _explore(self, root: Node) -> dict[Node, Sequence[Node]]:
        """The unsolved nodes that `root` depends on, in post-order with their inputs. A leaf is solved at once."""
        facts, equations = self._facts, self._equations
        found: dict[Node, Sequence[Node]] = {}
        stack: list[tuple[Node, Sequence[Node] | None]] = [(root, None)]
        while stack:
            node, inputs = stack.pop()
            if inputs is not None:
                found[node] = inputs
            elif node not in facts:
                facts[node] = equations.initial(node)
                if inputs := equations.inputs(node):
                    stack.append((node, inputs))
                    for source in inputs:
                        self._dependents.setdefault(source, []).append(node)
                        stack.append((source, None))
        return found
