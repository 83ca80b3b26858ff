"""When each buffer may be written, in the order of the text."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence

from castopt.analysis.cache import Analyses
from castopt.analysis.memory.buffers import Buffer
from castopt.analysis.ops.effects import has_unknown_effects, written_buffers
from castopt.ir.core import Operation, Value
from castopt.ir.spec import Role, Trait

ANYWHERE = -1  # the place of an op that may run at any time


class Writes:
    """As of when it was made. It stays true while edits add no write."""

    def __init__(self, analyses: Analyses) -> None:
        self._ops = analyses.ops()
        self._buffers = analyses.buffers
        self._known: dict[Value, tuple[Buffer, Timeline | None]] = {}
        self._elsewhere: Timeline | None = None
        self.order = Order(self._ops)

    def buffer(self, alias: Value) -> Buffer:
        return self._entry(alias)[0]

    def of(self, alias: Value) -> Timeline:
        """The ops that may write or free the memory behind a value, or let another thread do so."""
        buffer, own = self._entry(alias)
        if own is None:
            own = self._own_writes(buffer) if buffer.is_private else self._writes_elsewhere()
            self._known[buffer.root] = buffer, own
        return own

    def _own_writes(self, buffer: Buffer) -> Timeline:
        ops = [*(op for op, _ in buffer.writes), *(op for op in buffer.queries if op.has(Trait.FREES))]
        home = buffer.root.home
        if later := next((op for op in ops if home and op.fence is not home.region.fence), None):
            return Timeline([(ANYWHERE, later)])  # its region may run at any later time
        if buffer.is_shared or any(_runs_on_other_threads(op, buffer) for op in ops):
            ops += [op for op in self._writes_elsewhere().ops if _may_wait(op)]
        return self.order.sorted(ops)

    def _writes_elsewhere(self) -> Timeline:
        if self._elsewhere is None:
            self._elsewhere = self.order.sorted(op for op in self._ops if not op.erased and self._writes_any(op))
        return self._elsewhere

    def _writes_any(self, op: Operation) -> bool:
        return has_unknown_effects(op) or any(not self.buffer(value).is_private for value in written_buffers(op))

    def _entry(self, alias: Value) -> tuple[Buffer, Timeline | None]:
        root = self._buffers.root_of(alias)
        if root not in self._known:
            self._known[root] = self._buffers.analyse(root), None
        return self._known[root]


def _may_wait(op: Operation) -> bool:
    """Whether an op may be a barrier, after which the writes of other threads show."""
    return has_unknown_effects(op) and op.role is not Role.FUNCTION


def _runs_on_other_threads(op: Operation, buffer: Buffer) -> bool:
    """Whether the buffer is allocated outside a parallel region that the op is in."""
    home = buffer.root.home
    while (parent := op.parent) and home and op.block.region is not home.region:
        if parent.has(Trait.THREADS):
            return True
        op = parent
    return False


def side_by_side(first: Operation, second: Operation) -> tuple[Operation, Operation]:
    """The ops around these two that are in one block, if there are any."""
    around_first = {}
    op: Operation | None = first
    while op:
        around_first[op.block], op = op, op.parent
    while second.block not in around_first and second.parent:
        second = second.parent
    return around_first.get(second.block, first), second


class Order:
    """The places of ops in the text, as they were when it was made. An op made later has none."""

    def __init__(self, ops: Sequence[Operation]) -> None:
        self.places = {op: place for place, op in enumerate(ops)}
        self._ends = dict(self.places)
        for op in reversed(ops):
            if parent := op.parent:
                self._ends[parent] = max(self._ends[parent], self._ends[op])

    def span(self, first: Operation, last: Operation) -> range | None:
        """The places from one op to another, with all that is nested in them."""
        return range(self.places[first], self._ends[last] + 1) if first in self._ends and last in self._ends else None

    def sorted(self, ops: Iterable[Operation]) -> Timeline:
        return Timeline(sorted({self.places.get(op, ANYWHERE): op for op in ops}.items()))


class Timeline:
    """Some ops in the order of the text."""

    def __init__(self, placed: list[tuple[int, Operation]]) -> None:
        self._places = [place for place, _ in placed]
        self.ops = [op for _, op in placed]

    def last_before(self, place: int) -> Operation | None:
        index = bisect_left(self._places, place)
        return self.ops[index - 1] if index else None

    def first_within(self, span: range, ignoring: Operation | None = None) -> Operation | None:
        """An op with no place may be anywhere."""
        if self._places[:1] == [ANYWHERE]:
            return self.ops[0]
        index = bisect_left(self._places, span.start)
        candidates = zip(self._places[index : index + 2], self.ops[index : index + 2], strict=True)
        return next((op for place, op in candidates if place in span and op is not ignoring), None)
