"""Writes model.onnx, a layer with a norm after it, and samples/ for it. Needs castopt[onnx]."""

from pathlib import Path

import numpy as np
import onnx

model = onnx.parser.parse_model("""
<ir_version: 8, opset_import: ["": 17]>
layers (float[batch, 64] x) => (float[batch, 64] y) {
  up = MatMul(x, w_up)
  square = Mul(up, up)
  mean = ReduceMean<axes = [-1]>(square)
  root = Sqrt(mean)
  unit = Div(up, root)
  y = MatMul(unit, w_down)
}""")
random = np.random.default_rng(0)
for name, scale in (("w_up", 4000), ("w_down", 0.125)):
    model.graph.initializer.append(onnx.numpy_helper.from_array(scale * random.standard_normal((64, 64), "f4"), name))
for node in model.graph.node:
    node.name = f"/layer/{node.output[0]}"
onnx.save(model, "model.onnx")

Path("samples").mkdir(exist_ok=True)
for batch in (3, 8):
    np.savez(f"samples/{batch}.npz", x=random.standard_normal((batch, 64), "f4"))
