"""The flow through ops that compute element by element, which ends at comparisons."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence

from castopt.analysis.cache import Analyses
from castopt.analysis.flow.edges import Edge, computed, ending_at
from castopt.analysis.flow.solver import Solver
from castopt.analysis.ops.computations import Computation, computation_of
from castopt.analysis.origins import Flow
from castopt.ir.core import Operation, Use, Value
from castopt.ir.spec import Role
from castopt.ir.types import is_buffer
from castopt.semantics.computations import ROUNDED_ONCE, stem


class Expressions:
    """Follows the ops of some roles, and those that compute one of `names`."""

    def __init__(self, analyses: Analyses, roles: frozenset[Role], names: Collection[str]) -> None:
        self.names = names
        self.flow = Flow(analyses.edges, analyses.buffers, roles, self._edge)
        self._read: dict[Operation, tuple[list[Value], Computation | None]] = {}
        analyses.on_retype.append(lambda _: self._read.clear())
        # Tells whether an op that computes lies upstream of a value, and not only views. It is only a hint.
        self.is_computed = Solver[Value, bool](_Upstream(self.flow, self._is_computed_here)).fact
        self._is_rounded = Solver[Value, bool](_Upstream(self.flow, self._rounds)).fact

    def is_rounded(self, value: Value) -> bool:
        """Whether an op such as `addf` lies upstream, whose result a narrower type may not hold."""
        return not ROUNDED_ONCE.isdisjoint(self.names) and self._is_rounded(value)

    def computation(self, op: Operation | None) -> Computation | None:
        if op is None or not op.computes:
            return None
        if op not in self._read or self._read[op][0] != op.operands:
            self._read[op] = op.operands.copy(), computation_of(op) if stem(op.computes) in self.names else None
        return self._read[op][1]

    def _edge(self, place: Value | Use) -> Edge | None:
        is_result = isinstance(place, Value)
        computation = self.computation(place.op if isinstance(place, Value) else place[0])
        if computation is None or not (isinstance(place, Value) or place[1] in computation.data):
            return None
        if computation.op.role is Role.COMPARE:
            return None if is_result else ending_at(computation.op, computation.data)
        return computed(computation.op, computation.data)

    def _is_computed_here(self, value: Value) -> bool:
        if self.computation(value.op):
            return True
        follows_maxima = Role.COMMUTING in self.flow.roles and not is_buffer(value.type)
        edge = self.flow.into(value) if follows_maxima else None
        return edge is not None and edge.role is Role.COMMUTING

    def _rounds(self, value: Value) -> bool:
        computation = self.computation(value.op)
        return computation is not None and computation.name in ROUNDED_ONCE


class _Upstream:
    """Equations for whether a value, or one upstream of it, passes a test."""

    def __init__(self, flow: Flow, test: Callable[[Value], bool]) -> None:
        self._flow, self.initial = flow, test

    def inputs(self, node: Value) -> Sequence[Value]:
        edge = None if is_buffer(node.type) or self.initial(node) else self._flow.into(node)
        return [op.operands[index] for op, index in edge.sources] if edge else ()

    def update(self, node: Value, fact: bool, inputs: Sequence[bool]) -> bool:
        return any(inputs)
