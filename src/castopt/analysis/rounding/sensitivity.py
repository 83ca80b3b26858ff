"""Finds the ops that can amplify a rounding error: those that cancel or compare operands, or read their bits."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from castopt.analysis.flow.edges import Edges
from castopt.analysis.ops.constants import splat_of
from castopt.analysis.rounding.dependence import Graph, Link, Node, is_unknown
from castopt.ir.core import Operation
from castopt.ir.spec import Role, Trait
from castopt.ir.types import BOOL, is_buffer, is_truth_value
from castopt.semantics.formats import IntFormat, format_of

_INVERTING = ("negate", "subtract", "reciprocal", "divide")


class Sensitivity:
    def __init__(self, graph: Graph, flow_edges: Edges) -> None:
        self._graph, self._flow_edges = graph, flow_edges

    def is_sensitive(self, op: Operation) -> bool:
        """Whether an op is, or may be, `a < b`, `a - b`, `a / b`, `a % b`, `a + -b` or `a * (1 / b)`."""
        computes = op.computes
        if len(set(op.operands) if computes else op.operands) < 2:
            return False
        if computes in ("compare", "subtract") or "divide" in computes or "remainder" in computes:
            return True
        if computes in ("add", "multiply-add") and not op.has(Trait.SUMS):
            return op in self._taking_negated or self._graph.memory.program_order.is_new(op)
        if computes == "multiply":
            return op in self._taking_reciprocal or self._graph.memory.program_order.is_new(op)
        may_be_anything = self._flow_edges.taking((op, 0)) is None if op.role is Role.CALL else is_unknown(op)
        return may_be_anything and bool(op.results or any(is_buffer(value.type) for value in op.operands))

    @cached_property
    def _taking_negated(self) -> set[Node]:
        return self._reached_from(_negates)

    @cached_property
    def _taking_reciprocal(self) -> set[Node]:
        return self._reached_from(_inverts)

    def _reached_from(self, is_wanted: Callable[[Operation], bool]) -> set[Node]:
        """The nodes that take the result of a wanted op, or a copy or a multiple of it."""
        ops = (op for op in self._graph.memory.program_order.ops if op.form.literal or op.computes in _INVERTING)
        pending = list[Node](op for op in ops if not op.erased and is_wanted(op))
        reached, passed = set[Node](), set(pending)
        while pending:
            for link, _, node in self._graph.after(pending.pop()):
                reached.add(node)
                is_product = isinstance(node, Operation) and node.computes == "multiply"
                if (is_product or link <= Link.UNKNOWN) and node not in passed:
                    passed.add(node)
                    pending.append(node)
        return reached


def _negates(op: Operation) -> bool:
    if not op.operands:
        return bool(op.results) and (splat_of(op.result) or 0) < 0
    return op.computes == "negate" or (op.computes == "subtract" and splat_of(op.operands[0]) == 0)


def _inverts(op: Operation) -> bool:
    return op.computes == "reciprocal" or (op.computes == "divide" and splat_of(op.operands[0]) is not None)


def reads_bits(op: Operation) -> bool:
    """Whether an op may read the bits of a value. An unknown op or a call that gives only integers is taken to."""
    if op.has(Trait.READS_BITS) or op.spec.conversion in ("bitcast", "same-bits"):
        return True
    numbers = [format_of(value.type) for value in op.results] if is_unknown(op) or op.role is Role.CALL else []
    return bool(numbers) and all(isinstance(number, IntFormat) and number.width > 1 for number in numbers)


def gives_truth_values(op: Operation) -> bool:
    results = op.results[:1] if op.has(Trait.FLAGGED) else op.results
    return any(value.type and (value.type.scalar == BOOL or is_truth_value(value.type)) for value in results)
