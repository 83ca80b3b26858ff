"""--diagnose and --repair, on the real back ends."""

import json
import signal
import subprocess

import numpy as np
import pytest

import castopt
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
def test_an_overflow_is_mended_and_its_marks_repeat_that():
    found = castopt.repair(ROOT_OF_SQUARE, backend="mlir-runner", inputs=LARGE)
    (finding,) = found.findings
    assert (finding.kind, finding.location.line, finding.what) == ("overflow", 2, "overflows f16: reaches 9.0e4")
    assert (found.ok, found.not_finite, found.error_if_wide) == (True, 64, 0)
    assert castopt.optimize(found.marked, "promote-floats{ops=marked}") == found.text != found.marked


@needs_runner
def test_a_healthy_model_gets_one_line_and_is_not_changed():
    done = command.castopt("--repair", "--compare=mlir-runner", "--max-error=0.01", text=ROOT_OF_SQUARE)
    assert done.stdout == ROOT_OF_SQUARE + "\n"
    assert done.stderr.endswith("within the budget of 1.0e-2\n")
    assert done.stderr.count("\n") == 1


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
def test_large_samples_hide_no_ruined_one_and_nans_of_the_reference_are_told(tmp_path):
    np.savez(tmp_path / "large", np.array([100] * 62 + [np.nan] * 2, np.float16))
    np.savez(tmp_path / "tiny", np.full(64, 1e-4, np.float16))
    found = castopt.diagnose(ROOT_OF_SQUARE, backend="mlir-runner", inputs=tmp_path)
    assert (found.ok, found.error, found.error_if_wide) == (False, 1, 0)
    assert found.warnings[0].startswith("2 elements of the outputs are NaN even in f32")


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
