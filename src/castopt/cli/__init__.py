"""The `castopt` command."""

import gc
import os
import signal
import sys

INTERRUPTED = 130
TERMINATING_SIGNALS = (signal.SIGTERM, signal.SIGHUP)


class Terminated(BaseException):
    """A signal asks the process to end. Unwinding the stack removes temporary files and ends child processes."""

    def __init__(self, number: int) -> None:
        self.number = number


def raise_terminated(number: int, _frame: object) -> None:
    """A signal handler. It ignores later signals, which would interrupt the clean-up."""
    for later in TERMINATING_SIGNALS:
        signal.signal(later, signal.SIG_IGN)
    raise Terminated(number)


def run() -> None:
    """Run the command and exit."""
    # The IR is full of cycles and lives until the process ends, so collecting it is wasted time.
    # `os._exit` below skips the last collection. Together they save over a tenth of a run, and more on large models.
    gc.disable()
    # castopt needs no BLAS threads, and starting them doubles the time that importing numpy takes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        for number in TERMINATING_SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, raise_terminated)
        # This import is slow, and Ctrl-C during it must not print a traceback.
        from castopt.cli.command import exit_status

        os._exit(exit_status(sys.argv[1:]))
    except KeyboardInterrupt:
        os._exit(INTERRUPTED)
    except Terminated as terminated:
        # The parent process should see that the signal ended this one.
        signal.signal(terminated.number, signal.SIG_DFL)
        signal.raise_signal(terminated.number)
        os._exit(128 + terminated.number)  # the first process of a container is immune to its own signals
