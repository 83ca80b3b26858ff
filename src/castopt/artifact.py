"""Turns MLIR bytecode, and StableHLO portable artifacts, into text with whichever installed package can."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from io import BytesIO
from typing import BinaryIO

from castopt.diagnostics import Source, printable

# MLIR bytecode starts with a magic number, its version, and the name of what wrote it.
_MAGIC, _PORTABLE = b"ML\xefR", b"StableHLO_v"
_HEAD_BYTES = 32

_READ_PORTABLE = """
import sys
from jax.extend.mlir import deserialize_portable_artifact
from jax.interpreters.mlir import make_ir_context
with make_ir_context() as context:
    module = deserialize_portable_artifact(sys.stdin.buffer.read(), context)
    module.operation.print(file=sys.stdout.buffer, binary=True)
"""
# A reader that lacks an op's dialect would misread the op's properties, so it must refuse the file.
_READ_BYTECODE = """
import sys
context.allow_unregistered_dialects = False
try:
    module = ir.Module.parse(sys.stdin.buffer.read(), context)
except ir.MLIRError as error:
    sys.exit(next((found.message for found in error.error_diagnostics), str(error)))
module.operation.print(file=sys.stdout.buffer, binary=True, enable_debug_info=True)
"""
# Each package with the module that shows it to be installed, and the code that makes its `ir` and `context`.
_PACKAGES = (
    ("IREE", "iree.compiler", "from iree.compiler import ir; context = ir.Context()"),
    (
        "torch-mlir",
        "torch_mlir",
        "from torch_mlir import ir; from torch_mlir.dialects import torch\n"
        "context = ir.Context(); torch.register_dialect(context)",
    ),
    ("jax", "jax", "from jax.interpreters.mlir import ir, make_ir_context; context = make_ir_context()"),
)
# Debian puts the version in the name. A newer MLIR reads what an older one wrote.
_PROGRAMS = ("iree-opt", "torch-mlir-opt", "stablehlo-opt", "mlir-opt", *(f"mlir-opt-{n}" for n in range(30, 15, -1)))

_FOR_PORTABLE = "pip install jax, or turn it into text first: stablehlo-translate --deserialize FILE -o FILE.mlir"
_FOR_BYTECODE = (
    "install the package that wrote it, in that version or a later one: "
    "pip install iree-base-compiler, torch-mlir or jax, or put its mlir-opt on PATH"
)

Reader = tuple[str, list[str]]  # a name, and a command that turns its input into text


def is_bytecode(file: BinaryIO) -> bool:
    return _head(file).startswith(_MAGIC)


def as_text(file: BinaryIO, name: str) -> BinaryIO:
    """Any other file comes back as it is. Readers run in a child process, since damaged bytecode can crash them."""
    if not is_bytecode(file):
        return file
    import subprocess

    is_portable = _PORTABLE in _head(file)
    data, refusals = file.read(), dict[str, str]()
    for reader, command in _portable_readers() if is_portable else _bytecode_readers():
        done = subprocess.run(command, input=data, capture_output=True, check=False)
        if done.returncode == 0:
            return BytesIO(done.stdout)
        refusals[reader] = _reason(done.stderr) if done.returncode > 0 else "its reader crashed"
    raise Source(name, "").error(0, _why_unread(is_portable, refusals))


def _head(file: BinaryIO) -> bytes:
    position = file.tell()
    head = file.read(_HEAD_BYTES)
    file.seek(position)
    return head


def _portable_readers() -> Iterator[Reader]:
    if _is_installed("jax"):
        yield "jax", [sys.executable, "-P", "-c", _READ_PORTABLE]


def _bytecode_readers() -> Iterator[Reader]:
    import shutil

    for name, module, preamble in _PACKAGES:
        if _is_installed(module):
            yield name, [sys.executable, "-P", "-c", preamble + _READ_BYTECODE]
    for name in _PROGRAMS:
        if path := shutil.which(name):
            yield name, [path, "--mlir-print-debuginfo"]


def _is_installed(module: str) -> bool:
    from importlib.util import find_spec

    return all(map(find_spec, (module.partition(".")[0], module)))


def _reason(stderr: bytes) -> str:
    """A tool's first error, or else the last line, which is where Python says what went wrong."""
    lines = stderr.decode(errors="replace").strip().splitlines() or ["it gave no reason"]
    errors = (line.partition(" error: ")[2] for line in lines if " error: " in line)
    return printable(next(errors, lines[-1]))


def _why_unread(is_portable: bool, refusals: dict[str, str]) -> str:
    if is_portable and refusals:
        return f"jax cannot read this StableHLO portable artifact: {refusals['jax']}"
    if is_portable:
        return f"this is a StableHLO portable artifact; to read it, {_FOR_PORTABLE}"
    tried = "".join(f"; {reader} cannot read it: {reason}" for reader, reason in refusals.items())
    return f"this is MLIR bytecode{tried}; to read it, {_FOR_BYTECODE}"
