"""The ops whose result depends on whether two versions of a value agree."""

from __future__ import annotations

from collections.abc import Sequence

from castopt.analysis.cache import Analyses
from castopt.analysis.constants import splat_of
from castopt.analysis.dataflow import Solver
from castopt.analysis.derivation import Derivation, Node, may_hand_on
from castopt.ir.core import Operation, Value
from castopt.ir.spec import Role, Trait
from castopt.ir.types import is_buffer

_NEITHER, _NEGATED, _INVERTED = frozenset[str](), frozenset({"negate"}), frozenset({"reciprocal"})


class Sensitivity:
    def __init__(self, analyses: Analyses, graph: Derivation) -> None:
        self._transfers, self._graph = analyses.transfers, graph
        self._inverses = Solver[Node, frozenset[str]](_Inverses(graph)).fact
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
            return self._takes(op, "negate")
        if computes == "multiply":
            return self._takes(op, "reciprocal")
        return self._is_unknown(op) and bool(op.results or any(is_buffer(value.type) for value in op.operands))

    def _is_unknown(self, op: Operation) -> bool:
        if op.role is Role.CALL:
            return self._transfers.taking((op, 0)) is None
        return op.role is Role.OPAQUE or op.has(Trait.CATCH_ALL)

    def _takes(self, op: Operation, inverse: str) -> bool:
        return any(inverse in self._inverses(self._graph.source(step)) for step in self._graph.before(op))


class _Inverses:
    """Whether a node was negated, or inverted, and since only moved or scaled."""

    def __init__(self, graph: Derivation) -> None:
        self._graph = graph

    def initial(self, node: Node) -> frozenset[str]:
        if isinstance(node, Value):
            is_negative = node.op is not None and node.op.form.literal is not None and (splat_of(node) or 0) < 0
            return _NEGATED if is_negative else _NEITHER
        if not isinstance(node, Operation) or not node.operands:
            return _NEITHER
        if node.computes == "negate" or (node.computes == "subtract" and splat_of(node.operands[0]) == 0):
            return _NEGATED
        is_reciprocal = node.computes == "divide" and splat_of(node.operands[0]) is not None
        return _INVERTED if is_reciprocal or node.computes == "reciprocal" else _NEITHER

    def inputs(self, node: Node) -> list[Node]:
        is_scaling = isinstance(node, Operation) and node.computes == "multiply"
        return list(map(self._graph.source, self._graph.before(node))) if is_scaling or may_hand_on(node) else []

    def update(self, node: Node, fact: frozenset[str], inputs: Sequence[frozenset[str]]) -> frozenset[str]:
        return fact.union(*inputs)
