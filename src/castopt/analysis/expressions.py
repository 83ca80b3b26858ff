"""Flows that go through ops that compute, end at a comparison or a contraction, or start at an iota or a global."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence

from castopt.analysis.cache import Analyses
from castopt.analysis.flow.solver import Solver
from castopt.analysis.flow.symbols import Symbol
from castopt.analysis.flow.transfers import Transfer, computed, ending_at, starting_at
from castopt.analysis.ops.computations import Computation, computation_of
from castopt.analysis.origins import Flow, is_parameter
from castopt.dialects.counting import COUNTING
from castopt.ir.core import Operation, Use, Value
from castopt.ir.spec import Role, Trait
from castopt.ir.types import is_buffer
from castopt.semantics.computations import stem


class _FlowWithEnds(Flow):
    def __init__(self, analyses: Analyses, roles: frozenset[Role]) -> None:
        super().__init__(analyses.transfers, analyses.buffers, roles)
        self._by_placeholder: dict[Value, Transfer] = {}
        self._by_first_use: dict[Use, Transfer] = {}

    def into(self, value: Value) -> Transfer | None:
        return self._by_placeholder.get(value) or super().into(value)

    def _end(self, op: Operation, indices: Sequence[int]) -> Transfer:
        first = op.operands[indices[0]]
        end = self._by_first_use.get((op, indices[0]))
        if end is None or end.targets[0].type != first.type:
            end = ending_at(op, indices)
            self._by_first_use[op, indices[0]] = self._by_placeholder[end.targets[0]] = end
        return end


class ExpressionFlow(_FlowWithEnds):
    """Also through the ops that compute one of `names`, which are never cloned. It ends at comparisons."""

    def __init__(self, analyses: Analyses, roles: frozenset[Role], names: Collection[str]) -> None:
        super().__init__(analyses, roles)
        self.names = names
        self._read: dict[Operation, tuple[list[Value], Computation | None]] = {}
        analyses.on_retype.append(lambda _: self._read.clear())
        self._ends -= {Role.OTHER, Role.ARITHMETIC}
        self.is_computed = Solver[Value, bool](Behind(self, self._is_computed_here)).fact  # a hint, like `origin`

    def _is_computed_here(self, value: Value) -> bool:
        if self.computation(value.op):
            return True
        transfer = self.into(value) if Role.COMMUTING in self.roles and not is_buffer(value.type) else None
        return transfer is not None and transfer.role is Role.COMMUTING

    def computation(self, op: Operation | None) -> Computation | None:
        if op is None or not op.computes:
            return None
        if op not in self._read or self._read[op][0] != op.operands:
            self._read[op] = op.operands.copy(), computation_of(op) if stem(op.computes) in self.names else None
        return self._read[op][1]

    def into(self, value: Value) -> Transfer | None:
        computation = self.computation(value.op)
        if computation is None or computation.op.role is Role.COMPARE:
            return super().into(value)
        return computed(computation.op, computation.data)

    def taking(self, use: Use) -> Transfer | None:
        op, index = use
        if (computation := self.computation(op)) is None:
            return super().taking(use)
        if index not in computation.data:
            return None
        return self._end(op, computation.data) if op.role is Role.COMPARE else self.into(op.result)


class Behind:
    """Whether the elements of a value come through a value that passes a test."""

    def __init__(self, flow: Flow, test: Callable[[Value], bool]) -> None:
        self._flow, self._test = flow, test

    def initial(self, node: Value) -> bool:
        return self._test(node)

    def inputs(self, node: Value) -> Sequence[Value]:
        transfer = None if is_buffer(node.type) or self.initial(node) else self._flow.into(node)
        return [op.operands[index] for op, index in transfer.sources] if transfer else ()

    def update(self, node: Value, fact: bool, inputs: Sequence[bool]) -> bool:
        return any(inputs)


class ContractionFlow(_FlowWithEnds):
    """It ends at the inputs of the contractions that convert them themselves."""

    def taking(self, use: Use) -> Transfer | None:
        op, index = use
        if not op.has(Trait.WIDENS_INPUTS) or index > 1 or len(op.operands) != 3 or not op.results:
            return super().taking(use)
        # Only a structured op takes inputs of two types.
        return self._end(op, [index] if op.has(Trait.STRUCTURED) else [0, 1])


class IotaFlow(Flow):
    """It includes the iotas and argmaxes that it starts at, which can count in another type."""

    def into(self, value: Value) -> Transfer | None:
        return computed(value.op, ()) if value.op and value.op.computes in COUNTING else super().into(value)


class GlobalFlow(Flow):
    """It includes the globals that it starts at. All loads of one have one type."""

    def __init__(self, analyses: Analyses, roles: frozenset[Role]) -> None:
        super().__init__(analyses.transfers, analyses.buffers, roles)
        self._symbols = analyses.symbols
        self._loads: dict[Symbol, Transfer] = {}

    def into(self, value: Value) -> Transfer | None:
        if value.op is None or (symbol := self._symbols.loaded_by(value.op)) is None:
            return super().into(value)
        if symbol not in self._loads:
            loads = [op.result for op in symbol.other_mentions if self._symbols.loaded_by(op) is symbol]
            self._loads[symbol] = starting_at(symbol.op, loads)
        return self._loads[symbol]


class ArgumentFlow(Flow):
    """It includes the arguments that it starts at."""

    def into(self, value: Value) -> Transfer | None:
        return starting_at(value.owner, [value]) if value.owner and is_parameter(value) else super().into(value)
