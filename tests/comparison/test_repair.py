"""--diagnose and --repair, on the real back ends."""

import json
import math
import os
import shutil
import signal
import subprocess

import numpy as np
import pytest

import castopt
from castopt.cli import streams
from tests.support import command
from tests.support.command import CASTOPT, ROOT, allow_ctrl_c, hanging_back_end

needs_runner = pytest.mark.needs("mlir-opt-22", "mlir-runner-22")


def function(element, *ops):
    """Of the tensor %x, which gives %y. T stands for their type."""
    text = "\n".join(["func.func @main(%x: T) -> T {", *(f"  {op} : T" for op in ops), "  return %y : T", "}"])
    return text.replace("T", f"tensor<64x{element}>")


ROOT_OF_SQUARE = function("f16", "%square = arith.mulf %x, %x", "%y = math.sqrt %square")
LARGE = np.full(64, 300, np.float16)


@needs_runner
def test_an_overflow_is_repaired_and_its_marks_repeat_that():
    found = castopt.repair(ROOT_OF_SQUARE, backend="mlir-runner", inputs=LARGE)
    (finding,) = found.findings
    assert (finding.kind, finding.location.line, finding.what) == ("overflow", 2, "overflows f16: reaches 9.0e4")
    assert (found.ok, found.not_finite, found.error_if_wide) == (True, 64, 0)
    assert castopt.optimize(found.marked, "promote-floats{ops=marked}") == found.text != found.marked


@needs_runner
def test_a_healthy_model_gets_one_line_and_is_not_changed():
    done = command.castopt("--repair", "--compare=mlir-runner", "--max-error=0.01", text=ROOT_OF_SQUARE)
    assert done.stdout == ROOT_OF_SQUARE + "\n"
    (line,) = (line for line in done.stderr.splitlines() if not line.startswith("castopt: "))
    assert line.endswith("within the budget of 1.0e-2")
    assert "whose weights and constants are rounded already" in line


@pytest.mark.long
@needs_runner
def test_an_op_that_cannot_be_promoted_is_named_and_nothing_is_written(tmp_path):
    np.save(tmp_path / "x.npy", LARGE)
    text = ROOT_OF_SQUARE.replace("%x, %x", "%x, %x {castopt.keep}")
    flags = "--repair", "--compare=mlir-runner", "--input=x.npy", "-o", "out", "--report=r.json", "--report=r.sarif"
    errors = command.castopt(*flags, text=text, cwd=tmp_path, status=4).stderr
    assert "it cannot be promoted: castopt.keep protects it" in errors
    assert "no choice of ops in f32 is enough" in errors
    assert not (tmp_path / "out").exists()
    found = json.loads((tmp_path / "r.json").read_text())["files"][0]["diagnosis"]
    assert (found["ok"], found["error"], found["findings"][0]["line"]) == (False, None, 2)
    results = json.loads((tmp_path / "r.sarif").read_text())["runs"][0]["results"]
    assert "overflows f16" in results[0]["message"]["text"]


@pytest.mark.long
@needs_runner
def test_a_rounding_that_the_program_relies_on_is_named():
    text = function("f16", "%c = arith.constant dense<1024.0>", "%sum = arith.addf %x, %c", "%y = arith.subf %sum, %c")
    (finding,) = castopt.diagnose(text, backend="mlir-runner").findings
    assert finding.location.line == 3
    assert "takes away a constant that was added before it" in finding.obstacle


@pytest.mark.long
@needs_runner
def test_large_samples_hide_no_ruined_one(tmp_path):
    np.savez(tmp_path / "large", np.full(64, 100, np.float16))
    np.savez(tmp_path / "tiny", np.full(64, 1e-4, np.float16))
    found = castopt.diagnose(ROOT_OF_SQUARE, backend="mlir-runner", inputs=tmp_path)
    assert (found.ok, found.error, found.error_if_wide) == (False, 1, 0)


SUM_IN_A_LOOP = """
func.func @main(%x: tensor<1024xbf16>) -> bf16 {
  %zero = arith.constant 0.0 : bf16
  %total = affine.for %i = 0 to 1024 iter_args(%sum = %zero) -> bf16 {
    %term = tensor.extract %x[%i] : tensor<1024xbf16>
    %next = arith.addf %sum, %term : bf16
    affine.yield %next : bf16
  }
  return %total : bf16
}"""
FAULTS = {
    "long-sum": (SUM_IN_A_LOOP, np.ones(1024, np.float32), "adds 1,024 terms in bf16"),
    "underflow": (ROOT_OF_SQUARE, np.linspace(1e-4, 3e-4, 64, dtype=np.float16), "underflows f16"),
    "whole-numbers": (
        """func.func @main(%i: tensor<64xi32>) -> tensor<64xbf16> {
          %position = arith.sitofp %i : tensor<64xi32> to tensor<64xbf16>
          %y = math.sin %position : tensor<64xbf16>
          return %y : tensor<64xbf16>
        }""",
        np.arange(1000, 1064, dtype=np.int32),
        "rounds whole numbers past 256",
    ),
    "rounding": (
        function("bf16", "%square = arith.mulf %x, %x", "%y = math.sin %square"),
        np.linspace(7, 8, 64, dtype=np.float32),
        "rounds to bf16",
    ),
    "cancellation": (
        function("bf16", "%square = arith.mulf %x, %x", "%y = arith.subf %square, %x"),
        np.linspace(1.008, 1.1, 64, dtype=np.float32),
        "cancels",
    ),
}


@pytest.mark.long
@needs_runner
@pytest.mark.parametrize("kind", FAULTS)
def test_a_finding_says_what_happens(kind):
    text, inputs, what = FAULTS[kind]
    found = castopt.diagnose(text, backend="mlir-runner", inputs=inputs)
    assert (found.ok, found.findings[0].kind) == (False, kind)
    assert what in found.findings[0].what
    assert found.findings[0].error_if_wide <= found.max_error < found.error


@pytest.mark.long
@needs_runner
def test_a_repair_that_the_values_explain_compiles_at_most_six_times(tmp_path, monkeypatch):
    (tool := tmp_path / "mlir-opt").write_text(f'#!/bin/sh\necho >> {tmp_path}/count\nexec mlir-opt-22 "$@"\n')
    tool.chmod(0o755)
    (tmp_path / "mlir-runner").symlink_to(shutil.which("mlir-runner-22"))
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    for text, inputs, most in ((ROOT_OF_SQUARE, LARGE, 4), (*FAULTS["long-sum"][:2], 6)):
        (tmp_path / "count").write_text("")
        assert castopt.repair(text, backend="mlir-runner", inputs=inputs).wide_ops
        assert 0 < len((tmp_path / "count").read_text()) <= most


@pytest.mark.long
@needs_runner
def test_an_overflow_counts_though_the_outputs_are_right_unless_it_is_a_mask_or_the_passes_cure_it():
    hidden = function("f16", "%square = arith.mulf %x, %x", "%y = math.atan %square")
    found = castopt.diagnose(hidden, backend="mlir-runner", inputs=LARGE)
    assert (found.ok, found.error < found.max_error, found.findings[0].kind) == (False, True, "overflow")
    assert "but values overflow in 1 op" in str(found)
    assert castopt.diagnose(hidden, "promote-floats{ops=all}", backend="mlir-runner", inputs=LARGE).ok
    masked = function(
        "f16", "%mask = arith.constant dense<-65504.0>", "%low = arith.addf %x, %mask", "%y = math.exp %low"
    )
    assert castopt.diagnose(masked, backend="mlir-runner", inputs=-LARGE).ok


@pytest.mark.long
@needs_runner
@pytest.mark.parametrize(
    ("constant", "op", "what"),
    [("0.0", "maximumf", "0 in f16, and may have been an epsilon"), ("0xFC00", "mulf", "-inf")],
)
def test_a_nan_that_the_reference_has_too_is_traced_to_its_constant(constant, op, what):
    text = function(
        "f16", f"%c = arith.constant dense<{constant}>", f"%m = arith.{op} %x, %c", "%y = arith.divf %x, %m"
    )
    found = castopt.repair(text, backend="mlir-runner", inputs=np.arange(64, dtype=np.float16))
    (finding,) = found.findings
    assert (found.ok, finding.kind, finding.location.line) == (False, "not-finite", 4 if op == "maximumf" else 3)
    assert f"the constant in line 2 is {what}" in finding.what
    assert finding.what.endswith("start from the f32 model")


def scaled(element):
    """The weight loses 4e-4 of itself in f16."""
    return function(element, "%w = arith.constant dense<1.0004>", "%y = arith.mulf %x, %w")


@pytest.mark.long
@needs_runner
def test_the_original_or_its_outputs_show_what_the_weights_lost(tmp_path):
    options, ones = {"backend": "mlir-runner", "max_error": 1e-4}, np.ones(64, np.float32)
    assert castopt.diagnose(scaled("f16"), inputs=ones.astype(np.float16), **options).error == 0
    (tmp_path / "f32.mlir").write_text(scaled("f32"))
    np.save(tmp_path / "y.npy", ones * 1.0004)
    for reference in (tmp_path / "f32.mlir", str(tmp_path / "y.npy")):
        found = castopt.repair(scaled("f16"), inputs=ones, reference=reference, **options)
        assert (found.ok, found.trials, found.error) == (False, 0, pytest.approx(4e-4, rel=0.01))
        assert str(reference) in found.reference
        assert found.warnings[0].endswith("start from the f32 model")
    found = castopt.compare(scaled("f16"), backend="mlir-runner", inputs=ones, reference=scaled("f32"))
    assert (found.error_before, found.reference_seconds is None) == (pytest.approx(4e-4, rel=0.01), False)


@pytest.mark.parametrize(
    ("inputs", "reference", "message"),
    [
        (None, LARGE, "give the inputs that they are for"),
        (LARGE, [LARGE, LARGE], "holds 2 arrays, and @main has 1 output"),
        (LARGE, "absent.mlir", "absent.mlir: No such file"),
        (LARGE, scaled("f32").replace("64", "8"), "its argument 0 is tensor<8xf32>"),
        (LARGE, scaled("f32").replace("%x, %w", "%x, %z"), "line 3: .*%z"),
    ],
    ids=["no inputs", "count", "absent", "signature", "invalid"],
)
def test_a_reference_that_does_not_fit_is_refused(inputs, reference, message):
    with pytest.raises(castopt.CompareError, match=message):
        castopt.diagnose(scaled("f16"), inputs=inputs, reference=reference)


def test_a_long_run_logs_every_step_where_there_is_no_terminal(capsys, monkeypatch):
    monkeypatch.setattr(streams, "_QUIET_SECONDS", math.inf)
    with streams.status_line(is_wanted=True) as show:
        show("running")
        assert capsys.readouterr().err == ""
        monkeypatch.setattr(streams, "_QUIET_SECONDS", -1)
        show("trial 1")
        show("trial 2")
    assert capsys.readouterr().err == "castopt: running\ncastopt: trial 1\ncastopt: trial 2\n"


@needs_runner
def test_ctrl_c_says_so_and_leaves_nothing_behind(tmp_path):
    settings = hanging_back_end(tmp_path)
    arguments = [
        CASTOPT,
        "--repair",
        "--compare=mlir-runner",
        ROOT / "examples" / "softmax.mlir",
        "-o",
        tmp_path / "out",
    ]
    process = subprocess.Popen(arguments, env=settings, stderr=subprocess.PIPE, text=True, preexec_fn=allow_ctrl_c)
    with open(tmp_path / "alive") as alive:
        process.send_signal(signal.SIGINT)
        assert "interrupted; nothing was written" in process.communicate()[1]
        alive.read()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["alive", "mlir-opt", "mlir-runner"]
