"""The order of ops in the text."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence

from castopt.ir.core import Operation


class ProgramOrder:
    """Numbers the ops in the order of the text. An op that is created later has the position of the next op."""

    def __init__(self, ops: Sequence[Operation]) -> None:
        self.ops = ops
        self._positions = {op: position for position, op in enumerate(ops)}

    def position(self, op: Operation) -> int:
        while op not in self._positions:
            if (later := op.next or op.parent) is None:
                return len(self.ops) - 1
            op = later
        return self._positions[op]

    def is_new(self, op: Operation) -> bool:
        return op not in self._positions

    def sort_key(self, op: Operation) -> tuple[int, bool]:
        """A key for sorting, by which a new op comes before the one whose position it shares."""
        return self.position(op), op in self._positions

    def span(self, first: Operation, last: Operation) -> range:
        """The positions from one op to another, with all ops nested in them."""
        while ends := [block.last for region in last.regions for block in region.blocks if block.last]:
            last = ends[-1]
        return range(self.position(first), self.position(last) + 1)


class OrderedOps:
    """Some ops in program order. An `unordered` op may run at any time, so it counts as within every span."""

    def __init__(
        self, ops: Iterable[Operation], program_order: ProgramOrder, unordered: Operation | None = None
    ) -> None:
        self.ops = sorted(set(ops), key=program_order.position)
        self._positions = [program_order.position(op) for op in self.ops]
        self._unordered = unordered

    def last_before(self, position: int) -> Operation | None:
        index = bisect_left(self._positions, position)
        return self.ops[index - 1] if index else None

    def first_within(self, span: range, ignoring: Operation | None = None) -> Operation | None:
        index = bisect_left(self._positions, span.start)
        candidates = zip(self._positions[index : index + 2], self.ops[index : index + 2], strict=True)
        return self._unordered or next(
            (op for position, op in candidates if position in span and op is not ignoring), None
        )


def ancestors_in_one_block(first: Operation, second: Operation) -> tuple[Operation, Operation]:
    """The ancestors of two ops that are in one block, or the ops themselves if they already are."""
    around_first = {}
    op: Operation | None = first
    while op:
        around_first[op.block], op = op, op.parent
    while second.block not in around_first and second.parent:
        second = second.parent
    return around_first.get(second.block, first), second
