"""What a pass did reaches the model, and all else comes back as it was."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import castopt
from tests.onnx_files.models import model, normal, op_types, outputs, through

ROUND_TRIP = "narrow = Cast<to = 10>(x)  wide = Cast<to = 1>(narrow)"
REMOVE = "remove-redundant-casts"
ODDITIES = """
g (float[batch, 4] x, float[4] bias, string[2] words, optional(float[4]) maybe) => (float[batch, 4] y, seq(float) list)
<float[batch, 4] shifted, float[3] no_such_value>
{
  same = Cast<to = 1>(x)
  shifted = Add(same, bias)
  clipped = Clip(shifted, "", top)
  "odd \\" name", "" = Dropout(clipped)
  unknown = com.microsoft.Mystery<text = "é %0 // loc(",
    numbers = [1.5, 2.0], table = int4[2] {1}>("odd \\" name", words)
  half = Constant<value_float = 0.5>()
  y = local.Twice(unknown, half, maybe, sparse)
  list = SequenceConstruct(y, y)
}
<domain: "local", opset_import: ["": 17]>
Twice (a, b, c, d) => (e) { e = Add(a, a) }
"""


def test_a_model_is_printed_in_the_dialect_of_onnx_mlir():
    made = model("g (float[n, 2] x) => (float[n, 2] y) { y = Gemm<alpha = 0.5>(x, w) }", w=np.eye(2, dtype="f4"))
    assert castopt.parse(made.SerializeToString()).text().splitlines() == [
        'func.func @main(%arg0: tensor<?x2xf32> {onnx.name = "x"}) -> (tensor<?x2xf32> {onnx.name = "y"}) {',
        '  %0 = "onnx.Constant"() {value = dense<[[1.000000e+00, 0.000000e+00], [0.000000e+00, 1.000000e+00]]> : '
        'tensor<2x2xf32>} : () -> tensor<2x2xf32> loc("w")',
        '  %1 = "onnx.Gemm"(%arg0, %0) {alpha = 5.000000e-01 : f32} : (tensor<?x2xf32>, tensor<2x2xf32>) -> '
        'tensor<?x2xf32> loc("/layer/y")',
        '  "func.return"(%1) : (tensor<?x2xf32>) -> ()',
        "}",
    ]


def test_all_that_no_pass_touched_comes_back(tmp_path):
    made = model(ODDITIES, bias=normal(4), top=np.float32(6), unused=normal(600))
    values, indices = numpy_helper.from_array(normal(1), "sparse"), numpy_helper.from_array(np.int64([2]))
    made.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [4]))
    made.graph.doc_string = made.graph.node[1].doc_string = made.graph.node[2].name = made.graph.node[3].name = "words"
    helper.set_model_props(made, {"labels": "ant, bee"})
    module = castopt.parse(made.SerializeToString())
    module.save(tmp_path / "same.onnx")
    assert (tmp_path / "same.onnx").read_bytes() == made.SerializeToString()
    assert module.run("canonicalize")
    module.save(tmp_path / "out.onnx")
    del made.graph.node[0]
    made.graph.node[0].input[0] = "x"
    assert onnx.load(tmp_path / "out.onnx") == made


def test_nodes_that_are_out_of_order_are_sorted_only_if_the_model_changes(tmp_path):
    made = model(f"g (float[2] x) => (float[2] y) {{ y = Tanh(wide)  {ROUND_TRIP}  z = Abs(y) }}")
    castopt.parse(made.SerializeToString()).save(tmp_path / "same.onnx")
    assert onnx.load(tmp_path / "same.onnx") == made
    assert op_types(through(made, REMOVE, tmp_path)) == ["Tanh", "Abs"]


@pytest.mark.parametrize(
    ("body", "left"),
    [
        ("h = Relu(x)  y = Cast<to = 1>(h)  z = Abs(h)", ["Relu", "Abs"]),
        ("y = Cast<to = 1>(x)  z = Cast<to = 1>(x)", ["Identity", "Identity"]),
        ("z = Relu(x)  y = Cast<to = 1>(z)", ["Relu", "Identity"]),
    ],
)
def test_outputs_keep_their_names_when_their_casts_go(body, left, tmp_path):
    made = model(f"g (float[2] x) => (float[2] y, float[2] z) {{ {body} }}")
    new = through(made, "canonicalize", tmp_path)
    assert (op_types(new), new.graph.output) == (left, made.graph.output)
    assert np.array_equal(outputs(new, x=normal(2)), outputs(made, x=normal(2)))


def test_a_retyped_output_gives_its_name_to_the_cast_after_it(tmp_path):
    made = model("g (float16[4] x) => (float16[1] y) <float16[4] h> { h = Exp(x)  y = ReduceSum(h) }")
    new = through(made, "promote-floats{ops=all}", tmp_path)
    assert [node.output[0] for node in new.graph.node] == ["x_f32", "h", "y_f32", "y"]
    assert new.graph.node[0].name == "x_f32"
    assert new.graph.value_info[0].type.tensor_type.elem_type == TensorProto.FLOAT


def test_a_branch_does_not_give_an_outer_value_directly(tmp_path):
    arms = (
        "then_branch = a () => (float[2] p) { p = Cast<to = 1>(x) }, else_branch = b () => (float[2] q) { q = Neg(x) }"
    )
    new = through(model(f"g (bool go, float[2] x) => (float[2] y) {{ y = If<{arms}>(go) }}"), "canonicalize", tmp_path)
    assert op_types(new) == ["If", "Identity", "Neg"]
    assert np.array_equal(outputs(new, go=np.array(True), x=normal(2))[0], normal(2))


def test_a_name_in_a_subgraph_does_not_capture_a_new_operand(tmp_path):
    body = "b (int64 i, bool c, float[2] x) => (bool d, float[2] sum) { d = Identity(c)  sum = Add(x, same) }"
    made = model(
        f'g (float[2] x) => (float[2] y) {{ same = Cast<to = 1>(x)  y = Loop<body = {body}>(n, "", same) }}',
        n=np.int64(3),
    )
    assert np.array_equal(outputs(through(made, "canonicalize", tmp_path), x=np.ones(2, "f4"))[0], [4, 4])


@pytest.mark.parametrize(("ir_version", "stored"), [(3, TensorProto.FLOAT16), (4, TensorProto.FLOAT)])
def test_an_initializer_that_a_caller_may_override_keeps_its_type(ir_version, stored, tmp_path):
    text = "g (float16[8, 8] x, float[8, 8] w) => (float16[8, 8] y) { h = Cast<to = 10>(w)  y = MatMul(x, h) }"
    new = through(model(text, opset=8, ir_version=ir_version, w=normal(8, 8)), REMOVE, tmp_path)
    assert new.graph.initializer[0].data_type == new.graph.input[1].type.tensor_type.elem_type == stored


def test_a_node_can_be_protected_in_its_metadata(tmp_path):
    made = model(f"g (float[2] x) => (float[2] y) {{ {ROUND_TRIP}  y = Tanh(wide) }}", ir_version=10)
    assert op_types(through(made, REMOVE, tmp_path)) == ["Tanh"]
    made.graph.node[0].metadata_props.add(key="castopt.keep")
    assert through(made, REMOVE, tmp_path) == made


def test_a_schema_gives_a_type_to_the_result_of_an_unknown_op():
    body = "a = com.microsoft.Mystery(x)  b = Neg(a)  c = Mul(b, w)  y = com.microsoft.Mystery(c)"
    text = f"g (float[2] x) => (float[2] y) {{ {body} }}"
    printed = castopt.parse(model(text, w=normal(2)).SerializeToString()).text()
    assert '"onnx.Neg"(%1) : (tensor<*xf32>) -> tensor<*xf32>' in printed


@pytest.mark.parametrize("fused", ["com.microsoft.Gelu(x)", "SimplifiedLayerNormalization(x, x)"])
def test_onnxruntime_gives_the_types_of_its_fused_ops(fused):
    text = f"g (float16[2] x) => (bool[2] y) {{ a = {fused}  b = Neg(a)  y = IsNaN(b) }}"
    printed = castopt.parse(model(text).SerializeToString()).text()
    assert '"onnx.Neg"(%0) : (tensor<*xf16>) -> tensor<*xf16>' in printed
