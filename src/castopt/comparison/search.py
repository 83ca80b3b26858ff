"""Finds few ops that bring a model within its budget when they are wide.

The search first tries what the recorded values explain. If that is not enough, it tries a few likely ops. If no few are
to blame, it makes all cheap ops wide and adds expensive ones. It then takes back those that make no difference.
It knows the model only through an oracle.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

Op = TypeVar("Op", bound=Hashable)

MARGIN = 0.8  # the share of the budget to aim for, which leaves room for other inputs
_FIRST_CHOICE, _GROWTH = 3, 3
_FEWEST_TRIALS, _MOST_TRIALS = 4, 40
_OPS_IN_ALL_TRIALS = 16_000


class Suspects(NamedTuple, Generic[Op]):
    """Each op that can still be made wide is cheap or expensive. In each list, the most suspect comes first."""

    likely: Sequence[Op]  # the few at which the error grows most
    cheap: Sequence[Op]
    expensive: Sequence[Op]
    explained: Collection[Op] = ()  # by the recorded values


class Oracle(Protocol[Op]):
    @property
    def errors(self) -> Mapping[frozenset[Op], float]:
        """Of the choices that were tried so far."""

    def error(self, wide: frozenset[Op]) -> float:
        """Each new choice costs a compilation."""

    def suspects(self, wide: frozenset[Op]) -> Suspects[Op]:
        """What is to blame for the error that is left with these ops wide."""


def most_trials_for(ops: int) -> int:
    """The time to compile grows with the model, so a larger one gets fewer trials to prune its choice."""
    return min(max(_OPS_IN_ALL_TRIALS // max(ops, 1), _FEWEST_TRIALS), _MOST_TRIALS)


def search(
    oracle: Oracle[Op], needed: frozenset[Op], budget: float, most_trials: int, margin: float = MARGIN
) -> frozenset[Op]:
    """A choice that holds the `needed` ops. If none is within the budget, it has all that can be wide.

    `most_trials` bounds how long a choice is pruned, and not whether one is found.
    """
    if oracle.error(needed) <= budget:
        return needed
    suspects, aim = oracle.suspects(needed), margin * budget
    if suspects.explained and oracle.error(needed.union(suspects.explained)) <= aim:
        return needed.union(suspects.explained)
    for chosen, doubled in _choices(needed, suspects):
        if oracle.error(chosen) <= budget:
            chosen = doubled if oracle.error(chosen) > aim >= oracle.error(doubled) else chosen
            break
    if (error := oracle.error(chosen)) > budget:
        return chosen
    limit = aim if error <= aim else (error + budget) / 2
    return pruned(oracle, chosen, [suspects.expensive, suspects.cheap], limit, most_trials)


def _choices(needed: frozenset[Op], suspects: Suspects[Op]) -> Iterator[tuple[frozenset[Op], frozenset[Op]]]:
    """The choices to try in turn. Each comes with one that adds twice as many ops, in case it leaves no margin."""
    for base, ops in ((needed, suspects.likely), (needed.union(suspects.cheap), suspects.expensive)):
        counts = [0]
        while counts[-1] < len(ops):
            counts.append(_GROWTH * counts[-1] or _FIRST_CHOICE)
        yield from ((base.union(ops[:count]), base.union(ops[: 2 * count or _FIRST_CHOICE])) for count in counts)


def pruned(
    oracle: Oracle[Op], chosen: frozenset[Op], lists: Sequence[Sequence[Op]], limit: float, most_trials: int
) -> frozenset[Op]:
    """Takes back the ops of each list together if the error allows, or else each half, the last first, and so on."""
    last_trial = len(oracle.errors) + most_trials
    for ops in lists:
        groups = [[op for op in reversed(ops) if op in chosen]]
        for group in groups:  # the list grows
            rest = chosen.difference(group)
            is_hopeless = any(rest <= tried and error > limit for tried, error in oracle.errors.items())
            may_try = rest in oracle.errors or (len(oracle.errors) < last_trial and not is_hopeless)
            if may_try and oracle.error(rest) <= limit:
                chosen = rest
            elif len(group) > 1:
                groups += group[: len(group) // 2], group[len(group) // 2 :]
    return chosen
