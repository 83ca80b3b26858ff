"""Chooses the cheapest set of yes-or-no variables, as a minimum cut."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping

Link = tuple[int, int, int | None]  # choosing the first without the second costs this much; None forbids it

_STEPS_PER_LINK = 2  # after which the distances are measured again


def cheapest_set(costs: Mapping[int, int], links: Iterable[Link]) -> set[int]:
    """The smallest of the sets with the least cost. A variable with a negative cost is a gain.

    Gains flow along the links until costs absorb them, by the push-relabel algorithm. What a leftover gain can still
    reach is worth choosing.
    """
    network = _Network(costs, links)
    gain, capacity = network.gain, network.capacity
    while True:
        distance = network.distances([at for at in gain if gain[at] < 0], lambda to, source: capacity[source][to])
        if not any(gain[variable] > 0 for variable in distance):
            return set(network.distances([at for at in gain if gain[at] > 0], lambda source, to: capacity[source][to]))
        network.push_gains(distance)


class _Network:
    def __init__(self, costs: Mapping[int, int], links: Iterable[Link]) -> None:
        self.gain = {variable: -cost for variable, cost in costs.items()}
        self.capacity: dict[int, dict[int, int]] = {variable: {} for variable in costs}
        unlimited = sum(map(abs, costs.values())) + 1
        for first, second, cost in (link for link in links if link[0] != link[1]):
            self.capacity[first][second] = self.capacity[first].get(second, 0) + (unlimited if cost is None else cost)
            self.capacity[second].setdefault(first, 0)

    def distances(self, starts: list[int], is_open: Callable[[int, int], int]) -> dict[int, int]:
        """How many open links lead from the starts to each variable that they reach, nearest first."""
        distance = dict.fromkeys(starts, 0)
        for variable in starts:  # grows as the search goes on
            for other in self.capacity[variable]:
                if other not in distance and is_open(variable, other):
                    distance[other] = distance[variable] + 1
                    starts.append(other)
        return distance

    def push_gains(self, distance: dict[int, int]) -> None:
        """Moves gains towards the costs, the farthest first so that those along a chain travel together.

        `distance` is a lower bound on the links to a cost. A gain that can reach none would go round in circles, so
        the number of steps is limited.
        """
        gain, capacity = self.gain, self.capacity
        queue, untried = deque(reversed(distance)), dict[int, Iterator[int]]()
        waiting, steps = set(queue), _STEPS_PER_LINK * sum(len(capacity[variable]) + 1 for variable in distance)
        while queue and steps > 0:
            variable = queue.popleft()
            waiting.remove(variable)
            outgoing = capacity[variable]
            while gain[variable] > 0 and variable in distance:
                steps -= 1
                # The scan goes on where it stopped, or a variable with many links would take quadratic time.
                other = next(untried.setdefault(variable, iter(outgoing)), None)
                if other is None:
                    del untried[variable]
                    self._relabel(variable, distance)
                elif outgoing[other] and distance.get(other) == distance[variable] - 1:
                    self._push(variable, other)
                    if other not in waiting:
                        waiting.add(other)
                        queue.append(other)

    def _relabel(self, variable: int, distance: dict[int, int]) -> None:
        onward = [distance[other] for other, room in self.capacity[variable].items() if room and other in distance]
        if onward:
            distance[variable] = min(onward) + 1
        else:
            del distance[variable]

    def _push(self, source: int, to: int) -> None:
        amount = min(self.gain[source], self.capacity[source][to])
        self.capacity[source][to] -= amount
        self.capacity[to][source] += amount
        self.gain[source] -= amount
        self.gain[to] += amount
