"""The memory model: which ops write a buffer and when, and which writes a read may see.

A buffer's history is divided at the *statements* that write it: the ops of the block that defines the buffer, each
with all that is nested in it. So a buffer that is used again does not tie unrelated values together.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby

from castopt.analysis.flow.edges import Edges
from castopt.analysis.memory.aliasing import Aliasing
from castopt.analysis.memory.allocations import is_allocated
from castopt.analysis.memory.buffers import Buffer, Buffers, reads, writes
from castopt.analysis.memory.coverage import is_updated_in_place, overwrites
from castopt.analysis.memory.order import OrderedOps, ProgramOrder
from castopt.analysis.ops.effects import has_unknown_effects, written_buffers
from castopt.ir.core import Block, Operation, Use, Value
from castopt.ir.spec import Role, Trait


class Contents:
    """What a buffer holds from one statement that writes it to the next."""

    def __init__(self, buffer: Value, earlier: Contents | None = None) -> None:
        self.buffer = buffer
        self.earlier = earlier  # the contents before, if some of their elements may be left
        self.later: Contents | None = None
        self.is_given = False  # whether the caller or a global provides the elements
        self.writers: list[Operation] = []
        self.readers: list[tuple[Operation, Value]] = []  # with the view, as edits renumber operands
        if earlier:
            earlier.later = self

    def seen_from_outside(self) -> Contents:
        """The same elements as the caller gets them, with none of the readers in this file."""
        outside = Contents(self.buffer)
        outside.is_given = True
        return outside

    def reads(self) -> list[Use]:
        return [(op, index) for op, alias in self.readers for index, value in enumerate(op.operands) if value is alias]


class _History:
    """The successive contents of a group of buffers that may be the same memory."""

    def __init__(self, roots: list[Value], uses: list[Use], program_order: ProgramOrder) -> None:
        root, self._program_order = roots[0], program_order
        is_ordered = len(roots) == 1 and _starts_anew(root) and all(_statement(op, root.home) for op, _ in uses)
        self._home = root.home if is_ordered else None
        first = Contents(root)
        first.is_given = not all(map(is_allocated, roots))
        first.writers = [value.op for value in roots if value.op and value.op.role not in (Role.ALLOC, Role.GET_GLOBAL)]
        self.contents, self._starts = [first], [(-1, True)]
        self.read: dict[Operation, Contents] = {}
        self.written: dict[Operation, Contents] = {}
        in_order = sorted(uses, key=lambda use: program_order.sort_key(use[0]))
        for statement, own in groupby(in_order, lambda use: _statement(use[0], self._home)):
            self._add_statement(statement, list(own), root)

    def _add_statement(self, statement: Operation | None, uses: list[Use], root: Value) -> None:
        stores, loads = list(filter(writes, uses)), list(filter(reads, uses))
        before = after = self.contents[-1]
        if stores and statement:
            is_apart = not loads or is_updated_in_place(loads, stores, statement)
            is_whole = is_apart and any(overwrites(use, root, statement) for use in stores)
            after = Contents(root, None if is_whole else before)
            before = before if is_apart else after
            self._starts.append(self._program_order.sort_key(statement))
            self.contents.append(after)
        for op, _ in stores:
            after.writers.append(op)
            self.written[op] = after
        for op, index in loads:
            before.readers.append((op, op.operands[index]))
            self.read[op] = before

    def add_read(self, op: Operation, alias: Value) -> None:
        statement = _statement(op, self._home)
        seen = self.contents[bisect_right(self._starts, self._program_order.sort_key(statement or op)) - 1]
        self.read.setdefault(op, seen).readers.append((op, alias))


class Memory:
    """The memory model of a module. It stays valid as long as edits add no write."""

    def __init__(
        self, ops: Sequence[Operation], buffers: Buffers, edges: Edges, new_reads: list[tuple[Operation, Value]]
    ) -> None:
        self.program_order = ProgramOrder(ops)
        self._aliasing, self._new_reads = Aliasing(ops, buffers, edges), new_reads
        self._histories: dict[Value, _History] = {}
        self._changes: dict[Value, OrderedOps] = {}
        self._new_reads_seen = len(new_reads)

    def buffer(self, alias: Value) -> Buffer:
        return self._aliasing.buffer(alias)

    def group(self, alias: Value) -> Value:
        """The representative of the buffers that may be the same memory as this one."""
        return self._aliasing.roots(alias)[0]

    def members(self, alias: Value) -> list[Value]:
        """The buffers that may be the same memory as this one."""
        return self._aliasing.roots(alias)

    def read_by(self, op: Operation, alias: Value) -> Contents:
        history = self._history(alias)
        return history.read.get(op) or history.written.get(op) or history.contents[0]

    def written_by(self, op: Operation, alias: Value) -> Contents:
        history = self._history(alias)
        return history.written.get(op) or history.contents[0]

    def catch_up(self) -> None:
        """Add the reads that rules have created since the last call."""
        for op, alias in self._new_reads[self._new_reads_seen :]:
            history = None if op.erased else self._histories.get(self.group(alias))
            if history and op not in history.written:
                history.add_read(op, alias)
        self._new_reads_seen = len(self._new_reads)

    def _history(self, alias: Value) -> _History:
        roots = self._aliasing.roots(alias)
        if roots[0] not in self._histories:
            self._histories[roots[0]] = _History(roots, list(self._aliasing.accesses(roots)), self.program_order)
        return self._histories[roots[0]]

    def changes(self, alias: Value) -> OrderedOps:
        """The ops that may write or free a buffer, or let another thread do so. Here any two arguments may alias."""
        buffer = self.buffer(alias)
        if not buffer.is_private:
            return self._changes_elsewhere
        if buffer.root not in self._changes:
            ops = [*self._history(alias).written, *(op for op in buffer.queries if op.has(Trait.FREES))]
            home = buffer.root.home
            deferred = next((op for op in ops if home and op.isolated_region is not home.region.isolated_region), None)
            if buffer.is_shared or any(_runs_on_other_threads(op, home) for op in ops):
                ops += filter(_may_be_barrier, self._changes_elsewhere.ops)
            self._changes[buffer.root] = OrderedOps(ops, self.program_order, deferred)
        return self._changes[buffer.root]

    @cached_property
    def _changes_elsewhere(self) -> OrderedOps:
        return OrderedOps(
            (op for op in self.program_order.ops if not op.erased and self._writes_elsewhere(op)), self.program_order
        )

    def _writes_elsewhere(self, op: Operation) -> bool:
        return has_unknown_effects(op) or any(not self.buffer(value).is_private for value in written_buffers(op))


def _starts_anew(root: Value) -> bool:
    """Whether a buffer is fresh each time its definition runs, and holds nothing from an earlier loop iteration."""
    home = root.home
    is_in_function = home is not None and home is home.region.blocks[0] and home.region is home.region.isolated_region
    return is_in_function or is_allocated(root)


def _statement(op: Operation, home: Block | None) -> Operation | None:
    """The op of `home` that is or contains `op`. None if there is none, or its region may run at another time."""
    while op.block is not home and (parent := op.parent) and parent.has(Trait.OPEN_REGIONS):
        op = parent
    return op if op.block is home else None


def _may_be_barrier(op: Operation) -> bool:
    """Whether an op may be a barrier, after which the writes of other threads are visible."""
    return has_unknown_effects(op) and op.role is not Role.FUNCTION


def _runs_on_other_threads(op: Operation, home: Block | None) -> bool:
    """Whether an op is in a parallel region inside `home`, the block that defines the buffer."""
    while (parent := op.parent) and home and op.block.region is not home.region:
        if parent.has(Trait.THREADS):
            return True
        op = parent
    return False
