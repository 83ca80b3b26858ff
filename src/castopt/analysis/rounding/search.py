"""Walks the dependence graph within a budget, and finds where two walks meet."""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import chain
from typing import NamedTuple

from castopt.analysis.flow.solver import Solver
from castopt.analysis.rounding.dependence import Dependence, Link, Node
from castopt.ir.core import Use
from castopt.ir.reasons import MatchFailure

BUDGET = 250  # A walk may visit this many edges, and a few more for each of its starts.
_FOR_EACH_START = 20
NEVER = sys.maxsize

Neighbours = Callable[[Node], Iterable[Dependence]]


class Safe:
    """No op relies on the rounding."""


class Conflict(NamedTuple):
    failure: MatchFailure
    start: Use | None = None  # the changed use that leads to the conflict, if that is known


class Unknown:
    """The budget ran out, so the rounding stays."""


Verdict = Safe | Conflict | Unknown


class OutOfBudgetError(Exception):
    pass


class Budget:
    def __init__(self, starts: int) -> None:
        self._left = BUDGET + _FOR_EACH_START * starts

    def spend(self, dependences: Iterable[Dependence]) -> Iterator[Dependence]:
        for dependence in dependences:
            self._left -= 1
            if self._left < 0:
                raise OutOfBudgetError
            yield dependence


class Arrival(NamedTuple):
    node: Node
    use: Use | None  # the last operand on the path
    start: Use | None  # the first operand on the path


class Walk(NamedTuple):
    """A breadth-first walk from some dependences."""

    starts: Sequence[Dependence]
    neighbours: Neighbours
    link: Link  # the least direct kind of dependence that it follows
    ends: Collection[Use | Node] = ()  # operands that it does not go through, and nodes that it does not enter

    def arrivals(self, goes_on: Callable[[Node], bool] | None = None, size: int = 1) -> Iterator[Arrival]:
        """Yields an arrival for each edge taken. The walk stops at a node for which `goes_on` is false."""
        budget, seen = Budget(size), set[Node]()
        pending: list[tuple[Iterable[Dependence], Use | None]] = [(self.starts, None)]
        for dependences, start in pending:  # grows as the walk goes on
            for link, use, node in budget.spend(dependences):
                if link > self.link or use in self.ends or node in self.ends:
                    continue
                yield Arrival(node, use, start or use)
                if node not in seen and (goes_on is None or goes_on(node)):
                    seen.add(node)
                    pending.append((self.neighbours(node), start or use))


def entering(nodes: Iterable[Node]) -> list[Dependence]:
    return [(Link.COPY, None, node) for node in nodes]


class Earliest:
    """For each node, the least position among all nodes that it reaches, itself included. Each is visited once."""

    def __init__(self, neighbours: Neighbours, link: Link, position_of: Callable[[Node], int]) -> None:
        self._neighbours, self._link, self.initial = neighbours, link, position_of
        self.of = Solver[Node, int](self).fact

    def inputs(self, node: Node) -> Sequence[Node]:
        return [later for link, _, later in self._neighbours(node) if link <= self._link]

    def update(self, node: Node, fact: int, inputs: Sequence[int]) -> int:
        return min(fact, *inputs)

    def after(self, dependences: Iterable[Dependence]) -> int:
        return min((self.of(node) for link, _, node in dependences if link <= self._link), default=NEVER)


class Descendants:
    """Answers whether a node is downstream of some dependences. It explores only as far as the questions need."""

    def __init__(self, starts: Iterable[Dependence], neighbours: Neighbours, places: Earliest, size: int) -> None:
        self._neighbours, self._places, self._budget = neighbours, places, Budget(size)
        self._reached: set[Node] = set()
        self._frontier: list[tuple[int, int, Node]] = []
        self._starts = iter(starts)  # They are read at the first question, which most searches never ask.

    def includes(self, node: Node) -> bool:
        """Whether `node` is downstream of the starts. Raises `OutOfBudgetError`."""
        self._add(self._starts)
        # Nothing upstream of `node` has a greater earliest position than `node` has, so the search stops there.
        while node not in self._reached and self._frontier and self._frontier[0][0] <= self._places.of(node):
            self._add(self._budget.spend(self._neighbours(heappop(self._frontier)[2])))
        return node in self._reached

    def _add(self, dependences: Iterable[Dependence]) -> None:
        for _, _, node in dependences:
            if node not in self._reached:
                self._reached.add(node)
                heappush(self._frontier, (self._places.of(node), len(self._reached), node))


def meeting(
    walks: tuple[Walk, Walk], places: Earliest, meets: Callable[[Use | None, Use | None], bool], size: int
) -> Arrival | None:
    """Finds a node that both walks reach, by operands that `meets` accepts. It must have a position in `places`.

    The walks advance in turn until the shorter one ends. The other may cover the rest of a model, so it then goes on
    only where it can still reach a node that the shorter one has seen. Raises `OutOfBudgetError`.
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
