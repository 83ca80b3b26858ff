"""Upstream MLIR: mlir-opt lowers the program to loops, and mlir-runner compiles and runs them."""

from __future__ import annotations

import math
import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from castopt.comparison.backends import BackendError, Call, CallingError, Setup, ending, gist, with_defaults
from castopt.comparison.backends.choice import mlir_tools
from castopt.comparison.program import Array, ArrayType, Program, encoded
from castopt.ir.types import Shaped
from castopt.syntax.write import harness

IS_FOR_ONE_SHAPE = True

# There is no canonicalize here: it would fold the casts that are to be compared, and not always exactly.
_LOWERING = (
    "func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor,tosa-to-scf)",
    "convert-elementwise-to-linalg",
    "func.func(lower-vector-mask)",
    "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops}",
    "convert-bufferization-to-memref",
    "convert-linalg-to-loops",
    "scf-forall-to-for",
    "func.func(lower-vector-multi-reduction)",
    "convert-vector-to-scf{full-unroll}",
    "memref-expand",
    "expand-strided-metadata",
    "lower-affine",
    "convert-scf-to-cf",
    "convert-vector-to-llvm",
    "convert-complex-to-standard",
    "convert-math-to-llvm",
    "convert-math-to-libm",
    "convert-to-llvm",
    "reconcile-unrealized-casts",
)
_LIBRARIES = ("runner_utils", "c_runner_utils")
_NO_FLUSHING = "--mattr=-avx512bf16,-avxneconvert"  # these instructions turn subnormal bf16 values into zero
_CLOCKS_PER_SECOND = 1e6
_INDEX_WIDTH = 64


def compile_program(program: Program, inputs: Sequence[Array], strict: bool, setup: Setup) -> RunnerExecutable:
    if program.index_width not in (None, _INDEX_WIDTH):
        raise CallingError(f"its data layout gives index {program.index_width} bits, and here it has {_INDEX_WIDTH}")
    if unranked := next((type_ for type_ in program.outputs if type_.shape is None), None):
        raise CallingError(f"an output must have a rank, and {unranked.text} has none")
    return RunnerExecutable(program, inputs, setup.flags)


def _lowered(opt: str, text: str) -> bytes:
    pipeline = f"--pass-pipeline=builtin.module({','.join(_LOWERING)})"
    return _run_tool([opt, pipeline], encoded(harness.before_lowering(text)))


def _run_tool(command: Sequence[str], data: bytes, files: Sequence[int] = ()) -> bytes:
    """What a program prints when given `data`. It inherits the open `files`."""
    done = subprocess.run(command, input=data, capture_output=True, pass_fds=files, check=False)
    if done.returncode:
        tool, message = command[0].rpartition("/")[2], done.stderr.decode(errors="replace")
        is_told = done.returncode > 0 and message.strip()
        raise BackendError(message if is_told else f"{tool} {ending(done.returncode)}")
    return done.stdout


def _stored(argument: ArrayType, array: Array) -> harness.Stored:
    """With the offset and strides that the type states, and otherwise the least that keep the rows apart."""
    stated, offset = (isinstance(argument.type, Shaped) and argument.type.container.layout) or (None, 0)
    strides, span = list[int](), 1
    for size, stride in reversed(list(zip(array.shape, stated or [None] * array.ndim))):
        strides.insert(0, stride or span)
        span = max(span, strides[0] * size)
    if min([offset or 0, *strides]) < 0:
        raise CallingError(f"an argument cannot have a negative stride or offset, as {argument.text} has")
    last = sum(max(size - 1, 0) * stride for size, stride in zip(array.shape, strides))
    return harness.Stored(array.shape, strides, offset or 0, (offset or 0) + last + 1, array.itemsize)


def _laid_out(stored: harness.Stored, array: Array) -> Array:
    memory, in_bytes = np.zeros(stored.extent, array.dtype), [stride * array.itemsize for stride in stored.strides]
    np.ndarray(array.shape, array.dtype, memory, stored.offset * array.itemsize, in_bytes)[...] = array
    return memory


class RunnerExecutable:
    """Each row of calls is a process, which reads the inputs from one file and writes the outputs to another."""

    def __init__(self, program: Program, inputs: Sequence[Array], flags: Sequence[str]) -> None:
        self.size: int | None = None
        self.memory: int | None = None
        self._program = program
        self._inputs, self._outputs = (tempfile.TemporaryFile(buffering=0) for _ in range(2))  # noqa: SIM115
        opt, runner = mlir_tools() or ("mlir-opt", "mlir-runner")
        self._stored = list(map(_stored, program.arguments, inputs))
        self._files = self._inputs.fileno(), self._outputs.fileno()
        sizes = [type_.dtype.itemsize for type_ in program.results]
        driver = harness.file_driver(program.signature, self._stored, sizes, self._files)
        text = harness.with_function(program.text, program.entry_end, driver)
        try:
            self._lowered = harness.after_lowering(_lowered(opt, text).decode()).encode()
        except BackendError as error:
            _lowered(opt, program.text)  # raises if the fault is the program's own
            raise CallingError(gist(str(error)).partition("\n")[0].partition("error: ")[2] or str(error)) from None
        folder = Path(runner).resolve().parents[1] / "lib"
        libraries = [str(path) for name in _LIBRARIES for path in sorted(folder.glob(f"libmlir_{name}.*"))[:1]]
        defaults = [] if any(flag.lstrip("-").startswith("O") for flag in flags) else ["-O1"]
        defaults += [_NO_FLUSHING] if os.uname().machine == "x86_64" else []
        self._command = [runner, "-e", harness.DRIVER, "--entry-point-result=void", *with_defaults(flags, defaults)]
        self._command += [f"--shared-libs={library}" for library in libraries]

    def call_each(self, input_sets: Sequence[Sequence[Array]]) -> list[Call]:
        for file in (self._inputs, self._outputs):
            file.seek(0)
            file.truncate()
        np.array(len(input_sets), np.int64).tofile(self._inputs)
        for inputs in input_sets:
            for stored, array in zip(self._stored, inputs):
                _laid_out(stored, array).tofile(self._inputs)
        self._inputs.seek(0)
        _run_tool(self._command, self._lowered, self._files)
        self._outputs.seek(0)
        return [self._read_call() for _ in input_sets]

    def _read_call(self) -> Call:
        clocks = self._read(np.dtype(np.int64), [])
        outputs = []
        for type_ in self._program.outputs:
            shape = self._read(np.dtype(np.int64), [len(type_.shape or ())])
            outputs.append(self._read(type_.dtype, shape.tolist()))
        return Call(outputs, float(clocks) / _CLOCKS_PER_SECOND)

    def _read(self, dtype: np.dtype[np.generic], shape: list[int]) -> Array:
        values = np.fromfile(self._outputs, dtype, math.prod(shape))
        if values.size != math.prod(shape):
            raise BackendError("the program ended before it gave its results")
        return values.reshape(shape)
