"""Finds few ops that bring a model within its budget when they are wide.

The search first tries what the recorded values explain. If that is not enough, it adds ops, most suspect first, and
then takes back those that make no difference. It knows the model only through an oracle.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

Op = TypeVar("Op", bound=Hashable)

_MARGIN = 0.8  # the share of the budget to aim for, which leaves room for other inputs
_FIRST_CHOICE, _GROWTH = 3, 3
_FEWEST_TRIALS, _MOST_TRIALS = 6, 40
_SITES_IN_ALL_TRIALS = 2000
_STRETCHES = (2, 4, 8)


class Suspects(NamedTuple, Generic[Op]):
    explained: Collection[Op]  # by the recorded values
    ranked: Sequence[Op]  # all that can still be made wide, most suspect first
    expensive: Collection[Op] = ()  # these are taken back first


class Oracle(Protocol[Op]):
    @property
    def errors(self) -> Mapping[frozenset[Op], float]:
        """Of the choices that were tried so far."""

    def error(self, wide: frozenset[Op]) -> float:
        """Each new choice costs a compilation."""

    def suspects(self, wide: frozenset[Op]) -> Suspects[Op]:
        """What is to blame for the error that is left with these ops wide."""


def most_trials_for(sites: int) -> int:
    """The time to compile grows with the model, so a larger one gets fewer trials."""
    return min(max(_SITES_IN_ALL_TRIALS // max(sites, 1), _FEWEST_TRIALS), _MOST_TRIALS)


def search(oracle: Oracle[Op], needed: frozenset[Op], budget: float, most_trials: int) -> frozenset[Op]:
    """A choice that holds the `needed` ops. If none is within the budget, it has all that can be wide.

    `most_trials` bounds how long a choice is pruned, and not whether one is found.
    """
    if oracle.error(needed) <= budget:
        return needed
    (explained, ranked, expensive), aim = oracle.suspects(needed), _MARGIN * budget
    if explained and oracle.error(needed.union(explained)) <= aim:
        return needed.union(explained)
    count = _FIRST_CHOICE
    while count < len(ranked) and oracle.error(needed.union(ranked[:count])) > budget:
        count *= _GROWTH
    if oracle.error(needed.union(ranked[:count])) > aim >= oracle.error(needed.union(ranked[: 2 * count])):
        count *= 2
    chosen = needed.union(ranked[:count])
    if (error := oracle.error(chosen)) > budget:
        return chosen
    spare = sorted(ranked[:count], key=expensive.__contains__)[::-1]
    return _pruned(oracle, chosen, spare, aim if error <= aim else (error + budget) / 2, most_trials)


def _pruned(
    oracle: Oracle[Op], chosen: frozenset[Op], spare: Sequence[Op], limit: float, most_trials: int
) -> frozenset[Op]:
    """Takes back the spare ops together if the error allows, and otherwise tries each half of them."""
    rest = chosen.difference(spare)
    if rest not in oracle.errors and len(oracle.errors) > most_trials:
        return chosen
    if oracle.error(rest) <= limit:
        return rest
    for half in (spare[: len(spare) // 2], spare[len(spare) // 2 :]) if len(spare) > 1 else ():
        chosen = _pruned(oracle, chosen, half, limit, most_trials)
    return chosen


def without_stretches(oracle: Oracle[Op], chosen: frozenset[Op], spare: Sequence[Op], budget: float) -> frozenset[Op]:
    """Takes back each half, quarter and eighth of the spare ops that the error allows, from the last to the first.

    This is for a model whose error is spread so evenly that ranking does not help. With `spare` in program order, it
    finds the stages of the model that bear rounding.
    """
    for count in _STRETCHES:
        for index in reversed(range(count)):
            rest = chosen.difference(spare[index * len(spare) // count : (index + 1) * len(spare) // count])
            if oracle.error(rest) <= _MARGIN * budget:
                chosen = rest
    return chosen
