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
PACKAGES = ("iree", "torch_mlir", "jax")


@pytest.fixture
def bytecode():
    return subprocess.run(["mlir-opt-22", "--emit-bytecode"], input=ROUND_TRIP, capture_output=True, check=True).stdout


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
