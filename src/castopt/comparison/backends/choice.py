"""The back ends by name: which programs each takes, and whether it is installed."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from typing import NamedTuple

from castopt.comparison.device import Device
from castopt.comparison.program import Program
from castopt.diagnostics import CompareError, UsageError, unknown_name

_STABLEHLO = frozenset({"stablehlo", "chlo", "mhlo", "sdy", "vhlo"})
_ONLY_IREE = frozenset({"torch", "torch_c", "tm_tensor", "util", "flow", "hal", "iree_linalg_ext", "iree_tensor_ext"})
_OLDEST_LLVM, _NEWEST_LLVM = 21, 30


class Backend(NamedTuple):
    name: str
    target: str  # the passes' option
    install: str  # a command
    is_installed: Callable[[], bool]
    takes: Callable[[Program], bool]
    skips_roundings: bool = False  # of its own accord, unless it is told to be strict
    reads_onnx: bool = False  # and no MLIR
    gpus: Mapping[str, str] = {}  # the kinds that it runs on, and what each needs

    def runs_on(self, device: Device) -> bool:
        return not device.is_gpu or device.kind in self.gpus

    def target_on(self, device: Device) -> str:
        """`xla-cpu` rests on what XLA does on a CPU alone."""
        return "portable" if device.is_gpu and self.target == "xla-cpu" else self.target


def mlir_tools() -> tuple[str, str] | None:
    """mlir-opt and mlir-runner of one version. Debian puts the version in their names."""
    for suffix in ("", *(f"-{version}" for version in range(_NEWEST_LLVM, _OLDEST_LLVM - 1, -1))):
        opt, runner = shutil.which(f"mlir-opt{suffix}"), shutil.which(f"mlir-runner{suffix}")
        if opt and runner:
            return opt, runner
    return None


def _has_iree() -> bool:
    return all(map(find_spec, ("iree", "iree.compiler", "iree.runtime")))


def _has_onnxruntime() -> bool:
    return all(map(find_spec, ("onnx", "onnxruntime")))


def _is_onnx(program: Program) -> bool:
    return program.save is not None


def _xla_takes(program: Program) -> bool:
    others = program.dialects & {"linalg", "tosa", "scf", "memref", "vector", "math", "shape", "tensor", *_ONLY_IREE}
    return bool(program.dialects & _STABLEHLO) and not others


def _iree_takes(program: Program) -> bool:
    """IREE compiles work on tensors. Scalars alone would run in its virtual machine, which has no narrow floats."""
    kinds = {type_.kind for type_ in (*program.arguments, *program.results)}
    has_tensors = bool(kinds & {"tensor", "!torch.vtensor"})
    return has_tensors and not kinds & {"memref", "vector"} and not program.dialects & {"memref", "llvm", "vector"}


def _runner_takes(program: Program) -> bool:
    return not program.dialects & (_STABLEHLO | _ONLY_IREE)


_XLA_GPUS = {
    "cuda": "NVIDIA's driver, and pip install 'jax[cuda13]' or 'jax[cuda12]'",
    "rocm": "ROCm 7, and pip install 'jax[rocm7-local]'",
}
_IREE_GPUS = {"cuda": "NVIDIA's driver, which has libcuda.so", "rocm": "ROCm's HIP runtime, which has libamdhip64.so"}
_ONNXRUNTIME_GPUS = {
    "cuda": "NVIDIA's driver, and pip install 'onnxruntime-gpu[cuda,cudnn]' in place of onnxruntime",
    "rocm": "ROCm with MIGraphX, and AMD's onnxruntime-migraphx in place of onnxruntime",
}

# In the order of preference.
BACKENDS = {
    row.name: row
    for row in (
        Backend("xla", "xla-cpu", "pip install jax", lambda: bool(find_spec("jax")), _xla_takes, True, gpus=_XLA_GPUS),
        Backend(
            "iree", "iree", "pip install iree-base-compiler iree-base-runtime", _has_iree, _iree_takes, gpus=_IREE_GPUS
        ),
        Backend(
            "onnxruntime",
            "portable",
            "pip install 'castopt[onnx]'",
            _has_onnxruntime,
            _is_onnx,
            True,
            True,
            gpus=_ONNXRUNTIME_GPUS,
        ),
        Backend("mlir-runner", "portable", "apt install mlir-22-tools", lambda: bool(mlir_tools()), _runner_takes),
    )
}


def backend_named(name: str, device: Device) -> Backend:
    if name not in BACKENDS:
        raise unknown_name("back end", name, BACKENDS)
    if not BACKENDS[name].runs_on(device):
        raise UsageError(f"the back end {name} does not run on {device.kind}")
    if not BACKENDS[name].is_installed():
        raise UsageError(f"the back end {name} is not installed: {BACKENDS[name].install}")
    return BACKENDS[name]


def check_format(backend: Backend, program: Program) -> None:
    if backend.reads_onnx and not _is_onnx(program):
        raise CompareError(f"{backend.name} runs only models that are read from .onnx files, and no MLIR")
    if _is_onnx(program) and not backend.reads_onnx:
        raise CompareError(f"{backend.name} does not run .onnx files; onnxruntime does")


def backends_for(program: Program, device: Device) -> list[Backend]:
    """Those that take the program and are installed; at least one."""
    suited = [
        backend for backend in BACKENDS.values() if backend.reads_onnx == _is_onnx(program) and backend.takes(program)
    ]
    if not suited:
        raise CompareError("no back end takes this mix of dialects and types; name one to try it, as in --compare=iree")
    if not (suited := [backend for backend in suited if backend.runs_on(device)]):
        raise CompareError(f"no back end that takes this program runs on {device.kind}")
    if installed := [backend for backend in suited if backend.is_installed()]:
        return installed
    ways = "; or ".join(f"for {backend.name}, {backend.install}" for backend in suited)
    raise CompareError(f"no back end that takes this program is installed: {ways}")
