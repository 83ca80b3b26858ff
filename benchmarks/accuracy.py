"""What remove-redundant-casts does to small models on real back ends: time, and error against the model in f32."""

import sys
from pathlib import Path

import castopt
from benchmarks.jax_models import JAX_MODELS, stablehlo

MODELS = Path(__file__).parent / "models"
# JAX puts the body of a scan into a function of its own.
PASSES = "remove-redundant-casts{calls=true}"


def runs():
    for model in JAX_MODELS:
        text = stablehlo(model)
        yield from ((model.__name__, text, backend) for backend in ("iree", "xla"))
    for path in sorted(MODELS.glob("*.mlir")):
        yield path.stem, path.read_text(), "mlir-runner"


def main():
    print(f"{'model':18}{'back end':13}{'ms before':>10}{'after':>8}{'ratio':>7}{'error before':>14}{'after':>9}")
    harmed = False
    for name, text, backend in runs():
        found = castopt.compare(text, PASSES, backend=backend)
        if not found.ok:
            print(f"{name:18}{backend:13}", *(fault.message for fault in found.faults), flush=True)
            harmed = True
            continue
        before, after = found.before.seconds, found.after.seconds
        times = f"{1e3 * before:10.2f}{1e3 * after:8.2f}{after / before:7.2f}"
        print(f"{name:18}{backend:13}{times}{found.error_before:14.1e}{found.error_after:9.1e}", flush=True)
    return int(harmed)


if __name__ == "__main__":
    sys.exit(main())
