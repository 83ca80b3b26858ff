"""The ops whose result depends on whether two versions of a value agree."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from castopt.analysis.cache import Analyses
from castopt.analysis.ops.constants import splat_of
from castopt.analysis.rounding.derivation import Derivation, Node, may_hand_on
from castopt.ir.core import Operation
from castopt.ir.spec import Role, Trait
from castopt.ir.types import is_buffer


class Sensitivity:
    def __init__(self, analyses: Analyses, graph: Derivation) -> None:
        self._analyses, self._graph = analyses, graph

    def is_sensitive(self, op: Operation) -> bool:
        """A comparison, a subtraction, a division or a remainder, or an op that may be one."""
        computes = op.computes
        if len(set(op.operands) if computes else op.operands) < 2:
            return False
        if computes in ("compare", "subtract") or "divide" in computes or "remainder" in computes:
            return True
        if computes in ("add", "multiply-add") and not op.has(Trait.SUMS):
            return op.start in self._taking_negated
        if computes == "multiply":
            return op.start in self._taking_reciprocal
        return self._is_unknown(op) and bool(op.results or any(is_buffer(value.type) for value in op.operands))

    def _is_unknown(self, op: Operation) -> bool:
        if op.role is Role.CALL:
            return self._analyses.transfers.taking((op, 0)) is None
        return op.role is Role.OPAQUE or op.has(Trait.CATCH_ALL)

    @cached_property
    def _taking_negated(self) -> set[int]:
        return self._reached_from(_negates)

    @cached_property
    def _taking_reciprocal(self) -> set[int]:
        return self._reached_from(_inverts)

    def _reached_from(self, is_start: Callable[[Operation], bool]) -> set[int]:
        """The ops that take what such ops make, only moved or scaled. By offset, which a later copy of an op shares."""
        graph, reached = self._graph, set[int]()
        nodes: list[Node] = [op for op in self._analyses.ops() if is_start(op)]
        seen = set(nodes)
        for step in (step for node in nodes for step in graph.after(node)):  # the list grows as the walk goes on
            if isinstance(step, tuple):
                reached.add(step[0].start)
            for node in graph.after_use(step) if isinstance(step, tuple) else [step]:
                is_scaling = isinstance(node, Operation) and node.computes == "multiply"
                if node not in seen and (is_scaling or may_hand_on(node)):
                    seen.add(node)
                    nodes.append(node)
        return reached


def _negates(op: Operation) -> bool:
    computes = op.form.spec.computes
    if not op.operands and op.results:
        return (splat_of(op.result) or 0) < 0
    return computes == "negate" or (computes == "subtract" and splat_of(op.operands[0]) == 0)


def _inverts(op: Operation) -> bool:
    computes = op.form.spec.computes if op.operands else ""
    return computes == "reciprocal" or (computes == "divide" and splat_of(op.operands[0]) is not None)
