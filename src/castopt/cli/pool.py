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

from castopt.cli import INTERRUPTED, TERMINATING_SIGNALS, Terminated, raise_terminated

_Result = TypeVar("_Result")

_SECONDS_TO_CLEAN_UP = 5


def in_processes(work: Callable[[str], _Result], paths: Sequence[str], processes: int) -> Iterator[_Result]:
    """Call `work` on each path in worker processes, and yield the results in the order of the paths."""
    pool = ProcessPoolExecutor(processes, initializer=_prepare_worker)
    try:
        # Ctrl-C and a hang-up reach every process. Workers start with them blocked, and leave them to this one.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, *TERMINATING_SIGNALS])
        futures = deque(pool.submit(_work_until_terminated, work, path) for path in paths)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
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
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])


def _end_with_the_parent(main_thread: int) -> None:
    """End this worker when its parent ends. After SIGKILL, it would otherwise hold the pipes open for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        signal.pthread_kill(main_thread, signal.SIGTERM)


def _work_until_terminated(work: Callable[[str], _Result], path: str) -> _Result:
    """Call `work`, and let SIGTERM unwind it so that a half-written file is removed.

    Between two files SIGTERM keeps its default action, because the pool would print the exception.
    """
    try:
        try:
            signal.signal(signal.SIGTERM, raise_terminated)
            return work(path)
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
    except Terminated:  # the pool would otherwise catch it, and go on to the next file
        os._exit(INTERRUPTED)
