"""Running castopt with a terminal as its stderr."""

import os
import pty
import subprocess
from contextlib import suppress

from tests.support.command import CASTOPT, environment


def on_a_terminal(*arguments, **variables):
    """All that the terminal was sent."""
    ours, theirs = pty.openpty()
    settings = environment(**{"TERM": "xterm", "NO_COLOR": "", **variables})
    shown = b""
    with subprocess.Popen([CASTOPT, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=theirs, env=settings):
        os.close(theirs)
        with suppress(OSError):  # Linux ends a terminal's output with an error
            while chunk := os.read(ours, 1 << 16):
                shown += chunk
    os.close(ours)
    return shown.decode()
