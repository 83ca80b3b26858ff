"""External data, damaged files, and never damaging one."""

import os
import resource
import sys

import numpy as np
import onnx
import pytest

import castopt
from castopt.onnx import storage
from tests.onnx_files.models import model, normal, saved
from tests.support.command import ROUND_TRIP
from tests.support.command import castopt as command

HALVED = "g (float16[8, 64] x) => (float16[8, 64] y) { h = Cast<to = 10>(w)  y = MatMul(x, h) }"
FOLD = "remove-redundant-casts"


@pytest.fixture
def source(tmp_path):
    (tmp_path / "models").mkdir()
    made = model(HALVED, w=normal(64, 64))
    return saved(made, tmp_path / "models" / "in.onnx", save_as_external_data=True, location="in.onnx.data")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def fold(source, output):
    module = castopt.parse(source)
    assert module.run(FOLD)
    module.save(output)


def with_entry(source, key, value):
    made = onnx.load(source, load_external_data=False)
    (entry,) = (entry for entry in made.graph.initializer[0].external_data if entry.key == key)
    entry.value = value
    source.write_bytes(made.SerializeToString())
    return source


def test_external_data_is_converted_into_a_file_beside_the_output(source, tmp_path):
    for _ in range(2):  # the second run replaces the files of the first
        fold(source, tmp_path / "out.onnx")
    assert sorted(os.listdir(tmp_path)) == ["models", "out.onnx", "out.onnx.data"]
    (weight,) = onnx.load(tmp_path / "out.onnx").graph.initializer
    assert onnx.numpy_helper.to_array(weight).tobytes() == normal(64, 64).astype(np.float16).tobytes()


def test_the_data_of_the_input_and_of_other_models_is_never_replaced(source):
    (source.parent / "in.onnx.1.data").write_text("another model's")
    before = contents(source.parent)
    fold(source, source)
    assert {name for name, data in contents(source.parent).items() if before.get(name) != data} == {
        "in.onnx",
        "in.onnx.2.data",
    }
    assert onnx.load(source).graph.initializer[0].data_type == onnx.TensorProto.FLOAT16


def test_a_model_too_large_for_one_file_gets_external_data(tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "_LARGEST_MODEL", 4096)
    fold(saved(model(HALVED, w=normal(64, 64)), tmp_path / "in.onnx"), tmp_path / "out.onnx")
    assert (tmp_path / "out.onnx.data").stat().st_size == 2 * 64 * 64


def test_a_shape_leaves_external_data_so_that_onnxruntime_can_read_it(tmp_path):
    text = "g (float16[8, 64] x) => (float16[512] y) { h = Cast<to = 10>(w)  k = MatMul(x, h)  y = Reshape(k, flat) }"
    made = model(text, w=normal(64, 64), flat=np.int64([-1]))
    fold(saved(made, tmp_path / "in.onnx", save_as_external_data=True, size_threshold=0), tmp_path / "out.onnx")
    onnx.checker.check_model(tmp_path / "out.onnx", full_check=True)
    assert (tmp_path / "out.onnx.data").stat().st_size == 2 * 64 * 64


def test_a_failed_write_leaves_the_old_files_whole(source):
    output = source.with_name("out.onnx")
    castopt.parse(source).save(output)
    before = contents(source.parent)
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))  # noqa: E731
    assert "File too large" in command(f"--{FOLD}", source, "-o", output, status=1, preexec_fn=limit).stderr
    assert contents(source.parent) == before


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("location", "absent.data", "No such file"),
        ("location", "../secret", "outside the model's folder"),
        ("location", "{folder}/secret", "outside the model's folder"),
        ("location", "link", "outside the model's folder"),
        ("location", ".", "no readable file"),
        ("offset", "8", "has 16,384 bytes and needs 16,392"),
        ("offset", "-8", "no number"),
        ("length", "8", "has 8 bytes, and its type needs 16,384"),
    ],
)
def test_bad_external_data_is_refused(source, tmp_path, key, value, message):
    (tmp_path / "secret").write_bytes(bytes(4 * 64 * 64))
    (source.parent / "link").symlink_to(tmp_path / "secret")
    with pytest.raises(castopt.InputError, match=message):
        castopt.parse(with_entry(source, key, value.format(folder=tmp_path)))


def test_a_model_and_its_data_may_both_be_links_into_one_folder(source, tmp_path):
    for name in ("in.onnx", "in.onnx.data"):
        (tmp_path / "snapshot").mkdir(exist_ok=True)
        (tmp_path / "snapshot" / name).symlink_to(source.parent / name)
    assert castopt.parse(tmp_path / "snapshot" / "in.onnx").run(FOLD)


def test_external_data_needs_the_folder_of_the_model(source):
    with pytest.raises(castopt.InputError, match="must be read from its own file"):
        castopt.parse(source.read_bytes())


def test_a_file_that_is_cut_short_anywhere_is_refused(tmp_path):
    made = model(HALVED, w=normal(2, 2))
    del made.opset_import[1]
    data = made.SerializeToString()
    for length in range(len(data)):
        (tmp_path / "in.onnx").write_bytes(data[:length])
        with pytest.raises(castopt.InputError, match="this ONNX model cannot be read"):
            castopt.parse(tmp_path / "in.onnx")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("y = Relu(z)", "the node '/layer/y' reads 'z', which is not defined"),
        ("y = Relu(z)  z = Relu(y)", "which is not defined before it"),
        ("y = Relu(x)  y = Abs(x)", "'y' is defined twice"),
        ("z = Relu(x)", "a graph gives 'y'"),
    ],
)
def test_a_broken_graph_is_refused(body, message):
    with pytest.raises(castopt.InputError, match=message):
        castopt.parse(model(f"g (float[2] x) => (float[2] y) {{ {body} }}").SerializeToString())


def test_the_missing_extra_is_named(source, monkeypatch):
    monkeypatch.setitem(sys.modules, "castopt.onnx.model", None)
    with pytest.raises(castopt.InputError, match=r"pip install 'castopt\[onnx\]'"):
        castopt.parse(source)


def test_mlir_is_not_written_under_the_name_of_a_model(tmp_path):
    assert "this is MLIR" in command("-o", tmp_path / "out.onnx", text=ROUND_TRIP, status=1).stderr
    with pytest.raises(castopt.InputError, match="this is MLIR"):
        castopt.parse(ROUND_TRIP).save(tmp_path / "out.onnx")
    assert not contents(tmp_path)


@pytest.mark.long
def test_a_batch_is_checked_and_rewritten_in_place(source):
    done = saved(model("g (float[2] x) => (float[2] y) { y = Relu(x) }"), source.with_name("done.onnx"))
    stamp = done.stat().st_mtime_ns
    assert "no text to patch" in command("--diff", source, status=1).stderr
    assert command(f"--{FOLD}", "--check", "-j1", source, done, status=3).stderr == f"castopt: would change {source}\n"
    command(f"--{FOLD}", "-i", "-j2", source, done)
    assert [node.op_type for node in onnx.load(source).graph.node] == ["MatMul"]
    assert done.stat().st_mtime_ns == stamp
