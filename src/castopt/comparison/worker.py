"""The child process of a `Runner`: the only place where a back end is imported."""

from __future__ import annotations

import hashlib
import math
import os
import shutil
import signal
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from itertools import groupby
from multiprocessing.connection import Connection

from castopt.comparison.backends import BackendError, CallingError, Executable, NoDeviceError, Setup, gist
from castopt.comparison.program import Array, Program, encoded
from castopt.comparison.runner import Recorded, joined, summary
from castopt.diagnostics import CastoptError, CompareError

_KEPT_EXECUTABLES = 5
_TIMING_SECONDS = 0.25
_FEWEST_RUNS, _MOST_RUNS = 3, 200
_OUT_OF_MEMORY = ("out of memory", "out_of_memory", "outofmemory", "failed to allocate", "alloc_failed")


class Worker:
    def __init__(self, backend: str, setup: Setup) -> None:
        self._setup = setup
        self._module = f"castopt.comparison.backends.{backend.replace('-', '_')}"
        self._executables: dict[object, Executable] = {}
        self._to_time: list[tuple[Executable, Sequence[Array]]] = []

    def run(self, program: Program, input_sets: Sequence[Sequence[Array]], strict: bool) -> tuple[object, ...]:
        outputs = []
        for _, group in groupby(input_sets, _shapes):
            alike = list(group)
            executable = self._compiled(program, alike[0], strict)
            outputs += [call.outputs for call in executable.call_each(alike)]
        return outputs, executable.size, executable.memory

    def record(
        self, program: Program, input_sets: Sequence[Sequence[Array]], first: int, strict: bool
    ) -> list[Recorded]:
        backend, samples = import_module(self._module), []
        for _, group in groupby(input_sets, lambda inputs: backend.IS_FOR_ONE_SHAPE and _shapes(inputs)):
            alike = list(group)
            executable = backend.compile_program(program, alike[0], strict, self._setup)
            for inputs in alike:
                samples.append(
                    list(map(summary, executable.call_each([inputs])[0].outputs[first : len(program.results)]))
                )
        return [joined(parts) for parts in zip(*samples)]

    def prepare_timing(self, number: int, program: Program, inputs: Sequence[Array], strict: bool) -> None:
        self._to_time[number:] = [(self._compiled(program, inputs, strict), inputs)]

    def time(self) -> list[float]:
        """The programs are timed alternately, so that a busy machine slows them alike."""
        calls, self._to_time = self._to_time, []
        best, started = [math.inf] * len(calls), time.monotonic()
        in_a_row = 2 if self._setup.device.is_gpu else 1  # The first call on a GPU loads and tunes its kernels.
        for run in range(1, _MOST_RUNS + 1):
            for index, (executable, inputs) in enumerate(calls):
                best[index] = min(best[index], executable.call_each([inputs] * in_a_row)[-1].seconds)
            # A quick program gets many runs, a slow one a few, and a very slow one a single run.
            if time.monotonic() - started > _TIMING_SECONDS * (1 if run >= _FEWEST_RUNS else 40):
                break
        return best

    def _compiled(self, program: Program, inputs: Sequence[Array], strict: bool) -> Executable:
        backend = import_module(self._module)
        if program.draws_random_numbers:  # Only a new executable starts from the seed.
            return backend.compile_program(program, inputs, strict, self._setup)  # type: ignore[no-any-return]
        digest = hashlib.sha256(encoded(program.text)).digest()  # the text may hold gigabytes of weights
        key = digest, program.entry, backend.IS_FOR_ONE_SHAPE and _shapes(inputs), strict
        if key not in self._executables:
            if len(self._executables) == _KEPT_EXECUTABLES:
                del self._executables[list(self._executables)[2]]  # the input and its reference are timed last
            self._executables[key] = backend.compile_program(program, inputs, strict, self._setup)
        return self._executables[key]


def _shapes(inputs: Sequence[Array]) -> tuple[tuple[int, ...], ...]:
    return tuple(array.shape for array in inputs)


def _end_with_the_parent(folder: str) -> None:
    """The parent holds our standard input open for as long as it lives."""
    os.read(sys.stdin.fileno(), 1)
    shutil.rmtree(folder, ignore_errors=True)
    os.killpg(os.getpid(), signal.SIGKILL)


def _as_answer(error: Exception, setup: Setup) -> CastoptError:
    """A GPU that is full says nothing about the program, so that is no `BackendError`."""
    said = gist(str(error)) or repr(error)
    if setup.device.is_gpu and any(words in str(error).lower() for words in _OUT_OF_MEMORY):
        advice = "JAX takes three quarters of it unless XLA_PYTHON_CLIENT_PREALLOCATE=false is set as it starts"
        return CompareError(f"{setup.device} has too little free memory: {said}\nanother process may hold it: {advice}")
    return error if isinstance(error, CallingError | NoDeviceError) else BackendError(said)


def serve(backend: str, connection: Connection) -> None:
    setup = connection.recv()
    worker = Worker(backend, setup)
    while True:
        method, *arguments = connection.recv()
        try:
            answer = getattr(worker, method)(*arguments)
        except Exception as error:  # each back end has exceptions of its own
            answer = _as_answer(error, setup)
        connection.send(answer)
        del arguments, answer  # they may be large


if __name__ == "__main__":
    watcher = threading.Thread(target=_end_with_the_parent, args=[sys.argv[3]], daemon=True)
    watcher.start()
    with suppress(EOFError, ConnectionError):
        serve(sys.argv[1], Connection(int(sys.argv[2])))
    watcher.join()
