"""Input that is not text. MLIR bytecode and ONNX become text with the help of a package, and the rest is refused."""

from __future__ import annotations

import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from io import BytesIO
from typing import BinaryIO, NamedTuple

from castopt.diagnostics import InputError, Source, printable
from castopt.syntax.blobs import Blobs, read_source

# MLIR bytecode starts with a magic number, its version, and the name of what wrote it.
_MAGIC, _PORTABLE = b"ML\xefR", b"StableHLO_v"
_HEAD_BYTES = 1024
# An ONNX model starts with the version of its format, and then the tag of another field.
_ONNX_START = rb"\x08[\x01-\x1f][\x12\x1a\x22\x28\x32\x3a\x42]"

# How each kind of file starts, and what to say about it.
_NOT_TEXT = {
    rb"\xff\xfe\0\0|\0\0\xfe\xff": "UTF-32; save it as UTF-8",
    rb"\xff\xfe|\xfe\xff|(?:[\t-~]\0){4}|(?:\0[\t-~]){4}": "UTF-16; save it as UTF-8",
    rb"\x1f\x8b": "a gzip file; unpack it first",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": "a compressed file; unpack it first",
    rb"PK\x03\x04|.{257}ustar[\0 ][0 ]": "an archive, or a model that has not been exported to MLIR",
}
_STRING_OR_COMMENT = rb'"(?:[^"\\\r\n]|\\.)*"?|//[^\r\n]*'
# MLIR reads NUL as white space, and ESC starts a colour code, for which the parser has a message of its own.
_CONTROL_CHARACTER = rb"[\x01-\x08\x0e-\x1a\x1c-\x1f]"

_READ_PORTABLE = """
import sys
from jax.extend.mlir import deserialize_portable_artifact
from jax.interpreters.mlir import make_ir_context
with make_ir_context() as context:
    module = deserialize_portable_artifact(sys.stdin.buffer.read(), context)
    module.operation.print(file=sys.stdout.buffer, binary=True)
"""
# This takes the flags of mlir-opt.
# A reader that lacks an op's dialect would misread the op's properties, so it must refuse the file.
_READ_BYTECODE = """
import sys
context.allow_unregistered_dialects = False
try:
    module = ir.Module.parse(sys.stdin.buffer.read(), context)
except ir.MLIRError as error:
    sys.exit(next((found.message for found in error.error_diagnostics), str(error)))
if "--emit-bytecode" in sys.argv:
    module.operation.write_bytecode(sys.stdout.buffer)
else:
    generic = "--mlir-print-op-generic" in sys.argv
    module.operation.print(file=sys.stdout.buffer, binary=True, enable_debug_info=True, print_generic_op_form=generic)
"""
# Each entry has a package's name, a module that shows it is installed, and code that defines `ir` and `context`.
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
# Debian puts the version in the name of mlir-opt. Newer ones come first, since they read what older ones wrote.
_PROGRAMS = ("iree-opt", "torch-mlir-opt", "stablehlo-opt", "mlir-opt", *(f"mlir-opt-{n}" for n in range(30, 15, -1)))

_FOR_PORTABLE = "pip install jax, or turn it into text first: stablehlo-translate --deserialize FILE -o FILE.mlir"
_FOR_BYTECODE = (
    "install the package that wrote it, in that version or a later one: "
    "pip install iree-base-compiler, torch-mlir or jax, or put its mlir-opt on PATH"
)

# The dialects whose custom form differs between current tools, as they stand in the bytecode's table of strings.
_DIALECTS_OF_VARYING_SYNTAX = (b"\0tosa\0",)


class _Reader(NamedTuple):
    """A command that reads bytecode. It runs in a child process, since damaged bytecode can crash it."""

    name: str
    command: list[str]

    def run(self, data: bytes, refusals: dict[str, str], *flags: str) -> bytes | None:
        """The command's output for `data`. If it fails, the reason is added to `refusals`."""
        done = subprocess.run([*self.command, *flags], input=data, capture_output=True, check=False)
        if done.returncode == 0:
            return done.stdout
        refusals[self.name] = _reason(done.stderr) if done.returncode > 0 else "its reader crashed"
        return None


def is_bytecode(file: BinaryIO) -> bool:
    return _head(file).startswith(_MAGIC)


def has_onnx_name(path: str | None) -> bool:
    return path is not None and path.lower().endswith(".onnx")


def is_onnx(file: BinaryIO, path: str | None) -> bool:
    return has_onnx_name(path) or re.match(_ONNX_START, _head(file)) is not None


def read_input(file: BinaryIO, name: str, path: str | None) -> tuple[Source, Blobs]:
    """The text of a file in any format that castopt reads. `path` says where it lies, if it is on a disk."""
    if not is_onnx(file, path):
        return read_source(as_text(file, name), name)
    try:
        from castopt.onnx.model import OnnxModel
    except ImportError as error:
        message = f"to read an ONNX model, pip install 'castopt[onnx]' ({error})"
        raise Source(name, "").error(0, message) from None
    model = OnnxModel(file, name, path)
    return model.source, model


def why_not_onnx(name: str) -> InputError:
    return Source(name, "").error(0, "this is MLIR, and only a model that was read from ONNX can be written as .onnx")


def as_text(file: BinaryIO, name: str) -> BinaryIO:
    """The file itself if it is text, or else the text of its bytecode. Raises `InputError` if it is neither."""
    if not is_bytecode(file):
        if kind := _binary_kind(_head(file)):
            raise Source(name, "").error(0, f"this is not MLIR text: it is {kind}")
        return file
    data, refusals = file.read(), dict[str, str]()
    is_portable = _PORTABLE in _producer(data)
    text = _portable_text(data, refusals) if is_portable else _bytecode_text(data, refusals)
    if text is None:
        raise Source(name, "").error(0, _why_unread(is_portable, refusals))
    return BytesIO(text)


def _portable_text(data: bytes, refusals: dict[str, str]) -> bytes | None:
    return _Reader("jax", _python(_READ_PORTABLE)).run(data, refusals) if _is_installed("jax") else None


def _bytecode_text(data: bytes, refusals: dict[str, str]) -> bytes | None:
    """The text in a syntax that the writer of the bytecode reads.

    The file names only the writer's version of MLIR, which IREE and torch-mlir may share though their syntax differs.
    So the writer is recognised by writing the same bytes again.
    """
    same_version, others = list[_Reader](), list[_Reader]()
    for reader in _bytecode_readers():
        rewritten = reader.run(data, refusals, "--emit-bytecode")
        if rewritten == data:
            return reader.run(data, refusals, "--mlir-print-debuginfo")
        if rewritten is not None:
            (same_version if _producer(rewritten) == _producer(data) else others).append(reader)
    if not (readers := same_version or others):
        return None
    # Every tool reads the generic form, but castopt understands fewer ops in it.
    generic = ["--mlir-print-op-generic"] if any(dialect in data for dialect in _DIALECTS_OF_VARYING_SYNTAX) else []
    return readers[0].run(data, refusals, "--mlir-print-debuginfo", *generic)


def _producer(bytecode: bytes) -> bytes:
    """The producer string in the header of the bytecode, such as `MLIR22.1.8`."""
    return bytecode[len(_MAGIC) + 1 : _HEAD_BYTES].partition(b"\0")[0]


def _binary_kind(head: bytes) -> str | None:
    """The kind of file that starts with `head`, or None for text. Strings and comments may hold any bytes."""
    for start, kind in _NOT_TEXT.items():
        if re.match(start, head, re.DOTALL):
            return kind
    code = re.sub(_STRING_OR_COMMENT, b" ", head)
    starts_with_a_number = code[:8].count(0) >= 4  # such as the 64-bit length that starts a .safetensors file
    controls = len(re.findall(_CONTROL_CHARACTER, code))
    is_binary = starts_with_a_number or controls > 1 or (controls == 1 and b"\0" in code)
    return "a binary file" if is_binary else None


def _head(file: BinaryIO) -> bytes:
    position = file.tell()
    head = file.read(_HEAD_BYTES)
    file.seek(position)
    return head


def _python(script: str) -> list[str]:
    return [sys.executable, "-P", "-c", script]


def _bytecode_readers() -> Iterator[_Reader]:
    for name, module, preamble in _PACKAGES:
        if _is_installed(module):
            yield _Reader(name, _python(preamble + _READ_BYTECODE))
    for name in _PROGRAMS:
        if path := shutil.which(name):
            yield _Reader(name, [path])


def _is_installed(module: str) -> bool:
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
