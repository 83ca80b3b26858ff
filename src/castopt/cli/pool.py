"""Runs jobs in several processes, which end at once when the command does."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from multiprocessing.connection import wait
from typing import TypeVar

from castopt.cli import INTERRUPTED

_Result = TypeVar("_Result")

_SECONDS_TO_CLEAN_UP = 5


def in_processes(work: Callable[[str], _Result], paths: Sequence[str], processes: int) -> Iterator[_Result]:
    """The results in the order of the paths."""
    pool = ProcessPoolExecutor(processes, initializer=_prepare_worker)
    try:
        # Ctrl-C reaches every process. Workers start with it blocked, and leave it to this one.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        futures = deque(pool.submit(_unless_ended, work, path) for path in paths)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
        while futures:
            yield futures.popleft().result()
        pool.shutdown()
    except BrokenExecutor:
        raise OSError(0, "a worker was killed, perhaps for lack of memory", "-j") from None
    finally:
        workers = multiprocessing.active_children()
        for worker in workers:
            worker.terminate()
        for worker in workers:
            wait([worker.sentinel], _SECONDS_TO_CLEAN_UP)


def _prepare_worker() -> None:
    threading.Thread(target=_end_with_the_parent, args=[threading.get_ident()], daemon=True).start()


def _end_with_the_parent(main_thread: int) -> None:
    """A command that is killed cannot end its workers, and they would hold its pipes open for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        signal.pthread_kill(main_thread, signal.SIGTERM)


def _unwind(*_: object) -> None:
    """Ending by an exception removes a half-written file."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise SystemExit(INTERRUPTED)


def _unless_ended(work: Callable[[str], _Result], path: str) -> _Result:
    """Between two files there is nothing to clean up, and the pool would print the exception."""
    try:
        try:
            signal.signal(signal.SIGTERM, _unwind)
            return work(path)
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
    except SystemExit:  # the pool would report it, and go on to the next file
        os._exit(INTERRUPTED)
