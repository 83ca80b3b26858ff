"""Where the error of a model grows, judged by the values of a narrow run beside those of the f32 run."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Collection, Iterable, Mapping

import numpy as np

from castopt.comparison.errors import model_error
from castopt.comparison.runner import Recorded
from castopt.comparison.search import Suspects
from castopt.comparison.sites import Sites
from castopt.ir.core import Operation

# An op that magnifies an error was given it by those upstream, and a rounding goes only if its readers are wide too.
_UPSTREAM, _DOWNSTREAM = 0.75, 0.6
_CONTRACTION_DISCOUNT = 0.5  # a wide contraction costs far more time than other ops
_CLEAR_GROWTH = 2  # doublings of the error; a healthy op may double it once
_FEWEST_LIKELY = 9


class Growth:
    def __init__(
        self,
        sites: Sites,
        right: Mapping[Operation, Recorded],
        found: Mapping[Operation, Recorded],
        wide: Collection[Operation],
        roundoff: Callable[[Operation], float],
        unrecorded: Mapping[Operation, float] = {},
    ) -> None:
        """`found` is of a run in which only the `wide` sites are in f32. `unrecorded` has guesses for the rest."""
        self._sites = sites
        self._errors = {op: _error(right[op], values, op in wide) for op, values in found.items()}
        # How often the error doubles at each site.
        self.at = {op: self._at(op, roundoff(op)) if op in found else unrecorded.get(op, 0.0) for op in sites.all}

    def suspects(
        self, ops: Iterable[Operation], expensive: Collection[Operation], final_error: float
    ) -> Suspects[Operation]:
        scores = self._suspicion(min(final_error, 1) / max(self._error_from(self._sites.last), 1e-4))
        ranked = sorted(ops, key=lambda op: -scores[op] * (_CONTRACTION_DISCOUNT if op in expensive else 1))
        clear = {op for op in ranked if scores[op] >= _CLEAR_GROWTH}

        def given_error(op: Operation) -> float:
            """An op whose inputs are still accurate makes most of its result's error, which later ops magnify."""
            return 0.0 if op in clear else self._error_from(self._sites.upstream[op])

        return Suspects(
            likely=[op for rank, op in enumerate(ranked) if rank < _FEWEST_LIKELY or op in clear],
            cheap=[op for op in ranked if op not in expensive],
            expensive=sorted((op for op in ranked if op in expensive), key=given_error),
        )

    def _at(self, op: Operation, roundoff: float) -> float:
        given = max(self._error_from(self._sites.upstream[op]), roundoff / 2)
        return math.log2(max(self._errors[op] / given, 1))

    def _error_from(self, nearest: list[Operation]) -> float:
        """The largest error of these sites. For one that was not recorded, those upstream of it stand in."""
        errors, waiting, seen = self._errors, list(nearest), set(nearest)
        for op in waiting:  # the list grows
            unseen = [] if op in errors else [other for other in self._sites.upstream[op] if other not in seen]
            waiting += unseen
            seen.update(unseen)
        return max((errors[op] for op in waiting if op in errors), default=0.0)

    def _suspicion(self, final_growth: float) -> dict[Operation, float]:
        """Each site's own growth, or a share of a neighbour's. `final_growth` is that after the last sites."""
        sites = self._sites
        waiting = [(-score, op.start, op) for op, score in self.at.items()]
        waiting += [(-math.log2(max(final_growth, 1)) * _UPSTREAM, op.start, op) for op in sites.last]
        heapq.heapify(waiting)
        scores: dict[Operation, float] = {}
        while waiting:
            negated, _, op = heapq.heappop(waiting)
            if op not in scores:
                scores[op] = -negated
                for share, others in ((_UPSTREAM, sites.upstream[op]), (_DOWNSTREAM, sites.readers[op])):
                    for other in others:
                        heapq.heappush(waiting, (negated * share, other.start, other))
        return scores


def _error(right: Recorded, found: Recorded, is_promoted: bool) -> float:
    """A score from 0 to 1 by which ops are ranked. A promoted op is shown rounded, so it may only seem infinite."""
    if found.not_finite > right.not_finite and not is_promoted:
        return 1.0
    if right.elements.shape != found.elements.shape:
        return 0.0
    usable = np.isfinite(right.elements) & np.isfinite(found.elements)
    wanted, got = right.elements[usable], found.elements[usable]
    if not wanted.size:
        return 0.0
    # The norm sees only the largest elements, and the mean also those that underflow.
    each = np.minimum(np.abs(got - wanted) / np.maximum(np.abs(wanted), np.median(np.abs(wanted)) or 1.0), 1)
    return min(max(model_error([[got]], [[wanted]]), float(each.mean())), 1.0)
