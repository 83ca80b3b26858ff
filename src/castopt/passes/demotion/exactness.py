"""Finds the values that must not be rounded, from the ops downstream of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from castopt.analysis.cache import Analyses
from castopt.analysis.flow.sums import is_contraction_multiply
from castopt.analysis.ops.casts import as_cast
from castopt.analysis.ops.constants import splat_of
from castopt.analysis.rounding.domains import function_at
from castopt.dialects.functions import is_named
from castopt.ir.core import Operation, Value
from castopt.ir.reasons import MatchFailure, Outcome
from castopt.ir.spec import Trait
from castopt.ir.types import BOOL, is_buffer, is_truth_value
from castopt.passes.demotion.edges import multiplies
from castopt.passes.demotion.magnitudes import holder_of, inputs_of, is_bounded, kind_that_stays, moves_flow
from castopt.semantics.conversion import Kind
from castopt.semantics.intervals import ANY_NUMBER

_PERIODIC = frozenset(["sin", "cos", "tan", "sine", "cosine", "remainder", "remf", "mod", "fmod"])
_TO_WHOLE = frozenset(["floor", "ceil", "round", "roundeven", "roundnearesteven", "roundnearestafz", "trunc"])


class Exactness:
    """`needs_inputs` says why an op must get its operands as they are. That holds back views, casts and constants.

    An op such as `sin` or `floor` magnifies small errors, so it also holds back the arithmetic that feeds it.
    So do a divisor and the exit test of a loop, but they let the weights upstream be narrow.
    """

    def __init__(
        self, ops: Iterable[Operation], needs_inputs: Callable[[Operation], Outcome], analyses: Analyses
    ) -> None:
        self._moves = moves_flow(analyses)
        self.values: dict[Value | Operation, MatchFailure] = {}  # the values, and the constants and globals among them
        self.ops: dict[Operation, MatchFailure] = {}  # the ops that must compute in the wide type
        self._through_arithmetic: set[Value] = set()
        self._in_divisors: set[Value] = set()
        self._in_tests: set[Value] = set()
        for op in ops:
            if op.computes == "divide":
                self._hold_divisor(op)
            elif op.has(Trait.WHILE):
                self._hold_exit_test(op)
            if failure := _why_sensitive(op, analyses):
                self.ops[op] = failure
                self._spread_through_arithmetic(inputs_of(op), failure)
            elif failure := needs_inputs(op):
                self.spread(inputs_of(op), failure)

    def spread(self, values: Iterable[Value], failure: MatchFailure) -> None:
        waiting = list(values)
        while waiting:
            if (value := waiting.pop()) not in self.values:
                self.values[value] = failure
                cast = as_cast(value.op)
                waiting += [cast.source] if cast and cast.conversion.is_float else self._moved_into(value)
                if holder := holder_of(value, self._moves):
                    self.values.setdefault(holder, failure)

    def _spread_through_arithmetic(self, waiting: list[Value], failure: MatchFailure) -> None:
        while waiting:
            if (value := waiting.pop()) in self._through_arithmetic:
                continue
            self._through_arithmetic.add(value)
            self.spread([value], failure)
            op, moved = value.op, self._moved_into(value)
            waiting += moved
            if op is None or moved:
                continue
            if multiplies(op) or is_contraction_multiply(op, self._moves.edges):
                self.ops.setdefault(op, failure)
                self.spread(inputs_of(op), failure)
            elif is_bounded(op):
                self.ops.setdefault(op, failure)
            elif kind_that_stays(op, self._moves) is None or self._adds_products(op):
                self.ops.setdefault(op, failure)
                waiting += inputs_of(op)

    def _adds_products(self, op: Operation) -> bool:
        """Whether an op is the addition of a contraction that is written out."""
        terms = op.operands if op.computes == "add" else ()
        return any(term.op and is_contraction_multiply(term.op, self._moves.edges) for term in terms)

    def _hold_divisor(self, division: Operation) -> None:
        """In 16 bits, `1.0001 - p` may be zero, and so may an element of a table."""
        divisors = inputs_of(division)[1:2]
        if all(splat_of(self._moves.origin(value) or value) is not None for value in divisors):
            return
        failure = MatchFailure("needs-precision", f"the divisor of '{division.name}' may round to zero", division)
        self.ops.setdefault(division, failure)
        self.spread(divisors, failure)
        self._hold_ops(divisors, failure, self._in_divisors, self._is_elementwise)

    def _is_elementwise(self, op: Operation) -> bool:
        is_sum = multiplies(op) or is_contraction_multiply(op, self._moves.edges)
        return not is_sum and kind_that_stays(op, self._moves) is None

    def _hold_exit_test(self, loop: Operation) -> None:
        """`while error > 1e-5` never ends if a rounding in the loop keeps the error above that."""
        reason = f"the condition of '{loop.name}' depends on it, and may never be met once it is rounded"
        ends = [block.last for region in loop.regions for block in region.blocks if block.last]
        tests = [value for end in ends for value in end.operands[:1] if is_truth_value(value.type)]
        compared: list[Value] = []
        for test in tests:  # the list grows
            inputs = self._moved_into(test) or (test.op.operands if test.op else [])
            tests += [value for value in inputs if value.type and value.type.scalar == BOOL and value not in tests]
            compared += [test] if test.op and inputs_of(test.op) else []
        self._hold_ops(compared, MatchFailure("loop-condition", reason, loop), self._in_tests, lambda _: True, loop)

    def _hold_ops(
        self,
        waiting: list[Value],
        failure: MatchFailure,
        seen: set[Value],
        holds: Callable[[Operation], bool],
        loop: Operation | None = None,
    ) -> None:
        """Holds back the ops upstream of some values as long as `holds` says so, but none before `loop`."""
        while waiting:
            if (value := waiting.pop()) in seen:
                continue
            seen.add(value)
            if edge := None if is_buffer(value.type) else self._moves.into(value):
                waiting += [op.operands[index] for op, index in edge.sources if op is not loop]
            elif value.op and holds(value.op):
                self.ops.setdefault(value.op, failure)
                waiting += inputs_of(value.op)

    def _moved_into(self, value: Value) -> list[Value]:
        edge = None if is_buffer(value.type) else self._moves.into(value)
        return [op.operands[index] for op, index in edge.sources] if edge else []


def _why_sensitive(op: Operation, analyses: Analyses) -> Outcome:
    if not inputs_of(op):
        return None
    cast, function = as_cast(op), function_at(op, analyses)
    if op.has(Trait.READS_BITS) or (cast and cast.conversion.kind is Kind.BITS):
        what = "reads its bits"
    elif is_named(op, _TO_WHOLE) or (cast and cast.conversion.kind not in (Kind.ROUND, Kind.NONZERO)):
        what = "makes a whole number of it"
    elif is_named(op, _PERIODIC):
        what = "is periodic, and so magnifies its rounding"
    elif function and function.domain != ANY_NUMBER and not function.is_power:
        what = "may be undefined once it is rounded"
    else:
        return None
    return MatchFailure("needs-precision", f"'{op.name}' depends on the value, and {what}", op)
