"""The analyses of one module. Each is made when a rule first asks for it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from castopt.analysis.cost import Costs
from castopt.analysis.flow.edges import Edges
from castopt.analysis.flow.symbols import Symbols
from castopt.analysis.memory.buffers import Buffers
from castopt.analysis.memory.model import Memory
from castopt.analysis.origins import ExtraEdges, Flow
from castopt.ir.core import Operation, Value
from castopt.ir.spec import Role
from castopt.syntax.parser import ParsedModule

ExtraEdgesOf = Callable[["Analyses"], ExtraEdges]


class Analyses:
    def __init__(self, module: ParsedModule) -> None:
        self.module, self.ops = module, module.ops
        self.buffers = Buffers(lambda: self.symbols)
        self.edges = Edges(lambda: self.symbols)
        self.new_buffer_uses: list[tuple[Operation, Value]] = []  # the uses of buffers that edits have added
        # called when a value is retyped, to drop facts about its bits
        self.on_retype: list[Callable[[Value], None]] = []
        self._flows: dict[object, Flow] = {}

    @cached_property
    def symbols(self) -> Symbols:
        return Symbols(self.ops())

    @cached_property
    def memory(self) -> Memory:
        return Memory(self.ops(), self.buffers, self.edges, self.new_buffer_uses)

    @cached_property
    def costs(self) -> Costs:
        return Costs()

    def flow(self, roles: frozenset[Role], extra: ExtraEdgesOf | None = None, is_of_elements: bool = True) -> Flow:
        key = roles, extra, is_of_elements
        if key not in self._flows:
            extra_edges = extra(self) if extra else None
            self._flows[key] = Flow(self.edges, self.buffers, roles, extra_edges, is_of_elements)
        return self._flows[key]
