"""The analyses of one module. Each is made when a rule first asks for it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property

from castopt.analysis.cost import Costs
from castopt.analysis.flow.symbols import Symbols
from castopt.analysis.flow.transfers import Transfers
from castopt.analysis.memory.buffers import Buffers
from castopt.analysis.memory.model import Memory
from castopt.analysis.origins import Flow
from castopt.ir.core import Operation, Value
from castopt.ir.spec import Role


class Analyses:
    def __init__(self, ops: Callable[[], Sequence[Operation]]) -> None:
        self.ops = ops
        self.buffers = Buffers(lambda: self.symbols)
        self.transfers = Transfers(lambda: self.symbols)
        self.new_buffer_uses: list[tuple[Operation, Value]] = []  # that edits have made since
        self.on_retype: list[Callable[[Value], None]] = []  # for analyses whose facts are about a value's bits
        self._flows: dict[frozenset[Role], Flow] = {}

    @cached_property
    def symbols(self) -> Symbols:
        return Symbols(self.ops())

    @cached_property
    def memory(self) -> Memory:
        return Memory(self.ops(), self.buffers, self.transfers, self.new_buffer_uses)

    @cached_property
    def costs(self) -> Costs:
        return Costs()

    def flow(self, roles: frozenset[Role]) -> Flow:
        if roles not in self._flows:
            self._flows[roles] = Flow(self.transfers, self.buffers, roles)
        return self._flows[roles]
