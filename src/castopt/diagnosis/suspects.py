"""Ranks the sites of a model by how much their roundings seem to matter. The search then measures."""

from __future__ import annotations

import heapq
import math
from collections.abc import Collection, Mapping

import numpy as np

from castopt.diagnosis.sites import Sites
from castopt.diagnosis.symptoms import Symptoms, narrow_type
from castopt.diagnosis.trials import Seen
from castopt.ir.core import Operation

_ROUNDOFF = {"f16": 2.0**-11, "bf16": 2.0**-8}
# An op that magnifies an error was given it by those upstream, and a rounding goes only if its readers are wide too.
_UPSTREAM, _DOWNSTREAM = 0.75, 0.6
_UNSEEN_SUM = 2.0  # the growth that is put down to a long sum whose values cannot be shown


def errors_at(
    wide: Mapping[Operation, Seen], narrow: Mapping[Operation, Seen], promoted: Collection[Operation]
) -> dict[Operation, float]:
    """The relative error of each result, up to 1. A promoted op's is shown rounded, so it may only seem infinite."""
    errors = {}
    for op in wide.keys() & narrow.keys():
        right, found = wide[op].elements, narrow[op].elements
        if narrow[op].not_finite > wide[op].not_finite and op not in promoted:
            errors[op] = 1.0
        elif right.shape == found.shape:
            usable = np.isfinite(right) & np.isfinite(found)
            right, found = right[usable], found[usable]
            if not right.size:
                continue
            # The norm sees only the largest elements, and the mean also those that underflow.
            each = np.minimum(np.abs(found - right) / np.maximum(np.abs(right), np.median(np.abs(right)) or 1.0), 1)
            whole = np.linalg.norm(found - right) / (np.linalg.norm(right) or 1.0)
            errors[op] = min(max(float(whole), float(each.mean())), 1.0)
    return errors


def growths(sites: Sites, symptoms: Symptoms, errors: Mapping[Operation, float]) -> dict[Operation, float]:
    """How many times the error doubles at each site."""
    found = {}
    for op in sites.all:
        if op in errors:
            given = max(_error_from(sites.upstream[op], sites, errors), _ROUNDOFF[narrow_type(op)] / 2)
            found[op] = math.log2(max(errors[op] / given, 1))
        else:
            found[op] = _UNSEEN_SUM if symptoms.of(op).kind == "long-sum" else 0.0
    return found


def suspicion(
    sites: Sites, growth: Mapping[Operation, float], errors: Mapping[Operation, float], final_error: float
) -> dict[Operation, float]:
    """Each site's own growth, or a share of a neighbour's."""
    at_the_end = math.log2(max(min(final_error, 1) / max(_error_from(sites.last, sites, errors), 1e-4), 1))
    waiting = [(-score, op.start, op) for op, score in growth.items()]
    waiting += [(-at_the_end * _UPSTREAM, op.start, op) for op in sites.last]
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


def _error_from(nearest: list[Operation], sites: Sites, errors: Mapping[Operation, float]) -> float:
    """The largest error of these sites. For one that was not seen, those before it stand in."""
    waiting, seen = list(nearest), set(nearest)
    for op in waiting:  # the list grows
        unseen = [] if op in errors else [other for other in sites.upstream[op] if other not in seen]
        waiting += unseen
        seen.update(unseen)
    return max((errors[op] for op in waiting if op in errors), default=0.0)
