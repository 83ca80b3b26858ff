"""The back ends of the sweep. Each judges some probes together, and answers with a mark of the table."""

import os
import re
import subprocess
import sys
import tempfile
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np

from benchmarks.assembly import CHIPS, CompileError, assembly
from castopt.comparison.backends import BackendError
from castopt.comparison.program import read_program
from castopt.dialects.target_table import COMPILES, FAILS, RIGHT, WRONG
from tests.backends.sweep import gpu, triton, values
from tests.backends.sweep.probes import module_of


class Running:
    """A back end of `--compare`. Starting its compiler is slow, so it is given many probes at once."""

    takes_many = True

    def __init__(self, name, runner):
        self._name, self._runner = name, runner

    def version(self):
        if self._name == "mlir":
            return _mlir_version()
        package = {"xla": "jaxlib", "iree": "iree-base-compiler"}[self._name]
        return f"{package} {version(package)}"

    def judge(self, probes, suite):
        """One mark for each probe."""
        program = read_program(module_of(probes, suite, self._name))
        carriers = (values.encode(*operand) for probe in probes for operand in probe.inputs)
        inputs = [carrier.view(type_.dtype) for carrier, type_ in zip(carriers, program.arguments)]
        try:
            outputs = self._runner.run(program, [inputs], strict=True).outputs[0]
        except BackendError:
            return [FAILS] * len(probes)
        return [RIGHT if values.agree(found, *probe.result) else WRONG for found, probe in zip(outputs, probes)]


def _mlir_version():
    said = subprocess.run(["mlir-opt-22", "--version"], capture_output=True, text=True, check=True).stdout
    return "MLIR " + re.search(r"version (\S+)", said)[1]


class GpuLowering:
    """MLIR's own passes, down to PTX or GCN."""

    takes_many = True

    def __init__(self, target):
        self._target = target

    def version(self):
        return f"{_mlir_version()} for {CHIPS[self._target]}"

    def judge(self, probes, suite):
        try:
            assembly(gpu.kernels(probes), self._target)
        except CompileError:
            return [FAILS] * len(probes)
        return [COMPILES] * len(probes)


def _in_child(work):
    """Whether a function returns. These compilers may abort, and a fork costs less than importing them again."""
    sys.stdout.flush()
    if (child := os.fork()) == 0:
        status = 1
        try:
            for stream in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
            work()
            status = 0
        finally:
            os._exit(status)
    return os.waitpid(child, 0)[1] == 0


_TOSA_TO_LINALG = ("mlir-opt-22", "--pass-pipeline=builtin.module(func.func(tosa-to-linalg))")


class TorchLowering:
    takes_many = True

    def __init__(self, dialect):
        self._pipeline = f"builtin.module(torch-backend-to-{dialect}-backend-pipeline)"

    def version(self):
        return f"torch-mlir {version('torch-mlir')}"

    def judge(self, probes, suite):
        from torch_mlir import ir
        from torch_mlir.dialects import torch
        from torch_mlir.passmanager import PassManager

        def lower():
            with ir.Context() as context:
                context.enable_multithreading(False)
                torch.register_dialect(context)
                # The pipelines take no calls, so each probe is a public function, and `main` is left out.
                text = module_of(probes, suite, "").partition("}\n")[2].replace("func.func private", "func.func")
                module = ir.Module.parse(text)
                PassManager.parse("builtin.module(func.func(torch-decompose-complex-ops))").run(module.operation)
                PassManager.parse(self._pipeline).run(module.operation)
                if "tosa" in self._pipeline and "to.dtype" in text:  # not every tosa.cast can be lowered further
                    subprocess.run(_TOSA_TO_LINALG, input=str(module).encode(), check=True)

        return [COMPILES if _in_child(lower) else FAILS] * len(probes)


class TritonCompiler:
    """Compiles to a GPU's assembly, which needs no GPU."""

    takes_many = False

    def __init__(self, *target):
        self._target = target

    def version(self):
        return f"triton {version('triton')}"

    def judge(self, probes, suite):
        _import_triton()
        kernels = map(triton.block_kernel, probes)
        return [
            COMPILES if _in_child(lambda text=text: self.compile(text, ("ptx", "amdgcn"))) else FAILS
            for text in kernels
        ]

    def compile(self, kernel, last_stages):
        ir, compiler, make_backend = _import_triton()
        target = compiler.GPUTarget(*self._target)
        backend, context, stages = make_backend(target), ir.context(), {}
        options = backend.parse_options({"num_warps": 1, "enable_fp_fusion": False})
        ir.load_dialects(context)
        backend.load_dialects(context)
        with tempfile.NamedTemporaryFile("w", suffix=".ttir") as file:
            print(kernel, file=file, flush=True)
            code = ir.parse_mlir_module(file.name, context)
        code.context = context
        backend.add_stages(stages, options, compiler.Language.TRITON)
        metadata = {"target": target, **vars(options)}
        for name, stage in stages.items():
            code = stage(code, metadata)
            if name in last_stages:
                break
        return code


@cache
def _import_triton():
    from triton._C.libtriton import ir
    from triton.backends import compiler
    from triton.compiler.compiler import make_backend

    return ir, compiler, make_backend


# Calls a kernel for each element of the standard input, and writes the results to the standard output.
_CPU_MAIN = """
declare i64 @read(i32, ptr, i64)
declare i64 @write(i32, ptr, i64)
define void @main() {
  %in = alloca i64
  %out = alloca i64
  br label %next
next:
  %count = call i64 @read(i32 0, ptr %in, i64 READ)
  %is_over = icmp sle i64 %count, 0
  br i1 %is_over, label %end, label %convert
convert:
  call void @kernel(ptr %in, ptr %out, ptr null, ptr null)
  call i64 @write(i32 1, ptr %out, i64 WRITTEN)
  br label %next
end:
  ret void
}
"""


class TritonOnCpu(TritonCompiler):
    """Runs the LLVM IR that Triton writes for an AMD GPU, as its first thread."""

    def judge(self, probes, suite):
        _import_triton()
        with tempfile.TemporaryDirectory() as folder:
            return [self._judge(probe, Path(folder, "kernel")) for probe in probes]

    def _judge(self, probe, file):
        if not _in_child(lambda: file.write_text(self.compile(triton.scalar_kernel(probe), ("llir",)))):
            return FAILS
        given, wanted = values.encode(*probe.inputs[0]), values.encode(*probe.result)
        main = _CPU_MAIN.replace("READ", str(given.itemsize)).replace("WRITTEN", str(wanted.itemsize))
        try:
            imported = _output(["mlir-translate-22", "--import-llvm"], (_for_cpu(file.read_text()) + main).encode())
            file.write_bytes(re.sub(rb"module attributes .*", b"module {", imported))  # the runner lacks their dialect
            found = _output(["mlir-runner-22", "--entry-point-result=void", file], given.tobytes())
        except subprocess.CalledProcessError:
            return FAILS
        return RIGHT if values.agree(np.frombuffer(found, wanted.dtype), *probe.result) else WRONG


def _output(command, given):
    return subprocess.run(command, input=given, capture_output=True, check=True).stdout


def _for_cpu(code):
    """The kernel and the intrinsics of LLVM itself that it calls, without what is about the GPU."""
    body = re.search(r"^define .*?\{$(.*?)^\}", code, re.MULTILINE | re.DOTALL)[1]
    body = re.sub(r"(?:tail )?call i32 @llvm\.amdgcn\.workitem\.id\.x\(\)", "add i32 0, 0", body)
    body = re.sub(r".*@llvm\.amdgcn\.s\.setreg.*", "", body)  # a mode of the GPU's own conversions
    declared = re.findall(r"^declare [^@]*@llvm\.(?!amdgcn).*\)", code, re.MULTILINE)
    text = "\n".join(["define void @kernel(ptr %0, ptr %1, ptr %2, ptr %3) {", body, "}", *declared])
    return re.sub(r" addrspace\(\d+\)|, ![\w.]+ !\d+| #\d+", "", text)


def open_backends(runners):
    """By their names in the table. `runners` has a `Runner` for xla, iree and mlir-runner."""
    return {
        "mlir": Running("mlir", runners["mlir-runner"]),
        "xla": Running("xla", runners["xla"]),
        "iree": Running("iree", runners["iree"]),
        "torch-to-linalg": TorchLowering("linalg-on-tensors"),
        "torch-to-tosa": TorchLowering("tosa"),
        **{target: GpuLowering(target) for target in CHIPS},
        "sm_90": TritonCompiler("cuda", 90, 32),
        "gfx942": TritonCompiler("hip", "gfx942", 64),
        "gfx90a": TritonOnCpu("hip", "gfx90a", 64),
    }
