"""castopt.compare, castopt.jax and portable artifacts."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import castopt
from tests.support import command
from tests.support.command import ROOT

needs_runner = pytest.mark.needs("mlir-opt-22", "mlir-runner-22")

HEAD_OF_AN_ARTIFACT = b"ML\xefR\rStableHLO_v1.9.3\x00"
EVERY_KIND = """
func.func @f(%a: f32, %m: memref<2x?xf32, strided<[?, 2], offset: 3>>, %v: vector<2xf32>, %t: tensor<?xbf16>, %i: index)
    -> (vector<2xf32>, tensor<?xbf16>, index) {
  %half = arith.truncf %a : f32 to f16
  %wide = arith.extf %half : f16 to f32
  memref.store %wide, %m[%i, %i] : memref<2x?xf32, strided<[?, 2], offset: 3>>
  %double = arith.extf %a fastmath<contract> : f32 to f64
  return %v, %t, %i : vector<2xf32>, tensor<?xbf16>, index
} loc("model.py":1:1) // the driver must go between these two
"""


@needs_runner
def test_scalars_vectors_tensors_and_buffers_are_compared(capfd):
    buffer = np.array([[0, 0, 0], [0, 5, 1000]], np.float32)
    inputs = [np.float32(2049), buffer, np.ones(2, np.float32), np.ones(5, np.float32), 1]
    found = castopt.compare(EVERY_KIND, "remove-redundant-casts", inputs=inputs)
    assert isinstance(found, castopt.Comparison)
    assert (found.ok, found.backend, "f16 to" in found.text) == (True, "mlir-runner", False)
    changes = [(output.name, output.elements, output.changed) for output in found.outputs]
    assert changes == [("result 0", 2, 0), ("result 1", 5, 0), ("result 2", 1, 0), ("argument 1", 6, 1)]
    assert found.outputs[3].error_before == pytest.approx(1 / np.hypot(2049, 1000))
    assert capfd.readouterr() == ("", "")


@needs_runner
def test_larger_integers_are_tried_when_small_ones_fit():
    text = """
    func.func @f(%x: tensor<64xi32>) -> tensor<64xi32> {
      %byte = arith.trunci %x : tensor<64xi32> to tensor<64xi8>
      %wide = arith.extsi %byte : tensor<64xi8> to tensor<64xi32>
      return %wide : tensor<64xi32>
    }"""
    found = castopt.compare(text, "remove-redundant-casts{integers=true}", backend="mlir-runner")
    assert (found.ok, found.inputs) == (False, "seed 0, integers below 1000")
    assert {found.blame.location.line, found.blame.other_casts[0].location.line} == {3, 4}


@needs_runner
@pytest.mark.parametrize("value", [-1, np.inf])
def test_outputs_that_are_not_finite_prove_nothing(value):
    text = "func.func @f(%x: f32) -> f32 {\n %y = math.sqrt %x : f32\n return %y : f32\n}"
    with pytest.raises(castopt.CompareError, match="computes no finite number"):
        castopt.compare(text, inputs=[np.float32(value)])


@pytest.mark.long
@pytest.mark.needs("xla")
def test_the_jax_example_runs_a_transformer_with_no_more_error():
    printed = subprocess.check_output([sys.executable, ROOT / "examples" / "run_jax.py"], text=True)
    before, after = re.findall(r"next word (\d+), error (\S+)", printed)
    assert before[0] == after[0]
    assert 0 < float(after[1]) <= 1.1 * float(before[1])


@pytest.mark.long
@pytest.mark.needs("xla")
def test_a_jax_function_is_wrapped_and_its_artifact_is_read(tmp_path):
    artifact = tmp_path / "model.mlirbc"
    subprocess.run([sys.executable, Path(__file__).with_name("jax_user.py"), artifact], check=True)
    assert "stablehlo.add %arg0, %arg0" in command.castopt("--remove-redundant-casts", artifact).stdout
    assert "no text to edit" in command.castopt("--remove-redundant-casts", "-i", artifact, status=1).stderr


@pytest.mark.needs("xla")
def test_a_damaged_artifact_is_refused():
    with pytest.raises(castopt.InputError, match="jax cannot read this"):
        castopt.parse(HEAD_OF_AN_ARTIFACT)


def test_without_jax_the_message_names_a_tool_that_reads_an_artifact(monkeypatch):
    monkeypatch.setitem(sys.modules, "jax", None)
    with pytest.raises(castopt.InputError, match="stablehlo-translate --deserialize"):
        castopt.parse(HEAD_OF_AN_ARTIFACT)


@needs_runner
def test_two_roundings_that_happen_to_cancel_are_no_reason_to_keep_one():
    text = """
    func.func @f(%x: f32, %y: f32) -> f32 {
      %half = arith.truncf %x : f32 to f16
      %wide = arith.extf %half : f16 to f32
      %other = arith.truncf %y {castopt.keep} : f32 to f16
      %kept = arith.extf %other {castopt.keep} : f16 to f32
      %sum = arith.addf %wide, %kept : f32
      return %sum : f32
    }"""
    found = castopt.compare(text, "remove-redundant-casts", inputs=[np.float32(1.0004), np.float32(1.0006)])
    assert (found.ok, found.rewrites, found.inputs) == (True, 1, "given inputs and 63 draws near them")


@needs_runner
@pytest.mark.parametrize(
    "text",
    ["llvm.func @f(%x: f32) -> f32 { llvm.return %x : f32 }", "func.func @f(%x: memref<2x2xf32, 1>) { return }"],
)
def test_an_llvm_function_and_a_buffer_in_another_space_are_run(text):
    assert castopt.compare(text).ok


@needs_runner
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("func.func @castopt_driver(%x: f32) -> f32 { return %x : f32 }", "^castopt cannot call @castopt_driver on"),
        ("func.func @f(%x: memref<2xf32>) { loom.weave\n return }", "^the input itself .*: <string>:1:35: error"),
    ],
)
def test_the_input_is_blamed_only_for_its_own_faults(text, message):
    with pytest.raises(castopt.CompareError, match=message):
        castopt.compare(text)


@needs_runner
def test_a_double_that_is_no_longer_rounded_is_judged_against_doubles():
    text = """
    func.func @f(%x: f64) -> f64 {
      %single = arith.truncf %x : f64 to f32
      %double = arith.extf %single : f32 to f64
      %one = arith.constant 1.0 : f32
      %wide_one = arith.extf %one : f32 to f64
      %rest = arith.subf %double, %wide_one : f64
      return %rest : f64
    }"""
    found = castopt.compare(text, "remove-redundant-casts", inputs=[1.00001])
    assert (found.ok, found.error_before > 1e-4, found.error_after) == (True, True, 0)


@needs_runner
def test_a_function_that_changed_and_did_not_run_is_named():
    trip = command.ROUND_TRIP.replace
    main = "func.func @main(%x: i8) -> i8 {\n %y = call @called(%x) : (i8) -> i8\n return %y : i8\n}\n"
    found = castopt.compare(main + trip("@f", "@called") + trip("@f", "@apart") + command.FOLDED)
    assert "changed, but not run by @main: @apart; see --entry" in found.warnings
