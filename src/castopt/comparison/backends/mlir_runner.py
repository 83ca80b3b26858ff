"""Upstream MLIR: mlir-opt lowers the program to loops, and mlir-runner compiles and runs them."""

from __future__ import annotations

import math
import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from castopt.comparison.backends import BackendError, Call, CallingError, Setup, gist, run_tool, with_defaults
from castopt.comparison.backends.choice import mlir_tools
from castopt.comparison.backends.mlir_driver import DRIVER, LIBC, driver, laid_out
from castopt.comparison.program import Array, Program, encoded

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
# The lowering leaves these flags on the LLVM casts, where mlir-runner refuses them.
_FAST_MATH_OF_A_CAST = re.compile(r"""(\barith\.(?:extf|truncf)\s[^:"\n]*?)\s*\bfastmath<[^<>]*>""")
_LIBRARIES = ("runner_utils", "c_runner_utils")
_NO_FLUSHING = "--mattr=-avx512bf16,-avxneconvert"  # these instructions turn subnormal bf16 values into zero
_CLOCKS_PER_SECOND = 1e6
_INDEX_WIDTH = 64


def compile_program(program: Program, inputs: Sequence[Array], strict: bool, setup: Setup) -> RunnerExecutable:
    if program.index_width not in (None, _INDEX_WIDTH):
        raise CallingError(f"its data layout gives index {program.index_width} bits, and here it has {_INDEX_WIDTH}")
    return RunnerExecutable(program, inputs, setup.flags)


def _lowered(opt: str, text: str) -> bytes:
    pipeline = f"--pass-pipeline=builtin.module({','.join(_LOWERING)})"
    return run_tool([opt, pipeline], encoded(_FAST_MATH_OF_A_CAST.sub(r"\1", text)))


def _for_the_runner(lowered: str) -> bytes:
    """Takes the data layout away, as mlir-runner lacks its dialect, and gives libc's functions their own names."""
    lowered = re.sub(r"(?m)^(module .*?)attributes \{.*\bdlti\..*\} \{$", r"\1{", lowered)
    for name in re.findall(rf"llvm\.func @{LIBC}(\w+)", lowered):
        if re.search(rf"(?m)llvm\.func (?:\w+ )*@{name}\(.*\{{$", lowered):
            lowered = re.sub(rf"@{name}(?![\w$.-])", f"@castopt_own_{name}", lowered)
        elif f"@{name}(" in lowered:  # the program declares it too
            lowered = re.sub(rf"llvm\.func @{LIBC}{name}\(.*", "", lowered)
    return lowered.replace(f"@{LIBC}", "@").encode()


class RunnerExecutable:
    """Each row of calls is a process, which reads the inputs from one file and writes the outputs to another."""

    def __init__(self, program: Program, inputs: Sequence[Array], flags: Sequence[str]) -> None:
        self.size: int | None = None
        self.memory: int | None = None
        self._program = program
        self._inputs, self._outputs = (tempfile.TemporaryFile(buffering=0) for _ in range(2))  # noqa: SIM115
        opt, runner = mlir_tools() or ("mlir-opt", "mlir-runner")
        text = program.with_function(driver(program, inputs, self._inputs.fileno(), self._outputs.fileno()))
        try:
            self._lowered = _for_the_runner(_lowered(opt, text).decode())
        except BackendError as error:
            _lowered(opt, program.text)  # raises if the fault is the program's own
            raise CallingError(gist(str(error)).partition("\n")[0].partition("error: ")[2] or str(error)) from None
        folder = Path(runner).resolve().parents[1] / "lib"
        libraries = [str(path) for name in _LIBRARIES for path in sorted(folder.glob(f"libmlir_{name}.*"))[:1]]
        defaults = [] if any(flag.lstrip("-").startswith("O") for flag in flags) else ["-O1"]
        defaults += [_NO_FLUSHING] if os.uname().machine == "x86_64" else []
        self._command = [runner, "-e", DRIVER, "--entry-point-result=void", *with_defaults(flags, defaults)]
        self._command += [f"--shared-libs={library}" for library in libraries]

    def call_each(self, input_sets: Sequence[Sequence[Array]]) -> list[Call]:
        for file in (self._inputs, self._outputs):
            file.seek(0)
            file.truncate()
        np.array(len(input_sets), np.int64).tofile(self._inputs)
        for inputs in input_sets:
            for type_, array in zip(self._program.arguments, inputs):
                laid_out(type_, array).tofile(self._inputs)
        self._inputs.seek(0)
        run_tool(self._command, self._lowered, [self._inputs.fileno(), self._outputs.fileno()])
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
