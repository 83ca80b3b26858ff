"""Messages and progress on stderr, in colour if it is a terminal."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from castopt.diagnostics import Diagnostic, printable

Message = Diagnostic | str

CLEAR_LINE = "\r\x1b[K"

_COLOURS = {"error": "red", "removed": "green", "rewritten": "green", "kept": "yellow"}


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
    import click

    colour = _COLOURS.get(message.severity) or _COLOURS.get(message.message.partition(" ")[0], "cyan")
    place, severity = (
        click.style(f"{message.location}:", bold=True),
        click.style(f"{message.severity}:", colour, bold=True),
    )
    line, caret = message.excerpt().rsplit("\n", 1)
    return f"{place} {severity} {printable(message.message)}\n{line}\n{click.style(caret, colour)}\n"


@contextmanager
def status_line(is_wanted: bool) -> Iterator[Callable[[str], None]]:
    """Gives a function that says what is going on, in a line that is gone afterwards."""
    said = ["starting"]

    def write(status: str) -> None:
        said.append(status)
        if is_wanted and sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
            sys.stderr.write(f"{CLEAR_LINE}{status and f'castopt: {status} ...'}")
            sys.stderr.flush()

    try:
        yield write
    except KeyboardInterrupt:
        write("")
        show([f"castopt: interrupted; nothing was written (last step: {said[-2]})\n"] if is_wanted else [])
        raise
    finally:
        write("")
