"""Running castopt as users do."""

import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SCRIPTS = Path(sys.executable).parent
CASTOPT = str(SCRIPTS / "castopt")

ROUND_TRIP = """\
// A comment.
func.func @f(%x: i8) -> i8 {
  %wide = arith.extsi %x : i8 to i32

  %back = arith.trunci %wide : i32 to i8
  return %back : i8  // another
}
"""
FOLDED = "func.func @f(%x: i8) -> i8 {\n  return %x : i8\n}\n"


def environment(**changes):
    return {**os.environ, "PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}", **changes}


def allow_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a test run in the background has it ignored


def hanging_back_end(folder):
    """An environment whose mlir-opt holds the FIFO `alive` open, so its end shows as the end of that file."""
    os.mkfifo(folder / "alive")
    for name in ("mlir-opt", "mlir-runner"):
        (folder / name).write_text(f"#!/bin/sh\nexec > '{folder}/alive'\nsleep 60\ntouch '{folder}/survived'\n")
        (folder / name).chmod(0o755)
    return environment(PATH=f"{folder}{os.pathsep}{os.environ['PATH']}", TMPDIR=str(folder))


def castopt(*arguments, text=None, status=0, **options):
    """Fails unless the exit status is as expected and no fault of castopt's shows."""
    data = text.encode() if isinstance(text, str) else text or b""
    done = subprocess.run([CASTOPT, *map(str, arguments)], input=data, capture_output=True, check=False, **options)
    done.stdout, done.stderr = (stream.decode("utf-8", "surrogateescape") for stream in (done.stdout, done.stderr))
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    assert "internal error" not in done.stderr
    return done


def lit_inputs():
    """Every chunk of the lit suite that is meant to be valid."""
    texts = (path.read_text() for path in sorted((ROOT / "tests" / "lit").rglob("*.mlir")))
    chunks = (chunk for text in texts if "RUN: not " not in text for chunk in text.split("\n// -----\n"))
    return [chunk for chunk in chunks if "expected-error" not in chunk]
