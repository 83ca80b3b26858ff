"""What a choice of types costs, and which costs a rule accepts."""

from __future__ import annotations

from typing import NamedTuple

_BITS_PER_MEASURE = 128
_LARGEST = 1 << 96  # leaves room to add up any number of terms


class Cost(NamedTuple):
    """The difference that a plan makes to the IR, so a gain is negative."""

    casts: int = 0
    # The elements that casts convert. All casts of one solution are between the same two types, so this ranks
    # solutions as the bytes would.
    elements: int = 0
    targets: int = 0  # minus the number of casts and ops that the rule wants to change, and that the plan changes
    roundings: int = 0  # new casts of values that were rounded upstream, which keep that rounding alive
    edits: int = 0  # breaks ties in favour of the smaller change


class Objective(NamedTuple):
    order: tuple[str, ...]  # the measures of `Cost` to minimise, the most important first
    most_casts: int | None = None
    most_elements: int | None = None
    prefers_new: bool = False  # whether a value gets the new type if that costs no more

    def weight(self, cost: Cost) -> int:
        """One number that orders costs by the first measure in which they differ."""
        total = 0
        for measure in self.order:
            total = (total << _BITS_PER_MEASURE) + max(min(getattr(cost, measure), _LARGEST), -_LARGEST)
        return (total << _BITS_PER_MEASURE) + cost.edits

    def has_too_many_casts(self, cost: Cost) -> bool:
        return self.most_casts is not None and cost.casts > self.most_casts

    def accepts(self, cost: Cost) -> bool:
        has_too_many_elements = self.most_elements is not None and cost.elements > self.most_elements
        return not (self.has_too_many_casts(cost) or has_too_many_elements)


FEWER_CASTS = Objective(("casts", "elements"), most_casts=-1, most_elements=0)
FEWER_BYTES = Objective(("casts", "elements"), most_casts=0, most_elements=-1)
NO_MORE_CASTS = Objective(("casts", "elements", "targets"), most_casts=0, most_elements=0)
AT_ANY_COST = Objective(("targets", "roundings", "elements", "casts"))
