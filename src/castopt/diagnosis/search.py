"""Finds few ops that bring a model within its budget when they are wide.

The search grows a choice, most suspect first, until it is enough. Then it takes back what makes no difference.
Every step is a real run of the promoted model.
"""

from __future__ import annotations

from collections.abc import Sequence

from castopt.diagnosis.sites import Sites, can_be_marked, is_contraction
from castopt.diagnosis.suspects import errors_at, growths, suspicion
from castopt.diagnosis.symptoms import Symptoms
from castopt.diagnosis.trials import Trials
from castopt.ir.core import Operation

_MARGIN = 0.8  # the share of the budget to aim for, which leaves room for other inputs
_FIRST_CHOICE, _GROWTH = 3, 3
_CONTRACTION_DISCOUNT = 0.5  # a wide contraction costs far more time than other ops


class Search:
    def __init__(self, sites: Sites, trials: Trials, budget: float, most_trials: int) -> None:
        """`most_trials` bounds how long the choice is pruned, and not whether one is found."""
        self._sites, self._trials, self._budget, self._most_trials = sites, trials, budget, most_trials
        self._wide_values = trials.observe(sites.all, None)
        self.symptoms = Symptoms(sites, self._wide_values)
        self.growth: dict[Operation, float] = {}  # of the error at each site, if that had to be measured
        self.chosen: set[Operation] = set()

    def run(self) -> bool:
        """Whether a choice was found. If not, all that can be wide is chosen."""
        overflows, spare = self._with_readers("overflow"), self._with_readers("headroom")
        self.chosen = overflows | spare
        added = self._grow()
        if (error := self._trials.error(self.chosen)) > self._budget:
            self.measure_growth()
            return False
        limit = _MARGIN * self._budget if error <= _MARGIN * self._budget else (error + self._budget) / 2
        self._prune([[op] for op in sorted(added, key=is_contraction)[::-1]], limit)
        # An overflow can be harmless, as it is in front of a tanh or under a mask.
        self._prune([[op for op in group if op not in spare] for group in self._sites.groups(overflows)], limit)
        return True

    def _with_readers(self, kind: str) -> set[Operation]:
        """A value stays wide only if its maker and all that read it are."""
        makers = [op for op in self._sites.all if self.symptoms.of(op).kind == kind]
        return {op for maker in makers for op in (maker, *self._sites.readers[maker]) if can_be_marked(op)}

    def _grow(self) -> list[Operation]:
        """Gives the ops that it added, most suspect first."""
        if self._trials.error(self.chosen) <= self._budget:
            return []
        ranked, count = self._ranked(), _FIRST_CHOICE
        while count < len(ranked) and self._trials.error({*self.chosen, *ranked[:count]}) > self._budget:
            count *= _GROWTH
        aim = _MARGIN * self._budget
        if (
            self._trials.error({*self.chosen, *ranked[:count]})
            > aim
            >= self._trials.error({*self.chosen, *ranked[: 2 * count]})
        ):
            count *= 2
        self.chosen.update(ranked[:count])
        return ranked[:count]

    def _ranked(self) -> list[Operation]:
        errors = self.measure_growth()
        scores = suspicion(self._sites, self.growth, errors, self._trials.error(self.chosen))
        ops = [op for op in self._sites.all if can_be_marked(op) and op not in self.chosen]
        return sorted(ops, key=lambda op: -scores[op] * (_CONTRACTION_DISCOUNT if is_contraction(op) else 1))

    def measure_growth(self) -> dict[Operation, float]:
        """With the present choice wide. Gives the error at each site that can be shown."""
        narrow = self._trials.observe(self._wide_values, self.chosen) if self._wide_values else {}
        errors = errors_at(self._wide_values, narrow, self.chosen)
        self.growth = growths(self._sites, self.symptoms, errors)
        return errors

    def _prune(self, units: Sequence[Sequence[Operation]], limit: float) -> None:
        """Take back the units together if the error allows, and otherwise try each half."""
        rest = self.chosen.difference(*units)
        is_affordable = frozenset(rest) in self._trials.errors or len(self._trials.errors) <= self._most_trials
        if not is_affordable:
            return
        if self._trials.error(rest) <= limit:
            self.chosen = rest
        elif len(units) > 1:
            self._prune(units[: len(units) // 2], limit)
            self._prune(units[len(units) // 2 :], limit)
