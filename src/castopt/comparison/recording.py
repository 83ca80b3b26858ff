"""Makes a version of a model whose entry also returns what its ops compute on the way."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

from castopt.analysis.ops.structured import as_generic
from castopt.comparison.program import functions_of
from castopt.ir.core import Block, Operation, Value
from castopt.ir.spec import Role
from castopt.ir.types import Shaped, is_buffer
from castopt.rewrite import results
from castopt.rewrite.history import History
from castopt.rewrite.rewriter import Rewriter
from castopt.semantics.formats import FloatFormat, format_of
from castopt.syntax.parser import ParsedModule


class Probe(NamedTuple):
    start: int  # of the op whose result it shows
    value: Value


def add_probes(module: ParsedModule, entry: str, starts: Collection[int]) -> list[Probe]:
    """Make the entry return the results of the ops at these offsets after its own. Gives those that it can, in order.

    Afterwards the module is only fit for printing.
    """
    return _Recorder(module, starts).add_to(functions_of(module)[entry], is_entry=True)


class _Recorder:
    name, is_exact = "record-values", True  # as a rule has them

    def __init__(self, module: ParsedModule, starts: Collection[int]) -> None:
        self._rewriter, self._starts = Rewriter(module, {}, History()), starts
        self._rewriter.rule = self
        self._symbols = self._rewriter.analyses.symbols
        self._visited: set[Operation] = set()
        self._from_calls: dict[Operation, list[Probe]] = {}

    def add_to(self, function: Operation, is_entry: bool = False) -> list[Probe]:
        symbol = self._symbols.of(function)
        has_body = function.regions and function.regions[0].blocks
        if function in self._visited or symbol is None or not has_body or (symbol.other_mentions and not is_entry):
            return []
        self._visited.add(function)
        probes = self._in_block(function.body)
        if is_entry and any(
            isinstance(value.type, Shaped) and "tensor" in value.type.kind for value in function.body.arguments
        ):
            probes = [self._as_tensor(probe, function.body) for probe in probes]  # IREE returns no narrow scalar
        if probes:
            for call, added in results.return_also(symbol, _values(probes), self._rewriter).items():
                self._from_calls[call] = _moved(probes, added)
        return probes

    def _as_tensor(self, probe: Probe, block: Block) -> Probe:
        if isinstance(probe.value.type, Shaped):
            return probe
        return probe._replace(value=results.as_tensor(probe.value, block.terminator, self._rewriter))

    def _in_block(self, block: Block) -> list[Probe]:
        return [probe for op in list(block) for probe in self._at(op)]

    def _at(self, op: Operation) -> Iterator[Probe]:
        if op.role is Role.CALL and (callee := self._symbols.of(op)):
            self.add_to(callee.op)
            yield from self._from_calls.get(op, ())
        elif op.name in results.LOOPS:
            if inner := list(filter(_is_static, self._in_block(op.regions[-1].blocks[0]))):
                yield from _moved(inner, results.carry_largest(op, _values(inner), self._rewriter))
        elif op.name in results.BRANCHES:
            arms = (block for region in op.regions for block in region.blocks)
            if inner := [probe for block in arms for probe in self._in_block(block) if _is_static(probe)]:
                yield from _moved(inner, results.yield_from_arms(op, _values(inner), self._rewriter))
        elif op.name in results.ONNX_CONTROL:
            inner = [probe for region in op.regions for probe in self._in_block(region.blocks[0])]
            yield from _moved(inner, results.yield_from_subgraphs(op, _values(inner), self._rewriter)) if inner else ()
        elif op.results and op.regions and op.regions[0].blocks and not op.has_implied_body:
            yield from self._in_body(op)
        if self._is_wanted(op):
            yield Probe(op.start, op.result)

    def _in_body(self, op: Operation) -> Iterator[Probe]:
        """A result of a generic, a reduction or a scatter stands for the value that its body yields."""
        generic, yielded = as_generic(op), list(op.body.terminator.operands)
        returned = dict(zip(yielded, op.results)) if len(yielded) == len(op.results) else {}
        for inner in filter(self._is_wanted, list(op.body)):
            result = returned.get(inner.result)
            if result is None and generic and generic.is_parallel:
                result = results.yield_also(op, inner.result, self._rewriter)
            if result and _can_be_shown(result):
                yield Probe(inner.start, result)

    def _is_wanted(self, op: Operation) -> bool:
        return op.start in self._starts and bool(op.spans and op.results) and _can_be_shown(op.result)


def _can_be_shown(value: Value) -> bool:
    is_ranked = not isinstance(value.type, Shaped) or value.type.shape is not None
    takes_any_rank = value.op is not None and value.op.spec.dialect == "onnx"
    return (
        isinstance(format_of(value.type), FloatFormat) and (is_ranked or takes_any_rank) and not is_buffer(value.type)
    )


def _is_static(probe: Probe) -> bool:
    return not isinstance(probe.value.type, Shaped) or probe.value.type.is_static


def _values(probes: list[Probe]) -> list[Value]:
    return [probe.value for probe in probes]


def _moved(probes: list[Probe], values: list[Value]) -> list[Probe]:
    return [Probe(probe.start, value) for probe, value in zip(probes, values, strict=True)]
