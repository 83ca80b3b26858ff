"""The solver's minimum cut, against trying every set."""

import random
from itertools import combinations

from castopt.retype.mincut import cheapest_set


def total(chosen, costs, links):
    paid = [cost for first, second, cost in links if first in chosen and second not in chosen]
    return float("inf") if None in paid else sum(paid) + sum(costs[variable] for variable in chosen)


def test_it_finds_the_smallest_of_the_cheapest_sets(seed):
    rng = random.Random(seed)
    for _ in range(100):
        costs = {variable: rng.randint(-6, 6) for variable in range(rng.randint(2, 7))}
        links = [(*rng.choices(list(costs), k=2), rng.choice([None, 0, 1, 3, 7])) for _ in range(rng.randint(0, 12))]
        sets = (set(chosen) for size in range(len(costs) + 1) for chosen in combinations(costs, size))
        assert cheapest_set(costs, links) == min(sets, key=lambda chosen: total(chosen, costs, links))
