"""The `castopt` command. Until `run` has taken over Ctrl-C, only what Python has loaded anyway is imported."""

import gc
import os
import sys

INTERRUPTED = 130


def run() -> None:
    """Never returns."""
    # The IR is full of cycles and lives to the end, so collecting it, then or on the way, is wasted time.
    gc.disable()
    # Starting the threads that would multiply matrices is half of what importing numpy costs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        from castopt.cli.main import exit_status

        status = exit_status(sys.argv[1:])
    except KeyboardInterrupt:
        status = INTERRUPTED
    os._exit(status)
