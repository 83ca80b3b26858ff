"""How the CPU time of a pass grows with ten times the input. Exits 1 if that is more than linear."""

import sys
import tempfile
from pathlib import Path

from benchmarks import shapes
from benchmarks.processes import CASTOPT, median_costs, warm_up

LIMIT = 12
LOSSY, WITH_CALLS = "--pass=remove-redundant-casts", "--pass=remove-redundant-casts{calls=true}"
PROMOTION = "--pass=promote-floats{ops=all}"

# Each shape with its smaller size and its flags.
RUNS = (
    *(
        (shape, 5000, [LOSSY])
        for shape in (shapes.chain, shapes.views, shapes.users, shapes.blocks, shapes.functions, shapes.buffers)
    ),
    (shapes.one_busy_buffer, 2000, [LOSSY]),
    (shapes.equal_chains, 2000, [LOSSY]),
    (shapes.results, 2000, [LOSSY]),
    (shapes.readers_of_a_global, 2000, [LOSSY, "--explain"]),
    (shapes.one_line, 2000, [LOSSY, "--explain"]),
    (shapes.reversed_blocks, 2000, [LOSSY]),
    (shapes.tangled_blocks, 2000, [LOSSY]),
    (shapes.nested_loops, 290, [LOSSY]),
    (shapes.carried_values, 2000, [LOSSY]),
    (shapes.callers, 2000, [WITH_CALLS]),
    (shapes.operands_of_a_view, 2000, [LOSSY]),
    (shapes.locations, 2000, [LOSSY]),
    (shapes.distinct_types, 2000, [LOSSY]),
    (shapes.small_resources, 2000, [LOSSY]),
    (shapes.decimal_weights, 40_000, [LOSSY]),
    (shapes.narrow_arithmetic, 1000, [PROMOTION]),
    (shapes.chain_of_maxima, 1000, [PROMOTION]),
)


def growths(folder):
    small, large = folder / "small.mlir", folder / "large.mlir"
    for shape, size, flags in RUNS:
        small.write_text(shape(size))
        large.write_text(shape(10 * size))
        growth, seconds, _ = median_costs([CASTOPT, *flags, large], [CASTOPT, *flags, small], runs=3)
        print(f"{shape.__name__.replace('_', ' '):24}{growth:5.1f}x, to {seconds:.1f} s at {10 * size:,}", flush=True)
        yield growth


if __name__ == "__main__":
    warm_up()
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(int(max(growths(Path(scratch))) > LIMIT))
