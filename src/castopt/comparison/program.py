"""A program as a back end needs it: its text, the function to call, and what that takes and gives."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from io import BytesIO
from typing import Any, NamedTuple, TypeVar

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from castopt.analysis.flow.symbols import Symbol
from castopt.diagnostics import CompareError, Source, printable, unknown_name
from castopt.dialects import Dialects
from castopt.dialects.index_width import stated_index_width
from castopt.dialects.onnx import RANDOM_OPS
from castopt.ir.attributes import words_attribute
from castopt.ir.core import Operation, walk
from castopt.ir.spec import Role
from castopt.ir.types import Shape, Shaped, Type
from castopt.syntax.blobs import Blobs, read_source
from castopt.syntax.foreign import ForeignModel, parse_input
from castopt.syntax.interface import argument_names, parameters_in, result_names, symbol_name
from castopt.syntax.parser import ParsedModule, parse_module
from castopt.syntax.printer import print_module
from castopt.syntax.symbols import symbols_in
from castopt.syntax.write.harness import Entry

Array = NDArray[Any]
T = TypeVar("T")

_NUMPY_NAMES = {
    "i1": "bool",
    "index": "int64",
    "bf16": "bfloat16",
    "complex<f32>": "complex64",
    "complex<f64>": "complex128",
}


class ArrayType(NamedTuple):
    """The type of an argument, a result or a weight."""

    type: Type
    kind: str  # scalar, or the kind of a shaped type
    shape: Shape | None
    element: str
    dtype: np.dtype[Any]

    @property
    def text(self) -> str:
        return self.type.text


class Parameter(NamedTuple):
    """A weight that lies in a file beside the program."""

    element: str
    elements: int


class Program(NamedTuple):
    text: str
    entry: str
    entry_dialect: str
    entry_end: int  # in the text
    arguments: list[ArrayType]
    argument_names: list[list[str]]
    results: list[ArrayType]
    result_names: list[list[str]]
    op_names: frozenset[str]
    custom_calls: frozenset[str]  # their targets
    element_counts: Counter[str]  # how many values have each element type
    parameters: dict[tuple[str, str], Parameter]  # by scope and name
    index_width: int | None  # that its data layout states
    # A reference may have another order than the model. These give the model's argument for each of its own,
    # and its own output for each of the model's. They are empty if the order is the same.
    argument_order: Sequence[int] = ()
    output_order: Sequence[int] = ()
    # A model of another format reaches its back end as a file. The runner has it saved, strict or not, and names it.
    save: Callable[[str, bool], None] | None = None
    path: str = ""

    @property
    def dialects(self) -> set[str]:
        return {name.partition(".")[0] for name in self.op_names}

    @property
    def draws_random_numbers(self) -> bool:
        """Whether each call of a compiled program draws other numbers than the call before."""
        return any(f"onnx.{name}" in self.op_names for name in RANDOM_OPS)

    @property
    def buffers(self) -> list[int]:
        """The arguments that the program may write. What they hold afterwards follows its results."""
        return [index for index, argument in enumerate(self.arguments) if argument.kind == "memref"]

    @property
    def outputs(self) -> list[ArrayType]:
        return [*self.results, *(self.arguments[index] for index in self.buffers)]

    @property
    def output_names(self) -> list[str]:
        """The user of a foreign model knows its outputs by their names, and not by their places."""
        results = [
            printable(names[0]) if self.save and names else f"result {index}"
            for index, names in enumerate(self.result_names)
        ]
        return results + [f"argument {index}" for index in self.buffers]

    @property
    def stated_output_names(self) -> list[list[str]]:
        """The names that the text gives to each output."""
        return [*self.result_names, *(self.argument_names[index] for index in self.buffers)]

    @property
    def signature(self) -> Entry:
        arguments, results = ([part.type for part in types] for types in (self.arguments, self.results))
        return Entry(self.entry_dialect, encoded(self.entry), arguments, results)


def reordered(items: list[T], order: Sequence[int]) -> list[T]:
    """An empty order changes nothing."""
    return [items[index] for index in order] if order else items


def read_program(
    text: str, entry: str | None = None, dialects: Dialects | None = None, model: ForeignModel | None = None
) -> Program:
    """Raises `CompareError` if there is no such function, or if arrays cannot stand for its arguments and results."""
    lines = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    module = parse_text(lines, "<program>", dialects or Dialects(), model)
    name, function = find_entry(module, entry)
    if function.form.return_types is None:
        raise CompareError(f"the results of @{name} cannot be read")
    ops, arguments = module.ops(), [value.type for value in function.body.arguments]
    values = (value for op in ops for value in (*op.operands, *op.results))
    return Program(
        lines,
        name,
        function.name.partition(".")[0],
        0 if model else len(module.blobs.expand(module.source.text[: function.spans[-1][1]])),
        [_array_type(type_, f"argument {index} of @{name}") for index, type_ in enumerate(arguments)],
        argument_names(function, module),
        [_array_type(type_, f"result {index} of @{name}") for index, type_ in enumerate(function.form.return_types)],
        result_names(function, module),
        frozenset(op.form.name for op in ops),
        frozenset(target for op in ops if op.name.endswith(".custom_call") for target in _targets(op)),
        Counter(_element(value.type.scalar) for value in values if value.type),
        {key: _parameter(type_) for key, type_ in parameters_in(module).items()},
        stated_index_width(function.body.last or function),
        save=partial(model.save_to_run, module) if model else None,
    )


def text_of(module: ParsedModule) -> str:
    """With its weights. A module that is as it was read keeps its lines, to which a back end's messages refer."""
    return text_with(module.blobs, print_module(module) if module.edit_count else module.source.text)


def text_with(blobs: Blobs, text: str) -> str:
    """The weights of a foreign model stay out of its text, so a comment tells it from another of the same shape."""
    return f"{text}// {id(blobs)}\n" if isinstance(blobs, ForeignModel) else blobs.expand(text)


def parse_text(text: str, name: str, dialects: Dialects, model: ForeignModel | None = None) -> ParsedModule:
    """`model` is the one that the text is a version of."""
    if model:
        return parse_input(Source(name, text), model, dialects)
    return parse_module(*read_source(BytesIO(encoded(text)), name), dialects)


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def functions_of(module: ParsedModule) -> dict[str, Operation]:
    """Those that have a body, by name."""
    functions: dict[str, Operation] = {}
    for op in module.ops():
        if op.role is Role.FUNCTION and op.regions and op.regions[0].blocks and (symbols := symbols_in(op.form)):
            functions.setdefault(symbol_name(symbols[0]), op)
    return functions


def reached_from(entry: str, functions: Mapping[str, Operation]) -> list[Operation]:
    """The functions that an entry may run, in the order of the text."""
    reached, waiting = {entry}, [entry]
    while waiting:
        forms = {op.form for op in walk(functions[waiting.pop()].regions)}
        named = {symbol_name(symbol) for form in forms for symbol in symbols_in(form)} & functions.keys()
        waiting += named - reached
        reached |= named
    return [op for name, op in functions.items() if name in reached]


def find_entry(module: ParsedModule, wanted: str | None) -> tuple[str, Operation]:
    """The function of that name; by default `main`, or else the only public one."""
    functions = functions_of(module)
    if wanted is not None:
        name = wanted.removeprefix("@")
        if name not in functions:
            raise CompareError(printable(str(unknown_name("function", name, functions))))
        return name, functions[name]
    public = [name for name, op in functions.items() if not Symbol(op).is_private]
    candidates = ["main"] if "main" in functions else public
    if not candidates:
        advice = f"; name a private one with --entry: {', '.join(functions)}" if functions else ""
        raise CompareError(printable(f"there is no public function to run{advice}"))
    if len(candidates) > 1:
        raise CompareError(printable(f"name the function to run with --entry: {', '.join(candidates)}"))
    return candidates[0], functions[candidates[0]]


def _targets(call: Operation) -> list[str]:
    return words_attribute(call, "call_target_name") or [symbol_name(name) for name in symbols_in(call.form)[:1]]


def _element(type_: Type) -> str:
    inner = type_.element if isinstance(type_, Shaped) else type_
    return getattr(inner, "name", inner.text)


def _parameter(type_: Type) -> Parameter:
    shape = (type_.shape or ()) if isinstance(type_, Shaped) else ()
    return Parameter(_element(type_), math.prod(size or 0 for size in shape))


def _array_type(type_: Type | None, place: str) -> ArrayType:
    if type_ is None or (dtype := dtype_of(_element(type_))) is None:
        raise CompareError(f"{place} is {type_}, which no array can stand for")
    kind, shape = (type_.kind, type_.shape) if isinstance(type_, Shaped) else ("scalar", ())
    return ArrayType(type_, kind, shape, _element(type_), dtype)


def dtype_of(element: str) -> np.dtype[Any] | None:
    """NumPy's type for an MLIR element type. A signless integer counts as signed."""
    name = _NUMPY_NAMES.get(element, "")
    if found := re.fullmatch(r"(?:s|(u))?i(\d+)", element):
        name = name or f"{found[1] or ''}int{found[2]}"
    elif found := re.fullmatch(r"f(\d+)(E\w+)?", element):
        name = f"float{found[1]}_{found[2].lower()}" if found[2] else f"float{found[1]}"
    if name in np.sctypeDict:
        return np.dtype(name)
    return np.dtype(getattr(ml_dtypes, name)) if hasattr(ml_dtypes, name) else None


def limits_of(dtype: np.dtype[Any] | None) -> Any:
    """`numpy.finfo`, also for the floats that NumPy lacks."""
    return ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call, unused-ignore]


def is_integer(dtype: np.dtype[Any]) -> bool:
    """True of booleans too, and of ml_dtypes' narrow integers, which NumPy does not count."""
    return "int" in dtype.name or dtype.kind == "b"
