"""The values that change type together under demotion, beyond those that views and control flow join."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from functools import cache

from castopt.analysis.flow.edges import Edge, across, computed, ending_at, leaving, starting_at, with_body
from castopt.analysis.ops.computations import computation_of
from castopt.analysis.origins import MOVES, Flow, is_parameter, scalar_of
from castopt.analysis.targets import why_not_mix
from castopt.dialects.legality import may_produce
from castopt.ir.core import Operation, Use, Value
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Type, is_buffer
from castopt.passes.constants import global_edges
from castopt.passes.promotion.choice import has_own_body
from castopt.rewrite.options import SIGNATURES, TARGET
from castopt.rewrite.rewriter import Rewriter
from castopt.semantics.formats import FloatFormat, format_of


class Scope(IntEnum):
    """What may become narrow. Each includes those before it."""

    WEIGHTS = auto()
    CONTRACTIONS = auto()
    ALL = auto()  # also the other ops, if that saves casts
    EVERYTHING = auto()  # all that can, sums included, whatever casts that takes


def multiplies(op: Operation) -> bool:
    return op.role is Role.CONTRACTION or op.has(Trait.MULTIPLIES)


class DemotionEdges:
    def __init__(self, old: Type, new: Type, scope: Scope, rewriter: Rewriter) -> None:
        self._old, self._new, self._scope, self._rewriter = old, new, scope, rewriter
        self._of_globals = global_edges(rewriter.analyses)
        self.of = cache(self._of)
        self.of_signature = cache(self._of_signature)
        roles = MOVES | {Role.CALL} | ({Role.COMMUTING} if scope >= Scope.ALL else set())
        self.flow = Flow(rewriter.analyses.edges, rewriter.analyses.buffers, frozenset(roles), self._at)

    def is_old(self, value: Value) -> bool:
        return scalar_of(value) == self._old

    def _at(self, place: Value | Use) -> Edge | None:
        op = place.owner if isinstance(place, Value) else place[0]
        if op is None:
            return None
        if op.has(Trait.LOADS_GLOBAL):
            return self._of_globals(place)
        if op.role is Role.RETURN and op.parent:
            edges = self.of_signature(op.parent)
        elif isinstance(place, Value) and is_parameter(place):
            edges = self.of_signature(op)
        else:
            edges = self.of(op.parent if op.parent and _computes_in_its_body(op.parent) else op)
        return edges.get(place)

    def _of(self, op: Operation) -> dict[Value | Use, Edge]:
        """The edges of an op that computes, by each of their operands and results."""
        return _by_place([edge for edge in self._edges_of(op) if edge.sources or edge.targets])

    def _edges_of(self, op: Operation) -> Iterator[Edge]:
        operands = [index for index in op.data or range(len(op.operands)) if self.is_old(op.operands[index])]
        if op.role is Role.VIEW and op.has(Trait.ANY_INDEX_TYPE) and not isinstance(format_of(self._old), FloatFormat):
            indices = [at for at, value in enumerate(op.operands) if at not in op.data and format_of(value.type)]
            yield from [ending_at(op, indices)] if all(self.is_old(op.operands[at]) for at in indices) else ()
        elif op.role is Role.CONTRACTION and op.has(Trait.WIDENS_INPUTS) and not op.results:
            # A buffer cannot be cast, so an input whose type can change does not wait for the other.
            yield from (ending_at(op, [index]) for index in operands if index < op.input_count)
        elif op.computes == "iota" and self._scope is Scope.EVERYTHING and self.is_old(op.result):
            yield computed(op, ())
        elif operands and self._may_be_narrow(op) and not self._has_other_floats(op):
            yield self._across(op, operands)

    def _may_be_narrow(self, op: Operation) -> bool:
        if op.has(Trait.FIXED_ROUNDING) or any(is_buffer(value.type) for value in op.operands):
            return False
        if multiplies(op):
            return self._scope >= Scope.CONTRACTIONS
        if op.role is Role.SUM or op.has(Trait.SUMS) or _computes_in_its_body(op):
            return self._scope is Scope.EVERYTHING
        if op.role is Role.COMPARE:  # That of a maximum belongs to the edge of its select.
            return self._scope >= Scope.ALL and self._rewriter.analyses.edges.taking((op, 0)) is None
        is_arithmetic = op.role is Role.ARITHMETIC or (op.role is Role.OTHER and computation_of(op) is not None)
        return self._scope >= Scope.ALL and (is_arithmetic or op.has(Trait.FLOAT_MATH))

    def _has_other_floats(self, op: Operation) -> bool:
        """Whether the type of the result may depend on a third type: to torch, `f16 * bf16` is an f32."""
        types = {value.known_type.scalar for value in op.operands if isinstance(format_of(value.type), FloatFormat)}
        return op.role is not Role.CONTRACTION and not types <= {self._old, self._new}

    def _across(self, op: Operation, operands: list[int]) -> Edge:
        if op.role is Role.CONTRACTION and self._keeps_its_accumulator(op):
            return ending_at(op, [index for index in operands if index != op.destination])
        if op.has(Trait.STRUCTURED):
            operands = [index for index, value in enumerate(op.operands) if self.is_old(value)]
        edge = across(op, operands, list(filter(self.is_old, op.results)))
        return with_body(edge, self.is_old) if _computes_in_its_body(op) else edge

    def _keeps_its_accumulator(self, op: Operation) -> bool:
        if self._scope is Scope.EVERYTHING:
            return False
        if op.has(Trait.ACCUMULATES):  # Its result may be a running total, which is never narrow.
            return True
        is_defined = may_produce(op, op.result.type, [self._new, self._new])
        return is_defined and not why_not_mix(op, self._new, self._rewriter.option(TARGET))

    def _of_signature(self, function: Operation) -> dict[Value | Use, Edge]:
        """With `signatures=true`, an edge for each argument and each result of a function that only outsiders call."""
        symbol = self._rewriter.analyses.symbols.of(function) if function.role is Role.FUNCTION else None
        blocks = [block for region in function.regions for block in region.blocks]
        if not (self._rewriter.option(SIGNATURES) and symbol and blocks) or symbol.users:
            return {}
        returns = [block.last for block in blocks if block.last and block.last.role is Role.RETURN]
        edges = [starting_at(function, [value]) for value in blocks[0].arguments if self.is_old(value)]
        for index, value in enumerate(returns[0].operands if returns else ()):
            edges += [leaving(function, returns, index)] if self.is_old(value) else []
        return _by_place(edges)


def _by_place(edges: Sequence[Edge]) -> dict[Value | Use, Edge]:
    found: dict[Value | Use, Edge] = {use: edge for edge in edges for use in (*edge.sources, *edge.unread_inits)}
    found.update((value, edge) for edge in edges for value in edge.targets)
    return found


def _computes_in_its_body(op: Operation) -> bool:
    return op.has(Trait.FLOAT_MATH) and has_own_body(op)
