"""Verifying, lowering and running IR with the real MLIR tools."""

import re
import shutil
import subprocess
from pathlib import Path

# No pass here folds, because mlir-opt's folds are not all exact.
TO_LLVM = [
    "convert-elementwise-to-linalg",
    # With copy-before-write, MLIR 22 reads uninitialised memory at each call, and may crash or hang.
    "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops}",
    "convert-linalg-to-loops",
    "scf-forall-to-for",
    "convert-vector-to-scf",
    "expand-strided-metadata",
    "lower-affine",
    "convert-scf-to-cf",
    "convert-vector-to-llvm",
    "convert-math-to-llvm",
    "convert-math-to-libm",
    "convert-to-llvm",
    "reconcile-unrealized-casts",
]


def tool(command, text):
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False, timeout=120)
    assert done.returncode == 0, done.stderr[:3000]
    return done.stdout


def verify(text, *flags):
    return tool(["mlir-opt-22", "--allow-unregistered-dialect", *flags], text)


def accepted(chunks, *flags):
    """For each chunk, whether mlir-opt takes it."""
    command = ["mlir-opt-22", "--allow-unregistered-dialect", "--split-input-file", *flags]
    done = subprocess.run(command, input="\n// -----\n".join(chunks), capture_output=True, text=True, check=False)
    if done.returncode >= 0:
        return [bool(part.strip()) for part in done.stdout.split("// -----\n")]
    # One chunk crashed it, and took the answers for the later ones along.
    half = len(chunks) // 2
    return accepted(chunks[:half], *flags) + accepted(chunks[half:], *flags) if half else [False]


def count_casts(text):
    return len(re.findall(r"arith\.(?:ext|trunc|index_cast)|tensor\.cast", text))


def lower(text):
    return verify(text, f"--pass-pipeline=builtin.module({','.join(TO_LLVM)})")


def run(text, optimization="-O0", result="void"):
    """What the module's @main prints."""
    libraries = Path(shutil.which("mlir-runner-22")).resolve().parents[1] / "lib"
    shared = ",".join(str(next(libraries.glob(f"libmlir_{name}_utils.so*"))) for name in ("runner", "c_runner"))
    flags = [optimization, f"--entry-point-result={result}", f"--shared-libs={shared}"]
    # Instructions that flush subnormal bf16 values are turned off.
    return tool(["mlir-runner-22", *flags, "--mattr=-avx512bf16,-avxneconvert"], lower(text))


def printed_integers(output):
    """One list for each buffer that was printed."""
    return [
        [int(word) for word in re.findall(r"-?\d+", data)]
        for data in re.findall(r"data = \n(.*?\])\n(?!\s)", output, re.S)
    ]


class Driver:
    """Writes a @main, which castopt leaves alone, that calls functions and prints the bits of their results."""

    def __init__(self):
        self._lines = []

    def _define(self, text):
        name = f"%v{len(self._lines)}"
        self._lines.append(f"{name} = {text}")
        return name

    def constant(self, values, type_):
        values = re.sub(r"(?<![\w.])(\d)e-", r"\1.0e-", str(values))  # MLIR wants a point in 1e-05
        return self._define(f"arith.constant {values if type_ in ('i1', 'index') else f'dense<{values}>'} : {type_}")

    def call(self, function, arguments, argument_types, result_types):
        names = [f"%r{len(self._lines)}_{index}" for index in range(len(result_types))]
        signature = f"({', '.join(argument_types)}) -> ({', '.join(result_types)})"
        self._lines.append(f"{', '.join(names)} = func.call @{function}({', '.join(arguments)}) : {signature}")
        for name, type_ in zip(names, result_types, strict=True):
            self._print(name, *re.fullmatch(r"tensor<((?:\d+x)*)(\w+)>", type_).groups())

    def _print(self, value, shape, element):
        width = re.search(r"\d+", element)[0]
        if element[0] != "i":
            value = self._define(f"arith.bitcast {value} : tensor<{shape}{element}> to tensor<{shape}i{width}>")
        if width != "64":
            value = self._define(f"arith.extui {value} : tensor<{shape}i{width}> to tensor<{shape}i64>")
        value = self._define(f"bufferization.to_buffer {value} : tensor<{shape}i64> to memref<{shape}i64>")
        unranked = self._define(f"memref.cast {value} : memref<{shape}i64> to memref<*xi64>")
        self._lines.append(f"func.call @printMemrefI64({unranked}) : (memref<*xi64>) -> ()")

    def text(self):
        body = "".join(f"  {line}\n" for line in self._lines)
        main = f"func.func @main() attributes {{castopt.keep}} {{\n{body}  return\n}}\n"
        return f"func.func private @printMemrefI64(memref<*xi64>) attributes {{llvm.emit_c_interface}}\n{main}"
