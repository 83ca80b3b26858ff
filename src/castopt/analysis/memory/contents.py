"""What a buffer holds at each time, so that a buffer that is used again does not tie unrelated values together.

Time is counted in the statements of the block that defines the buffer: an op of that block, with all that is in it.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator

from castopt.analysis.cache import Analyses
from castopt.analysis.memory.aliasing import Aliasing
from castopt.analysis.memory.coverage import is_updated_in_place, overwrites
from castopt.analysis.ops.effects import may_write
from castopt.ir.core import Block, Operation, Use, Value
from castopt.ir.spec import Role, Trait


class Contents:
    """Of a group of buffers, from one statement that writes to the next."""

    def __init__(self, statement: Operation | None, earlier: Contents | None) -> None:
        self.statement = statement
        self.earlier = earlier  # of which some may be left
        self.is_undefined = False  # as a new allocation is
        self.later: Contents | None = None
        self.writers: list[tuple[Operation, Value]] = []  # each with its view of the buffer
        self.readers: list[tuple[Operation, Value]] = []
        if earlier:
            earlier.later = self

    def reads(self) -> Iterator[Use]:
        return ((op, index) for op, alias in self.readers for index, value in enumerate(op.operands) if value is alias)


class _Life:
    def __init__(self, home: Block | None) -> None:
        self.home = home  # None if the order of the accesses is not known
        self.times = [-1]
        self.contents = [Contents(None, None)]
        self.read: dict[Operation, Contents] = {}
        self.written: dict[Operation, Contents] = {}


class Memory:
    def __init__(self, analyses: Analyses) -> None:
        self._aliasing = Aliasing(analyses.ops(), analyses.buffers, analyses.transfers)
        self._new_reads = analyses.new_buffer_uses
        self._new_reads_seen = len(self._new_reads)
        self._lives: dict[Value, _Life] = {}
        self._times: dict[Operation, int] = {}

    def read_by(self, op: Operation, alias: Value) -> Contents:
        life = self._life(alias)
        return life.read.get(op) or life.written.get(op) or life.contents[0]

    def written_by(self, op: Operation, alias: Value) -> Contents:
        life = self._life(alias)
        return life.written.get(op) or life.contents[0]

    def all_contents(self, alias: Value) -> list[Contents]:
        return self._life(alias).contents

    def catch_up(self) -> None:
        """Add the reads that rules have made. No rule adds a write."""
        for op, alias in self._new_reads[self._new_reads_seen :]:
            life = None if op.erased else self._lives.get(self._aliasing.roots(alias)[0])
            if life and op not in life.written:
                statement = _statement(op, life.home)
                contents = life.contents[bisect_right(life.times, self._time(statement) if statement else 0) - 1]
                contents.readers.append((op, alias))
                life.read[op] = contents
        self._new_reads_seen = len(self._new_reads)

    def _life(self, alias: Value) -> _Life:
        group = self._aliasing.roots(alias)[0]
        if group not in self._lives:
            self._lives[group] = self._follow(group)
        return self._lives[group]

    def _follow(self, group: Value) -> _Life:
        roots = self._aliasing.roots(group)
        accesses = [
            (op, at)
            for op, at in self._aliasing.accesses(self._aliasing.roots(group))
            if op.role is not Role.QUERY and not op.has(Trait.ALIASES)
        ]
        statements = [_statement(op, group.home) for op, _ in accesses]
        life = _Life(group.home if len(roots) == 1 and None not in statements and _starts_anew(group) else None)
        life.contents[0].is_undefined = life.home is not None and group.op is not None and group.op.role is Role.ALLOC
        for root in roots:
            if root.op and root.op.role not in (Role.ALLOC, Role.GET_GLOBAL):
                life.contents[0].writers.append((root.op, root))
        by_statement: dict[Operation | None, list[Use]] = {}
        for statement, use in zip(statements, accesses, strict=True):
            by_statement.setdefault(statement if life.home else None, []).append(use)
        for statement in sorted(by_statement, key=lambda op: self._time(op) if op else 0):
            self._add_statement(life, statement, by_statement[statement], group)
        return life

    def _add_statement(self, life: _Life, statement: Operation | None, uses: list[Use], root: Value) -> None:
        writes = [(op, index) for op, index in uses if _is_write(op, index)]
        reads = [(op, index) for op, index in uses if not _is_write(op, index) or _reads_too(op, index)]
        before = after = life.contents[-1]
        if writes and statement:
            is_apart = not reads or is_updated_in_place(reads, writes, statement)
            is_whole = is_apart and any(overwrites(use, root, statement) for use in writes)
            after = Contents(statement, None if is_whole else before)
            before = before if is_apart else after
            life.times.append(self._time(statement))
            life.contents.append(after)
        for op, index in writes:
            after.writers.append((op, op.operands[index]))
            life.written[op] = after
        for op, index in reads:
            before.readers.append((op, op.operands[index]))
            life.read[op] = before

    def _time(self, statement: Operation) -> int:
        """An op that a rule has added has the time of the next."""
        if statement.block.terminator not in self._times:
            self._times.update((op, time) for time, op in enumerate(statement.block))
        while statement not in self._times and statement.next:
            statement = statement.next
        return self._times[statement]


def _starts_anew(root: Value) -> bool:
    """False for memory that keeps what it holds from one turn of a loop around its definition to the next."""
    home = root.home
    is_in_function = home is not None and home is home.region.blocks[0] and home.region is home.region.fence
    return is_in_function or (root.op is not None and root.op.role is Role.ALLOC)


def _statement(op: Operation, home: Block | None) -> Operation | None:
    """None if the op is not in the block, or is in a region that may run at another time."""
    while op.block is not home and (parent := op.parent) and parent.has(Trait.OPEN_REGIONS):
        op = parent
    return op if op.block is home else None


def _is_write(op: Operation, index: int) -> bool:
    if op.has(Trait.STRUCTURED):
        return index >= op.input_count
    return index == op.destination if op.has(Trait.ACCESSES) else op.operands[index] in may_write(op)


def _reads_too(op: Operation, index: int) -> bool:
    if op.role is Role.GENERIC and op.regions[0].blocks and index < len(op.body.arguments):
        return bool(op.body.arguments[index].uses)
    return not op.data
