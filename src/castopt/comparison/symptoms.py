"""What goes wrong at each op, judged by its recorded values, and so which ops are the suspects of a search."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np

from castopt.analysis.cost import Count, element_count
from castopt.analysis.flow.sums import is_running_total
from castopt.analysis.rounding.dependence import Node
from castopt.comparison.growth import Growth
from castopt.comparison.program import Array, dtype_of, limits_of
from castopt.comparison.results.wording import figure
from castopt.comparison.runner import Recorded
from castopt.comparison.search import Suspects
from castopt.comparison.sites import Sites, can_be_marked, is_contraction, narrow_type
from castopt.ir.core import Operation
from castopt.ir.spec import Role, Trait
from castopt.passes.promotion.choice import has_own_body, is_narrow

# From the surest sign that a fault begins at an op to the least sure.
KINDS = ("overflow", "underflow", "whole-numbers", "long-sum", "cancellation", "headroom", "rounding")

_HEADROOM = 2  # other inputs may give values that are this much larger
_MASK = 0.99  # of the largest float: a value that is as large as that was put there to mask something
_SCALE_A_MASK = ("add", "subtract", "multiply", "divide", "maximum")
_CHANGE_A_MASK = (Role.ARITHMETIC, Role.COMMUTING, Role.COMPARE, Role.CONTRACTION, Role.SUM, Role.OPAQUE)
_MANY_TERMS = 32
_CANCELLED = 8  # times smaller than the operands
_ROUNDOFF = {"f16": 2.0**-11, "bf16": 2.0**-8}
NOTABLE_GROWTH = 1.0  # the error doubles
_UNRECORDED_SUM = 2.0  # the growth that is put down to a long sum whose values cannot be shown


class Symptom(NamedTuple):
    kind: str
    text: str


class Symptoms:
    def __init__(self, sites: Sites, recorded: Mapping[Operation, Recorded], least: Mapping[Node, float]) -> None:
        """`recorded` has the values of the f32 run. `least` has the mask that each constant or argument may hold."""
        self._sites, self.recorded, self._least = sites, recorded, least
        self.growth: dict[Operation, float] = {}  # how often the error doubles at each site, once that is measured
        self.of = cache(self._symptom)
        self.narrow: Mapping[Operation, Recorded] = {}  # the values of the last run in 16 bits
        overflows = self._with("overflow")
        harmless = {op for source in overflows for op in _divisor_from(source)}
        self.overflows = [op for op in overflows if op not in harmless and sites.is_read(op) and not self._is_mask(op)]

    @property
    def unrecorded(self) -> list[Operation]:
        unseen = (op for op in self._sites.all if op not in self.recorded and op not in self._sites.weight_casts)
        return [op for op in unseen if op.results and is_narrow(op.result)]

    @property
    def may_lose_values(self) -> bool:
        return any(map(self._with, ("overflow", "underflow", "whole-numbers")))

    def needed(self, overflows: Collection[Operation]) -> frozenset[Operation]:
        """The ops that must be wide whatever the outputs are."""
        return frozenset(self._sites.with_readers([*overflows, *self._with("headroom")]))

    def suspects(
        self, narrow: Mapping[Operation, Recorded], wide: Collection[Operation], final_error: float
    ) -> Suspects[Operation]:
        """`narrow` has the values of a run in which only the `wide` ops are in f32."""
        sites, self.narrow = self._sites, narrow
        sums = dict.fromkeys(self._with("long-sum"), _UNRECORDED_SUM)
        growth = Growth(sites, self.recorded, narrow, wide, lambda op: _ROUNDOFF[narrow_type(op)], sums)
        self.growth = growth.at
        ops = [op for op in sites.all if can_be_marked(op) and op not in wide]
        expensive = set(filter(is_contraction, ops))
        return growth.suspects(ops, expensive, final_error)._replace(explained=self._explained(wide))

    def _explained(self, wide: Collection[Operation]) -> set[Operation]:
        """The ops with the symptom at which the error grows most, and the neighbours that they need."""
        sites = self._sites
        needs = {op: self._needs(op) for op in sites.all if self.of(op).kind != "rounding" and op not in wide}
        growth = {op: max(self.growth[near] for near in (op, *sites.readers[op], *needs[op])) for op in needs}
        worst = max(growth, key=growth.__getitem__, default=None)
        if worst is None or growth[worst] < NOTABLE_GROWTH:
            return set()
        kind = self.of(worst).kind
        causes = (op for op in growth if self.of(op).kind == kind and growth[op] >= growth[worst] / 2)
        return {needed for op in causes for needed in needs[op]}

    def _needs(self, op: Operation) -> set[Operation]:
        """The ops that must be wide for the symptom of an op to go."""
        sites, kind = self._sites, self.of(op).kind
        if kind == "long-sum":
            return set(filter(can_be_marked, [op]))
        if kind == "cancellation":  # the missing bits were lost in the operands
            return set(filter(can_be_marked, [op, *sites.feeders[op]]))
        # A position is multiplied by a frequency, and the product is as sensitive.
        return sites.with_readers([op, *sites.readers[op]] if kind == "whole-numbers" else [op])

    def _with(self, kind: str) -> list[Operation]:
        return [op for op in self._sites.all if self.of(op).kind == kind]

    def _is_mask(self, op: Operation) -> bool:
        """Whether an overflow comes from a mask that is shifted or scaled. Minus infinity masks just as well."""
        huge = _MASK * float(limits_of(dtype_of(narrow_type(op))).max)

        def hands_on_a_mask(other: Operation) -> bool:
            if other in self.recorded:
                return self.recorded[other].peak >= huge
            return other.computes in _SCALE_A_MASK or not (other.role in _CHANGE_A_MASK or other.has(Trait.FLOAT_MATH))

        sources = self._sites.walk_upstream([op], hands_on_a_mask)
        return any(-math.inf < self._least.get(node, 0) <= -huge for node in sources)

    def _symptom(self, op: Operation) -> Symptom:
        name, recorded = narrow_type(op), self.recorded.get(op)
        of_values = _of_values(recorded, name) if recorded and is_narrow(op.result) else None
        plain = Symptom("rounding", f"rounds to {name}")
        return of_values or self._long_sum(op, name) or self._cancellation(op) or plain

    def _long_sum(self, op: Operation, name: str) -> Symptom | None:
        terms = self._terms(op) if any(map(is_narrow, op.results)) else None
        if terms and not terms.is_exact:
            return Symptom("long-sum", f"keeps a running total in {name}")
        if terms and terms.number >= _MANY_TERMS:
            return Symptom("long-sum", f"adds {terms.number:,} terms in {name}")
        return None

    def _terms(self, op: Operation) -> Count | None:
        """How many an op adds up for each element of its result."""
        analyses = self._sites.analyses
        if is_contraction(op):
            return None
        if op.role is Role.SUM or op.has(Trait.SUMS):
            terms, totals = element_count(op.operands[0]), element_count(op.result)
        elif has_own_body(op) and any(inner.computes == "add" for inner in op.body):  # a scatter of updates
            terms, totals = element_count(op.operands[-1]), element_count(op.result)
        elif is_running_total(op, analyses.edges):
            terms, parent = analyses.costs.runs(op.block), op.parent
            if parent is None or not parent.results or not (parent.role is Role.GENERIC or parent.has(Trait.REDUCES)):
                return terms if parent and parent.has(Trait.LOOP) and not _is_nested(parent) else Count(is_exact=False)
            totals = analyses.costs.elements(parent.result, parent.block)
        else:
            return None
        return Count(terms.number // max(totals.number, 1), terms.is_exact and totals.is_exact)

    def _cancellation(self, op: Operation) -> Symptom | None:
        if op.computes not in ("add", "subtract") or op not in self.recorded:
            return None
        operands = [
            _typical(self.recorded[feeder].elements) for feeder in self._sites.feeders[op] if feeder in self.recorded
        ]
        result = _typical(self.recorded[op].elements)
        if not result or (ratio := max(operands, default=0) / result) < _CANCELLED:
            return None
        return Symptom("cancellation", f"cancels: its result is {ratio:,.0f} times smaller than its operands")


def _divisor_from(op: Operation) -> list[Operation]:
    """If `op` is an exponential that ends up only in divisors, as in `x / (1 + exp(-x))`, the ops on the way there.

    An infinity in those gives a quotient of zero, which is close to the right one.
    """
    if op.name.lower().rpartition(".")[2] not in ("exp", "exp2", "exponential"):
        return []
    ops = [op]
    for current in ops:  # the list grows
        for user, index in current.result.uses:
            if user.results and (user.computes == "add" or user.role in (Role.CAST, Role.VIEW)):
                ops += [user] if user not in ops else []
            elif (user.computes, index) != ("divide", 1) and "reciprocal" not in user.name.lower():
                return []
    return ops


def _of_values(seen: Recorded, name: str) -> Symptom | None:
    limits = limits_of(dtype_of(name))
    values = seen.elements[np.isfinite(seen.elements)]
    largest, whole = float(limits.max), 2 ** (limits.nmant + 1)
    if seen.peak > largest:
        return Symptom("overflow", f"overflows {name}: reaches {figure(seen.peak)}")
    # Half of the bits are gone halfway down the subnormal numbers.
    sizes = np.abs(values[values != 0])
    if (sizes < math.sqrt(float(limits.tiny) * float(limits.smallest_subnormal))).sum() > sizes.size / 4:
        return Symptom("underflow", f"underflows {name}: a quarter of its values are under {_quartile(sizes)}")
    if rounds_whole_numbers(seen, name):
        return Symptom("whole-numbers", f"rounds whole numbers past {whole:,} to {name}: reaches {seen.peak:,.0f}")
    if largest / _HEADROOM < seen.peak < _MASK * largest:
        return Symptom("headroom", f"nearly overflows {name}: reaches {figure(seen.peak)}")
    return None


def rounds_whole_numbers(seen: Recorded, name: str) -> bool:
    limits, values = limits_of(dtype_of(name)), seen.elements[np.isfinite(seen.elements)]
    are_whole = seen.peak > 2 ** (limits.nmant + 1) and (values == np.rint(values)).all()
    return bool(are_whole and (values.astype(limits.dtype) != values).any())


def _quartile(sizes: Array) -> str:
    return figure(float(np.quantile(sizes, 0.25)))


def _typical(values: Array) -> float:
    sizes = np.abs(values[np.isfinite(values)])
    return float(sizes.mean()) if sizes.size else 0.0


def _is_nested(loop: Operation) -> bool:
    """Then the count of its iterations is that of many sums."""
    return loop.parent is not None and loop.parent.role is not Role.FUNCTION
