"""The ops whose result depends on whether two versions of a value agree."""

from __future__ import annotations

from itertools import islice

from castopt.analysis.cache import Analyses
from castopt.analysis.constants import splat_of
from castopt.analysis.derivation import Derivation, Node, may_hand_on
from castopt.ir.core import Operation, Value
from castopt.ir.spec import Role, Trait
from castopt.ir.types import is_buffer

_LONGEST_SEARCH = 40


class Sensitivity:
    def __init__(self, analyses: Analyses, graph: Derivation) -> None:
        self._transfers, self._graph = analyses.transfers, graph
        self._known: dict[Operation, bool] = {}

    def is_sensitive(self, op: Operation) -> bool:
        """A comparison, a subtraction, a division or a remainder, or an op that may be one."""
        if op not in self._known:
            self._known[op] = len(op.operands) > 1 and self._find(op)
        return self._known[op]

    def _find(self, op: Operation) -> bool:
        computes = op.computes
        if computes in ("compare", "subtract") or "divide" in computes or "remainder" in computes:
            return True
        if computes in ("add", "multiply-add") and not op.has(Trait.SUMS):
            return self._takes_inverse(op, "negate")
        if computes == "multiply":
            return self._takes_inverse(op, "reciprocal")
        return self._is_unknown(op) and bool(op.results or any(is_buffer(value.type) for value in op.operands))

    def _is_unknown(self, op: Operation) -> bool:
        if op.role is Role.CALL:
            return self._transfers.taking((op, 0)) is None
        return op.role is Role.OPAQUE or op.has(Trait.CATCH_ALL)

    def _takes_inverse(self, op: Operation, inverse: str) -> bool:
        """Whether an operand was negated, or inverted, not long before, and since only moved or scaled."""
        nodes: list[Node] = [op]
        for node in nodes:  # grows as the search goes on
            if _inverts(node, inverse):
                return True
            if node is op or may_hand_on(node) or (isinstance(node, Operation) and node.computes == "multiply"):
                nodes += map(self._graph.source, islice(self._graph.before(node), max(_LONGEST_SEARCH - len(nodes), 0)))
        return False


def _inverts(node: Node, inverse: str) -> bool:
    if isinstance(node, Value):
        return inverse == "negate" and (splat_of(node) or 0) < 0
    if not isinstance(node, Operation) or not node.operands:
        return False
    if node.computes == ("subtract" if inverse == "negate" else "divide"):
        first = splat_of(node.operands[0])
        return first == 0 if inverse == "negate" else first is not None
    return node.computes == inverse
