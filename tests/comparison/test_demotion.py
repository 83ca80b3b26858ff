"""Which ops a measured demotion leaves wide, and what it says when it cannot be done."""

import json

import numpy as np
import pytest

import castopt
from tests.support import command

pytestmark = [pytest.mark.long, pytest.mark.needs("mlir-opt-22", "mlir-runner-22")]

T = "tensor<8x8xf32>"
RANDOM = np.random.default_rng(0)
X, W = RANDOM.normal(size=(2, 8, 8)).astype(np.float32)


def layers(*weights):
    """A chain of matmuls. Layer `i` is in line 4 + 2 * i."""
    lines = [f"func.func @main(%h0: {T}) -> {T} {{", f"%zeros = arith.constant dense<0.0> : {T}"]
    for at, weight in enumerate(weights):
        lines += [
            f'%w{at} = arith.constant dense<"0x{np.float32(weight).tobytes().hex()}"> : {T}',
            f"%h{at + 1} = linalg.matmul ins(%h{at}, %w{at} : {T}, {T}) outs(%zeros : {T}) -> {T}",
        ]
    return "\n".join([*lines, f"return %h{len(weights)} : {T}", "}"])


def demoted(text, inputs=X, **options):
    return castopt.repair(text, "demote-floats", backend="mlir-runner", inputs=inputs, **options)


def causes(found):
    return [(finding.kind, finding.location.line) for finding in found.findings]


@pytest.mark.parametrize(("peak", "kind"), [(1e5, "overflow"), (2e4, "headroom"), (1e-4, "underflow")])
def test_the_recorded_ranges_decide_first(peak, kind):
    gain = (peak / np.abs(X @ W).max()) ** 0.5
    found = demoted(layers(W * gain, W), X * np.float32(gain))
    assert (found.ok, causes(found)) == (True, [(kind, 6)])
    assert found.weight_bytes == (512, 384)  # the wide layer keeps its weights
    assert castopt.optimize(found.marked, "demote-floats").split() == found.text.split()


def test_the_budget_keeps_wide_only_the_layers_that_cancel():
    nearly_equal = np.float32(1 + W / 1000)
    found = demoted(layers(W, W, nearly_equal, np.eye(8) - np.roll(np.eye(8), 1, 0), W))
    assert found.error > found.max_error >= found.error_if_wide
    assert causes(found) == [("rounding", 8), ("rounding", 10)]


def test_a_budget_that_nothing_meets_exits_4_and_writes_nothing(tmp_path):
    output, report = tmp_path / "half.mlir", tmp_path / "report.json"
    output.write_text("old")
    flags = "--pass=demote-floats", "--repair", "--compare=mlir-runner", "--max-error=1e-7", f"--report={report}"
    done = command.castopt(*flags, "-o", output, text=layers(W, W), status=4)
    assert "the least error found is" in done.stderr
    assert output.read_text() == "old"
    diagnosis = json.loads(report.read_text())["files"][0]["diagnosis"]
    assert (diagnosis["ok"], diagnosis["demoted_to"]) == (False, "f16")
    assert 1e-5 < diagnosis["error_if_wide"] < diagnosis["error"]


def test_a_sample_of_zeros_gets_a_warning():
    (warning,) = demoted(layers(W), 0 * X).warnings
    assert "repeats one number" in warning


def test_a_plain_comparison_holds_a_demotion_to_the_budget():
    assert castopt.compare(layers(W), "demote-floats", backend="mlir-runner", inputs=X).ok
    assert not castopt.compare(layers(W), "demote-floats", backend="mlir-runner", inputs=X * 1e5).ok
    (fault,) = castopt.compare(layers(W), "demote-floats", backend="mlir-runner", inputs=X, max_error=1e-6).faults
    assert "past the budget" in fault.message
    with pytest.raises(castopt.UsageError, match="demote-floats"):
        castopt.compare(layers(W), max_error=1e-6)


def test_a_model_with_nothing_to_demote_is_an_error_and_one_with_no_pass_is_pointed_to_it():
    with pytest.raises(castopt.CompareError, match="nothing to demote"):
        demoted(layers())
    assert "--pass=demote-floats" in castopt.repair(layers(W), backend="mlir-runner", inputs=X).warnings[0]
