"""The values in a loop that decide whether it goes on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from castopt.analysis.blocks import looping_blocks
from castopt.analysis.cache import Analyses
from castopt.ir.core import Block, Operation, Region, Value, walk
from castopt.ir.spec import Role, Trait
from castopt.ir.types import is_buffer


class Steering:
    """Made in one look at the module, outer loops first."""

    def __init__(self, analyses: Analyses) -> None:
        self._analyses = analyses
        self._loops: dict[Value, Operation] = {}
        self._guarding: set[Operation] = set()
        self._followed: set[Operation] = set()
        self._repeated: set[Block] = set()  # in such a loop, or in a function that one depends on
        for op in analyses.ops():
            if op.has(Trait.WHILE) and op.regions and op.regions[0].blocks:
                self._enter(block for region in op.regions for block in region.blocks)
                self._mark([end.operands[0] for end in _ends(op.regions[0]) if end.operands], op)
            for region in op.regions:
                if len(region.blocks) > 1:
                    self._mark_branches(region)

    def loop_steered_by(self, value: Value) -> Operation | None:
        return self._loops.get(self._node(value))

    def _mark_branches(self, region: Region) -> None:
        looping = looping_blocks(region)
        self._enter(looping)
        for end in _ends(region):
            if end.block in looping and len(end.form.labels) > 1:
                self._mark(end.operands[:1], end)

    def _enter(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            if block not in self._repeated:
                ops = (part for op in block for part in (op, *walk(op.regions)))
                self._repeated.update((block, *(inner for op in ops for r in op.regions for inner in r.blocks)))

    def _mark(self, conditions: list[Value], loop: Operation) -> None:
        """All that the conditions depend on, but for what is computed before the loop."""
        pending = conditions
        while pending:
            value = self._node(pending.pop())
            if value not in self._loops and self._may_change_each_turn(value):
                self._loops[value] = loop
                pending += self._inputs(value)

    def _may_change_each_turn(self, value: Value) -> bool:
        return is_buffer(value.type) or value.home in self._repeated

    def _inputs(self, value: Value) -> Iterator[Value]:
        analyses = self._analyses
        if is_buffer(value.type):
            buffer = analyses.buffers.analyse(value)
            ops = [*(op for op, _ in buffer.writes), *filter(None, [buffer.escape])]
            ops = [op for op in ops if op.block in self._repeated]
            yield from (value for op in ops for value in self._guards(op))
        elif (transfer := analyses.transfers.into(value)) and transfer.role in (Role.CONTROL, Role.BRANCH, Role.CALL):
            if transfer.role is Role.CALL and value.op:
                self._enter(transfer.op.regions[0].blocks)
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
        return self._analyses.buffers.root_of(value) if is_buffer(value.type) else value


def _ends(region: Region) -> list[Operation]:
    return [block.last for block in region.blocks if block.last]
