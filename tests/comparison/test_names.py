"""Findings and reports name an op as its author knows it."""

from io import BytesIO

import numpy as np
import pytest

import castopt
from castopt.analysis.cache import Analyses
from castopt.comparison.results.verdict import Verdict
from castopt.dialects import load_dialects
from castopt.report.names import Names
from castopt.syntax.blobs import read_source
from castopt.syntax.parser import parse_module
from tests.support import command


def names_of(op_name, text):
    module = parse_module(*read_source(BytesIO(text.encode()), "model.mlir"), load_dialects([]))
    return Names(Analyses(module)).of(next(op for op in module.ops() if op.name == op_name))


def function(name, *ops):
    body = "".join(f"  %{number} = {op}\n" for number, op in enumerate(ops))
    return f"func.func @{name}(%x: f16) -> f16 {{\n{body}  return %0 : f16\n}}\n"


def call(callee, location):
    return f'func.call @{callee}(%x) : (f16) -> f16 loc("{location}")'


@pytest.mark.parametrize(
    ("location", "names"),
    [
        ('"nn.Module:encoder.block.2.wo"(callsite("t5.py":9:0 at "main.py":3:0))', ("encoder.block.2.wo",)),
        ('"nn.Module:"("model.py":9:0)', ("",)),
        (r'"nn.Module:heads.jit(a)/b \C3\A9"', ("heads.jit(a)/b é",)),
        ('fused["nn.Module:up", "nn.Module:act", "nn.Module:up"]', ("up", "act")),
        ('"jit(step)/encoder/norm/exp"("step"("model.py":5:2))', ("encoder/norm",)),
        ('"jit(step)/transpose(jvp(encoder))/norm/exp"', ("transpose(jvp(encoder))/norm",)),
        ('"jit(step)/transpose(jvp())/exp"', ()),
        ('"accumulator"("kernel.py":3:1)', ()),
        ('"<eval_with_key>.28":92:0', ()),
        ("unknown", ()),
    ],
)
def test_a_name_is_read_from_the_location(location, names):
    assert names_of("math.exp", function("main", f"math.exp %x : f16 loc({location})")) == names


@pytest.mark.parametrize("name", ["/encoder/layer.0/Exp", "node_7"])
@pytest.mark.parametrize("op", ['loc("{}")', '{{onnx_node_name = "{}"}}'])
def test_an_onnx_node_keeps_its_whole_name(name, op):
    location, attributes = (op.format(name), "") if op.startswith("loc") else ("", op.format(name))
    text = f'%x = "my.input"() : () -> T\n%y = "onnx.Exp"(%x) {attributes} : (T) -> T {location}'
    assert names_of("onnx.Exp", text.replace("T", "tensor<2xf16>")) == (name,)


def test_a_jax_function_is_named_after_each_of_its_callers():
    text = function("silu", 'math.exp %x : f16 loc("gate/exp")') + function("mlp", call("silu", "mlp/jit(silu)"))
    text += function("main", call("mlp", "jit(f)/first/jit(mlp)"), call("mlp", "jit(f)/second/jit(mlp)"))
    assert names_of("math.exp", text) == ("first/mlp/gate", "second/mlp/gate")


def test_endless_and_countless_calls_leave_the_local_name():
    exp = 'math.exp %x : f16 loc("gate/exp")'
    assert names_of("math.exp", function("f", exp, call("f", "again/jit(f)"))) == ("gate",)
    nested = (function(f"f{at + 1}", call(f"f{at}", "a/call"), call(f"f{at}", "b/call")) for at in range(40))
    assert names_of("math.exp", function("f0", exp) + "".join(nested)) == ("gate",)


def test_the_body_of_a_generic_has_its_name():
    text = """func.func @main(%x: tensor<2xf16>) -> tensor<2xf16> {
      %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
          outs(%x : tensor<2xf16>) {
      ^bb0(%a: f16):
        %b = math.exp %a : f16 loc(unknown)
        linalg.yield %b : f16
      } -> tensor<2xf16> loc("nn.Module:act")
      return %y : tensor<2xf16>
    }"""
    assert names_of("math.exp", text) == ("act",)


def test_the_summary_ranks_modules():
    text = 'func.func @f(%x: f16) -> f32 {\n%y = arith.extf %x : f16 to f32 loc("nn.Module:head.0"("net.py":7:0))\n'
    said = command.castopt("--summary", text=text + "return %y : f32\n}").stderr
    assert "[in head.0, from net.py:7:0]" in said
    assert "by layer:\n  100% 2 bytes in 1 cast: head.0\n" in said


ROOT_OF_SQUARE = """func.func @main(%x: tensor<64xf16>) -> tensor<64xf16> {
  %square = arith.mulf %x, %x : tensor<64xf16> loc("nn.Module:norm.square"("net.py":7:0))
  %twice = arith.addf %square, %square : tensor<64xf16> loc("nn.Module:"("<eval_with_key>.28":92:0))
  %y = math.sqrt %twice : tensor<64xf16>
  return %y : tensor<64xf16>
}"""


@pytest.mark.long
@pytest.mark.needs("mlir-opt-22", "mlir-runner-22")
def test_a_diagnosis_lists_what_must_stay_in_f32():
    found = castopt.diagnose(ROOT_OF_SQUARE, backend="mlir-runner", inputs=np.full(64, 300, np.float16))
    assert (found.wide_names, found.findings[0].names) == (["norm.square", ""], ("norm.square",))
    assert "'arith.mulf' in norm.square from net.py:7 overflows f16" in str(found)
    assert "keep in f32: norm.square, the model's own forward; also 1 op with no name\n" in str(found)
    reported = Verdict(diagnosis=found).as_json()["diagnosis"]
    assert (reported["wide_names"], reported["unnamed_ops"]) == (["norm.square", ""], 1)
    assert reported["findings"][0]["names"] == ["norm.square"]
