"""What castopt does to pretrained models on IREE: error against the model in f32, time, and what a repair takes.

usage: python -m benchmarks.pretrained [passes | repair]...

Exits 1 if a model is harmed, or if a repair is past a limit.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import castopt
from benchmarks.exports import exported
from benchmarks.processes import CASTOPT, cost
from castopt.comparison.program import read_program
from castopt.comparison.runner import Runner

REMOVAL, PROMOTION = "remove-redundant-casts", "promote-floats{ops=all}"
RUNS = (
    ("minilm", "f16-autocast", "linalg", REMOVAL),
    ("distilgpt2", "bf16", "linalg", REMOVAL),
    ("distilgpt2", "bf16", "torch", REMOVAL),
    ("distilgpt2", "bf16", "torch", PROMOTION),
    ("distilgpt2", "bf16", "torch", f"{REMOVAL},{PROMOTION}"),
    ("minilm", "f16", "linalg", PROMOTION),
    ("t5-small", "f16", "linalg", PROMOTION),
)
MOST_SECONDS, MOST_MEGABYTES, MOST_PROMOTED = 600, 4096, 0.1


def passes():
    print(f"{'model':32}{'passes':48}{'ms before':>10}{'ratio':>7}{'error before':>14}{'after':>9}")
    for *model, name in RUNS:
        export = exported(*model)
        found = castopt.compare(export.path, name, backend="iree", inputs=export.inputs[0])
        before, after = found.before.seconds, found.after.seconds
        figures = f"{1e3 * before:10.1f}{after / before:7.2f}{found.error_before:14.1e}{found.error_after:9.1e}"
        print(f"{' '.join(model):32}{name:48}{figures}", *(fault.message for fault in found.faults), flush=True)
        yield found.ok


def repair():
    """flan-t5-small overflows under f16 autocast. It is repaired on one sentence, and judged on the other."""
    for form in ("torch", "linalg"):
        export = exported("flan-t5-small", "f16-autocast", form)
        with tempfile.TemporaryDirectory() as folder:
            output, report, started = Path(folder, "out.mlir"), Path(folder, "report.json"), time.monotonic()
            flags = "--repair", "--compare=iree", f"--input={export.inputs[0]}", f"--report={report}"
            _, megabytes = cost([CASTOPT, *flags, export.path, "-o", output])
            seconds, found = time.monotonic() - started, json.loads(report.read_text())["files"][0]
            error = error_against_pytorch(output, export.inputs[1], export.expected[1])
        diagnosis, sizes = found["diagnosis"], [found["comparison"][side]["size"] for side in ("before", "after")]
        promoted, narrow = len(diagnosis["wide_ops"]), diagnosis["candidates"]
        print(
            f"flan-t5-small {form}: {promoted} of {narrow} ops in f32, error {error:.1e} on the other sentence,",
            f"{sizes[1] / sizes[0]:.4f} times the binary, {seconds:.0f} s, {megabytes:.0f} MB",
            flush=True,
        )
        yield diagnosis["findings"][0]["kind"] == "overflow" and error <= diagnosis["max_error"]
        yield promoted < MOST_PROMOTED * narrow and seconds < MOST_SECONDS and megabytes < MOST_MEGABYTES


def error_against_pytorch(path, inputs, expected):
    with Runner("iree") as runner:
        (found,) = runner.run(read_program(path.read_text()), [[np.load(inputs)]]).joined()
    right = np.load(expected)
    return np.linalg.norm(found - right) / np.linalg.norm(right)


if __name__ == "__main__":
    groups = {"passes": passes, "repair": repair}
    verdicts = [verdict for name in sys.argv[1:] or groups for verdict in groups[name]()]
    sys.exit(0 if all(verdicts) else 1)
