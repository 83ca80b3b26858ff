"""Writes the function that mlir-runner starts in: it reads the inputs, calls the entry, and writes what came out.

The input is the number of calls, then the arguments of each. The output of a call is its CPU time,
then the sizes and the elements of each result and of each buffer argument.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from castopt.comparison.backends import CallingError
from castopt.comparison.program import Array, ArrayType, Program
from castopt.ir.types import Shape, dimensions_text

DRIVER = "castopt_driver"

LIBC = "castopt_libc_"  # before the names of its functions, which the program may have too

_FROM_LIBC = f"""
llvm.func @{LIBC}read(i32, !llvm.ptr, i64) -> i64
llvm.func @{LIBC}write(i32, !llvm.ptr, i64) -> i64
llvm.func @{LIBC}clock() -> i64
"""


def driver(program: Program, inputs: Sequence[Array], input_file: int, output_file: int) -> str:
    body = _Body(input_file, output_file)
    body.begin_calls()
    arguments = [body.argument(type_, array) for type_, array in zip(program.arguments, inputs)]
    results = [f"%result{index}" for index in range(len(program.results))]
    takes, gives = (", ".join(type_.text for type_ in types) for types in (program.arguments, program.results))
    call = f'{program.entry_dialect}.call @"{program.entry}"({", ".join(arguments)}) : ({takes}) -> ({gives})'
    started = body.define(f"llvm.call @{LIBC}clock() : () -> i64")
    body.lines.append(f"{', '.join(results)} = {call}" if results else call)
    ended = body.define(f"llvm.call @{LIBC}clock() : () -> i64")
    body.write_number(body.define(f"arith.subi {ended}, {started} : i64"), "i64")
    for value, type_ in zip(results, program.results):
        body.write_output(value, type_)
    for index in program.buffers:
        body.write_output(arguments[index], program.arguments[index])
    return "\n".join([_FROM_LIBC, f"func.func @{DRIVER}() {{", *body.lines, "}", "func.return", "}"])


def _strides(type_: ArrayType, shape: tuple[int, ...]) -> list[int]:
    """Those that the type states, and for the others the least that keep the rows apart."""
    strides, extent = list[int](), 1
    for size, stated in reversed(list(zip(shape, type_.strides or [None] * len(shape)))):
        strides.insert(0, stated or extent)
        extent = max(extent, strides[0] * size)
    return strides


def laid_out(type_: ArrayType, array: Array) -> Array:
    """The memory behind an argument, with the offset and the gaps that its type asks for."""
    strides, offset = _strides(type_, array.shape), type_.offset or 0
    if min([offset, *strides]) < 0:
        raise CallingError(f"an argument cannot have a negative stride or offset, as {type_.text} has")
    last = sum(max(size - 1, 0) * stride for size, stride in zip(array.shape, strides))
    memory = np.zeros(offset + last + 1, array.dtype)
    in_bytes = [stride * array.itemsize for stride in strides]
    np.ndarray(array.shape, array.dtype, memory, offset * array.itemsize, in_bytes)[...] = array
    return memory


def _memref(shape: Shape, element: str, *details: str) -> str:
    return f"memref<{dimensions_text(shape)}{', '.join(filter(None, (element, *details)))}>"


class _Body:
    def __init__(self, input_file: int, output_file: int) -> None:
        self.lines: list[str] = []
        self._files = {"read": input_file, "write": output_file}

    def define(self, op: str) -> str:
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {op}")
        return name

    def _index(self, number: int) -> str:
        return self.define(f"arith.constant {number} : index")

    def _transfer(self, direction: str, buffer: str, buffer_type: str, byte_count: str) -> None:
        file = self.define(f"arith.constant {self._files[direction]} : i32")
        address = self.define(f"memref.extract_aligned_pointer_as_index {buffer} : {buffer_type} -> index")
        address, count = (self.define(f"arith.index_cast {value} : index to i64") for value in (address, byte_count))
        pointer = self.define(f"llvm.inttoptr {address} : i64 to !llvm.ptr")
        self.define(f"llvm.call @{LIBC}{direction}({file}, {pointer}, {count}) : (i32, !llvm.ptr, i64) -> i64")

    def begin_calls(self) -> None:
        cell = self.define("memref.alloc() : memref<index>")
        self._transfer("read", cell, "memref<index>", self._index(8))
        count = self.define(f"memref.load {cell}[] : memref<index>")
        self.lines.append(f"scf.for %call = {self._index(0)} to {count} step {self._index(1)} {{")

    def argument(self, type_: ArrayType, array: Array) -> str:
        memory, shape = laid_out(type_, array), array.shape
        flat_type = _memref(memory.shape, type_.element, type_.space)
        flat = self.define(f"memref.alloc() {{alignment = 64}} : {flat_type}")
        self._transfer("read", flat, flat_type, self._index(memory.nbytes))
        strides, offset = _strides(type_, shape), type_.offset or 0
        layout = f"strided<{strides}, offset: {offset}>" if type_.kind == "memref" else ""
        view_type = _memref(shape, type_.element, layout, type_.space)
        where = f"offset: [{offset}], sizes: {list(shape)}, strides: {strides}"
        view = self.define(f"memref.reinterpret_cast {flat} to {where} : {flat_type} to {view_type}")
        if type_.kind == "memref":
            return self.define(f"memref.cast {view} : {view_type} to {type_.text}")
        if type_.kind == "scalar":
            return self.define(f"memref.load {view}[] : {view_type}")
        if type_.kind == "vector":
            padding = self.define(f"ub.poison : {type_.element}")
            return self.define(
                f"vector.transfer_read {view}{self._origin(shape)}, {padding} : {view_type}, {type_.text}"
            )
        static = f"tensor<{dimensions_text(shape)}{type_.element}>"
        tensor = self.define(f"bufferization.to_tensor {view} restrict writable : {view_type} to {static}")
        return self.define(f"tensor.cast {tensor} : {static} to {type_.text}")

    def _origin(self, shape: Shape) -> str:
        return f"[{', '.join([self._index(0)] * len(shape))}]"

    def write_number(self, value: str, element: str) -> None:
        cell = self.define(f"memref.alloc() : memref<{element}>")
        self.lines.append(f"memref.store {value}, {cell}[] : memref<{element}>")
        self._transfer("write", cell, f"memref<{element}>", self._index(8))

    def write_output(self, value: str, type_: ArrayType) -> None:
        if type_.shape is None:
            raise CallingError(f"an output must have a rank, and {type_.text} has none")
        sizes = [
            self._index(size) if size is not None else self._size(value, type_, dimension)
            for dimension, size in enumerate(type_.shape)
        ]
        byte_count = self._index(type_.dtype.itemsize * math.prod(size for size in type_.shape if size is not None))
        dynamic = [name for name, size in zip(sizes, type_.shape) if size is None]
        for size in sizes:
            self.write_number(size, "index")
        for size in dynamic:
            byte_count = self.define(f"arith.muli {byte_count}, {size} : index")
        copy_type = _memref(type_.shape, type_.element)
        copy = self.define(f"memref.alloc({', '.join(dynamic)}) : {copy_type}")
        self.lines.append(self._copying(value, type_, copy, copy_type))
        self._transfer("write", copy, copy_type, byte_count)

    def _size(self, value: str, type_: ArrayType, dimension: int) -> str:
        return self.define(f"{type_.kind}.dim {value}, {self._index(dimension)} : {type_.text}")

    def _copying(self, value: str, type_: ArrayType, copy: str, copy_type: str) -> str:
        if type_.kind == "memref":
            return f"memref.copy {value}, {copy} : {type_.text} to {copy_type}"
        if type_.kind == "scalar":
            return f"memref.store {value}, {copy}[] : {copy_type}"
        if type_.kind == "vector":
            return f"vector.transfer_write {value}, {copy}{self._origin(type_.shape or ())} : {type_.text}, {copy_type}"
        return (
            f"bufferization.materialize_in_destination {value} in writable {copy} : ({type_.text}, {copy_type}) -> ()"
        )
