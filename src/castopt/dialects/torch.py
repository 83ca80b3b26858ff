"""torch-mlir's dialect. Only value tensors have a shape and element type here; the others alias."""

from castopt.dialects.rows import ARROW, FIRST, FIRST_TWO, FUNCTIONAL, arithmetic, casts, monotone, pure, rows, views
from castopt.ir.spec import Role, Trait

ROWS = [
    *casts("torch", "% , % , % , % , % attrs : types(operands) -> type(r0)", {"aten.to.dtype": "convert"}),
    *casts("torch", "% , % attrs : types(operands) -> type(r0)", {"prims.convert_element_type": "convert"}),
    *rows("torch: vtensor.literal", Role.CONSTANT, "( literal : type(element) ) attrs : type(r0)", Trait.PURE),
    *pure("torch: constant.int constant.float constant.bool constant.none constant.str constant.device", "..."),
    *pure("torch: prim.ListConstruct", FUNCTIONAL),
    *views("torch: aten.view aten.reshape aten._unsafe_view aten.flatten.using_ints aten.unflatten.int", ARROW),
    *views("torch: aten.permute aten.transpose.int aten.t aten.flip aten.contiguous aten.clone", ARROW),
    *views("torch: aten.slice.Tensor aten.select.int aten.expand aten.broadcast_to", ARROW),
    *views("torch: aten.squeeze aten.squeeze.dim aten.unsqueeze prims.collapse prims.split_dim", ARROW),
    *monotone("torch: aten.neg aten.abs aten.relu", ARROW, data=FIRST),
    *monotone("torch: aten.relu6 aten.clamp aten.clamp_min aten.clamp_max aten.hardtanh", ARROW, data=FIRST),
    *monotone("torch: aten.maximum aten.minimum", ARROW),
    *arithmetic("torch: aten.add.Tensor aten.sub.Tensor aten.mul.Tensor aten.div.Tensor", ARROW, data=FIRST_TWO),
    *arithmetic("torch: aten.add.Scalar aten.sub.Scalar aten.mul.Scalar aten.div.Scalar", ARROW, data=FIRST),
    *arithmetic("torch: aten.exp aten.tanh aten.sigmoid aten.sqrt aten.rsqrt aten.gelu aten.silu", ARROW, data=FIRST),
    *rows("torch: aten.*", Role.OTHER, ARROW),
]
