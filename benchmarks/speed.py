"""castopt beside `mlir-opt --canonicalize` on real exports: CPU time and peak memory of whole processes.

Exits 1 if a ratio is past its limit. A limit is there to catch a slowdown, and leaves room for other CPUs.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.exports import ROOT, exported
from benchmarks.processes import CASTOPT, median_costs, warm_up

EXACT, LOSSY = "canonicalize", "remove-redundant-casts"
MLIR_OPT = "mlir-opt-22"
WITHOUT_WEIGHTS = ["--mlir-elide-resource-strings-if-larger=1"]
TO_LOOPS = ["--one-shot-bufferize=bufferize-function-boundaries", "--convert-linalg-to-affine-loops"]


def inputs(folder):
    """Each with its name, and the limit for each pass."""

    def converted(path, flags):
        result = folder / "converted.mlir"
        subprocess.run([MLIR_OPT, *flags, path, "-o", result], check=True)
        return result

    t5 = exported("t5-small", "f16-autocast", "linalg").path
    yield "a small kernel", ROOT / "examples" / "softmax.mlir", {LOSSY: 5}
    yield "T5, no weights", converted(t5, WITHOUT_WEIGHTS), {EXACT: 6, LOSSY: 9}
    yield "T5 in loops, no weights", converted(t5, WITHOUT_WEIGHTS + TO_LOOPS), {EXACT: 4, LOSSY: 6}
    yield "T5, f16 weights that stay", exported("t5-small", "f16", "linalg").path, {LOSSY: 1}
    yield "MiniLM, f32 weights folded", exported("minilm", "f16-autocast", "linalg").path, {LOSSY: 1.5}


def verdicts(folder):
    print(f"{'input':28}{'pass':24}{'castopt':>9}{'memory':>8}{'ratio':>8}{'limit':>7}")
    for name, path, limits in inputs(folder):
        for pass_, limit in limits.items():
            ours, theirs = [CASTOPT, f"--pass={pass_}", path], [MLIR_OPT, "--canonicalize", path]
            ratio, seconds, megabytes = median_costs(ours, theirs, runs=5)
            print(f"{name:28}{pass_:24}{seconds:7.2f} s{megabytes:5.0f} MB{ratio:7.2f}x{limit:6.1f}x", flush=True)
            yield ratio <= limit


if __name__ == "__main__":
    warm_up()
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(int(not all(list(verdicts(Path(scratch))))))
