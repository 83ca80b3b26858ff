"""The `castopt` command."""

from __future__ import annotations

import gc
import os
import sys
from contextlib import suppress
from typing import NoReturn


def run() -> NoReturn:
    # The IR is full of cycles and lives to the end, so collecting it, then or on the way, is wasted time.
    gc.disable()
    from castopt.cli.command import main

    status: object = 0
    try:
        main(prog_name="castopt")
    except SystemExit as stop:
        status = stop.code
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, AttributeError):
            stream.flush()
    os._exit(status if isinstance(status, int) else int(status is not None))
