"""The command's input and the standard streams."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import BinaryIO

_LARGEST_HELD = 1 << 24  # bytes of a pipe; more goes to a temporary file


def stand_in_for_closed_streams() -> None:
    """Otherwise the next file opened would take the stream's number. Reading or printing then fails as it should."""
    for name, mode, access in (("stdin", "r", os.O_WRONLY), ("stdout", "w", os.O_RDONLY), ("stderr", "w", os.O_WRONLY)):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode, errors="backslashreplace"))


@contextmanager
def opened(path: str) -> Iterator[BinaryIO]:
    """A file in which weights can be found again by their offset."""
    with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as file:
        if file.seekable():
            yield file
        elif len(head := file.read(_LARGEST_HELD)) < _LARGEST_HELD:
            yield BytesIO(head)
        else:
            import shutil
            import tempfile

            with tempfile.TemporaryFile() as spool:
                spool.write(head)
                shutil.copyfileobj(file, spool)
                spool.seek(0)
                yield spool


def write_out(chunks: Iterable[bytes]) -> None:
    with open(sys.stdout.fileno(), "wb", closefd=False) as out:
        out.writelines(chunks)
