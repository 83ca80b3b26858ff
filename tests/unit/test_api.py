import gc
import subprocess
import sys

import pytest

import castopt
from tests.support.command import FOLDED, ROOT, ROUND_TRIP


def test_parse_run_print_and_ask_why(capfd):
    module = castopt.parse(ROUND_TRIP, name="f.mlir")
    assert not module.run("canonicalize", disable=["fold-cast-pair"])
    assert [(remark.outcome, remark.hint) for remark in module.remarks()] == [("kept", "canonicalize")] * 2
    assert module.run("canonicalize")
    assert str(module) == FOLDED
    assert module.text(keep_layout=True).startswith("// A comment.\n")
    removed = module.remarks()[1]
    assert (removed.location, removed.rule, removed.exact) == (("f.mlir", 5, 3), "fold-cast-pair", True)
    assert gc.isenabled()
    assert capfd.readouterr() == ("", "")


def test_errors_are_typed_and_located():
    with pytest.raises(castopt.InputError) as caught:
        castopt.parse("func.func @f() {\n  foo.bar %x\n}")
    assert caught.value.diagnostic.location == ("<string>", 2, 11)
    with pytest.raises(castopt.UsageError, match="did you mean 'canonicalize'"):
        castopt.optimize(ROUND_TRIP, "canonicalise")


@pytest.mark.parametrize(
    "function", [castopt.parse, castopt.optimize, castopt.compare, castopt.diagnose, castopt.repair]
)
@pytest.mark.parametrize(
    "name", ["model.mlir", b"model.mlir", "model.onnx\n", "v1.2/my model", r"C:\a.txt", "model.v2 (1).mlir", "a.b (1)"]
)
def test_the_name_of_a_file_is_no_program(function, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.b (1)").touch()
    with pytest.raises(castopt.InputError, match=r"not MLIR text; to read a file, pass a pathlib\.Path"):
        function(name)


@pytest.mark.parametrize("text", ["", "// model.mlir", "module {}", '"a.b"() : () -> ()', "%x = a.b // see model.mlir"])
def test_one_line_of_ir_is_a_program(text):
    assert castopt.parse(text).text(keep_layout=True) == text


@pytest.mark.parametrize("program", [None, 3, [FOLDED]])
def test_another_type_is_no_program(program):
    with pytest.raises(TypeError, match=r"a program is a str, bytes or a pathlib\.Path"):
        castopt.optimize(program)


def test_a_path_is_read(tmp_path):
    (path := tmp_path / "model.mlir").write_text(ROUND_TRIP)
    assert castopt.optimize(path) == FOLDED
    path.write_text("a.b %nobody")
    with pytest.raises(castopt.InputError) as caught:
        castopt.parse(path)
    assert caught.value.diagnostic.location == (str(path), 1, 5)


def test_optimize_takes_dialect_files():
    path = ROOT / "examples" / "npu.toml"
    text = """func.func @f(%x: f16) -> f16 {
      %wide = "npu.widen"(%x) : (f16) -> f32
      %back = "npu.narrow"(%wide) : (f32) -> f16
      return %back : f16
    }"""
    assert "npu." in castopt.optimize(text)
    assert "npu." not in castopt.optimize(text, dialect_files=[path])


def test_a_run_that_computes_nothing_does_not_import_numpy():
    script = f"import castopt.cli.command, sys; castopt.optimize({ROUND_TRIP!r}); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert {"numpy", "jax"}.isdisjoint(modules)
