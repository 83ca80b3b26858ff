"""XLA's CPU back end, through jax."""

from __future__ import annotations

import os
import re
import shlex
import time
from collections.abc import Sequence

import jax
import jax.extend.backend
import jax.extend.mlir
import numpy as np

from castopt.comparison.backends import Call, CallingError, Setup
from castopt.comparison.program import Array, Program, encoded

IS_FOR_ONE_SHAPE = True

_INHERITED_FLAGS = os.environ.get("XLA_FLAGS", "")


def compile_program(program: Program, inputs: Sequence[Array], strict: bool, setup: Setup) -> XlaExecutable:
    os.environ["XLA_FLAGS"] = f"{_INHERITED_FLAGS} {shlex.join(setup.flags)}".strip()  # read as XLA starts
    _use_one_core()
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_enable_x64", True)
    _prepare_custom_calls(program.text)
    is_static = all(type_.shape == array.shape for type_, array in zip(program.arguments, inputs))
    code = encoded(program.text if is_static and program.entry == "main" else _with_static_main(program, inputs))
    if not is_static:
        code = jax.extend.mlir.refine_polymorphic_shapes(code)
    return XlaExecutable(code, strict)


def _use_one_core() -> None:
    """XLA starts a thread for each core, and threads that spin while they wait would count as CPU time."""
    if hasattr(os, "sched_setaffinity"):
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, [cores[os.getpid() % len(cores)]])


def _prepare_custom_calls(text: str) -> None:
    """XLA crashes on those that need something of the process that wrote the program."""
    if re.search(r'[@"]xla_(?:ffi_)?(?:partitioned_)?python_\w*callback', text):
        raise CallingError("it calls back into Python, as jax.debug.print does")
    if re.search(r'[@"]lapack_', text):
        jax.jit(jax.numpy.linalg.cholesky).lower(np.eye(2))  # jax loads LAPACK when it first lowers a call to it


def _with_static_main(program: Program, inputs: Sequence[Array]) -> str:
    """XLA runs only `main`, and only on static shapes. So a new `main` calls the entry."""
    parameters, lines = [], []
    for index, (type_, array) in enumerate(zip(program.arguments, inputs)):
        static = f"tensor<{''.join(f'{size}x' for size in array.shape)}{type_.element}>"
        parameters.append(f"%given{index}: {static}")
        lines.append(f"%argument{index} = stablehlo.convert %given{index} : ({static}) -> {type_.text}")
    arguments = ", ".join(f"%argument{index}" for index in range(len(inputs)))
    results = ", ".join(f"%result{index}" for index in range(len(program.results)))
    takes, gives = (", ".join(type_.text for type_ in types) for types in (program.arguments, program.results))
    lines.append(f'{results} = func.call @"{program.entry}"({arguments}) : ({takes}) -> ({gives})')
    main = f"func.func @castopt_main({', '.join(parameters)}) -> ({gives}) {{ {' '.join(lines)}"
    text = program.with_function(f"{main} func.return {results} : {gives} }}")
    text = re.sub(r'(?:(?<=@)|(?<=sym_name = ))(?:main(?![\w$.-])|"main")', '"castopt_old_main"', text)
    # Public functions would stay, with their dynamic shapes.
    text = re.sub(r"func\.func\s+(?:public\s+)?@(?!castopt_main)", "func.func private @", text)
    text = text.replace('sym_visibility = "public"', 'sym_visibility = "private"')
    return text.replace("@castopt_main", "@main")


class XlaExecutable:
    def __init__(self, code: bytes, strict: bool) -> None:
        client = jax.extend.backend.get_backend("cpu")
        overrides = {"xla_allow_excess_precision": False} if strict else None
        options = jax.extend.backend.get_compile_options(1, 1, env_options_overrides=overrides)
        self._executable = client.compile_and_load(code, client.local_devices()[:1], options)
        needs = self._executable.get_compiled_memory_stats()
        self.size: int | None = None
        self.memory: int | None = needs.argument_size_in_bytes + needs.output_size_in_bytes + needs.temp_size_in_bytes

    def call_each(self, input_sets: Sequence[Sequence[Array]]) -> list[Call]:
        return [self._call(inputs) for inputs in input_sets]

    def _call(self, inputs: Sequence[Array]) -> Call:
        # Each call gets copies, since a program may take over the memory of an argument.
        placed = jax.block_until_ready([jax.numpy.array(array) for array in inputs])
        started = time.process_time()
        results = jax.block_until_ready(self._executable.execute(placed))
        seconds = time.process_time() - started
        return Call([np.array(result) for result in results], seconds)
