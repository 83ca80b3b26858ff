"""Compiles a `gpu.module` to PTX or GCN with MLIR's own passes, and counts what is in it. That needs no GPU."""

import re
import shutil
import subprocess
from typing import NamedTuple

CHIPS = {"nvvm": "sm_80", "rocdl": "gfx942"}

_TO_LOOPS = (
    "--test-gpu-subgroup-reduce-lowering=expand-to-shuffles",  # MLIR 22 has no other pass that lowers subgroup_reduce
    "--convert-vector-to-scf=full-unroll",
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-scf-to-cf",
)
_TO_LLVM = {
    "nvvm": (
        "--nvvm-attach-target=chip={} features=+ptx80 O=3",
        "--convert-nvgpu-to-nvvm",
        "--convert-vector-to-llvm",
        "--convert-gpu-to-nvvm",
    ),
    "rocdl": (
        "--rocdl-attach-target=chip={} O=3",
        "--convert-arith-to-amdgpu=chipset={}",
        "--convert-vector-to-llvm",
        "--convert-gpu-to-rocdl=chipset={}",
    ),
}
_LAST = ("--convert-to-llvm", "--reconcile-unrealized-casts")
# The vendors' math libraries do not come with MLIR, so the hardware's own instructions stand in for these functions.
# Any other is renamed, and stays a call.
_LIBRARY = {
    "__nv_exp2f": "llvm.nvvm.ex2.approx.f32",
    "__nv_rsqrtf": "llvm.nvvm.rsqrt.approx.f",
    "__nv_fmaxf": "llvm.maxnum.f32",
    "__ocml_exp2_f32": "llvm.amdgcn.exp2.f32",
    "__ocml_rsqrt_f32": "llvm.amdgcn.rsq.f32",
}


class CompileError(Exception):
    pass


class Counts(NamedTuple):
    conversions: int  # instructions that convert between two floats
    registers: int
    scratch: int  # bytes of a thread's stack, which hold its spills too


def _run(command, text):
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if done.returncode:
        raise CompileError(done.stderr)
    return done


def assembly(kernel, target, chip=None):
    lowering = [flag.format(chip or CHIPS[target]) for flag in _TO_LLVM[target]]
    text = _run(["mlir-opt-22", *_TO_LOOPS, *lowering, *_LAST], kernel).stdout
    text = re.sub(r"(?<=@)__\w+", lambda name: _LIBRARY.get(name[0], name[0][2:]), text)
    text = re.sub(r"rocdl\.workgroup\.dim\..*", "llvm.mlir.constant(8 : i32) : i32", text)  # a call of AMD's library
    binary = _run(["mlir-opt-22", "--gpu-module-to-binary=format=isa"], text).stdout
    escaped = re.search(r'assembly = "(.*?)"', binary)[1]
    return re.sub(r"\\([0-9A-F]{2})", lambda code: chr(int(code[1], 16)), escaped)


def counts(kernel, target):
    code = assembly(kernel, target)
    return _of_ptx(code) if target == "nvvm" else _of_gcn(code)


def _of_ptx(code):
    """PTX has as many registers as it likes, so NVIDIA's assembler is asked what the GPU's own code needs."""
    conversions = re.findall(r"\bcvt(?:\.\w+)*\.b?f\d+(?:x2)?\.b?f\d+\b", code)
    if not shutil.which("ptxas"):
        raise CompileError("ptxas is missing: install CUDA's compiler, and put it on PATH")
    said = _run(["ptxas", "-v", f"-arch={CHIPS['nvvm']}", "-o", "/dev/null", "-"], code).stderr
    return Counts(len(conversions), _number(r"Used (\d+) registers", said), _number(r"(\d+) bytes stack frame", said))


def _of_gcn(code):
    conversions = re.findall(r"\bv_cvt_(?:pk\w*_)?b?f\d+_b?f\d+", code)
    registers, scratch = (_number(rf"\.{name}: +(\d+)", code) for name in ("vgpr_count", "private_segment_fixed_size"))
    return Counts(len(conversions), registers, scratch)


def _number(pattern, text):
    return int(re.search(pattern, text)[1])
