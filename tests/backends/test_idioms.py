"""Programs that rely on a rounding are no worse for remove-redundant-casts, on values that do round."""

import numpy as np
import pytest

import castopt
from tests.support.idioms import NARROW_TYPES, ON_ANY_VALUES, VALUES, IdiomProgram

XLA = pytest.param("xla", "stablehlo", marks=pytest.mark.needs("xla"))
IREE = pytest.param("iree", "stablehlo", marks=pytest.mark.needs("iree"))
MLIR_RUNNER = pytest.param("mlir-runner", "linalg", marks=pytest.mark.needs("mlir-opt-22", "mlir-runner-22"))
PASSES = ["remove-redundant-casts", "remove-redundant-casts{calls=true}"]
# Another order of additions moves an error a little.
GROWTH, NOISE = 1.1, 1e-6


def error(result, reference):
    return np.linalg.norm(result.astype(np.float64) - reference) / np.linalg.norm(reference)


def harm(program, before, after):
    found = {}
    for name, old, new, reference in zip(program.names, before, after, program.reference, strict=True):
        assert np.isfinite(old).all()
        if not np.isfinite(new).all():
            found[name] = "a new NaN or infinity"
        elif error(new, reference) > GROWTH * error(old, reference) + NOISE:
            found[name] = f"error {error(old, reference):.1e} to {error(new, reference):.1e}"
    return found


def assert_only_improves(run, backend, program, passes):
    optimized = castopt.optimize(program.text, passes)
    # Unless it is strict, XLA drops roundings itself, and breaks these programs before castopt can.
    before, after = (run(backend, text, program.inputs, strict=True) for text in (program.text, optimized))
    assert harm(program, before, after) == {}
    errors = zip(before, after, program.reference, strict=True)
    assert any(error(new, reference) < error(old, reference) for old, new, reference in errors)


@pytest.mark.long
@pytest.mark.parametrize(("backend", "dialect"), [XLA, IREE, MLIR_RUNNER])
def test_no_idiom_gets_worse(run, backend, dialect, slow_seed):
    program = IdiomProgram(dialect, slow_seed, narrow=list(NARROW_TYPES)[slow_seed % 2])
    assert_only_improves(run, backend, program, PASSES[slow_seed // 2 % 2])


@pytest.mark.long
@pytest.mark.parametrize(("backend", "dialect"), [XLA, MLIR_RUNNER])
def test_none_gets_worse_on_large_or_off_centre_values(run, backend, dialect, slow_seed):
    narrow = list(NARROW_TYPES)[1 - slow_seed % 2]  # f16 first, as only that overflows
    program = IdiomProgram(dialect, slow_seed, narrow, ON_ANY_VALUES, VALUES)
    assert_only_improves(run, backend, program, PASSES[slow_seed // 2 % 2])
