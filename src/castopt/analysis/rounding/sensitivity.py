"""The ops whose result a rounding can decide: those that set one operand against another, test it, or read its bits."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from castopt.analysis.flow.transfers import Transfers
from castopt.analysis.ops.constants import splat_of
from castopt.analysis.rounding.dependence import Edge, Graph, Link, Node, is_unknown
from castopt.analysis.rounding.search import NEVER, Earliest
from castopt.ir.core import Operation, Value
from castopt.ir.spec import Role, Trait
from castopt.ir.types import BOOL, is_buffer, is_truth_value
from castopt.semantics.formats import IntFormat, format_of


class Sensitivity:
    def __init__(self, graph: Graph, transfers: Transfers) -> None:
        self._graph, self._transfers = graph, transfers
        self._takes_negated, self._takes_reciprocal = self._taking(_is_negated), self._taking(_is_reciprocal)

    def is_sensitive(self, op: Operation) -> bool:
        """`a < b`, `a - b`, `a / b`, `a % b`, `a + -b`, `a * (1 / b)`, or an op that may be one of these."""
        computes = op.computes
        if len(set(op.operands) if computes else op.operands) < 2:
            return False
        if computes in ("compare", "subtract") or "divide" in computes or "remainder" in computes:
            return True
        if computes in ("add", "multiply-add") and not op.has(Trait.SUMS):
            return self._takes_negated(op)
        if computes == "multiply":
            return self._takes_reciprocal(op)
        may_be_anything = self._transfers.taking((op, 0)) is None if op.role is Role.CALL else is_unknown(op)
        return may_be_anything and bool(op.results or any(is_buffer(value.type) for value in op.operands))

    def _taking(self, is_wanted: Callable[[Value], bool]) -> Callable[[Operation], bool]:
        """Tells whether an op has an operand that is a wanted value, only copied or scaled."""
        graph = self._graph

        def copied_or_scaled(node: Node) -> Iterator[Edge]:
            is_product = isinstance(node, Operation) and node.computes == "multiply"
            return (edge for edge in graph.before(node) if is_product or edge[0] <= Link.UNKNOWN)

        behind = Earliest(copied_or_scaled, Link.ANY, lambda n: 0 if isinstance(n, Value) and is_wanted(n) else NEVER)
        return lambda op: behind.after(graph.before(op)) != NEVER


def _is_negated(value: Value) -> bool:
    op = value.op
    if op is None or not op.operands:
        return (splat_of(value) or 0) < 0
    return op.computes == "negate" or (op.computes == "subtract" and splat_of(op.operands[0]) == 0)


def _is_reciprocal(value: Value) -> bool:
    op = value.op
    if op is None or not op.operands:
        return False
    return op.computes == "reciprocal" or (op.computes == "divide" and splat_of(op.operands[0]) is not None)


def reads_bits(op: Operation) -> bool:
    """Or may, as an op does that is not understood and gives only integers."""
    if op.has(Trait.READS_BITS) or op.spec.conversion in ("bitcast", "same-bits"):
        return True
    numbers = [format_of(value.type) for value in op.results] if is_unknown(op) or op.role is Role.CALL else []
    return bool(numbers) and all(isinstance(number, IntFormat) and number.width > 1 for number in numbers)


def is_zero_if_finite(op: Operation) -> bool:
    """`x - x` and `x * 0` are NaN otherwise."""
    if op.computes == "multiply":
        return any(splat_of(op.operands[index]) == 0 for index in op.data)
    return op.computes == "subtract" and len(op.operands) > 1 and op.operands[0] is op.operands[1]


def gives_truth_values(op: Operation) -> bool:
    return any(value.type and (value.type.scalar == BOOL or is_truth_value(value.type)) for value in op.results)
