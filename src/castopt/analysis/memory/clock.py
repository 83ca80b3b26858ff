"""The order of ops in the text."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence

from castopt.ir.core import Operation


class Clock:
    """An op's time is its place in the text when the clock was made. One that is made later has the next op's."""

    def __init__(self, ops: Sequence[Operation]) -> None:
        self.ops = ops
        self._times = {op: time for time, op in enumerate(ops)}

    def time(self, op: Operation) -> int:
        while op not in self._times:
            if (later := op.next or op.parent) is None:
                return len(self.ops) - 1
            op = later
        return self._times[op]

    def is_new(self, op: Operation) -> bool:
        return op not in self._times

    def order(self, op: Operation) -> tuple[int, bool]:
        """A key for sorting, by which a new op comes before the one whose time it has."""
        return self.time(op), op in self._times

    def span(self, first: Operation, last: Operation) -> range:
        """The times from one op to another, with all that is nested in them."""
        while ends := [block.last for region in last.regions for block in region.blocks if block.last]:
            last = ends[-1]
        return range(self.time(first), self.time(last) + 1)


class Timeline:
    """Some ops in the order of the text. One that `floats` may run at any time."""

    def __init__(self, ops: Iterable[Operation], clock: Clock, floats: Operation | None = None) -> None:
        self.ops = sorted(set(ops), key=clock.time)
        self._times = [clock.time(op) for op in self.ops]
        self._floats = floats

    def last_before(self, time: int) -> Operation | None:
        index = bisect_left(self._times, time)
        return self.ops[index - 1] if index else None

    def first_within(self, span: range, ignoring: Operation | None = None) -> Operation | None:
        index = bisect_left(self._times, span.start)
        candidates = zip(self._times[index : index + 2], self.ops[index : index + 2], strict=True)
        return self._floats or next((op for time, op in candidates if time in span and op is not ignoring), None)


def side_by_side(first: Operation, second: Operation) -> tuple[Operation, Operation]:
    """The ops around these two that are in one block, if there are any."""
    around_first = {}
    op: Operation | None = first
    while op:
        around_first[op.block], op = op, op.parent
    while second.block not in around_first and second.parent:
        second = second.parent
    return around_first.get(second.block, first), second
