"""What a whole process costs."""

import compileall
import os
import statistics
import subprocess
import sys
from pathlib import Path

import castopt

CASTOPT = Path(sys.executable).with_name("castopt")


def cost(command):
    """CPU seconds, and the peak megabytes of the largest of its processes."""
    remarks = subprocess.DEVNULL if "--explain" in command else None
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=remarks)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    if status:
        sys.exit(f"failed: {command}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def median_costs(first, second, runs):
    """The two run alternately. Gives the median ratio of their times, and the median cost of the first."""
    pairs = [(cost(first), cost(second)) for _ in range(runs)]
    ratio = statistics.median(ours[0] / theirs[0] for ours, theirs in pairs)
    return ratio, *(statistics.median(ours[part] for ours, _ in pairs) for part in (0, 1))


def warm_up():
    """As after an install and a first run: the bytecode and the parsers are cached."""
    compileall.compile_dir(Path(castopt.__file__).parent, quiet=1)
    castopt.parse("func.func private @f(tensor<2x!a.b<[1]>>) // Lark reads this")
