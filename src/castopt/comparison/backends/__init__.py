"""What every back end offers.

Each has a module here, which only the worker imports. Its `compile_program` gives an `Executable`, and
`IS_FOR_ONE_SHAPE` says whether that takes only inputs of the shapes that it was compiled for.
With `strict` it does the arithmetic as it is written: it skips no rounding, and uses no TF32 in place of f32.
"""

from __future__ import annotations

import re
import signal
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from castopt.comparison.device import Device
from castopt.comparison.program import Array, Parameter
from castopt.diagnostics import EXCERPT_WIDTH, CastoptError, printable

_LINES_SHOWN = 3


class BackendError(CastoptError):
    """A program that does not compile or run, in the back end's words."""


class CallingError(BackendError):
    """A function that may well run, but that castopt cannot call on this back end."""


class NoDeviceError(BackendError):
    """A GPU that the back end cannot find or start."""


class TimeLimitError(BackendError):
    """A compilation or a run that took too long."""


class Setup(NamedTuple):
    """What the user gives a back end, for every version of a program."""

    flags: Sequence[str] = ()
    parameter_files: Sequence[tuple[str, str]] = ()  # each with its scope
    parameters: Mapping[tuple[str, str], Parameter] = {}  # as those files hold them
    device: Device = Device()

    def clock(self) -> float:
        """CPU time is steady on a busy machine, but it does not count the work of a GPU."""
        return time.perf_counter() if self.device.is_gpu else time.process_time()


class Call(NamedTuple):
    outputs: list[Array]
    seconds: float  # by `Setup.clock` until the device is done, without copying inputs and outputs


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
