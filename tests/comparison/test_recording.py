"""The values that are recorded inside a model. In each, the op `%y` squares 300."""

import numpy as np
import pytest

from castopt.comparison.program import parse_text, read_program, text_of
from castopt.comparison.recording import add_probes
from castopt.comparison.runner import Runner
from castopt.dialects import Dialects
from tests.support import mlir

UPSTREAM = {
    "a function that is called twice": """
        func.func @main(%x: T) -> T {
          %a = call @square(%x) : (T) -> T
          %b = call @square(%x) : (T) -> T
          return %b : T
        }
        func.func private @square(%x: T) -> T {
          %y = arith.mulf %x, %x : T
          return %x : T
        }""",
    "a generic of another type": """
        func.func @main(%x: T) -> tensor<4xi1> {
          %empty = tensor.empty() : tensor<4xi1>
          %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
              iterator_types = ["parallel"]} ins(%x : T) outs(%empty : tensor<4xi1>) {
          ^bb0(%in: f32, %out: i1):
            %y = arith.mulf %in, %in : f32
            %more = arith.cmpf ogt, %y, %in : f32
            linalg.yield %more : i1
          } -> tensor<4xi1>
          return %r : tensor<4xi1>
        }""",
    "a vector in loops and a branch on buffers": """
        func.func @main(%x: memref<4xf32>) {
          %zero = arith.constant 0 : index
          %one = arith.constant 1 : index
          %two = arith.constant 2 : index
          scf.for %i = %zero to %two step %one {
            %is_first = arith.cmpi eq, %i, %zero : index
            scf.if %is_first {
              %v = vector.load %x[%zero] : memref<4xf32>, vector<4xf32>
              %y = arith.mulf %v, %v : vector<4xf32>
            }
          }
          return
        }""",
    "a scalar in a while loop": """
        func.func @main(%x: T) -> f32 {
          %zero = arith.constant 0 : index
          %one = arith.constant 1.0 : f32
          %first = tensor.extract %x[%zero] : T
          %r = scf.while (%a = %first) : (f32) -> f32 {
            %more = arith.cmpf ogt, %a, %one : f32
            scf.condition(%more) %a : f32
          } do {
          ^bb0(%b: f32):
            %y = arith.mulf %b, %b : f32
            %less = arith.divf %b, %y : f32
            scf.yield %less : f32
          }
          return %r : f32
        }""",
    "an llvm function": """
        llvm.func @main(%x: vector<4xf32>) -> vector<4xf32> {
          %r = llvm.call @square(%x) : (vector<4xf32>) -> vector<4xf32>
          llvm.return %r : vector<4xf32>
        }
        llvm.func internal @square(%x: vector<4xf32>) -> vector<4xf32> {
          %y = llvm.fmul %x, %x : vector<4xf32>
          llvm.return %x : vector<4xf32>
        }""",
    "tosa": """
        func.func @main(%x: T) -> T {
          %two = "tosa.const"() <{values = dense<2.0> : T}> : () -> T
          %y = tosa.pow %x, %two : (T, T) -> T
          return %x : T
        }""",
}
STABLEHLO = """
    func.func @main(%x: T) -> (T {jax.result_info = "result"}) {
      %zero = stablehlo.constant dense<0> : tensor<i32>
      %two = stablehlo.constant dense<2> : tensor<i32>
      %r:2 = stablehlo.while(%i = %zero, %a = %x) : tensor<i32>, T
      cond {
        %more = stablehlo.compare LT, %i, %two : (tensor<i32>, tensor<i32>) -> tensor<i1>
        stablehlo.return %more : tensor<i1>
      } do {
        %b = "stablehlo.case"(%i) ({
          %y = chlo.square %a : T -> T
          stablehlo.return %a : T
        }, {
          stablehlo.return %a : T
        }) : (tensor<i32>) -> T
        %one = stablehlo.constant dense<1> : tensor<i32>
        %next = stablehlo.add %i, %one : tensor<i32>
        stablehlo.return %next, %b : tensor<i32>, T
      }
      return %r#1 : T
    }"""
ONNX = """
    !v = !torch.vtensor<[4],f32>
    func.func @main(%x: !v) -> !v attributes {torch.onnx_meta.opset_version = 17 : si64} {
      %y = torch.operator "onnx.Mul"(%x, %x) : (!v, !v) -> !v
      %z = torch.operator "onnx.Sqrt"(%y) : (!v) -> !v
      return %z : !v
    }"""


def probed(text):
    text = text.replace(" T", " tensor<4xf32>").replace("(T", "(tensor<4xf32>")
    module = parse_text(text, "model", Dialects())
    probes = add_probes(module, "main", {text.index("%y = ")})
    assert probes
    return text_of(module), len(read_program(text).results)


@pytest.mark.needs("mlir-opt-22")
@pytest.mark.parametrize("name", UPSTREAM)
def test_a_model_with_probes_is_valid(name):
    mlir.verify(probed(UPSTREAM[name])[0])


@pytest.mark.long
@pytest.mark.parametrize(
    ("backend", "texts"),
    [
        pytest.param("mlir-runner", UPSTREAM.values(), marks=pytest.mark.needs("mlir-opt-22", "mlir-runner-22")),
        pytest.param("xla", [STABLEHLO], marks=pytest.mark.needs("xla")),
        pytest.param("iree", [ONNX], marks=pytest.mark.needs("iree")),
    ],
)
def test_the_square_is_recorded(backend, texts):
    with Runner(backend) as runner:
        for text, results in map(probed, texts):
            recorded = runner.record(read_program(text), [[np.float32([300, 1, -2, 0])]], results)
            assert [values.peak for values in recorded] == [90000] * len(recorded)
            assert recorded
