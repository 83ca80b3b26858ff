"""Demotion goes through subgraphs, and gives an op only the types that its schema allows."""

import numpy as np
import pytest
from onnx import TensorProto

from tests.onnx_files.models import model, nodes, normal, op_types, outputs, saved, through
from tests.support.command import castopt as command

DEMOTE = "demote-floats{ops=all}"
MATRIX = "float[16, 16]"
SUBGRAPHS = {
    "if": f"""
        go = Constant<value = bool {{1}}>()
        k = If<then_branch = a () => ({MATRIX} p) {{ p = MatMul(h, w) }},
               else_branch = b () => ({MATRIX} q) {{ q = Relu(h) }}>(go)""",
    "loop": f"""
        two = Constant<value = int64 {{2}}>()
        last, all = Loop<body = b (int64 i, bool c, int64 n) => (bool d, int64 m, {MATRIX} p) {{
          d = Identity(c)  m = Add(n, i)  p = MatMul(h, w)
        }}>(two, "", two)
        k = ReduceMax<axes = [0], keepdims = 0>(all)""",
    "scan": """
        zero = Constant<value = int64 {0}>()
        count, k = Scan<num_scan_inputs = 1, body = b (int64 n, float[16] row) => (int64 m, float[16] p) {
          m = Identity(n)  p = MatMul(row, w)
        }>(zero, h)""",
}


def stored_types(made):
    return {tensor.name: tensor.data_type for tensor in made.graph.initializer}


@pytest.mark.parametrize("inner", SUBGRAPHS.values(), ids=SUBGRAPHS)
def test_a_shared_weight_and_the_values_of_subgraphs_become_narrow(inner, tmp_path):
    made = model(f"g ({MATRIX} x) => ({MATRIX} y) {{ h = MatMul(x, w) {inner} y = MatMul(k, w) }}", w=normal(16, 16))
    new, x = through(made, DEMOTE, tmp_path), normal(16, 16, seed=1)
    assert stored_types(new) == {"w": TensorProto.FLOAT16}
    assert op_types(new).count("Cast") == 2
    assert np.allclose(outputs(new, x=x), outputs(made, x=x), atol=2e-3)


def test_only_the_data_of_an_op_becomes_narrow(tmp_path):
    body = """h = Conv(x, w)  large = Resize(h, "", scales)  padded = Pad(large, pads, fill)
              a, b = Split<axis = 2>(padded)  both = Max(a, b)  y = Conv(both, w)"""
    weights = {"w": normal(4, 4, 1, 1), "scales": np.float32([1, 1, 2, 2]), "fill": np.float32(1)}
    made = model(f"g (float[1, 4, 2, 2] x) => (float[1, 4, 2, 4] y) {{ {body} }}", pads=np.zeros(8, "i8"), **weights)
    new = through(made, DEMOTE, tmp_path)
    assert op_types(new).count("Cast") == 2
    assert "kept onnx.Resize" not in command(f"--pass={DEMOTE}", "--explain", saved(made, tmp_path / "in.onnx")).stderr
    assert (stored_types(new)["scales"], stored_types(new)["fill"]) == (TensorProto.FLOAT, TensorProto.FLOAT16)


@pytest.mark.parametrize(("opset", "narrow"), [(12, []), (13, ["MatMul"]), (22, ["Conv", "MatMul"])])
def test_an_op_gets_bf16_only_from_the_opset_that_allows_it(opset, narrow, tmp_path):
    text = "g (float[1, 8, 8] x) => (float[1, 8, 8] y) { h = Conv(x, Conv)  y = MatMul(h, MatMul) }"
    made = model(text, opset=opset, ir_version=10, Conv=normal(8, 8, 1), MatMul=normal(8, 8))
    new = through(made, "demote-floats{to=bf16 signatures=true}", tmp_path)
    weights = {name for name, code in stored_types(new).items() if code == TensorProto.BFLOAT16}
    assert [node.op_type for node in nodes(new.graph) if node.input[-1] in weights and node.op_type != "Cast"] == narrow
    assert bool(weights) == bool(narrow)


@pytest.mark.parametrize(
    ("order", "weight", "is_apart"),
    [("1, 0, 2", (8, 8), True), ("0, 2, 1", (8, 8), False), ("1, 0, 2", (8, 8, 8), False)],
)
def test_a_transpose_that_onnxruntime_would_crash_on_is_kept_from_its_product(order, weight, is_apart, tmp_path):
    body = f"h = MatMul(x, v)  r = Reshape(h, sizes)  t = Transpose<perm = [{order}]>(r)  y = MatMul(t, w)"
    weights = {"v": normal(8, 8), "w": normal(*weight), "sizes": np.int64([-1, 8, 8])}
    made = model(f"g (float[n, 8] x) => (float[a, b, 8] y) {{ {body} }}", **weights)
    new, x = through(made, DEMOTE, tmp_path), normal(64, 8)
    assert op_types(new).count("Concat") == is_apart
    assert np.allclose(outputs(new, x=x), outputs(made, x=x), atol=2e-3)
    assert op_types(through(new, "promote-floats", tmp_path)).count("Concat") == is_apart


def test_an_input_that_is_also_an_output_keeps_its_name_and_type(tmp_path):
    made = model("g (float[4] x) => (float[4] x, float[4] y) { y = Exp(x) }")
    new = through(made, "demote-floats{signatures=true}", tmp_path)
    assert (new.graph.input[0], new.graph.output[0]) == (made.graph.input[0], made.graph.output[0])
