"""Writes the entry functions for the back ends, which call the function that is to be measured."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from castopt.ir.types import Shape, Shaped, Type, dimensions_text, is_memref
from castopt.syntax.write.results import quoted
from castopt.syntax.write.templates import listed

DRIVER = "castopt_driver"

_LIBC = "castopt_libc_"  # a prefix for libc's functions, since the program may use their names too
_FROM_LIBC = f"""
llvm.func @{_LIBC}read(i32, !llvm.ptr, i64) -> i64
llvm.func @{_LIBC}write(i32, !llvm.ptr, i64) -> i64
llvm.func @{_LIBC}clock() -> i64
"""
_FAST_MATH_OF_A_CAST = re.compile(r"""(\barith\.(?:extf|truncf)\s[^:"\n]*?)\s*\bfastmath<[^<>]*>""")


class Entry(NamedTuple):
    """The function to call."""

    dialect: str
    symbol: bytes
    arguments: Sequence[Type]
    results: Sequence[Type]

    @property
    def result_names(self) -> list[str]:
        return [f"%result{index}" for index in range(len(self.results))]

    def call(self, operands: Sequence[str]) -> str:
        names = f"{', '.join(self.result_names)} = " if self.results else ""
        types = f"({listed(self.arguments)}) -> ({listed(self.results)})"
        return f"{names}{self.dialect}.call {quoted(self.symbol)}({', '.join(operands)}) : {types}"


class Stored(NamedTuple):
    """How an argument lies in the file of inputs, counted in elements."""

    shape: tuple[int, ...]
    strides: list[int]
    offset: int
    extent: int
    element_bytes: int


def with_function(text: str, offset: int, function: str) -> str:
    """Inserts a function without adding a line, so that the line numbers in a back end's messages stay true."""
    return f"{text[:offset]} {' '.join(function.splitlines())} {text[offset:]}"


def static_driver(entry: Entry, shapes: Sequence[Shape]) -> str:
    """A StableHLO function whose arguments have these static shapes."""
    given = [f"tensor<{dimensions_text(shape)}{type_.scalar}>" for type_, shape in zip(entry.arguments, shapes)]
    body = _Body()
    operands = [
        body.define(f"stablehlo.convert %given{index} : ({static}) -> {type_}")
        for index, (static, type_) in enumerate(zip(given, entry.arguments))
    ]
    parameters = ", ".join(f"%given{index}: {type_}" for index, type_ in enumerate(given))
    head = f"func.func @{DRIVER}({parameters}) -> ({listed(entry.results)}) {{"
    end = f"func.return {', '.join(entry.result_names)} : {listed(entry.results)}"
    return "\n".join([head, *body.lines, entry.call(operands), end, "}"])


def file_driver(entry: Entry, inputs: Sequence[Stored], result_bytes: Sequence[int], files: tuple[int, int]) -> str:
    """A function for mlir-runner that reads inputs from the first file, and writes outputs to the second.

    The input is the number of calls, then the arguments of each. The output of a call is its CPU time, then the
    sizes and the elements of each result and of each buffer argument. `result_bytes` has the size of their elements.
    """
    body = _Body(*files)
    body.begin_calls()
    arguments = list(map(body.argument, entry.arguments, inputs))
    started = body.define(f"llvm.call @{_LIBC}clock() : () -> i64")
    body.lines.append(entry.call(arguments))
    ended = body.define(f"llvm.call @{_LIBC}clock() : () -> i64")
    body.write_number(body.define(f"arith.subi {ended}, {started} : i64"), "i64")
    for value, type_, size in zip(entry.result_names, entry.results, result_bytes):
        body.write_output(value, type_, size)
    for value, type_, stored in zip(arguments, entry.arguments, inputs):
        if is_memref(type_):
            body.write_output(value, type_, stored.element_bytes)
    return "\n".join([_FROM_LIBC, f"func.func @{DRIVER}() {{", *body.lines, "}", "func.return", "}"])


def before_lowering(text: str) -> str:
    """Drops the fast-math flags of casts, which the lowering would leave where mlir-runner refuses them."""
    return _FAST_MATH_OF_A_CAST.sub(r"\1", text)


def after_lowering(lowered: str) -> str:
    """Takes the data layout away, as mlir-runner lacks its dialect, and gives libc's functions their own names."""
    lowered = re.sub(r"(?m)^(module .*?)attributes \{.*\bdlti\..*\} \{$", r"\1{", lowered)
    for name in re.findall(rf"llvm\.func @{_LIBC}(\w+)", lowered):
        if re.search(rf"(?m)llvm\.func (?:\w+ )*@{name}\(.*\{{$", lowered):
            lowered = re.sub(rf"@{name}(?![\w$.-])", f"@castopt_own_{name}", lowered)
        elif f"@{name}(" in lowered:  # the program declares it too
            lowered = re.sub(rf"llvm\.func @{_LIBC}{name}\(.*", "", lowered)
    return lowered.replace(f"@{_LIBC}", "@")


def _memref(shape: Shape, element: object, *details: str) -> str:
    return f"memref<{dimensions_text(shape)}{', '.join(filter(None, (str(element), *details)))}>"


class _Body:
    def __init__(self, input_file: int = 0, output_file: int = 1) -> None:
        self.lines: list[str] = []
        self._files = {"read": input_file, "write": output_file}

    def define(self, op: str) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {op}")
        return name

    def _index(self, number: int) -> str:
        return self.define(f"arith.constant {number} : index")

    def _origin(self, shape: Shape) -> str:
        return f"[{', '.join([self._index(0)] * len(shape))}]"

    def _read_or_write(self, direction: str, buffer: str, buffer_type: str, byte_count: str) -> None:
        file = self.define(f"arith.constant {self._files[direction]} : i32")
        address = self.define(f"memref.extract_aligned_pointer_as_index {buffer} : {buffer_type} -> index")
        address, count = (self.define(f"arith.index_cast {value} : index to i64") for value in (address, byte_count))
        pointer = self.define(f"llvm.inttoptr {address} : i64 to !llvm.ptr")
        self.define(f"llvm.call @{_LIBC}{direction}({file}, {pointer}, {count}) : (i32, !llvm.ptr, i64) -> i64")

    def begin_calls(self) -> None:
        cell = self.define("memref.alloc() : memref<index>")
        self._read_or_write("read", cell, "memref<index>", self._index(8))
        count = self.define(f"memref.load {cell}[] : memref<index>")
        self.lines.append(f"scf.for %call = {self._index(0)} to {count} step {self._index(1)} {{")

    def argument(self, type_: Type, stored: Stored) -> str:
        (shape, strides, offset, extent, size), element = stored, type_.scalar
        space = type_.container.space_text if isinstance(type_, Shaped) else ""
        flat_type = _memref((extent,), element, space)
        flat = self.define(f"memref.alloc() {{alignment = 64}} : {flat_type}")
        self._read_or_write("read", flat, flat_type, self._index(extent * size))
        view_type = _memref(shape, element, f"strided<{strides}, offset: {offset}>" if is_memref(type_) else "", space)
        where = f"offset: [{offset}], sizes: {list(shape)}, strides: {strides}"
        view = self.define(f"memref.reinterpret_cast {flat} to {where} : {flat_type} to {view_type}")
        if not isinstance(type_, Shaped):
            return self.define(f"memref.load {view}[] : {view_type}")
        if type_.kind == "memref":
            return self.define(f"memref.cast {view} : {view_type} to {type_}")
        if type_.kind == "vector":
            padding = self.define(f"ub.poison : {element}")
            return self.define(f"vector.transfer_read {view}{self._origin(shape)}, {padding} : {view_type}, {type_}")
        static = f"tensor<{dimensions_text(shape)}{element}>"
        tensor = self.define(f"bufferization.to_tensor {view} restrict writable : {view_type} to {static}")
        return self.define(f"tensor.cast {tensor} : {static} to {type_}")

    def write_number(self, value: str, element: str) -> None:
        cell = self.define(f"memref.alloc() : memref<{element}>")
        self.lines.append(f"memref.store {value}, {cell}[] : memref<{element}>")
        self._read_or_write("write", cell, f"memref<{element}>", self._index(8))

    def write_output(self, value: str, type_: Type, element_bytes: int) -> None:
        kind, shape = (type_.kind, type_.shape or ()) if isinstance(type_, Shaped) else ("", ())
        sizes = [
            self.define(f"{kind}.dim {value}, {self._index(at)} : {type_}") if size is None else self._index(size)
            for at, size in enumerate(shape)
        ]
        byte_count = self._index(element_bytes * math.prod(size for size in shape if size is not None))
        dynamic = [name for name, size in zip(sizes, shape) if size is None]
        for size in sizes:
            self.write_number(size, "index")
        for size in dynamic:
            byte_count = self.define(f"arith.muli {byte_count}, {size} : index")
        buffer = _memref(shape, type_.scalar)
        copy = self.define(f"memref.alloc({', '.join(dynamic)}) : {buffer}")
        copying = {
            "": f"memref.store {value}, {copy}[] : {buffer}",
            "memref": f"memref.copy {value}, {copy} : {type_} to {buffer}",
            "vector": f"vector.transfer_write {value}, {copy}{self._origin(shape)} : {type_}, {buffer}",
        }
        in_place = f"bufferization.materialize_in_destination {value} in writable {copy} : ({type_}, {buffer}) -> ()"
        self.lines.append(copying.get(kind, in_place))
        self._read_or_write("write", copy, buffer, byte_count)
