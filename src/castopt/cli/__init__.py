"""The `castopt` command."""

from __future__ import annotations

import gc
import os
import sys
from contextlib import suppress
from typing import NoReturn

INTERRUPTED = 130


def run() -> NoReturn:
    # The IR is full of cycles and lives to the end, so collecting it, then or on the way, is wasted time.
    gc.disable()
    try:
        status = _status(sys.argv[1:])
    except KeyboardInterrupt:
        status = INTERRUPTED
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, AttributeError):
            stream.flush()
    os._exit(status)


def _status(arguments: list[str]) -> int:
    from castopt.cli.batch import run_files
    from castopt.cli.plain import read_plain

    if plain := read_plain(arguments):
        return run_files([plain[0]], plain[1], 1)
    from castopt.cli.command import main

    try:
        main(arguments, prog_name="castopt")
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else 1
    return 0
