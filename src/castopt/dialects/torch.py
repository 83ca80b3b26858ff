"""torch-mlir's torch and torch_c dialects. Only value tensors are read as shaped types, since the others alias."""

from castopt.dialects import onnx
from castopt.dialects.definitions import (
    ARROW,
    BRANCHES,
    CAST_ARROW,
    FIRST,
    FIRST_ONLY,
    FIRST_TWO,
    FUNCTIONAL,
    RESULT_ONLY,
    arithmetic,
    casts,
    commuting,
    define,
    functions,
    others,
    pure,
    sums,
    views,
)
from castopt.ir.spec import OpSpec, Role, Trait

_FLOATS = "f16 bf16 f32 f64"
_SIGNED = "si8 si16 si32 si64"
_NUMBERS = f"{_SIGNED} {_FLOATS}"
TAKES = {"torch": f"i1 ui8 si8 si16 si32 si64 {_FLOATS} f8E4M3FN f8E4M3FNUZ f8E5M2 f8E5M2FNUZ"}

_ON_TENSORS = "aten.add.Tensor=add aten.sub.Tensor=subtract aten.mul.Tensor=multiply"
_ON_SCALARS = "aten.add.Scalar=add aten.sub.Scalar=subtract aten.mul.Scalar=multiply"
_BIT_LOGIC = "aten.bitwise_and.Tensor=and aten.bitwise_or.Tensor=or aten.bitwise_xor.Tensor=xor aten.bitwise_not=not"
_FUNCTIONS = "aten.exp aten.tanh aten.sigmoid aten.sqrt=sqrt aten.rsqrt aten.reciprocal=reciprocal aten.gelu aten.silu"

_MORE_FUNCTIONS = """
    pow.Tensor_Scalar pow.Tensor_Tensor pow.Scalar square exp2 expm1 log log2 log10 log1p erf sin cos tan sinh cosh atan
    floor ceil round leaky_relu elu selu softplus mish hardswish hardsigmoid log_sigmoid prelu rsub.Scalar
    batch_norm native_batch_norm upsample_bilinear2d upsample_bilinear2d.vec
"""
_NORMS = "layer_norm native_layer_norm rms_norm group_norm native_group_norm instance_norm"
_EXTREMES = "amax=reduce-maximum max=reduce-maximum amin=reduce-minimum min=reduce-minimum"
_MAY_PICK_OR_SUBTRACT = "max.dim min.dim addcmul addcdiv lerp.Tensor lerp.Scalar mse_loss l1_loss"
_PRODUCTS = """
    mm bmm matmul mv dot linear addmm baddbmm convolution conv1d conv2d conv3d
    conv1d.padding conv2d.padding conv3d.padding conv_transpose1d conv_transpose2d.input conv_transpose3d.input
"""
_SUMS = """
    logsumexp var var.dim var.correction std std.dim std.correction var_mean var_mean.dim var_mean.correction
    avg_pool1d avg_pool2d avg_pool3d adaptive_avg_pool1d adaptive_avg_pool2d _adaptive_avg_pool2d
"""
# Each of these sums maps to the position of its `dtype` operand.
_SUMS_WITH_DTYPE = {"sum mean": 1, "cumsum": 2, "sum.dim_IntList mean.dim": 3, "linalg_vector_norm": 4}
_COPIES = {"aten._to_copy": 7, "aten.to.dtype_layout": 8}  # with their numbers of operands
_OPERANDS_ONLY = "... : types(operands)"
_PLACEMENT = (2, 3, 4)  # the layout, device and pin_memory operands of a copy; its last is the memory format
_IMPORTED = [
    *onnx.common_definitions(FUNCTIONAL, f"i1 ui8 {_SIGNED}"),
    *define("onnx: Constant", Role.CONSTANT, FUNCTIONAL, Trait.PURE),
]


# torch's numbers for the element types.
DTYPES = {
    **{"ui8": 0, "si8": 1, "si16": 2, "si32": 3, "si64": 4, "f16": 5, "f32": 6, "f64": 7, "i1": 11, "bf16": 15},
    **{"f8E5M2": 23, "f8E4M3FN": 24, "f8E5M2FNUZ": 25, "f8E4M3FNUZ": 26},
}
# The ops that have a `dtype` operand, by its position. `.*` stands for any overload or none.
_DTYPE_PLACES = {
    1: "to.dtype to.dtype_layout _to_copy convert_element_type tensor.float",
    2: "to.device",
    -1: "sum.* mean.* prod.* cumsum.* cumprod.* softmax.int log_softmax.int linalg_norm linalg_vector_norm",
    -5: "empty.memory_format",
    -4: """
        zeros ones full empty empty_strided new_zeros new_ones new_full new_empty new_empty_strided
        arange.* eye.* rand.* randn.* linspace scalar_tensor
    """,
}
_DTYPE_PLACE = {name: place for place, names in _DTYPE_PLACES.items() for name in names.split()}


def dtype_place(op_name: str) -> int | None:
    """The operand that names the result type of an op such as `torch.aten.sum.dim_IntList`."""
    if not op_name.startswith(("torch.aten.", "torch.prims.")):
        return None
    name = op_name.split(".", 2)[2]
    return -5 if name.endswith("_like") else _DTYPE_PLACE.get(name) or _DTYPE_PLACE.get(name.partition(".")[0] + ".*")


def _cast_of(count: int) -> str:
    return f"{' , '.join('%' * count)} attrs : types(operands) -> type(r0)"


def _of_aten(names: str) -> str:
    return f"torch: {' '.join(f'aten.{name}' for name in names.split())}"


def _comparisons(kind: str) -> str:
    return " ".join(f"aten.{relation}.{kind}=compare" for relation in ("eq", "ne", "lt", "le", "gt", "ge"))


def _with_mixed_types(uniform: OpSpec) -> tuple[OpSpec, OpSpec]:
    """Returns one definition for operands of the result's type, and one for operands that torch first converts.

    The type of `f16 * bool` follows from torch's rules for promotion, which only a widening of all floats respects.
    """
    if uniform.role is Role.ARITHMETIC:
        (mixed,) = functions(f"torch: {uniform.name.removeprefix('torch.')}={uniform.computes}", ARROW)
    else:
        (mixed,) = pure(f"torch: {uniform.name.removeprefix('torch.')}", ARROW, Trait.CATCH_ALL)
    return uniform._replace(traits=uniform.traits | {Trait.UNIFORM}), mixed


# The ops whose result may have another type than an operand.
_PROMOTING = [
    *views("torch: aten.where.self=select", ARROW, data=BRANCHES),
    *commuting("torch: aten.clamp=clamp aten.hardtanh=clamp", ARROW, data=FIRST, takes=_NUMBERS, bounds=(1, 2)),
    *commuting("torch: aten.clamp_min=maximum aten.clamp_max=minimum", ARROW, data=FIRST, takes=_NUMBERS, bounds=(1,)),
    *commuting("torch: aten.maximum=maximum aten.minimum=minimum", ARROW, takes=_NUMBERS),
    *arithmetic(f"torch: {_ON_TENSORS}", ARROW, data=FIRST_TWO, takes=_NUMBERS),
    *arithmetic(f"torch: {_ON_SCALARS}", ARROW, data=FIRST, takes=_NUMBERS),
    *arithmetic("torch: aten.div.Tensor=divide", ARROW, data=FIRST_TWO, takes=_FLOATS),
    *arithmetic(f"torch: aten.div.Scalar=divide {_FUNCTIONS}", ARROW, data=FIRST, takes=_FLOATS),
]

DEFINITIONS = [
    *casts("torch", _cast_of(5), {"aten.to.dtype": "convert"}, Trait.WRAPS, Trait.SOMETIMES, absent=(4,)),
    *casts("torch", _cast_of(2), {"prims.convert_element_type": "convert", "aten.type_as": "convert"}, Trait.WRAPS),
    *(
        spec
        for op, count in _COPIES.items()
        for spec in casts(
            "torch", _cast_of(count), {op: "convert"}, Trait.WRAPS, Trait.SOMETIMES, absent=(*_PLACEMENT, count - 1)
        )
    ),
    *others(f"torch: aten.to.dtype {' '.join(_COPIES)}", ARROW),
    *define(_of_aten("size.int size dim numel sym_size.int sym_numel len.Tensor"), Role.QUERY, ARROW, Trait.PURE),
    *define("torch: bind_symbolic_shape", Role.QUERY, FIRST_ONLY),
    *define("torch: aten._assert_tensor_metadata", Role.QUERY, _OPERANDS_ONLY, absent=(2,), asserted_dtype=3),
    *others("torch: aten._assert_tensor_metadata", _OPERANDS_ONLY),  # with strides, which a cast may change
    *define("torch: symbolic_int", Role.OTHER, RESULT_ONLY),
    *(spec._replace(name="torch.operator", when=spec.name, attributes=f"{spec.attributes} name") for spec in _IMPORTED),
    *define("torch: vtensor.literal", Role.CONSTANT, "( literal : type(element) ) attrs : type(r0)", Trait.PURE),
    *pure("torch: constant.int=number constant.float=number", ("literal attrs", "...")),
    *pure("torch: constant.bool constant.none constant.str constant.device", "..."),
    *pure("torch: prim.ListConstruct", FUNCTIONAL, Trait.LISTS),
    *views("torch: aten.view aten.reshape aten._unsafe_view aten.flatten.using_ints aten.unflatten.int", ARROW),
    *views("torch: aten.permute aten.transpose.int aten.t aten.flip aten.contiguous aten.clone", ARROW),
    *views("torch: aten.slice.Tensor=slice aten.select.int=slice aten.expand aten.broadcast_to", ARROW),
    *views("torch: aten.squeeze aten.squeeze.dim aten.unsqueeze prims.collapse prims.split_dim", ARROW),
    *views("torch: aten.detach aten.alias aten.narrow aten.repeat aten.roll", ARROW),
    *views("torch: aten.index_select=gather aten.embedding=gather", ARROW, Trait.ANY_INDEX_TYPE),
    *views("torch: aten.gather=gather", ARROW),
    *views("torch: aten.cat aten.stack", ARROW, Trait.LISTED),
    *commuting("torch: aten.neg=negate aten.abs=abs aten.relu aten.relu6", ARROW, data=FIRST, takes=_NUMBERS),
    *commuting(_of_aten(_EXTREMES), ARROW, Trait.NEVER_EMPTY, data=FIRST, takes=_NUMBERS),
    *commuting("torch: aten.max_pool2d", ARROW, data=FIRST, takes=_FLOATS),
    *(spec for uniform in _PROMOTING for spec in _with_mixed_types(uniform)),
    *pure(f"torch: {_BIT_LOGIC}", ARROW, takes=f"ui8 {_SIGNED}"),
    *define(f"torch: {_comparisons('Tensor')}", Role.COMPARE, ARROW, Trait.PURE, takes=_NUMBERS),
    *define(f"torch: {_comparisons('Scalar')}", Role.COMPARE, ARROW, Trait.PURE, data=FIRST, takes=_NUMBERS),
    *functions(_of_aten(_MORE_FUNCTIONS), ARROW),
    *functions(_of_aten(_NORMS), ARROW, Trait.NORMALIZES),
    *functions(_of_aten("_softmax _log_softmax"), ARROW, Trait.NORMALIZES, Trait.UNIFORM),  # without half_to_float
    *functions(_of_aten(_MAY_PICK_OR_SUBTRACT), ARROW, Trait.CATCH_ALL),
    *functions(_of_aten("softmax.int log_softmax.int"), ARROW, Trait.NORMALIZES, absent=(2,)),
    *functions(_of_aten("scaled_dot_product_attention"), ARROW, Trait.NORMALIZES, Trait.MULTIPLIES),
    *sums(_of_aten(_PRODUCTS), ARROW, Trait.MULTIPLIES),
    *sums(_of_aten(_SUMS), ARROW),
    *(spec for names, at in _SUMS_WITH_DTYPE.items() for spec in sums(_of_aten(names), ARROW, absent=(at,))),
    *define(_of_aten(" ".join(_SUMS_WITH_DTYPE)), Role.OTHER, ARROW, Trait.SUMS, Trait.FIXED_ROUNDING),
    *others(_of_aten("softmax.int log_softmax.int _softmax _log_softmax"), ARROW),
    *others("torch: aten.view.dtype aten.view_copy.dtype aten.frexp.Tensor aten.nextafter", ARROW, Trait.READS_BITS),
    *others("torch: aten.nan_to_num", ARROW, Trait.CLASSIFIES),
    *others("torch: aten.*", ARROW),
    # Weights in globals arrive through this op. It is a view only for floats, since an integer gains a sign in it.
    *views("torch_c: from_builtin_tensor", CAST_ARROW, when=_FLOATS, takes=_FLOATS),
    *others("torch_c: from_builtin_tensor", CAST_ARROW),
]
