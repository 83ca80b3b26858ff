"""onnx-mlir's dialect, which is printed in generic form but for its constants."""

from castopt.dialects.rows import ALL, BRANCHES, TERMINATOR, arithmetic, casts, monotone, rows, views
from castopt.ir.spec import Role, Trait

ROWS = [
    *casts("onnx", (), {"Cast": "convert-onnx"}),
    *rows("onnx: Constant", Role.CONSTANT, "attrs literal : type(r0)", Trait.PURE),
    *views("onnx: Reshape Transpose Slice Squeeze Unsqueeze Flatten Expand Tile Gather Identity", ()),
    *views("onnx: Concat", (), data=ALL),
    *views("onnx: Where", (), data=BRANCHES),
    *monotone("onnx: Neg Abs Relu Max Min Clip", ()),
    *arithmetic("onnx: Add Sub Mul Div Exp Log Sqrt Erf Sigmoid Tanh", ()),
    *rows("onnx: *", Role.OTHER, ()),
    *rows("onnx: Return", Role.OTHER, TERMINATOR),
]
