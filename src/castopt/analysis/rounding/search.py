"""The one search: do two walks through the graph meet? It answers Safe, Conflict or Unknown."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from castopt.analysis.flow.solver import Solver
from castopt.analysis.rounding.dependence import Edge, Link, Node
from castopt.ir.core import Use
from castopt.ir.reasons import Kept

BUDGET = 250  # the edges that one walk may look at, beside a few for each of its starts
_FOR_EACH_START = 20
NEVER = sys.maxsize

Edges = Callable[[Node], Iterable[Edge]]


class Safe:
    """No op relies on the rounding."""


class Conflict(NamedTuple):
    kept: Kept
    start: Use | None = None  # the changed use that leads there, if that is known


class Unknown:
    """The budget ran out, so the rounding stays."""


Verdict = Safe | Conflict | Unknown


class OutOfBudgetError(Exception):
    pass


class Budget:
    def __init__(self, starts: int) -> None:
        self._left = BUDGET + _FOR_EACH_START * starts

    def spend(self, edges: Iterable[Edge]) -> Iterator[Edge]:
        for edge in edges:
            self._left -= 1
            if self._left < 0:
                raise OutOfBudgetError
            yield edge


class Arrival(NamedTuple):
    node: Node
    use: Use | None  # the last operand on the way
    start: Use | None  # the first


class Walk(NamedTuple):
    """All that some edges lead to, nearest first."""

    starts: Sequence[Edge]
    edges: Edges
    link: Link  # the loosest that it takes
    ends: Collection[Use | Node] = ()  # operands that it does not go through, and nodes that it does not enter

    def arrivals(self, goes_on: Callable[[Node], bool] | None = None, size: int = 1) -> Iterator[Arrival]:
        """One for each edge that is taken. It goes no further from a node that `goes_on` refuses."""
        budget, seen = Budget(size), set[Node]()
        pending: list[tuple[Iterable[Edge], Use | None]] = [(self.starts, None)]
        for edges, start in pending:  # grows as the walk goes on
            for link, use, node in budget.spend(edges):
                if link > self.link or use in self.ends or node in self.ends:
                    continue
                yield Arrival(node, use, start or use)
                if node not in seen and (goes_on is None or goes_on(node)):
                    seen.add(node)
                    pending.append((self.edges(node), start or use))


def entering(nodes: Iterable[Node]) -> list[Edge]:
    return [(Link.COPY, None, node) for node in nodes]


class Earliest:
    """The least time among all the nodes that a node leads to, itself included. Each node is looked at once."""

    def __init__(self, edges: Edges, link: Link, time_of: Callable[[Node], int]) -> None:
        self._edges, self._link, self.initial = edges, link, time_of
        self.of = Solver[Node, int](self).fact

    def inputs(self, node: Node) -> Sequence[Node]:
        return [later for link, _, later in self._edges(node) if link <= self._link]

    def update(self, node: Node, fact: int, inputs: Sequence[int]) -> int:
        return min(fact, *inputs)

    def after(self, edges: Iterable[Edge]) -> int:
        return min((self.of(node) for link, _, node in edges if link <= self._link), default=NEVER)


def meeting(
    walks: tuple[Walk, Walk], places: Earliest, meets: Callable[[Use | None, Use | None], bool], size: int
) -> Arrival | None:
    """Where the first walk meets the second: at a node that has a time in `places`, by operands that `meets` accepts.

    Both go in step until the shorter one ends. The other may lead through all the rest of a model, so it is then
    followed only where it can still reach a place that the shorter one has seen. Raises `OutOfBudgetError`.
    """
    seen: tuple[dict[Node, list[Arrival]], ...] = {}, {}

    def met(side: int, arrival: Arrival) -> Arrival | None:
        if places.initial(arrival.node) == NEVER:
            return None
        seen[side].setdefault(arrival.node, []).append(arrival)
        others = (other for other in seen[1 - side].get(arrival.node, ()) if meets(arrival.use, other.use))
        return next((other if side else arrival for other in others), None)

    ongoing, side = [chain(walk.arrivals(size=size), [None]) for walk in walks], 1
    while arrival := next(ongoing[side]):
        if found := met(side, arrival):
            return found
        side = 1 - side
    if not seen[side]:
        return None
    last = max(map(places.initial, seen[side]))
    rest = walks[1 - side].arrivals(lambda node: places.of(node) <= last, size)
    return next(filter(None, (met(1 - side, arrival) for arrival in rest)), None)
