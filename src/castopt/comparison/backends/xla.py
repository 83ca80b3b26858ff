"""XLA's CPU back end, through jax."""

from __future__ import annotations

import os
import time
from collections.abc import Sequence

import jax
import jax.extend.backend
import jax.extend.mlir
import numpy as np
from jax.extend.mlir import ir
from jax.interpreters.mlir import make_ir_context

from castopt.comparison.backends import Call, CallingError, Setup
from castopt.comparison.program import Array, Program, encoded
from castopt.syntax.write.harness import DRIVER, static_driver, with_function

IS_FOR_ONE_SHAPE = True

_INHERITED_FLAGS = os.environ.get("XLA_FLAGS", "")


def compile_program(program: Program, inputs: Sequence[Array], strict: bool, setup: Setup) -> XlaExecutable:
    os.environ["XLA_FLAGS"] = " ".join([_INHERITED_FLAGS, *map(_quoted, setup.flags)]).strip()  # read as XLA starts
    _use_one_core()
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_enable_x64", True)
    _prepare_custom_calls(program)
    is_static = all(type_.shape == array.shape for type_, array in zip(program.arguments, inputs))
    code = encoded(program.text) if is_static and program.entry == "main" else _with_static_main(program, inputs)
    if not is_static:
        code = jax.extend.mlir.refine_polymorphic_shapes(code)
    return XlaExecutable(code, strict)


def _quoted(flag: str) -> str:
    """XLA reads quotes only around a value, and takes all other characters as they are."""
    name, _, value = flag.partition("=")
    needs_quotes = " " in value and " --" not in value and value[0] not in "'\""
    return f"{name}='{value}'" if needs_quotes else flag


def _use_one_core() -> None:
    """XLA starts a thread for each core, and threads that spin while they wait would count as CPU time."""
    if hasattr(os, "sched_setaffinity"):
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, [cores[os.getpid() % len(cores)]])


def _prepare_custom_calls(program: Program) -> None:
    """XLA crashes on those that need something of the process that wrote the program."""
    if any("python" in target and target.endswith("callback") for target in program.custom_calls):
        raise CallingError("it calls back into Python, as jax.debug.print does")
    if any(target.startswith("lapack_") for target in program.custom_calls):
        jax.jit(jax.numpy.linalg.cholesky).lower(np.eye(2))  # jax loads LAPACK when it first lowers a call to it


def _with_static_main(program: Program, inputs: Sequence[Array]) -> bytes:
    """XLA runs only `main`, and only on static shapes. So a new `main` calls the entry."""
    driver = static_driver(program.signature, [array.shape for array in inputs])
    with make_ir_context():
        module = ir.Module.parse(encoded(with_function(program.text, program.entry_end, driver)))
        functions = {op.name.value: op for op in module.body if op.operation.name == "func.func"}
        for name, function in functions.items():  # a public function would stay, with its dynamic shapes
            function.attributes["sym_visibility"] = ir.StringAttr.get("public" if name == DRIVER else "private")
        if "main" in functions:
            ir.SymbolTable.replace_all_symbol_uses("main", "castopt_old_main", module.operation)
            ir.SymbolTable.set_symbol_name(functions["main"], "castopt_old_main")
        ir.SymbolTable.set_symbol_name(functions[DRIVER], "main")
        return bytes(module.operation.get_asm(binary=True, enable_debug_info=True))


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
