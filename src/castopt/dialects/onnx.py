"""onnx-mlir's dialect, which is printed in generic form but for its constants."""

from castopt.dialects.rows import (
    ALL,
    BRANCHES,
    FIRST,
    TERMINATOR,
    Syntax,
    arithmetic,
    casts,
    commuting,
    functions,
    others,
    rows,
    sums,
    views,
)
from castopt.ir.spec import OpSpec, Role, Trait

_FLOATS = "f16 bf16 f32 f64"
_SMALL_FLOATS = "f8E4M3FN f8E4M3FNUZ f8E5M2 f8E5M2FNUZ"
_INTEGERS = "i1 i8 i16 i32 i64 ui8 ui16 ui32 ui64"
TAKES = f"{_INTEGERS} {_FLOATS}"
DTYPES = {"f16": 10, "bf16": 16, "f32": 1, "f64": 11}  # ONNX's numbers for the floats

_NAMED = "onnx_node_name"

_ARITHMETIC = "Add=add Sub=subtract Mul=multiply Div=divide Reciprocal=reciprocal Exp Log Sqrt=sqrt Erf Sigmoid Tanh"
_FUNCTIONS = "Pow Sin Cos Floor Ceil Round Gelu Softplus LeakyRelu Elu Selu Mish HardSigmoid HardSwish"
_NORMS = (
    "Softmax LogSoftmax LayerNormalization RMSNormalization InstanceNormalization GroupNormalization LpNormalization"
)
_MAY_PICK_OR_COMPARE = "MaxPool Sum Mean Equal Greater GreaterOrEqual Less LessOrEqual"
_SUMS = """
    MatMul Gemm Einsum Conv ConvTranspose AveragePool GlobalAveragePool CumSum
    ReduceSum ReduceSumV11 ReduceMean ReduceMeanV13 ReduceL1 ReduceL2 ReduceSumSquare ReduceLogSumExp
"""
_OTHERS = """
    ConstantOfShape Range Not And Or Xor Mod Sign IsNaN IsInf Pad Split Resize Trilu OneHot NonZero Compress TopK ArgMax
    ArgMin ScatterND ScatterElements CastLike Dropout PRelu GlobalMaxPool ReduceProd LSTM GRU RNN QuantizeLinear
    DequantizeLinear DynamicQuantizeLinear MatMulInteger ConvInteger QLinearMatMul QLinearConv
"""


def common_rows(syntax: Syntax, integers: str) -> list[OpSpec]:
    """The ops that torch-mlir imports too, with the integer types that it has for them."""
    numbers = f"{integers} {_FLOATS}"
    moved = f"{numbers} {_SMALL_FLOATS}"
    return [
        *casts("onnx", syntax, {"Cast": "convert-onnx"}, takes=moved, attributes=f"to saturate {_NAMED}"),
        *rows(
            "onnx: QuantizeLinear=quantize DequantizeLinear=dequantize",
            Role.CAST,
            syntax,
            Trait.PURE,
            Trait.CATCH_ALL,
            conversion="quantized",
            takes=moved,
            attributes=f"axis block_size output_dtype saturate {_NAMED}",
        ),
        *views(
            "onnx: Reshape Transpose Squeeze Unsqueeze Flatten Identity",
            syntax,
            takes=moved,
            attributes=f"allowzero perm axis axes {_NAMED}",
        ),
        *views(
            "onnx: Slice=slice Expand Tile Gather GatherElements GatherND DepthToSpace SpaceToDepth",
            syntax,
            takes=numbers,
            attributes=f"axis axes starts ends batch_dims blocksize mode {_NAMED}",
        ),
        *views("onnx: Concat", syntax, data=ALL, takes=numbers, attributes=f"axis {_NAMED}"),
        *views("onnx: Where=select", syntax, data=BRANCHES, takes=numbers, attributes=_NAMED),
        *commuting(
            "onnx: Neg=negate Abs=abs Relu Max=maximum Min=minimum Clip", syntax, takes=_FLOATS, attributes=_NAMED
        ),
        *commuting(
            "onnx: ReduceMax ReduceMin ReduceMaxV13 ReduceMinV13 ReduceMaxV18 ReduceMinV18",
            syntax,
            data=FIRST,
            takes=_FLOATS,
            attributes=f"axes keepdims noop_with_empty_axes {_NAMED}",
        ),
        *rows("onnx: Shape Size Dim", Role.QUERY, syntax, Trait.PURE),
        *arithmetic(f"onnx: {_ARITHMETIC}", syntax, takes=_FLOATS),
        *functions(f"onnx: {_FUNCTIONS} BatchNormalization", syntax, takes=_FLOATS),
        *functions(f"onnx: {_NORMS}", syntax, Trait.NORMALIZES, takes=_FLOATS),
        *functions(f"onnx: {_MAY_PICK_OR_COMPARE}", syntax, Trait.CATCH_ALL, takes=_FLOATS),
        *sums(f"onnx: {_SUMS}", syntax, takes=_FLOATS),
        *others("onnx: BitCast", syntax, Trait.READS_BITS),
        *others(f"onnx: {_OTHERS}", syntax),
    ]


ROWS = [
    *common_rows((), _INTEGERS),
    *rows("onnx: Constant", Role.CONSTANT, "attrs literal : type(r0)", Trait.PURE),
    *rows("onnx: Return", Role.OTHER, TERMINATOR),
    *others("onnx: *", ()),
]
