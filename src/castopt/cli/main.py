"""From the arguments to the exit status."""

from __future__ import annotations

import sys
from contextlib import suppress

from castopt.cli.batch import complain, run_files
from castopt.cli.plain import read_plain
from castopt.cli.streams import stand_in_for_closed_streams


def exit_status(arguments: list[str]) -> int:
    stand_in_for_closed_streams()
    try:
        status = _run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        status = 0
    except OSError as error:
        status = complain(error.filename or "<stdout>", error)
    with suppress(OSError):
        sys.stderr.flush()
    return status


def _run(arguments: list[str]) -> int:
    invocation = read_plain(arguments)
    if invocation is None:
        from castopt.cli.command import read_command

        invocation_or_status = read_command(arguments)
        if isinstance(invocation_or_status, int):
            return invocation_or_status
        invocation = invocation_or_status
    return run_files(*invocation)
