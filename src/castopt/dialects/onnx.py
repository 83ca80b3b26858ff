"""onnx-mlir's dialect, which is printed in generic form but for its constants."""

import sys

from castopt.dialects.definitions import (
    ALL,
    BRANCHES,
    FIRST,
    FROM_ARMS,
    TERMINATOR,
    Syntax,
    arithmetic,
    casts,
    commuting,
    control,
    define,
    functions,
    others,
    pure,
    sums,
    views,
)
from castopt.ir.spec import Carry, OpSpec, Role, Trait

_FLOATS = "f16 bf16 f32 f64"
_SMALL_FLOATS = "f8E4M3FN f8E4M3FNUZ f8E5M2 f8E5M2FNUZ"
_INTEGERS = "i1 i8 i16 i32 i64 ui8 ui16 ui32 ui64"
TAKES = {"onnx": f"{_INTEGERS} {_FLOATS}"}
DTYPES = {"f16": 10, "bf16": 16, "f32": 1, "f64": 11, "si32": 6, "si64": 7}  # ONNX's numbers for the element types
RANDOM_OPS = ("RandomNormal", "RandomNormalLike", "RandomUniform", "RandomUniformLike", "Bernoulli", "Multinomial")

_NAMED = "onnx_node_name"
_OF_CASTS = f"saturate round_mode {_NAMED}"  # the first two matter only for floats under 16 bits

_ARITHMETIC = "Add=add Sub=subtract Mul=multiply Div=divide Reciprocal=reciprocal Exp Log Sqrt=sqrt Erf Sigmoid Tanh"
_FUNCTIONS = """
    Pow Sin Cos Floor Ceil Round Gelu Softplus Softsign LeakyRelu Elu Selu Celu Mish Swish HardSigmoid HardSwish
    RotaryEmbedding
"""
_NORMS = """
    Softmax LogSoftmax LayerNormalization RMSNormalization InstanceNormalization GroupNormalization LpNormalization LRN
"""
_EXTREMES = """
    ReduceMax=reduce-maximum ReduceMaxV13=reduce-maximum ReduceMaxV18=reduce-maximum
    ReduceMin=reduce-minimum ReduceMinV13=reduce-minimum ReduceMinV18=reduce-minimum
"""
_MAY_PICK_OR_COMPARE = "MaxPool GlobalMaxPool PRelu Sum Mean Equal Greater GreaterOrEqual Less LessOrEqual"
_PRODUCTS = "MatMul Gemm Einsum Conv ConvTranspose LSTM GRU RNN"
_SUMS = """
    AveragePool GlobalAveragePool CumSum
    ReduceSum ReduceSumV11 ReduceMean ReduceMeanV13 ReduceL1 ReduceL2 ReduceSumSquare ReduceLogSumExp
"""
_OTHERS = """
    ConstantOfShape Range Not And Or Xor Mod Sign IsNaN IsInf OneHot NonZero TopK ArgMax ArgMin ReduceProd
    QuantizeLinear DequantizeLinear DynamicQuantizeLinear MatMulInteger ConvInteger QLinearMatMul QLinearConv
"""
# The other float operands of these have types of their own, as the scales of a Resize do.
_WITH_ONE_DATA_OPERAND = "Resize Upsample Trilu Dropout Compress ReverseSequence"
_WITH_UPDATES = "Pad ScatterND ScatterElements"  # their third operand has the type of their first

# The lists of a Loop or a Scan have the states that it carries, and then the values that it slices or stacks.
_AROUND_LOOP = (
    Carry(("operands.states", "yields.states"), ("arguments.states", "results.states")),
    Carry(("operands.scanned",), ("arguments.scanned",)),
    Carry(("yields.scanned",), ("results.scanned",)),
)


def common_definitions(syntax: Syntax, integers: str) -> list[OpSpec]:
    """The ops that torch-mlir imports too, with the integer types that it has for them."""
    numbers = f"{integers} {_FLOATS}"
    moved = f"{numbers} {_SMALL_FLOATS}"
    split = views("onnx: Split", syntax, takes=numbers, attributes=f"axis split num_outputs {_NAMED}")
    return [
        *casts("onnx", syntax, {"Cast": "convert-onnx"}, takes=moved, attributes=f"to {_OF_CASTS}"),
        *casts("onnx", syntax, {"CastLike": "convert-onnx"}, takes=moved, attributes=_OF_CASTS),
        *define(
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
        *views("onnx: Gather GatherElements", syntax, Trait.ANY_INDEX_TYPE, takes=numbers, attributes=f"axis {_NAMED}"),
        *views(
            "onnx: Slice=slice Expand Tile GatherND DepthToSpace SpaceToDepth",
            syntax,
            takes=numbers,
            attributes=f"axis axes starts ends batch_dims blocksize mode {_NAMED}",
        ),
        *(spec._replace(results=sys.maxsize) for spec in split),
        *views("onnx: Concat", syntax, data=ALL, takes=numbers, attributes=f"axis {_NAMED}"),
        *views("onnx: Where=select", syntax, data=BRANCHES, takes=numbers, attributes=_NAMED),
        *commuting("onnx: Neg=negate Abs=abs Relu Max=maximum Min=minimum", syntax, takes=_FLOATS, attributes=_NAMED),
        # A bound that is left out is the largest finite number of the type, to which an infinity is clipped.
        *commuting("onnx: Clip", syntax, takes=_FLOATS, attributes=_NAMED, present=(1, 2)),
        *pure("onnx: Clip", syntax, Trait.CATCH_ALL),
        *commuting(
            f"onnx: {_EXTREMES}",
            syntax,
            data=FIRST,
            takes=f"i32 i64 si32 si64 {_FLOATS}",
            attributes=f"axes keepdims noop_with_empty_axes {_NAMED}",
        ),
        *define("onnx: Shape=shape Size=element-count Dim=shape", Role.QUERY, syntax, Trait.PURE),
        *arithmetic(f"onnx: {_ARITHMETIC}", syntax, takes=_FLOATS),
        *functions(f"onnx: {_FUNCTIONS} BatchNormalization", syntax, takes=_FLOATS),
        *functions(f"onnx: {_NORMS}", syntax, Trait.NORMALIZES, takes=_FLOATS, accumulator="stash_type"),
        *functions(f"onnx: {_MAY_PICK_OR_COMPARE}", syntax, Trait.CATCH_ALL, takes=_FLOATS),
        *functions(f"onnx: {_WITH_ONE_DATA_OPERAND}", syntax, Trait.CATCH_ALL, data=FIRST, takes=_FLOATS),
        *functions(f"onnx: {_WITH_UPDATES}", syntax, Trait.CATCH_ALL, data=slice(0, 3, 2), takes=_FLOATS),
        # It may also give its masked scores, which hold the lowest number of their type.
        *pure(
            "onnx: Attention", syntax, Trait.CATCH_ALL, when="qk_matmul_output_mode torch.onnx.qk_matmul_output_mode"
        ),
        *functions("onnx: Attention", syntax, Trait.NORMALIZES, Trait.MULTIPLIES, takes=_FLOATS),
        *sums(f"onnx: {_PRODUCTS}", syntax, Trait.MULTIPLIES, takes=_FLOATS),
        *sums(f"onnx: {_SUMS}", syntax, takes=_FLOATS),
        *others("onnx: BitCast", syntax, Trait.READS_BITS),
        *others(f"onnx: {_OTHERS}", syntax),
    ]


DEFINITIONS = [
    *common_definitions((), _INTEGERS),
    *define("onnx: Constant", Role.CONSTANT, "attrs literal : type(r0)", Trait.PURE),
    *control("onnx: If", (), carries=FROM_ARMS),
    *control("onnx: Loop", (), Trait.WHILE, carries=_AROUND_LOOP),
    *control("onnx: Scan", (), Trait.LOOP, carries=_AROUND_LOOP),
    *define("onnx: Yield", Role.YIELD, TERMINATOR),
    *define("onnx: Return", Role.OTHER, TERMINATOR),
    *others("onnx: *", ()),
]
