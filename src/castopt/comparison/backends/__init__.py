"""What every back end offers.

Each has a module here, which only the worker imports. Its `compile_program` gives an `Executable`, and
`IS_FOR_ONE_SHAPE` says whether that takes only inputs of the shapes that it was compiled for.
"""

from __future__ import annotations

import re
import signal
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from castopt.comparison.program import Array, Parameter
from castopt.diagnostics import EXCERPT_WIDTH, CastoptError, printable

_LINES_SHOWN = 3


class BackendError(CastoptError):
    """A program that does not compile or run, in the back end's words."""


class CallingError(BackendError):
    """A function that may well run, but that castopt cannot call on this back end."""


class TimeLimitError(BackendError):
    """A compilation or a run that took too long."""


class Setup(NamedTuple):
    """What the user gives a back end, for every version of a program."""

    flags: Sequence[str] = ()
    parameter_files: Sequence[tuple[str, str]] = ()  # each with its scope
    parameters: Mapping[tuple[str, str], Parameter] = {}  # as those files hold them


class Call(NamedTuple):
    outputs: list[Array]
    seconds: float  # of CPU time, without copying inputs and outputs


class Executable(Protocol):
    size: int | None  # bytes of compiled code and constants
    memory: int | None  # bytes that a call needs, with its arguments and results

    def call_each(self, input_sets: Sequence[Sequence[Array]]) -> list[Call]:
        """Calls in a row. The first finds the program's globals as they were at the start."""


def with_defaults(flags: Sequence[str], defaults: Sequence[str]) -> list[str]:
    """The user's flags, after those defaults that none of them sets."""
    names = {flag.lstrip("-").partition("=")[0] for flag in flags}
    return [*(flag for flag in defaults if flag.lstrip("-").partition("=")[0] not in names), *flags]


def gist(message: str) -> str:
    """A few lines from the first error on. Compilers go on to print whole modules and stack dumps."""
    lines = [line for line in message.splitlines() if line.strip()]
    first = next((index for index, line in enumerate(lines) if re.search(r"\berror:", line, re.IGNORECASE)), 0)
    shown = [line for line in lines[first : first + _LINES_SHOWN] if not re.search(r"\bnote:|^\s*\^$", line)]
    return "\n".join(printable(line[: 3 * EXCERPT_WIDTH]) for line in shown)


def ending(status: int) -> str:
    return f"crashed ({signal.strsignal(-status)})" if status < 0 else f"ended with status {status}"
