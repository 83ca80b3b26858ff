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
TAKES = f"i1 i8 i16 i32 i64 ui8 ui16 ui32 ui64 {_FLOATS}"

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


def math_rows(syntax: Syntax) -> list[OpSpec]:
    """The ops that compute on floats, which torch-mlir imports too."""
    return [
        *arithmetic(f"onnx: {_ARITHMETIC}", syntax, takes=_FLOATS),
        *functions(f"onnx: {_FUNCTIONS} BatchNormalization", syntax, takes=_FLOATS),
        *functions(f"onnx: {_NORMS}", syntax, Trait.NORMALIZES, takes=_FLOATS),
        *functions(f"onnx: {_MAY_PICK_OR_COMPARE}", syntax, Trait.CATCH_ALL, takes=_FLOATS),
        *sums(f"onnx: {_SUMS}", syntax, takes=_FLOATS),
    ]


ROWS = [
    *casts("onnx", (), {"Cast": "convert-onnx"}, takes=f"{TAKES} {_SMALL_FLOATS}", attributes=f"to saturate {_NAMED}"),
    *rows("onnx: Constant", Role.CONSTANT, "attrs literal : type(r0)", Trait.PURE),
    *views(
        "onnx: Reshape Transpose Squeeze Unsqueeze Flatten Identity",
        (),
        takes=f"{TAKES} {_SMALL_FLOATS}",
        attributes=f"allowzero perm axis {_NAMED}",
    ),
    *views("onnx: Slice=slice Expand Tile Gather", (), attributes=f"axis {_NAMED}"),
    *views("onnx: Concat", (), data=ALL, attributes=f"axis {_NAMED}"),
    *views("onnx: Where=select", (), data=BRANCHES, attributes=_NAMED),
    *commuting("onnx: Neg=negate Abs=abs Relu Max=maximum Min=minimum Clip", (), takes=_FLOATS, attributes=_NAMED),
    *commuting(
        "onnx: ReduceMax ReduceMin ReduceMaxV13 ReduceMinV13 ReduceMaxV18 ReduceMinV18",
        (),
        data=FIRST,
        takes=_FLOATS,
        attributes=f"axes keepdims noop_with_empty_axes {_NAMED}",
    ),
    *rows("onnx: Shape Size Dim", Role.QUERY, (), Trait.PURE),
    *math_rows(()),
    *rows("onnx: Return", Role.OTHER, TERMINATOR),
    *others("onnx: BitCast", (), Trait.READS_BITS),
    *others("onnx: *", ()),
]
