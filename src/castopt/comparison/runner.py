"""A back end in a child process, so that its crash or hang is only a message."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from castopt.comparison.backends import BackendError, Setup, TimeLimitError, ending, gist
from castopt.comparison.facts import TIME_LIMIT
from castopt.comparison.program import Array, Program

_SLACK = 8


class Execution(NamedTuple):
    """What a program computed, and what it takes. A back end may not tell the bytes."""

    outputs: list[list[Array]]  # for each set of inputs: the results, then the buffers among the arguments
    size: int | None
    memory: int | None

    def counts(self) -> list[list[int]]:
        """For each output, how many elements each set of inputs gave."""
        return [[array.size for array in arrays] for arrays in zip(*self.outputs)]

    def joined(self) -> list[Array]:
        """Each output, with its elements for all sets of inputs in a row."""
        if len(self.outputs) == 1:
            return self.outputs[0]
        return [np.concatenate([array.ravel() for array in arrays]) for arrays in zip(*self.outputs)]


class Runner:
    """Use it in a `with` block. Every method raises `BackendError`, and can be called again afterwards."""

    def __init__(self, backend: str, time_limit: float = TIME_LIMIT, setup: Setup | None = None) -> None:
        self._backend, self._time_limit, self._setup = backend, time_limit, setup or Setup()
        self._folder = tempfile.TemporaryDirectory(prefix="castopt-", ignore_cleanup_errors=True)
        self._longest = 0.0
        self._log = Path(self._folder.name, "log")
        self._child: tuple[subprocess.Popen[bytes], Connection] | None = None

    def run(
        self, program: Program, input_sets: Sequence[Sequence[Array]], *, strict: bool = False, hurried: bool = False
    ) -> Execution:
        """Compile, and run on each set of inputs. `strict` makes XLA do every rounding.

        `hurried` is for inputs on which a loop may never end: it allows a few times as long as any earlier run took.
        """
        limit = min(self._time_limit, round(_SLACK * (1 + self._longest))) if hurried else self._time_limit
        started = time.monotonic()
        execution = Execution(*self._ask(limit, "run", program, input_sets, strict))
        self._longest = max(self._longest, time.monotonic() - started)
        return execution

    def time(self, programs: Sequence[Program], inputs: Sequence[Array], *, strict: bool = False) -> list[float]:
        """The least CPU seconds of a call of each program, on one core. A recent `run` saves compiling it again."""
        return list(self._ask(self._time_limit, "time", programs, inputs, strict))

    def _ask(self, time_limit: float, *request: object) -> Any:
        is_new = self._child is None
        process, connection = self._child = self._child or self._start()
        try:
            if is_new:
                connection.send(self._setup)
            connection.send(request)
            if not connection.poll(time_limit):
                self._stop()
                raise TimeLimitError(f"no answer within the time limit of {time_limit:g} s")
            answer = connection.recv()
        except (EOFError, ConnectionError):
            with suppress(subprocess.TimeoutExpired):
                process.wait(timeout=5)
            self._stop()
            last_words = gist(self._log.read_text(errors="replace"))
            raise BackendError(f"{self._backend} {ending(process.returncode)}\n{last_words}".strip()) from None
        if isinstance(answer, BackendError):
            raise answer
        return answer

    def _start(self) -> tuple[subprocess.Popen[bytes], Connection]:
        ours, theirs = Pipe()
        command = [sys.executable, "-P", "-m", "castopt.comparison.worker"]
        command += [self._backend, str(theirs.fileno()), self._folder.name]
        paths = os.pathsep.join(map(os.path.abspath, sys.path))
        with theirs, self._log.open("wb") as log:
            process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                pass_fds=[theirs.fileno()],
                env={**os.environ, "PYTHONPATH": paths, "TMPDIR": self._folder.name},
                start_new_session=True,  # so that the compilers that it starts can be ended with it
            )
        return process, ours

    def _stop(self) -> None:
        if self._child:
            (process, connection), self._child = self._child, None
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.communicate()
            connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
        self._folder.cleanup()
