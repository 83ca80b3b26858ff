"""What `demote-floats` takes on 1 GB of weights, and what it does to pretrained models beside IREE's own flags.

usage: python -m benchmarks.demotion [weights | models]...

Exits 1 if a figure is past its limit.
"""

import re
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.exports import exported
from benchmarks.processes import CASTOPT, cost, median_costs, warm_up
from castopt.comparison.backends import BackendError, Setup
from castopt.comparison.program import read_program
from castopt.comparison.runner import Runner

LAYERS, WIDTH = 16, 4096  # 1 GiB of f32
MOST_MEGABYTES, MOST_TIMES_MLIR_OPT = 300, 1.5
MOST_ERROR, MOST_SIZE, MOST_SECONDS = 2e-3, 0.6, 300

MODELS = (("flan-t5-small", "torch"), ("flan-t5-small", "linalg"), ("resnet-50", "linalg"))
ALL_TO_F16 = "--iree-input-demote-f32-to-f16"
CONTRACTIONS_TO_F16 = (
    "--iree-global-opt-demote-contraction-inputs-type=f16",
    "--iree-global-opt-demote-contraction-inputs-operations=all",
)


def weights():
    warm_up()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "large.mlir")
        write_layers(path)
        ours, theirs = [CASTOPT, "--pass=demote-floats", path], ["mlir-opt-22", "--canonicalize", path]
        ratio, seconds, megabytes = median_costs(ours, theirs, runs=3)
    print(f"1 GB of weights: {seconds:.1f} s, {ratio:.2f} times mlir-opt, {megabytes:.0f} MB", flush=True)
    yield ratio <= MOST_TIMES_MLIR_OPT and megabytes < MOST_MEGABYTES


def write_layers(path):
    row, matrix, random = f"tensor<1x{WIDTH}xf32>", f"tensor<{WIDTH}x{WIDTH}xf32>", np.random.default_rng(0)
    with path.open("w") as file:
        file.write(f"func.func @main(%h0: {row}) -> {row} {{\n%zeros = arith.constant dense<0.0> : {row}\n")
        for at in range(LAYERS):
            file.write(f"%w{at} = arith.constant dense_resource<w{at}> : {matrix}\n")
            file.write(
                f"%h{at + 1} = linalg.matmul ins(%h{at}, %w{at} : {row}, {matrix}) outs(%zeros : {row}) -> {row}\n"
            )
        file.write(f"return %h{LAYERS} : {row}\n}}\n{{-# dialect_resources: {{ builtin: {{")
        for at in range(LAYERS):
            file.write(f'{"," if at else ""}\nw{at}: "0x04000000')
            # A child process is charged with the peak memory of its parent, so this one must stay small.
            file.writelines((random.standard_normal(WIDTH, np.float32) / 64).tobytes().hex() for _ in range(WIDTH))
            file.write('"')
        file.write("\n} } #-}\n")


def models():
    """Each is demoted on one input, and judged on the other against PyTorch in f32."""
    for name, form in MODELS:
        export = exported(name, "f32", form)
        _, size, _ = show(f"{name} {form}, f32", export.path, export)
        with tempfile.TemporaryDirectory() as folder:
            output, started = Path(folder, "half.mlir"), time.monotonic()
            cost(
                [CASTOPT, "--pass=demote-floats", "--repair", f"--input={export.inputs[0]}", export.path, "-o", output]
            )
            seconds = time.monotonic() - started
            error, new_size, _ = show(f"  castopt, in {seconds:.0f} s", output, export)
        yield error < MOST_ERROR and new_size <= MOST_SIZE * size and seconds < MOST_SECONDS
        if form == "linalg":
            show("  IREE, everything", export.path, export, [ALL_TO_F16])
            show("  IREE, contractions", export.path, export, CONTRACTIONS_TO_F16)


def with_inline_weights(text):
    code, _, resources = text.partition("{-#")
    digits = dict(re.findall(r'(\S+): "0x\w{8}(\w*)"', resources))  # The first four bytes are the alignment.
    return re.sub(r"dense_resource<(\S+)>", lambda found: f'dense<"0x{digits[found[1]]}">', code)


def show(title, path, export, flags=()):
    """Prints and returns the error, the size of the binary, and the time of a call."""
    program, given, right = read_program(path.read_text()), np.load(export.inputs[1]), np.load(export.expected[1])
    if ALL_TO_F16 in flags:  # This flag fails on weights that are resources, and it changes the signature.
        program = read_program(with_inline_weights(path.read_text()))
        given = given.astype(np.float16) if given.dtype == np.float32 else given
        program = program._replace(results=[type_._replace(dtype=np.dtype(np.float16)) for type_ in program.results])
    try:
        with Runner("iree", setup=Setup(flags)) as runner:
            execution, (seconds,) = runner.run(program, [[given]]), runner.time([(program, [given], False)])
    except BackendError as failure:
        print(f"{title:32}does not run: {str(failure).splitlines()[0]}", flush=True)
        return np.inf, np.inf, np.inf
    error = np.linalg.norm(execution.joined()[0] - right) / np.linalg.norm(right)
    print(f"{title:32}error {error:.1e}, {execution.size / 1e6:.0f} MB, {seconds * 1e3:.0f} ms a call", flush=True)
    return error, execution.size, seconds


if __name__ == "__main__":
    groups = {"weights": weights, "models": models}
    verdicts = [verdict for name in sys.argv[1:] or groups for verdict in groups[name]()]
    sys.exit(0 if all(verdicts) else 1)
