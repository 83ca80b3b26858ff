"""What goes wrong at an op, judged by its values in the f32 run."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import ml_dtypes
import numpy as np

from castopt.analysis.cost import Count, element_count
from castopt.analysis.flow.sums import is_running_total
from castopt.comparison.program import Array, dtype_of
from castopt.diagnosis.sites import Sites, is_contraction
from castopt.diagnosis.trials import Seen
from castopt.ir.core import Operation
from castopt.ir.spec import Role, Trait
from castopt.passes.promotion.choice import is_narrow

# From the surest sign that a fault begins at an op to the least sure.
KINDS = ("overflow", "underflow", "whole-numbers", "long-sum", "cancellation", "headroom", "rounding")

_HEADROOM = 2  # other inputs may give values that are this much larger
_MASK = 0.99  # of the largest float: a value that is as large as that was put there to mask something
_MANY_TERMS = 32
_CANCELLED = 8  # times smaller than the operands


class Symptom(NamedTuple):
    kind: str
    text: str


class Symptoms:
    def __init__(self, sites: Sites, wide: Mapping[Operation, Seen]) -> None:
        self._sites, self._wide = sites, wide

    def of(self, op: Operation) -> Symptom:
        name, seen = narrow_type(op), self._wide.get(op)
        of_values = _of_values(seen, name) if seen and any(map(is_narrow, op.results)) else None
        if of_values and of_values.kind != "headroom":
            return of_values
        plain = Symptom("rounding", f"rounds to {name}")
        return self._long_sum(op, name) or self._cancellation(op) or of_values or plain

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
        elif is_running_total(op, analyses.transfers):
            terms, parent = analyses.costs.runs(op.block), op.parent
            if parent is None or not parent.results or not (parent.role is Role.GENERIC or parent.has(Trait.REDUCES)):
                return terms if parent and parent.has(Trait.LOOP) and not _is_nested(parent) else Count(is_exact=False)
            totals = analyses.costs.elements(parent.result, parent.block)
        else:
            return None
        return Count(terms.number // max(totals.number, 1), terms.is_exact and totals.is_exact)

    def _cancellation(self, op: Operation) -> Symptom | None:
        if op.computes not in ("add", "subtract") or op not in self._wide:
            return None
        operands = [_typical(self._wide[feeder].elements) for feeder in self._sites.feeders[op] if feeder in self._wide]
        result = _typical(self._wide[op].elements)
        if not result or (ratio := max(operands, default=0) / result) < _CANCELLED:
            return None
        return Symptom("cancellation", f"cancels: its result is {ratio:,.0f} times smaller than its operands")


def _of_values(seen: Seen, name: str) -> Symptom | None:
    limits = ml_dtypes.finfo(dtype_of(name))  # type: ignore[no-untyped-call, unused-ignore]
    values = seen.elements[np.isfinite(seen.elements)]
    largest, whole = float(limits.max), 2 ** (limits.nmant + 1)
    if seen.peak > largest:
        return Symptom("overflow", f"overflows {name}: reaches {figure(seen.peak)}")
    # Half of the bits are gone halfway down the subnormal numbers.
    sizes = np.abs(values[values != 0])
    if (sizes < math.sqrt(float(limits.tiny) * float(limits.smallest_subnormal))).sum() > sizes.size / 4:
        return Symptom("underflow", f"underflows {name}: a quarter of its values are under {_quartile(sizes)}")
    if seen.peak > whole and (values == np.rint(values)).all() and (values.astype(limits.dtype) != values).any():
        return Symptom("whole-numbers", f"rounds whole numbers past {whole:,} to {name}: reaches {seen.peak:,.0f}")
    if largest / _HEADROOM < seen.peak < _MASK * largest:
        return Symptom("headroom", f"nearly overflows {name}: reaches {figure(seen.peak)}")
    return None


def narrow_type(op: Operation) -> str:
    return next(value.known_type.scalar.text for value in (*op.results, *op.operands) if is_narrow(value))


def figure(number: float) -> str:
    """`1.4e5`"""
    digits, exponent = f"{number:.1e}".split("e")
    return f"{digits}e{int(exponent)}"


def _quartile(sizes: Array) -> str:
    return figure(float(np.quantile(sizes, 0.25)))


def _typical(values: Array) -> float:
    sizes = np.abs(values[np.isfinite(values)])
    return float(sizes.mean()) if sizes.size else 0.0


def _is_nested(loop: Operation) -> bool:
    """Then the count of its iterations is that of many sums."""
    return loop.parent is not None and loop.parent.role is not Role.FUNCTION
