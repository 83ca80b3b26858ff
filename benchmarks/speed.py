"""castopt beside mlir-opt 22 and xdsl-opt: whole-process CPU time and peak memory.

usage: python -m benchmarks.speed [start-up | models | xdsl | weights | growth | awkward]...

The two sides of each ratio run in turn, and the median ratio is shown. Exits 1 if a figure is past its limit.
"""

import compileall
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import castopt
from benchmarks import inputs

SCRIPTS = Path(sys.executable).parent
EXACT = [SCRIPTS / "castopt", "--pass=canonicalize"]
ROUNDING = [SCRIPTS / "castopt", "--pass=remove-redundant-casts"]
MLIR_OPT = ["mlir-opt-22", "--canonicalize", "--allow-unregistered-dialect"]
XDSL_OPT = [SCRIPTS / "xdsl-opt", "-p", "canonicalize"]

# Each shape with its smaller size, its flags, and its limit against mlir-opt if it has one.
AWKWARD = (
    (inputs.equal_chains, 2000, (), None),
    (inputs.results, 2000, (), None),
    (inputs.readers_of_a_global, 2000, (), None),
    (inputs.readers_of_a_global, 2000, ("--explain",), None),
    (inputs.one_line, 2000, ("--explain",), None),
    (inputs.reversed_blocks, 2000, (), None),
    (inputs.tangled_blocks, 2000, (), None),
    (inputs.nested_loops, 290, (), None),
    (inputs.carried_values, 2000, (), None),
    (inputs.callers, 2000, ("--pass=remove-redundant-casts{calls=true}",), None),
    (inputs.operands_of_a_view, 2000, (), None),
    (inputs.locations, 2000, (), None),
    (inputs.distinct_types, 2000, (), 8),
    (inputs.small_resources, 2000, (), 8),
    (inputs.decimal_weights, 40_000, (), 3),
)


def cost(command):
    """CPU seconds and peak megabytes."""
    remarks = subprocess.DEVNULL if "--explain" in command else None
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=remarks)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    if status:
        sys.exit(f"failed: {command}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def compare(label, ours, other, limit, runs=3):
    pairs = [(cost(ours), cost(other)) for _ in range(runs)]
    ratio, memory = (statistics.median(a[part] / b[part] for a, b in pairs) for part in (0, 1))
    seconds, megabytes = (statistics.median(a[part] for a, _ in pairs) for part in (0, 1))
    print(f"{label:58}{ratio:7.3g}x{limit:7.2f}x{seconds:8.2f} s{megabytes:6.0f} MB{memory:7.2f}x", flush=True)
    return ratio <= limit


def written(folder, text, name="input"):
    (folder / f"{name}.mlir").write_text(text)
    return folder / f"{name}.mlir"


def start_up(folder):
    path = written(folder, inputs.chain(3))
    yield compare("a five-line file / mlir-opt", [*EXACT, path], [*MLIR_OPT, path], 2.5, runs=21)
    path = written(folder, inputs.chain(3).replace("\n", " // a comment\n"))
    yield compare("  with comments, which Lark parses / mlir-opt", [*EXACT, path], [*MLIR_OPT, path], 4, runs=21)


def models(folder):
    for name, copies, ops in (("llama-f16-linalg", 35, "17,000"), ("llama-f16-loops", 29, "41,000")):
        path = written(folder, inputs.repeated_model(name, copies))
        yield compare(f"{name}, {ops} ops / mlir-opt", [*EXACT, path], [*MLIR_OPT, path], 2.5, runs=5)
        yield compare("  remove-redundant-casts / canonicalize", [*ROUNDING, path], [*EXACT, path], 3)


def xdsl(folder):
    path = written(folder, inputs.chain(50_000))
    yield compare("a chain of 50,000 ops / xdsl-opt", [*EXACT, path], [*XDSL_OPT, path], 1 / 10)


def weights(folder):
    path = inputs.write_weights(folder / "input.mlir", "f16", "extf", "f32")
    yield compare("200 MB of untouched weights / mlir-opt", [*EXACT, path], [*MLIR_OPT, path], 0.6)
    yield cost([*EXACT, path])[1] <= 120
    path = inputs.write_weights(folder / "input.mlir", "f32", "truncf", "bf16")
    yield compare("200 MB of f32 to bf16 / mlir-opt, which leaves them", [*EXACT, path], [*MLIR_OPT, path], 3)
    yield cost([*EXACT, path])[1] <= 3 * 200


def growth(folder):
    shapes = (
        inputs.chain,
        inputs.views,
        inputs.users,
        inputs.blocks,
        inputs.functions,
        inputs.buffers,
        inputs.one_busy_buffer,
    )
    for shape in shapes:
        small, large = (written(folder, shape(ops), str(ops)) for ops in (10_000, 100_000))
        label = f"{shape.__name__.replace('_', ' ')}: 100,000 ops / 10,000"
        yield compare(label, [*ROUNDING, large], [*ROUNDING, small], 11)


def awkward(folder):
    for shape, size, flags, peer_limit in AWKWARD:
        small, large = (written(folder, shape(count), str(count)) for count in (size, 10 * size))
        name = " ".join([shape.__name__.replace("_", " "), *flags]).replace("--pass=remove-redundant-casts", "")
        ours = [*ROUNDING, *flags]
        yield compare(f"{name}: {10 * size:,} / {size:,}", [*ours, large], [*ours, small], 12)
        if peer_limit:
            yield compare("  the larger / mlir-opt", [*ours, large], [*MLIR_OPT, large], peer_limit)
    path = written(folder, inputs.repeated_model("llama-f16-linalg", 35))
    yield compare("llama-f16-linalg --explain / without", [*ROUNDING, "--explain", path], [*ROUNDING, path], 2)


def main():
    groups = {"start-up": start_up, **{group.__name__: group for group in (models, xdsl, weights, growth, awkward)}}
    compileall.compile_dir(Path(castopt.__file__).parent, quiet=1)
    castopt.parse(inputs.chain(3))  # fills the cache of parsers
    print(f"{'':58}{'time':>8}{'limit':>8}{'castopt':>10}{'':9}{'memory':>8}")
    with tempfile.TemporaryDirectory() as folder:
        verdicts = [verdict for name in sys.argv[1:] or groups for verdict in groups[name](Path(folder))]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
