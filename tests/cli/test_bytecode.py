"""Bytecode is read through another package."""

import shutil
import subprocess
import sys

import pytest

import castopt
from tests.support import command

ROUND_TRIP = b"""
func.func @f(%x: f16) -> f16 {
  %wide = arith.extf %x : f16 to f32
  %back = arith.truncf %wide : f32 to f16
  return %back : f16 loc("model.py":7:1)
}
"""
TOSA = b"""
func.func @f(%x: tensor<2x4xf16>) -> tensor<4x2xf16> {
  %wide = "tosa.cast"(%x) : (tensor<2x4xf16>) -> tensor<2x4xf32>
  %moved = "tosa.transpose"(%wide) {perms = array<i32: 1, 0>} : (tensor<2x4xf32>) -> tensor<4x2xf32>
  %back = "tosa.cast"(%moved) : (tensor<4x2xf32>) -> tensor<4x2xf16>
  return %back : tensor<4x2xf16>
}
"""
WRITERS = [
    pytest.param("mlir-opt-22", marks=pytest.mark.needs("mlir-opt-22")),
    pytest.param(
        "torch-mlir-opt", marks=pytest.mark.skipif(not shutil.which("torch-mlir-opt"), reason="no torch-mlir")
    ),
    pytest.param(str(command.SCRIPTS / "iree-opt"), marks=pytest.mark.needs("iree"), id="iree-opt"),
]
PACKAGES = ("iree", "torch_mlir", "jax")


def output_of(*arguments, data):
    return subprocess.run(arguments, input=data, capture_output=True, check=True).stdout


@pytest.fixture
def bytecode():
    return output_of("mlir-opt-22", "--emit-bytecode", data=ROUND_TRIP)


def leave_only(monkeypatch, folder, package=None, program=None):
    for name in set(PACKAGES) - {package}:
        monkeypatch.setitem(sys.modules, name, None)
    if program:
        (folder / program).symlink_to(shutil.which(program))
    monkeypatch.setenv("PATH", str(folder))


@pytest.mark.needs("mlir-opt-22")
@pytest.mark.parametrize(
    "reader",
    [
        pytest.param({"package": "iree"}, marks=pytest.mark.needs("iree")),
        pytest.param({"package": "jax"}, marks=pytest.mark.needs("xla")),
        {"program": "mlir-opt-22"},
    ],
)
def test_each_reader_gives_text_with_locations(reader, bytecode, monkeypatch, tmp_path):
    leave_only(monkeypatch, tmp_path, **reader)
    text = castopt.optimize(bytecode)
    assert "return %arg0 : f16" in text
    assert 'loc("model.py":7:1)' in text


@pytest.mark.parametrize("writer", WRITERS)
def test_the_text_is_in_the_syntax_of_the_writer(writer):
    text = castopt.optimize(output_of(writer, "--emit-bytecode", data=TOSA), "")
    assert "= tosa.transpose %" in text
    assert output_of(writer, data=text.encode()) == output_of(writer, data=TOSA)


@pytest.mark.needs("iree")
@pytest.mark.parametrize("writer", WRITERS[:2])
def test_without_the_writer_tosa_comes_out_in_generic_form(writer, monkeypatch, tmp_path):
    bytecode = output_of(writer, "--emit-bytecode", data=TOSA)
    with monkeypatch.context() as patch:
        leave_only(patch, tmp_path, package="iree")
        text = castopt.optimize(bytecode)
    assert '"tosa.transpose"(%arg0)' in text
    assert b"tosa.cast" not in output_of(writer, data=text.encode())


@pytest.mark.needs("mlir-opt-22")
def test_the_command_reads_bytecode_and_does_not_overwrite_it(bytecode, tmp_path):
    (path := tmp_path / "model.mlirbc").write_bytes(bytecode)
    assert "return %arg0 : f16" in command.castopt("--canonicalize", path).stdout
    assert "no text to edit" in command.castopt("--canonicalize", "-i", path, status=1).stderr


@pytest.mark.needs("mlir-opt-22")
def test_a_damaged_file_gets_the_reason_of_each_reader(bytecode, monkeypatch, tmp_path):
    leave_only(monkeypatch, tmp_path, program="mlir-opt-22")
    with pytest.raises(castopt.InputError, match=r"this is MLIR bytecode; mlir-opt-22 cannot read it: \w"):
        castopt.parse(bytecode[:-20])


def test_with_no_reader_the_message_says_what_to_install(monkeypatch, tmp_path):
    leave_only(monkeypatch, tmp_path)
    with pytest.raises(castopt.InputError, match=r"this is MLIR bytecode; to read it.*pip install iree-base-compiler"):
        castopt.parse(b"ML\xefR\x0d")
