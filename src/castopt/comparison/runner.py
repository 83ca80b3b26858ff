"""A back end in a child process, so that its crash or hang is only a message."""

from __future__ import annotations

import os
import shutil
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
from castopt.comparison.errors import as_numbers, pieces
from castopt.comparison.program import Array, Program
from castopt.comparison.request import TIME_LIMIT
from castopt.diagnostics import CastoptError

_SLACK = 8
_KEPT_FILES, _FILE_NAME = 3, "model.onnx"
_KEPT_ELEMENTS = 4096  # of each recorded value


class Execution(NamedTuple):
    """What a program computed, and what it takes. A back end may not tell the bytes."""

    outputs: list[list[Array]]  # for each set of inputs: the results, then the buffers among the arguments
    size: int | None
    memory: int | None

    def joined(self) -> list[Array]:
        """Each output, with its elements for all sets of inputs in a row."""
        if len(self.outputs) == 1:
            return self.outputs[0]
        return [np.concatenate([array.ravel() for array in arrays]) for arrays in zip(*self.outputs)]


class Recorded(NamedTuple):
    """A summary of the values that one op gave."""

    peak: float  # the largest finite magnitude
    nans: int
    infinities: int
    elements: Array  # some of them, from the same places in every run

    @property
    def not_finite(self) -> int:
        return self.nans + self.infinities


def summary(array: Array) -> Recorded:
    peak, nans, infinities = 0.0, 0, 0
    for (piece,) in pieces(array):
        peak = max(peak, float(np.abs(piece[np.isfinite(piece)]).max(initial=0)))
        nans, infinities = nans + int(np.isnan(piece).sum()), infinities + int(np.isinf(piece).sum())
    kept = array.reshape(-1)
    if kept.size > _KEPT_ELEMENTS:
        kept = kept[np.random.default_rng(0).integers(kept.size, size=_KEPT_ELEMENTS)]
    return Recorded(peak, nans, infinities, as_numbers(kept))


def joined(parts: Sequence[Recorded]) -> Recorded:
    """An op gives values in each sample, and in each call of its function."""
    peaks, nans, infinities, elements = zip(*parts)
    return Recorded(max(peaks), sum(nans), sum(infinities), np.concatenate(elements))


class Runner:
    """Use it in a `with` block. Every method raises `BackendError`, and can be called again afterwards.

    A GPU that is out of memory raises `CompareError`.
    """

    def __init__(self, backend: str, time_limit: float = TIME_LIMIT, setup: Setup | None = None) -> None:
        self._backend, self._time_limit, self._setup = backend, time_limit, setup or Setup()
        self._folder = tempfile.TemporaryDirectory(prefix="castopt-", ignore_cleanup_errors=True)
        self._longest = 0.0
        self._saved: dict[tuple[str, bool], str] = {}  # the folder of each program, from the least recently used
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
        execution = Execution(*self._ask(limit, "run", self._to_send(program, strict), input_sets, strict))
        self._longest = max(self._longest, time.monotonic() - started)
        return execution

    def record(
        self, program: Program, input_sets: Sequence[Sequence[Array]], first: int, strict: bool = False
    ) -> list[Recorded]:
        """A summary of each result from the `first` on. The results themselves stay in the child, as they are large."""
        return list(self._ask(self._time_limit, "record", self._to_send(program, strict), input_sets, first, strict))

    def time(self, calls: Sequence[tuple[Program, Sequence[Array], bool]]) -> list[float]:
        """The least seconds that each program takes, with its inputs and its `strict`."""
        # They are sent one at a time, as each text may hold gigabytes of weights.
        for number, (program, inputs, strict) in enumerate(calls):
            self._ask(self._time_limit, "prepare_timing", number, self._to_send(program, strict), inputs, strict)
        return list(self._ask(self._time_limit, "time"))

    def _to_send(self, program: Program, strict: bool = False) -> Program:
        """Saves a model that its back end reads from a file. Only the latest few are kept, as each may be large."""
        if program.save is None:
            return program
        key = program.text, strict
        if (folder := self._saved.pop(key, None)) is None:
            if len(self._saved) == _KEPT_FILES:
                shutil.rmtree(self._saved.pop(next(iter(self._saved))))
            folder = tempfile.mkdtemp(dir=self._folder.name)
            program.save(os.path.join(folder, _FILE_NAME), strict)
        self._saved[key] = folder
        # The text is only a key for the worker, which could not encode the marks that stand for weights.
        return program._replace(text=ascii(program.text), save=None, path=os.path.join(folder, _FILE_NAME))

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
        if isinstance(answer, CastoptError):
            if self._setup.device.is_gpu:  # After a fault on a GPU, such as a bad address, all calls of a process fail.
                self._stop()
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
