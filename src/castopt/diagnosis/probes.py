"""Writes a version of a model that returns what its ops compute on the way.

The entry is replaced, and each function that it calls gets a clone with more results. So the code is the same for
every dialect of tensors; only a loop needs ops of its own dialect.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import count
from typing import NamedTuple

from castopt.analysis.flow.symbols import Symbols
from castopt.analysis.ops.structured import Generic, as_generic
from castopt.comparison.program import functions_of
from castopt.ir.core import Block, Operation, Value
from castopt.ir.form import Form
from castopt.ir.spec import Role
from castopt.ir.types import Shaped, Type
from castopt.syntax.op_printer import lines_of
from castopt.syntax.parser import ParsedModule


class Probe(NamedTuple):
    start: int  # of the op whose result it shows
    value: Value


def add_probes(module: ParsedModule, entry: str, starts: Collection[int]) -> list[Probe]:
    """Make the entry return the results of the ops at these offsets, and nothing else. Gives those that it can.

    Afterwards the module is only good for printing.
    """
    function = functions_of(module)[entry]
    if not _is_straight(function):
        return []
    writer = _Writer(module, starts, takes_scalars=not any(map(_is_tensor, function.body.arguments)))
    lines, probes = writer.body(function.body)
    text = _function(function, f'@"{entry}"', lines, [probe.value for probe in probes])
    function.form = Form("\n".join([text, *writer.functions]), function.spec)
    function.names, function.regions = [], ()
    return probes


class _Writer:
    def __init__(self, module: ParsedModule, starts: Collection[int], takes_scalars: bool) -> None:
        self.functions: list[str] = []
        self._symbols, self._starts, self._takes_scalars = Symbols(module.ops()), starts, takes_scalars
        self._clones: dict[Operation, list[Probe]] = {}
        self._numbers = count()

    def body(self, block: Block) -> tuple[list[str], list[Probe]]:
        """The lines of a block without its terminator."""
        lines: list[str] = []
        probes: list[Probe] = []
        for op in list(block)[:-1]:
            own_lines, own_probes = self._op(op)
            lines += own_lines
            probes += own_probes
        return lines, probes

    def _op(self, op: Operation) -> tuple[list[str], list[Probe]]:
        if op.role is Role.CALL and (callee := self._symbols.of(op)) and (probes := self._clone(callee.op)):
            outer = [Probe(start, self._value(value.type)) for start, value in probes]
            call = f"{op.spec.dialect}.call {_clone_name(callee.op)}({_names(op.operands)})"
            types = f"({_types(op.operands)}) -> ({_types([*op.results, *_values(outer)])})"
            return [f"{_results(op, outer)} = {call} : {types}"], outer
        if generic := as_generic(op):
            return self._generic(generic)
        if op.name == "stablehlo.while":
            return self._while(op)
        # The result of a reduction stands for the ops of its body.
        starts = [op.start, *(inner.start for inner in op.body)] if op.regions and op.role is Role.SUM else [op.start]
        shown = op.results and (_is_tensor(op.result) or (self._takes_scalars and _is_scalar(op.result)))
        return lines_of([op]), [Probe(start, op.result) for start in starts if shown and start in self._starts]

    def _clone(self, function: Operation) -> list[Probe]:
        if function not in self._clones:
            self._clones[function] = []  # in case it calls itself
            lines, probes = self.body(function.body) if _is_straight(function) else ([], [])
            if probes:
                returned = [*function.body.terminator.operands, *_values(probes)]
                self.functions.append(_function(function, f"private {_clone_name(function)}", lines, returned))
            self._clones[function] = probes
        return self._clones[function]

    def _generic(self, generic: Generic) -> tuple[list[str], list[Probe]]:
        """A value that the body does not yield comes from a clone of the generic that does."""
        op, lines, probes = generic.op, lines_of([generic.op]), []
        for inner in op.body:
            if inner.start not in self._starts or not op.results:
                continue
            if inner.result in generic.terminator.operands:
                probes.append(Probe(inner.start, op.results[generic.terminator.operands.index(inner.result)]))
            elif len(op.results) == 1 and generic.is_parallel and (end := self._yield(inner.result, op.result)):
                probes.append(Probe(inner.start, self._value(op.result.type)))
                head, *body, _, tail = lines_of([op])
                lines += [f"{probes[-1].value.name} = {head.removeprefix(op.result_text)}", *body, end, tail]
        return lines, probes

    def _yield(self, element: Value, tensor: Value) -> str | None:
        wanted = tensor.known_type.scalar
        if element.type == wanted:
            return f"linalg.yield {element.name} : {wanted}"
        if wanted.text != "f32":
            return None
        wide = self._value(wanted).name
        return f"{wide} = arith.extf {element.name} : {element.type} to f32\nlinalg.yield {wide} : f32"

    def _while(self, op: Operation) -> tuple[list[str], list[Probe]]:
        """The loop also carries the largest size that each element has had."""
        condition, body = (region.blocks[0] for region in op.regions)
        body_lines, inner = self.body(body)
        inner = [probe for probe in inner if isinstance(type_ := probe.value.type, Shaped) and type_.is_static]
        if not inner:
            return lines_of([op]), []
        zeros, carried, sizes, largest, results = ([self._value(probe.value.type) for probe in inner] for _ in range(5))
        for (_, value), old, size, new in zip(inner, carried, sizes, largest):
            body_lines.append(f"{size.name} = stablehlo.abs {value.name} : {value.type}")
            body_lines.append(f"{new.name} = stablehlo.maximum {old.name}, {size.name} : {value.type}")
        probes = [Probe(start, result) for (start, _), result in zip(inner, results)]
        initial, yielded = [*op.operands, *zeros], [*body.terminator.operands, *largest]
        return [
            *(f"{zero.name} = stablehlo.constant dense<0.0> : {zero.type}" for zero in zeros),
            f'{_results(op, probes)} = "stablehlo.while"({_names(initial)}) ({{',
            f"^bb0({_parameters([*condition.arguments, *carried])}):",
            *lines_of(list(condition)),
            f"}}, {{\n^bb0({_parameters([*body.arguments, *carried])}):",
            *body_lines,
            f"stablehlo.return {_names(yielded)} : {_types(yielded)}",
            f"}}) : ({_types(initial)}) -> ({_types(initial)})",
        ], probes

    def _value(self, type_: Type | None) -> Value:
        return Value(f"%castopt_probe{next(self._numbers)}", type_)


def _function(model: Operation, name: str, lines: list[str], returned: Sequence[Value]) -> str:
    head = f"{model.name} {name}({_parameters(model.body.arguments)}) -> ({_types(returned)}) {{"
    return "\n".join([head, *lines, f"{model.spec.dialect}.return {_names(returned)} : {_types(returned)}", "}"])


def _is_straight(function: Operation) -> bool:
    return function.name != "llvm.func" and [len(region.blocks) for region in function.regions] == [1]


def _is_tensor(value: Value) -> bool:
    return isinstance(value.type, Shaped) and "tensor" in value.type.kind and value.type.shape is not None


def _is_scalar(value: Value) -> bool:
    return value.type is not None and not isinstance(value.type, Shaped)


def _clone_name(function: Operation) -> str:
    return f"@castopt_probed{function.start}"


def _results(op: Operation, probes: Sequence[Probe]) -> str:
    return ", ".join(filter(None, [op.result_text.rstrip("= "), _names(_values(probes))]))


def _values(probes: Sequence[Probe]) -> list[Value]:
    return [probe.value for probe in probes]


def _names(values: Sequence[Value]) -> str:
    return ", ".join(value.name for value in values)


def _types(values: Sequence[Value]) -> str:
    return ", ".join(str(value.type) for value in values)


def _parameters(values: Sequence[Value]) -> str:
    return ", ".join(f"{value.name}: {value.type}" for value in values)
