"""torch-mlir's bridge to builtin tensors, which weights in globals come across."""

from castopt.dialects.rows import CAST_ARROW, others, views

_FLOATS = "f16 bf16 f32 f64"  # an integer has a sign on one side only

ROWS = [
    *views("torch_c: from_builtin_tensor", CAST_ARROW, when=_FLOATS, takes=_FLOATS),
    *others("torch_c: from_builtin_tensor", CAST_ARROW),
]
