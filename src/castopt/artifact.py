"""Reads a StableHLO portable artifact, with the help of jax."""

from __future__ import annotations

import sys
from io import BytesIO
from typing import BinaryIO

from castopt.diagnostics import Source, printable

# MLIR bytecode starts with a magic number, its version, and the name of what wrote it.
_MAGIC, _PRODUCER = b"ML\xefR", b"StableHLO_v"
_HEAD_BYTES = 32

_READER = """
import sys
from jax.extend.mlir import deserialize_portable_artifact
from jax.interpreters.mlir import make_ir_context
with make_ir_context() as context:
    module = deserialize_portable_artifact(sys.stdin.buffer.read(), context)
    module.operation.print(file=sys.stdout.buffer, binary=True)
"""


def is_artifact(file: BinaryIO) -> bool:
    position = file.tell()
    head = file.read(_HEAD_BYTES)
    file.seek(position)
    return head.startswith(_MAGIC) and _PRODUCER in head


def as_text(file: BinaryIO, name: str) -> BinaryIO:
    """Any other file comes back as it is. jax runs in a child process, since damaged bytecode can crash its reader."""
    if not is_artifact(file):
        return file
    import subprocess
    from importlib.util import find_spec

    if not find_spec("jax"):
        advice = "pip install jax, or turn it into text first: stablehlo-translate --deserialize FILE -o FILE.mlir"
        raise Source(name, "").error(0, f"this is a StableHLO portable artifact; to read it, {advice}")
    done = subprocess.run([sys.executable, "-P", "-c", _READER], input=file.read(), capture_output=True, check=False)
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or "its reader crashed"
        raise Source(name, "").error(0, f"jax cannot read this StableHLO portable artifact: {printable(reason)}")
    return BytesIO(done.stdout)
