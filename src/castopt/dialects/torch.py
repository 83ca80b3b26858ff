"""torch-mlir's dialect. Only value tensors have a shape and element type here; the others alias."""

import re

from castopt.dialects import onnx
from castopt.dialects.rows import (
    ARROW,
    BRANCHES,
    FIRST,
    FIRST_TWO,
    FUNCTIONAL,
    arithmetic,
    casts,
    commuting,
    functions,
    others,
    pure,
    rows,
    sums,
    views,
)
from castopt.ir.spec import Role, Trait

_FLOATS = "f16 bf16 f32 f64"
_SIGNED = "si8 si16 si32 si64"
_NUMBERS = f"{_SIGNED} {_FLOATS}"
TAKES = f"i1 ui8 si8 si16 si32 si64 {_FLOATS} f8E4M3FN f8E4M3FNUZ f8E5M2 f8E5M2FNUZ"

_ON_TENSORS = "aten.add.Tensor=add aten.sub.Tensor=subtract aten.mul.Tensor=multiply"
_ON_SCALARS = "aten.add.Scalar=add aten.sub.Scalar=subtract aten.mul.Scalar=multiply"
_BIT_LOGIC = "aten.bitwise_and.Tensor=and aten.bitwise_or.Tensor=or aten.bitwise_xor.Tensor=xor aten.bitwise_not=not"
_FUNCTIONS = "aten.exp aten.tanh aten.sigmoid aten.sqrt=sqrt aten.rsqrt aten.reciprocal=reciprocal aten.gelu aten.silu"

_MORE_FUNCTIONS = """
    pow.Tensor_Scalar pow.Tensor_Tensor pow.Scalar square exp2 expm1 log log2 log10 log1p erf sin cos tan sinh cosh atan
    floor ceil round leaky_relu elu selu softplus mish hardswish hardsigmoid log_sigmoid prelu rsub.Scalar
    batch_norm native_batch_norm upsample_bilinear2d upsample_bilinear2d.vec
"""
_NORMS = """
    layer_norm native_layer_norm rms_norm group_norm native_group_norm instance_norm _softmax _log_softmax
    scaled_dot_product_attention
"""
_MAY_PICK_OR_SUBTRACT = "max.dim min.dim addcmul addcdiv lerp.Tensor lerp.Scalar mse_loss l1_loss"
_SUMS = """
    mm bmm matmul mv dot linear addmm baddbmm convolution conv1d conv2d conv3d logsumexp
    var var.dim var.correction std std.dim std.correction var_mean var_mean.dim var_mean.correction
    avg_pool1d avg_pool2d avg_pool3d adaptive_avg_pool1d adaptive_avg_pool2d _adaptive_avg_pool2d
"""
_SUMS_WITH_DTYPE = {
    "sum mean": 1,
    "cumsum": 2,
    "sum.dim_IntList mean.dim": 3,
    "linalg_vector_norm": 4,
}  # at this operand
_COPIES = {"aten._to_copy": 7, "aten.to.dtype_layout": 8}  # with their numbers of operands
_PLACEMENT = (2, 3, 4)  # their layout, device and pinning; the last operand is the memory format
_IMPORTED = [
    *onnx.common_rows(FUNCTIONAL, f"i1 ui8 {_SIGNED}"),
    *rows("onnx: Constant", Role.CONSTANT, FUNCTIONAL, Trait.PURE),
]


DTYPES = {"f16": 5, "bf16": 15, "f32": 6, "f64": 7}  # torch's numbers for the floats
# The ops that are told the type of their result, by the place of that operand.
_DTYPE_PLACES = {
    1: r"to\.dtype(_layout)?|_to_copy|convert_element_type|tensor\.float",
    2: r"to\.device",
    -1: r"(sum|mean|prod|cumsum|cumprod)(\..*)?|(log_)?softmax\.int|linalg_(vector_)?norm",
    -5: r"empty\.memory_format|\w+_like",
    -4: r"(new_)?(zeros|ones|full|empty|empty_strided)|(arange|eye|randn?)(\..*)?|linspace|scalar_tensor",
}


def dtype_place(name: str) -> int | None:
    """Of an op such as `sum.dim_IntList`, named without `torch.aten.`."""
    return next((place for place, names in _DTYPE_PLACES.items() if re.fullmatch(names, name)), None)


def _cast_of(count: int) -> str:
    return f"{' , '.join('%' * count)} attrs : types(operands) -> type(r0)"


def _of_aten(names: str) -> str:
    return f"torch: {' '.join(f'aten.{name}' for name in names.split())}"


def _comparisons(kind: str) -> str:
    return " ".join(f"aten.{relation}.{kind}=compare" for relation in ("eq", "ne", "lt", "le", "gt", "ge"))


ROWS = [
    *casts("torch", _cast_of(5), {"aten.to.dtype": "convert"}, Trait.WRAPS, Trait.SOMETIMES, absent=(4,)),
    *casts("torch", _cast_of(2), {"prims.convert_element_type": "convert"}, Trait.WRAPS),
    *(
        row
        for op, count in _COPIES.items()
        for row in casts(
            "torch", _cast_of(count), {op: "convert"}, Trait.WRAPS, Trait.SOMETIMES, absent=(*_PLACEMENT, count - 1)
        )
    ),
    *others(f"torch: aten.to.dtype {' '.join(_COPIES)}", ARROW),
    *rows("torch: aten.size.int aten.size aten.dim aten.numel", Role.QUERY, ARROW, Trait.PURE),
    *(row._replace(name="torch.operator", when=row.name, attributes=f"{row.attributes} name") for row in _IMPORTED),
    *rows("torch: vtensor.literal", Role.CONSTANT, "( literal : type(element) ) attrs : type(r0)", Trait.PURE),
    *pure("torch: constant.int=number constant.float=number", ("literal attrs", "...")),
    *pure("torch: constant.bool constant.none constant.str constant.device", "..."),
    *pure("torch: prim.ListConstruct", FUNCTIONAL, Trait.LISTS),
    *views("torch: aten.view aten.reshape aten._unsafe_view aten.flatten.using_ints aten.unflatten.int", ARROW),
    *views("torch: aten.permute aten.transpose.int aten.t aten.flip aten.contiguous aten.clone", ARROW),
    *views("torch: aten.slice.Tensor=slice aten.select.int=slice aten.expand aten.broadcast_to", ARROW),
    *views("torch: aten.squeeze aten.squeeze.dim aten.unsqueeze prims.collapse prims.split_dim", ARROW),
    *views("torch: aten.detach aten.alias aten.narrow aten.repeat aten.roll", ARROW),
    *views("torch: aten.index_select=gather aten.gather=gather aten.embedding=gather", ARROW),
    *views("torch: aten.where.self=select", ARROW, data=BRANCHES),
    *views("torch: aten.cat aten.stack", ARROW, Trait.LISTED),
    *commuting("torch: aten.neg=negate aten.abs=abs aten.relu aten.relu6", ARROW, data=FIRST, takes=_NUMBERS),
    *commuting("torch: aten.amax aten.amin aten.max aten.min aten.max_pool2d", ARROW, data=FIRST, takes=_FLOATS),
    *commuting("torch: aten.clamp=clamp aten.hardtanh=clamp", ARROW, data=FIRST, takes=_NUMBERS, bounds=(1, 2)),
    *commuting("torch: aten.clamp_min=maximum aten.clamp_max=minimum", ARROW, data=FIRST, takes=_NUMBERS, bounds=(1,)),
    *commuting("torch: aten.maximum=maximum aten.minimum=minimum", ARROW, takes=_NUMBERS),
    *arithmetic(f"torch: {_ON_TENSORS}", ARROW, data=FIRST_TWO, takes=_NUMBERS),
    *arithmetic(f"torch: {_ON_SCALARS}", ARROW, data=FIRST, takes=_NUMBERS),
    *arithmetic("torch: aten.div.Tensor=divide", ARROW, data=FIRST_TWO, takes=_FLOATS),
    *pure(f"torch: {_BIT_LOGIC}", ARROW, takes=f"ui8 {_SIGNED}"),
    *rows(f"torch: {_comparisons('Tensor')}", Role.COMPARE, ARROW, Trait.PURE, takes=_NUMBERS),
    *rows(f"torch: {_comparisons('Scalar')}", Role.COMPARE, ARROW, Trait.PURE, data=FIRST, takes=_NUMBERS),
    *arithmetic(f"torch: aten.div.Scalar=divide {_FUNCTIONS}", ARROW, data=FIRST, takes=_FLOATS),
    *functions(_of_aten(_MORE_FUNCTIONS), ARROW),
    *functions(_of_aten(_NORMS), ARROW, Trait.NORMALIZES),
    *functions(_of_aten(_MAY_PICK_OR_SUBTRACT), ARROW, Trait.CATCH_ALL),
    *functions(_of_aten("softmax.int log_softmax.int"), ARROW, Trait.NORMALIZES, absent=(2,)),
    *sums(_of_aten(_SUMS), ARROW),
    *(row for names, at in _SUMS_WITH_DTYPE.items() for row in sums(_of_aten(names), ARROW, absent=(at,))),
    *rows(_of_aten(" ".join(_SUMS_WITH_DTYPE)), Role.OTHER, ARROW, Trait.SUMS, Trait.FIXED_ROUNDING),
    *others(_of_aten("softmax.int log_softmax.int"), ARROW),
    *others("torch: aten.view.dtype aten.view_copy.dtype aten.frexp.Tensor aten.nextafter", ARROW, Trait.READS_BITS),
    *others("torch: aten.nan_to_num", ARROW, Trait.CLASSIFIES),
    *others("torch: aten.*", ARROW),
]
