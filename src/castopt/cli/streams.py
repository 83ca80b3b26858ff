"""The standard streams: reading input, writing output, and showing messages and progress."""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from io import BytesIO
from typing import BinaryIO

import click

from castopt.cli import Terminated
from castopt.diagnostics import Diagnostic, printable

Message = Diagnostic | str

CLEAR_LINE = "\r\x1b[K"

_QUIET_SECONDS = 5  # after which a run logs its steps where there is no terminal
_COLOURS = {"error": "red", "removed": "green", "rewritten": "green", "kept": "yellow"}
_LARGEST_HELD = 1 << 24  # a pipe with more bytes than this is copied to a temporary file


def stand_in_for_closed_streams() -> None:
    """Open the null device for each closed standard stream, so that no other file gets its descriptor.

    Input and output are opened in the wrong direction, so that using them still fails.
    """
    for name, mode, access in (("stdin", "r", os.O_WRONLY), ("stdout", "w", os.O_RDONLY), ("stderr", "w", os.O_WRONLY)):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode, errors="backslashreplace"))


@contextmanager
def opened(path: str) -> Iterator[BinaryIO]:
    """Open the input as a seekable file, since weights are read later by their offset."""
    with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as file:
        if file.seekable():
            yield file
        elif len(head := file.read(_LARGEST_HELD)) < _LARGEST_HELD:
            yield BytesIO(head)
        else:
            with tempfile.TemporaryFile() as spool:
                spool.write(head)
                shutil.copyfileobj(file, spool)
                spool.seek(0)
                yield spool


def write_out(chunks: Iterable[bytes]) -> None:
    with open(sys.stdout.fileno(), "wb", closefd=False) as out:
        out.writelines(chunks)


def show(messages: Sequence[Message]) -> None:
    if messages:
        is_coloured = sys.stderr.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        with suppress(OSError):  # there is nowhere left to complain, and the exit status must stay true
            sys.stderr.write("".join(_rendered(message, is_coloured) for message in messages))


def _rendered(message: Message, is_coloured: bool) -> str:
    if isinstance(message, str):
        return message
    if not is_coloured:
        return f"{message}\n"
    colour = _COLOURS.get(message.severity) or _COLOURS.get(message.message.partition(" ")[0], "cyan")
    place, severity = (
        click.style(f"{message.location}:", bold=True),
        click.style(f"{message.severity}:", colour, bold=True),
    )
    line, caret = message.excerpt().rsplit("\n", 1)
    excerpt = f"{line}\n{click.style(caret, colour)}\n" if message.source_line else ""
    return f"{place} {severity} {printable(message.message)}\n{excerpt}"


@contextmanager
def status_line(is_wanted: bool) -> Iterator[Callable[[str], None]]:
    """Yields a function that shows the current step on a terminal. The line is cleared at the end."""
    said, started, logged = ["starting"], time.monotonic(), 1

    def write(status: str) -> None:
        nonlocal logged
        said.append(status)
        if is_wanted and sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
            with suppress(OSError):  # the terminal may have hung up
                sys.stderr.write(f"{CLEAR_LINE}{status and f'castopt: {status} ...'}")
                sys.stderr.flush()
        elif is_wanted and status and time.monotonic() - started > _QUIET_SECONDS:
            show([f"castopt: {step}\n" for step in said[logged:]])
            logged = len(said)

    try:
        yield write
    except (KeyboardInterrupt, Terminated):
        write("")
        show([f"castopt: interrupted; nothing was written (last step: {said[-2]})\n"] if is_wanted else [])
        raise
    finally:
        write("")
