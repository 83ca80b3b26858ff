"""The values in a loop, or a recursion, that decide whether it goes on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from castopt.analysis.cache import Analyses
from castopt.analysis.flow.blocks import looping_blocks
from castopt.analysis.flow.cycles import in_cycles
from castopt.analysis.memory.aliasing import Aliasing
from castopt.analysis.ops.effects import may_write
from castopt.ir.core import Block, Operation, Region, Value
from castopt.ir.spec import Role, Trait
from castopt.ir.types import is_buffer, is_truth_value


class _Loop(NamedTuple):
    op: Operation
    blocks: list[Block]
    conditions: list[Value]


class Steering:
    def __init__(self, analyses: Analyses) -> None:
        self._analyses = analyses
        self._aliasing = Aliasing(analyses.ops(), analyses.buffers, analyses.transfers)
        self._loops: dict[Value, Operation] = {}
        self._guarding: set[Operation] = set()
        self._followed: set[Operation] = set()
        self._repeated: set[Block] = set()  # in such a loop, or in a function that one runs
        loops = [loop for op in analyses.ops() if op.regions for loop in _loops_of(op)]
        recursive = _recursive_calls(analyses)
        for loop in loops:
            self._enter(loop.blocks)
        self._enter(block for call in recursive if (block := call.block))
        for loop in loops:
            self._mark(loop.conditions, loop.op)
        self._mark_recursion(recursive)

    def loop_steered_by(self, value: Value) -> Operation | None:
        return self._loops.get(self._node(value)) if self._loops else None

    def _enter(self, blocks: Iterable[Block]) -> None:
        pending = list(blocks)
        while pending:
            if (block := pending.pop()) not in self._repeated:
                self._repeated.add(block)
                holders = (holder for op in block for holder in (op, *self._run_by(op)))
                pending += (inner for holder in holders for region in holder.regions for inner in region.blocks)

    def _run_by(self, op: Operation) -> Sequence[Operation]:
        if not op.form.has_symbols:
            return ()
        symbols = self._analyses.symbols
        return [callee.op] if op.role is Role.CALL and (callee := symbols.of(op)) else symbols.may_run(op)

    def _mark(self, conditions: list[Value], loop: Operation) -> None:
        """All that the conditions depend on, but for what is computed before the loop."""
        pending = conditions
        while pending:
            value = self._node(pending.pop())
            if value not in self._loops and self._may_change_each_turn(value):
                self._loops[value] = loop
                pending += self._inputs(value)

    def _mark_recursion(self, calls: list[Operation]) -> None:
        """It goes on if the ops around a call run it, and the branches around it lead there."""
        seen: set[Region] = set()
        for call in calls:
            conditions = list(self._guards(call))
            inner: Operation | None = call
            while inner and inner.block in self._repeated and (region := inner.block.region) not in seen:
                seen.add(region)
                conditions += (value for end in _ends(region) for value in _branch_condition(end))
                inner = region.op
            self._mark(conditions, call)

    def _may_change_each_turn(self, value: Value) -> bool:
        return is_buffer(value.type) or value.home in self._repeated

    def _inputs(self, value: Value) -> Iterator[Value]:
        analyses = self._analyses
        if is_buffer(value.type):
            uses = (
                use for use in self._aliasing.accesses(self._aliasing.roots(value)) if use[0].block in self._repeated
            )
            ops = [op for op, index in uses if op.operands[index] in may_write(op)]
            yield from (value for op in ops for value in self._guards(op))
        elif (transfer := analyses.transfers.into(value)) and transfer.role in (Role.CONTROL, Role.BRANCH, Role.CALL):
            yield from (op.operands[index] for op, index in transfer.sources)
            is_choice = transfer.role is Role.CONTROL and not transfer.entries and not transfer.op.has(Trait.WHILE)
            yield from transfer.op.operands[:1] if is_choice else ()
            return
        else:
            ops = [owner] if (owner := value.owner) and owner.role is not Role.FUNCTION else []
        for op in ops:
            if op not in self._followed:
                self._followed.add(op)
                yield from (
                    value for part in (op, *(end for r in op.regions for end in _ends(r))) for value in part.operands
                )

    def _guards(self, op: Operation) -> Iterator[Value]:
        """The conditions and bounds that decide whether an op runs."""
        parent = op.parent
        while parent and parent.block in self._repeated and parent not in self._guarding:
            self._guarding.add(parent)
            yield from parent.operands[: len(parent.operands) - len(parent.results)] or parent.operands[:1]
            parent = parent.parent

    def _node(self, value: Value) -> Value:
        return self._aliasing.roots(value)[0] if is_buffer(value.type) else value


def _loops_of(op: Operation) -> Iterator[_Loop]:
    """The op itself, if it is a loop that a condition ends, and the loops of branches in its regions."""
    if op.has(Trait.WHILE):
        conditions = [end.operands[0] for end in _ends(op.regions[0]) if end.operands]
    elif op.role is Role.OPAQUE or op.has(Trait.CATCH_ALL):
        # Which of the values that it carries reach the condition is not known.
        ends = [end for region in op.regions for end in _ends(region) if end.operands]
        may_loop = any(is_truth_value(end.operands[0].type) for end in ends)
        conditions = [value for end in ends for value in end.operands] if may_loop else []
    else:
        conditions = []
    if conditions:
        yield _Loop(op, [block for region in op.regions for block in region.blocks], conditions)
    for region in op.regions:
        looping = looping_blocks(region) if len(region.blocks) > 1 else set()
        for end in _ends(region) if looping else ():
            if end.block in looping:
                yield _Loop(end, [end.block], _branch_condition(end))


def _branch_condition(end: Operation) -> list[Value]:
    return end.operands[:1] if len(end.form.labels) > 1 else []


def _recursive_calls(analyses: Analyses) -> list[Operation]:
    calls = (op for op in analyses.ops() if op.role is Role.CALL)
    edges: dict[Operation, tuple[Operation | None, Operation | None]] = {
        call: (_function_around(call), callee.op) for call in calls if (callee := analyses.symbols.of(call))
    }
    recursive = in_cycles(list(edges.values()))
    return [call for call, functions in edges.items() if recursive.issuperset(functions)]


def _function_around(op: Operation) -> Operation | None:
    holder = op.fence.op
    while holder and holder.role is not Role.FUNCTION:
        holder = holder.fence.op
    return holder


def _ends(region: Region) -> list[Operation]:
    return [block.last for block in region.blocks if block.last]
