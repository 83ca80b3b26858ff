"""XLA, through jax."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

import jax
import jax.extend.backend
import jax.extend.mlir
import numpy as np
from jax.extend.mlir import ir
from jax.interpreters.mlir import make_ir_context

from castopt.comparison.backends import Call, CallingError, NoDeviceError, Setup
from castopt.comparison.device import Device
from castopt.comparison.program import Array, Program, encoded
from castopt.syntax.write.harness import DRIVER, static_driver, with_function

IS_FOR_ONE_SHAPE = True

_INHERITED_FLAGS = os.environ.get("XLA_FLAGS", "")
_CONTRACTIONS = ("dot", "dot_general", "ragged_dot", "convolution", "dynamic_conv")


def compile_program(program: Program, inputs: Sequence[Array], strict: bool, setup: Setup) -> XlaExecutable:
    os.environ["XLA_FLAGS"] = " ".join([_INHERITED_FLAGS, *map(_quoted, setup.flags)]).strip()  # read as XLA starts
    client = _client(setup.device)
    jax.config.update("jax_enable_x64", True)
    _prepare_custom_calls(program)
    is_static = all(type_.shape == array.shape for type_, array in zip(program.arguments, inputs))
    code = encoded(program.text) if is_static and program.entry == "main" else _with_static_main(program, inputs)
    if not is_static:
        code = jax.extend.mlir.refine_polymorphic_shapes(code)
    if strict and setup.device.is_gpu:
        code = _without_tf32(code)
    return XlaExecutable(client, code, strict, setup)


def _client(device: Device) -> Any:
    """jax falls back to the CPU, unless it is given only one platform."""
    jax.config.update("jax_platforms", device.kind)
    if not device.is_gpu:
        _use_one_core()
        return jax.extend.backend.get_backend("cpu")
    jax.config.update(f"jax_{device.kind}_visible_devices", str(device.ordinal))
    # By default XLA takes three quarters of the GPU's memory at once, and the caller may have done so already.
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    try:
        return jax.extend.backend.get_backend(device.kind)
    except AssertionError:  # jax skips CUDA if there is no NVIDIA device file, and then asserts that it has a platform
        raise NoDeviceError("jax sees no such GPU") from None
    except RuntimeError as error:
        raise NoDeviceError(str(error).partition(" (set JAX_PLATFORMS")[0]) from None


def _without_tf32(code: bytes) -> bytes:
    """On a GPU, a contraction rounds its f32 inputs to TF32 unless its precision is HIGHEST. No flag changes that."""

    def visit(op: Any) -> Any:
        dialect, _, name = op.name.partition(".")
        if name in _CONTRACTIONS:
            op.attributes["precision_config"] = ir.ArrayAttr.get(
                [ir.Attribute.parse(f"#{dialect}<precision HIGHEST>")] * 2
            )
            if "algorithm" in op.attributes:  # it may name TF32 or bf16 itself
                del op.attributes["algorithm"]
        return ir.WalkResult.ADVANCE

    with make_ir_context():
        module = ir.Module.parse(code)
        module.operation.walk(visit)
        return bytes(module.operation.get_asm(binary=True, enable_debug_info=True))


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
    def __init__(self, client: Any, code: bytes, strict: bool, setup: Setup) -> None:
        self._clock = setup.clock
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
        started = self._clock()
        results = jax.block_until_ready(self._executable.execute(placed))
        seconds = self._clock() - started
        return Call([np.array(result) for result in results], seconds)
