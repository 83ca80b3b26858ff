"""The tensors, buffers and earlier values that hold the same elements as a value."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from castopt.analysis.memory.contents import Contents
from castopt.analysis.ops.constants import splat_of
from castopt.analysis.rounding.derivation import Node, Step, may_hand_on
from castopt.analysis.rounding.walks import OutOfStepsError, Walker
from castopt.ir.core import Operation, Value
from castopt.ir.spec import Role, Trait

_MOST = 150
_MORE_FOR_EACH_START = 50


class Holders:
    def __init__(self) -> None:
        self._crowded: set[Node] = set()  # have too many, as a buffer has that is updated in place again and again
        self._without_data: set[Node] = set()

    def of(self, starts: Iterable[Node], walker: Walker) -> Iterator[Node]:
        """The nodes, their holders, and the ops that made those."""
        nodes = list(dict.fromkeys(starts))
        seen, alone = set(nodes), nodes[:1] if len(nodes) == 1 else []
        most = _MOST + _MORE_FOR_EACH_START * len(nodes)
        for node in nodes:  # grows as the search goes on
            if len(nodes) > most or node in self._crowded:
                self._crowded.update(alone)
                raise OutOfStepsError
            yield node
            for step in walker.graph.before(node) if may_hand_on(node) or _may_pick(node) else ():
                walker.step()
                if _holds(step) and (source := walker.graph.source(step)) not in seen:
                    seen.add(source)
                    nodes.append(source)

    def is_data(self, node: Node, walker: Walker) -> bool:
        """False for an op, and for a constant, an empty tensor or a cleared buffer, which unrelated values share."""
        if isinstance(node, Value):
            return node.op is None or (node.op.role is not Role.EMPTY and splat_of(node) is None)
        if not isinstance(node, Contents) or node in self._without_data:
            return False
        passed = []
        for holder in self.of([node], walker):
            if _is_computed(holder):
                return True
            passed.append(holder)
        self._without_data.update(passed)
        return False


def _may_pick(node: Node) -> bool:
    """Whether an op may give one of its operands, commutes with rounding, or is run by an op that does."""
    return isinstance(node, Operation) and (node.role in (Role.COMMUTING, Role.FUNCTION) or node.has(Trait.CATCH_ALL))


def _holds(step: Step) -> bool:
    """False for an index, a condition or a size."""
    if not isinstance(step, tuple):
        return True
    op, index = step
    return index in op.data if op.role in (Role.VIEW, Role.COMMUTING) else index == 0 or op.role is not Role.CAST


def _is_computed(node: Node) -> bool:
    """Whether elements start at a node, and are not those of a constant."""
    if isinstance(node, Operation):
        return node.role is Role.OPAQUE or not (may_hand_on(node) or node.role in (Role.CONSTANT, Role.EMPTY))
    return isinstance(node, Contents) and node.statement is None and not node.is_undefined
