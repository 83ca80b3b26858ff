"""Finds the values that must not be rounded, from the ops downstream of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from castopt.analysis.flow.sums import is_contraction_multiply
from castopt.analysis.ops.casts import as_cast
from castopt.analysis.origins import Flow
from castopt.dialects.functions import function_of, is_named
from castopt.ir.core import Operation, Value
from castopt.ir.reasons import MatchFailure, Outcome
from castopt.ir.spec import Role, Trait
from castopt.ir.types import is_buffer
from castopt.passes.demotion.edges import multiplies
from castopt.passes.demotion.magnitudes import holder_of, inputs_of, is_bounded, kind_that_stays
from castopt.semantics.conversion import Kind
from castopt.semantics.intervals import ANY_NUMBER

_PERIODIC = frozenset(["sin", "cos", "tan", "sine", "cosine", "remainder", "remf", "mod", "fmod"])
_TO_WHOLE = frozenset(["floor", "ceil", "round", "roundeven", "roundnearesteven", "roundnearestafz", "trunc"])


class Exactness:
    """`needs_inputs` says why an op must get its operands as they are. That holds back only views and constants.

    An op such as `sin` or `floor` magnifies small errors, so it also holds back the arithmetic that feeds it.
    """

    def __init__(self, ops: Iterable[Operation], needs_inputs: Callable[[Operation], Outcome], moves: Flow) -> None:
        self._moves = moves
        self.values: dict[Value | Operation, MatchFailure] = {}  # the values, and the constants and globals among them
        self.ops: dict[Operation, MatchFailure] = {}  # the ops that must compute in the wide type
        self._through_arithmetic: set[Value] = set()
        for op in ops:
            if failure := _why_sensitive(op):
                self.ops[op] = failure
                self._spread_through_arithmetic(inputs_of(op), failure)
            elif failure := needs_inputs(op):
                self.spread(inputs_of(op), failure)

    def spread(self, values: Iterable[Value], failure: MatchFailure) -> None:
        waiting = list(values)
        while waiting:
            if (value := waiting.pop()) not in self.values:
                self.values[value] = failure
                waiting += self._moved_into(value)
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
            elif kind_that_stays(op, self._moves) is None or (
                op.parent and op.parent.role is Role.GENERIC and op.computes == "add"
            ):
                self.ops.setdefault(op, failure)
                waiting += inputs_of(op)

    def _moved_into(self, value: Value) -> list[Value]:
        edge = None if is_buffer(value.type) else self._moves.into(value)
        return [op.operands[index] for op, index in edge.sources] if edge else []


def _why_sensitive(op: Operation) -> Outcome:
    if not inputs_of(op):
        return None
    cast, function = as_cast(op), function_of(op)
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
