"""A program as a back end needs it: its text, and the function to call."""

from __future__ import annotations

import re
from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from castopt.diagnostics import CompareError, printable, unknown_name
from castopt.dialects import Dialects
from castopt.dialects.index_width import stated_index_width
from castopt.ir.core import Operation
from castopt.ir.spec import Role
from castopt.ir.types import Shape, Shaped, Type
from castopt.syntax.blobs import read_source
from castopt.syntax.parser import ParsedModule, parse_module

Array = NDArray[Any]

_NUMPY_NAMES = {
    "i1": "bool",
    "index": "int64",
    "bf16": "bfloat16",
    "complex<f32>": "complex64",
    "complex<f64>": "complex128",
}
_FUNCTION_NAME = re.compile(r'\bsym_name\s*=\s*("[^"]*")|^[^"@]*@([\w$.-]+|"[^"]*")')
_NOT_PUBLIC = re.compile(r'^\S+\s+(?:private|nested)\b|\bsym_visibility\s*=\s*"(?:private|nested)"')


class ArrayType(NamedTuple):
    """The type of an argument or a result."""

    text: str
    kind: str  # scalar, or the kind of a shaped type
    shape: Shape | None
    element: str
    dtype: np.dtype[Any]
    strides: Shape | None = None  # of a buffer
    offset: int | None = 0
    space: str = ""


class Program(NamedTuple):
    text: str
    entry: str
    entry_dialect: str
    entry_end: int  # in the text
    arguments: list[ArrayType]
    argument_names: list[str]
    results: list[ArrayType]
    dialects: frozenset[str]
    index_width: int | None  # that its data layout states

    @property
    def buffers(self) -> list[int]:
        """The arguments that the program may write. What they hold afterwards follows its results."""
        return [index for index, argument in enumerate(self.arguments) if argument.kind == "memref"]

    @property
    def outputs(self) -> list[ArrayType]:
        return [*self.results, *(self.arguments[index] for index in self.buffers)]

    @property
    def output_names(self) -> list[str]:
        results = [f"result {index}" for index in range(len(self.results))]
        return results + [f"argument {index}" for index in self.buffers]

    def element_count(self, element: str) -> int:
        """How often the text names an element type."""
        return len(re.findall(rf"{element}\b", self.text))

    def with_function(self, function: str) -> str:
        """The text with one more function, on the entry's last line so that a back end's line numbers stay true."""
        one_line = " ".join(function.splitlines())
        return f"{self.text[: self.entry_end]} {one_line} {self.text[self.entry_end :]}"


def read_program(text: str, entry: str | None = None, dialects: Dialects | None = None) -> Program:
    """Raises `CompareError` if there is no such function, or if arrays cannot stand for its arguments and results."""
    module = parse_text(re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")), "<program>", dialects or Dialects())
    name, function = find_entry(module, entry)
    if function.form.return_types is None:
        raise CompareError(f"the results of @{name} cannot be read")
    arguments = [value.type for value in function.body.arguments]
    return Program(
        module.blobs.expand(module.source.text),
        name,
        function.name.partition(".")[0],
        len(module.blobs.expand(module.source.text[: function.spans[-1][1]])),
        [_array_type(type_, f"argument {index} of @{name}") for index, type_ in enumerate(arguments)],
        [value.name.removeprefix("%") for value in function.body.arguments],
        [_array_type(type_, f"result {index} of @{name}") for index, type_ in enumerate(function.form.return_types)],
        frozenset(op.form.name.partition(".")[0] for op in module.ops()),
        stated_index_width(function.body.last or function),
    )


def parse_text(text: str, name: str, dialects: Dialects) -> ParsedModule:
    return parse_module(*read_source(BytesIO(encoded(text)), name), dialects)


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def functions_of(module: ParsedModule) -> dict[str, Operation]:
    """Those that have a body, by name."""
    functions: dict[str, Operation] = {}
    for op in module.ops():
        if _is_defined_function(op) and (found := _FUNCTION_NAME.search(op.form.template)):
            functions.setdefault((found[1] or found[2]).strip('"'), op)
    return functions


def find_entry(module: ParsedModule, wanted: str | None) -> tuple[str, Operation]:
    """The function of that name; by default `main`, or else the only public one."""
    functions = functions_of(module)
    if wanted is not None:
        name = wanted.removeprefix("@")
        if name not in functions:
            raise CompareError(printable(str(unknown_name("function", name, functions))))
        return name, functions[name]
    public = [name for name, op in functions.items() if not _NOT_PUBLIC.search(op.form.template)]
    candidates = ["main"] if "main" in functions else public
    if not candidates:
        advice = f"; name a private one with --entry: {', '.join(functions)}" if functions else ""
        raise CompareError(printable(f"there is no public function to run{advice}"))
    if len(candidates) > 1:
        raise CompareError(printable(f"name the function to run with --entry: {', '.join(candidates)}"))
    return candidates[0], functions[candidates[0]]


def _is_defined_function(op: Operation) -> bool:
    return op.role is Role.FUNCTION and bool(op.regions and op.regions[0].blocks)


def _array_type(type_: Type | None, place: str) -> ArrayType:
    inner = type_.element if isinstance(type_, Shaped) else type_
    element = getattr(inner, "name", str(inner))
    if type_ is None or (dtype := dtype_of(element)) is None:
        raise CompareError(f"{place} is {type_}, which no array can stand for")
    if not isinstance(type_, Shaped):
        return ArrayType(type_.text, "scalar", (), element, dtype)
    strides, offset = type_.container.layout or (None, 0)
    return ArrayType(type_.text, type_.kind, type_.shape, element, dtype, strides, offset, type_.container.space_text)


def dtype_of(element: str) -> np.dtype[Any] | None:
    """NumPy's type for an MLIR element type. A signless integer counts as signed."""
    name = _NUMPY_NAMES.get(element, "")
    if found := re.fullmatch(r"(?:s|(u))?i(\d+)", element):
        name = name or f"{found[1] or ''}int{found[2]}"
    elif found := re.fullmatch(r"f(\d+)(E\w+)?", element):
        name = f"float{found[1]}_{found[2].lower()}" if found[2] else f"float{found[1]}"
    if name in np.sctypeDict:
        return np.dtype(name)
    import ml_dtypes  # only when needed, as it is slow to import

    return np.dtype(getattr(ml_dtypes, name)) if hasattr(ml_dtypes, name) else None


def is_integer(dtype: np.dtype[Any]) -> bool:
    """True of booleans too, and of ml_dtypes' narrow integers, which NumPy does not count."""
    return "int" in dtype.name or dtype.kind == "b"
