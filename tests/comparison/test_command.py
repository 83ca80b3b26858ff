"""--compare as users run it, on the real back ends."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest

from tests.support.command import CASTOPT, ROOT, castopt, environment, hanging_back_end
from tests.support.terminal import on_a_terminal

WRAPPING, SOFTMAX = ROOT / "examples" / "wrapping.mlir", ROOT / "examples" / "softmax.mlir"
INTEGERS = "--pass=remove-redundant-casts{integers=true}"
needs_runner = pytest.mark.needs("mlir-opt-22", "mlir-runner-22")

ENDLESS = """
func.func private @pause()
func.func @main(%x: f32) -> f32 {
  call @pause() : () -> ()
  return %x : f32
}
"""


@pytest.mark.long
@pytest.mark.parametrize(
    "backend", [pytest.param("iree", marks=pytest.mark.needs("iree")), pytest.param("mlir-runner", marks=needs_runner)]
)
def test_the_pair_that_wraps_is_blamed_and_nothing_is_written(tmp_path, backend):
    output, report = tmp_path / "out.mlir", tmp_path / "report.json"
    output.write_text("old")
    reports = f"--report={report}", f"--report={report}.sarif"
    errors = castopt(INTEGERS, f"--compare={backend}", WRAPPING, "-o", output, *reports, status=4).stderr
    assert output.read_text() == "old"
    assert sorted(re.findall(r"wrapping\.mlir:(\d+:\d+):", errors)) == ["6:3", "7:3"]
    assert "castopt.keep" in errors
    found = json.loads(report.read_text())["files"][0]["comparison"]
    assert (found["backend"], found["ok"], found["error_before"]) == (backend, False, 0)
    assert found["blame"]["rule"] in found["blame"]["disable"]
    assert found["before"]["seconds"] > 0
    harm = json.loads((tmp_path / "report.json.sarif").read_text())["runs"][0]["results"][-1]
    assert (harm["ruleId"], harm["locations"][0]["physicalLocation"]["region"]["startLine"]) == ("harm", 7)


@pytest.mark.long
@needs_runner
def test_following_the_advice_cures_the_fault():
    kept = WRAPPING.read_text().replace("%byte :", "%byte {castopt.keep} :")
    done = castopt(INTEGERS, "--compare", "mlir-runner", text="\ufeff" + kept.replace("\n", "\r\n"))
    assert "every bit is the same" in done.stderr
    assert "xi8>" in done.stdout
    assert "xi16>" not in done.stdout


def test_a_limit_stops_the_rewrites_and_names_the_last():
    done = castopt(INTEGERS, "--rewrite-limit=1", WRAPPING)
    assert ("xi16>" in done.stdout, "xi8>" in done.stdout) == (False, True)
    assert "remark: rewrite 1, by " in done.stderr
    assert castopt(INTEGERS, "--rewrite-limit=0", WRAPPING).stdout == castopt(WRAPPING).stdout


@pytest.mark.long
@pytest.mark.needs("xla")
def test_xla_is_picked_for_stablehlo_and_inputs_settle_dynamic_shapes(tmp_path):
    text = """
    func.func @main() { return }
    func.func @trip(%x: tensor<?x2xf32>) -> tensor<?x2xf32> {
      %half = stablehlo.convert %x : (tensor<?x2xf32>) -> tensor<?x2xf16>
      %wide = stablehlo.convert %half : (tensor<?x2xf16>) -> tensor<?x2xf32>
      return %wide : tensor<?x2xf32>
    }"""
    np.save(tmp_path / "x.npy", np.full((3, 2), 2049, np.float32))
    flags = ("--remove-redundant-casts", "--compare", "--entry=trip", "--input=x.npy", "--report=r.json")
    assert "f16" not in castopt(*flags, text=text, cwd=tmp_path).stdout
    found = json.loads((tmp_path / "r.json").read_text())["files"][0]["comparison"]
    [output] = found["outputs"]
    assert (found["backend"], output["elements"], output["largest_absolute"]) == ("xla", 6, 1)
    assert (output["error_before"], output["error_after"]) == (pytest.approx(1 / 2049), 0)


@needs_runner
def test_a_terminal_shows_progress_and_clears_it():
    shown = on_a_terminal("--compare=mlir-runner", "--time-limit=0.001", SOFTMAX)
    assert "castopt: running the input on mlir-runner ...\r\x1b[Kcastopt: error" in shown


@pytest.mark.long
@needs_runner
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "func.func @f(%x: f32) -> f32 {\n %y = loom.weave %x : f32\n return %y : f32\n}",
            ":2:7: error: Dialect `loom'",
        ),
        (
            "func.func private @abort()\nfunc.func @f(%x: i8) -> i8 {\n call @abort() : () -> ()\n return %x : i8\n}",
            "crashed",
        ),
    ],
)
def test_an_input_that_does_not_run_is_said_not_to(text, message):
    done = castopt("--canonicalize", "--compare=mlir-runner", text=text, status=1)
    assert "the input itself does not run on mlir-runner" in done.stderr
    assert message in done.stderr
    assert done.stdout == ""


@needs_runner
def test_a_hang_ends_at_the_time_limit_and_leaves_no_file(tmp_path):
    flags = ("--compare=mlir-runner", "--time-limit=1.5")
    errors = castopt(*flags, text=ENDLESS, status=1, env=environment(TMPDIR=str(tmp_path))).stderr
    assert "no answer within the time limit of 1.5 s" in errors
    assert list(tmp_path.iterdir()) == []


@needs_runner
def test_the_back_end_does_not_outlive_a_killed_castopt(tmp_path):
    settings = hanging_back_end(tmp_path)
    process = subprocess.Popen([CASTOPT, "--compare=mlir-runner", SOFTMAX], env=settings)
    with open(tmp_path / "alive") as alive:
        process.kill()
        process.wait()
        alive.read()
    assert not list(tmp_path.glob("castopt-*"))
    assert not (tmp_path / "survived").exists()


@pytest.mark.parametrize(
    ("flag", "status", "advice"),
    [
        ("--compare=xla", 2, "pip install jax"),
        ("--compare=mlir-runner", 2, "apt install mlir-22-tools"),
        ("--compare", 1, "for iree, pip install iree-base-compiler iree-base-runtime; or for mlir-runner, apt"),
    ],
)
def test_a_missing_back_end_gives_the_command_that_installs_it(flag, status, advice):
    script = "import sys, castopt.cli; sys.modules.update(jax=None, iree=None); castopt.cli.run()"
    done = subprocess.run(
        [sys.executable, "-c", script, flag, SOFTMAX], env=environment(PATH=""), capture_output=True, text=True
    )
    assert done.returncode == status
    assert advice in done.stderr
