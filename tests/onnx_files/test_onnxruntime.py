"""--compare, --diagnose and --repair on onnxruntime."""

import numpy as np
import onnx
import pytest

import castopt
from tests.onnx_files.models import model, normal, op_types, outputs, saved
from tests.support.command import ROUND_TRIP
from tests.support.command import castopt as command

pytestmark = pytest.mark.long

# The square overflows f16, which the CPU provider hides by keeping it in f32.
LENGTH = "square = Mul({0}, {0})  mean = ReduceMean<axes = [-1]>(square)  {1} = Sqrt(mean)"
PLAIN = f"g (float16[n, 8] x) => (float16[n, 1] y) {{ {LENGTH.format('x', 'y')} }}"
IN_A_BRANCH = f"""
g (float16[n, 8] x) => (float16[n, 1] y) {{
  go = Constant<value = bool {{0}}>()
  y = If<then_branch = a () => (float16[n, 1] p) {{ p = ReduceMax<axes = [-1]>(x) }},
         else_branch = b () => (float16[n, 1] q) {{ {LENGTH.format("x", "q")} }}>(go)
}}"""
IN_A_LOOP = f"""
g (float16[n, 8] x) => (float16[2, n, 1] y) {{
  two = Constant<value = int64 {{2}}>()
  y = Loop<body = b (int64 i, bool c) => (bool d, float16[n, 1] q) {{
    d = Identity(c)  {LENGTH.format("x", "q")}
  }}>(two, "")
}}"""
IN_A_SCAN = f"""
g (float16[n, 8] x) => (float16[n, 1] y) {{
  y = Scan<num_scan_inputs = 1, scan_output_axes = [0],
           body = b (float16[8] row) => (float16[1] q) {{ {LENGTH.format("row", "q")} }}>(x)
}}"""
LARGE = {"x": 1000 * normal(3, 8, dtype=np.float16)}
STEEP = {"w": 1000 * normal(8, 8), "v": normal(8, 8) / 100}


@pytest.mark.parametrize("text", [PLAIN, IN_A_BRANCH, IN_A_LOOP, IN_A_SCAN], ids=["plain", "if", "loop", "scan"])
def test_an_overflow_that_the_outputs_hide_is_repaired(text, tmp_path):
    made = model(text)
    assert np.isfinite(outputs(made, **LARGE)[0]).all()
    found = castopt.repair(made.SerializeToString(), inputs=LARGE, output=tmp_path / "out.onnx")
    assert found.ok
    assert "/layer/square" in str(found)
    assert "overflows f16" in str(found)
    assert "\n  y  tensor<" in str(found)
    new = onnx.load(tmp_path / "out.onnx")
    assert "Cast" in op_types(new)
    assert np.allclose(outputs(new, **LARGE)[0], outputs(made, **LARGE)[0], rtol=1e-3)


def test_a_plain_comparison_of_a_demotion_sees_a_hidden_overflow():
    made = model("g (float[4, 8] x) => (float[4, 8] y) { h = MatMul(x, w)  y = MatMul(h, v) }", **STEEP)
    found = castopt.compare(made.SerializeToString(), "demote-floats", inputs=1000 * normal(4, 8))
    assert found.error_after < found.max_error
    assert [fault.kind for fault in found.faults] == ["not-finite"]


def test_marks_are_kept_in_the_metadata_of_nodes(tmp_path):
    np.savez(tmp_path / "sample.npz", **LARGE)
    source = saved(model(PLAIN, ir_version=10), tmp_path / "in.onnx")
    command("--repair=marks", "-i", f"--input={tmp_path / 'sample.npz'}", source)
    assert op_types(onnx.load(source)) == ["Mul", "ReduceMean", "Sqrt"]
    assert castopt.parse(source).run("promote-floats{ops=marked}")


def test_inputs_are_matched_by_name_and_a_model_can_be_the_reference(tmp_path):
    text = "g (float[n, 32] a, float[n, 32] b) => (float[n, 32] y) { d = Sub(a, b)  h = MatMul(d, w)  y = Add(h, a) }"
    first, other = (saved(model(text, w=normal(32, 32, seed=seed)), tmp_path / f"{seed}.onnx") for seed in (0, 1))
    inputs = {"b": normal(3, 32, seed=2), "a": normal(3, 32)}
    assert castopt.diagnose(first, inputs=inputs, reference=outputs(onnx.load(first), **inputs)).error == 0
    assert castopt.diagnose(first, inputs=inputs, reference=other).error > 0.1


def test_bfloat16_goes_in_and_out():
    text = "g (bfloat16[4] x) => (bfloat16[4] y) { w = Cast<to = 1>(x)  h = Identity(w)  y = Cast<to = 16>(h) }"
    assert castopt.compare(model(text).SerializeToString()).ok


def test_onnxruntime_takes_no_mlir():
    with pytest.raises(castopt.CompareError, match=r"runs only models that are read from \.onnx files"):
        castopt.compare(ROUND_TRIP, backend="onnxruntime")


def test_each_version_draws_the_same_random_numbers():
    text = "g (float[8, 64] x) => (float[8, 64] y) { h = MatMul(x, w)  noise = RandomNormalLike(h)  y = Add(h, noise) }"
    made = model(text, w=normal(64, 64)).SerializeToString()
    assert castopt.repair(made, "demote-floats", inputs=normal(8, 64)).ok


def test_an_op_that_decides_the_shape_of_an_output_stays_wide():
    body = "h = MatMul(x, w)  is_over = Greater(h, one)  found = NonZero(is_over)  y = MatMul(x, v)"
    text = f"g (float[1, 64] x) => (int64[2, n] found, float[1, 64] y) {{ {body} }}"
    made = model(text, w=np.eye(64, dtype="f4"), v=normal(64, 64), one=np.float32(1)).SerializeToString()
    found = castopt.repair(made, "demote-floats", inputs=np.full((1, 64), 1.0001, "f4"))
    assert (found.ok, found.error, found.wide_names) == (True, 1, ["/layer/h"])


def test_a_diagnosis_says_that_it_cannot_see_into_functions():
    function = f'<domain: "local", opset_import: ["": 17]> Length (a) => (b) {{ {LENGTH.format("a", "b")} }}'
    made = model(f"g (float16[n, 8] x) => (float16[n, 1] y) {{ y = local.Length(x) }} {function}")
    made.opset_import.add(domain="local", version=1)
    assert "inside a function cannot be seen" in str(castopt.diagnose(made.SerializeToString(), inputs=LARGE))


def test_a_demotion_says_why_weights_that_are_inputs_stay_wide():
    made = model("g (float[4, 8] x, float[8, 8] w) => (float[4, 8] y) { y = MatMul(x, w) }", w=normal(8, 8))
    assert "also inputs" in str(castopt.diagnose(made.SerializeToString(), "demote-floats", inputs=normal(4, 8)))
