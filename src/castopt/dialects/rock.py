"""rocMLIR's Rock dialect."""

from castopt.dialects.definitions import ANYTHING, FIRST_ONLY, RESULT_ONLY, TERMINATOR, TO, control, define, views
from castopt.ir.spec import Role, Trait

TAKES = {"rock": "f16 bf16 f32 i8 i32"}

_TUNING = (
    "arch features numCU numCu num_cu numChiplets derivedBlockSize blockSize gridSize params perf_config storeMethod"
)
_PRODUCTS = "float:f16,bf16,f32 i8:i32"
_GEMM = (
    "(? tr ?) %dest = ... : type(dest) = any -> type(r0)",
    "(? tr ?) %dest = ... : type(dest) = any type()",
    "... : any -> type(r0)",
)
_TRANSPOSES = "aTransposed bTransposed cTransposed oTransposed aScaleTransposed bScaleTransposed"
_OF_GEMM = f"{_TRANSPOSES} quantBlockSize {_TUNING}"
_CONV = "... : types(operands) (? -> type(r0) ?)"
_OF_CONV = f"filter_layout input_layout output_layout padding strides dilations {_TUNING}"
_FUSED = (
    "{ any %dest = ... : type() -> type(dest) } attrs (? -> type(r0) ?) (? , type(r1) ?)",
    "{ any } attrs -> type(r0) (? , type(r1) ?)",
)
_OF_ATTENTION = "numHeadsQ numHeadsKV splitKV softmaxType preSoftmaxHasSplitKVTransforms"
_OF_FUSED = f"firstGemmIndices firstGemmIdx params0 params1 {_OF_ATTENTION} {_TUNING}"
_READ_INTO = "attrs list ( % ) (? list ?) -> %dest ... : type(0) -> type(dest) (? , types() ?)"
_WRITE_ALL = "settings % -> list ( %dest ) (? list ?) by set : type(0) -> type(dest)"
_UNROLLING = "forceUnroll useIndexDiffs features"

DEFINITIONS = [
    *views("rock: transform", TO, Trait.ALIASES, Trait.PADS, attributes="transform"),
    *views("rock: extract_slice", "attrs % list : type(0) -> type(r0)"),
    *define("rock: alloc", Role.ALLOC, RESULT_ONLY),
    *define("rock: dealloc", Role.QUERY, FIRST_ONLY, Trait.FREES),
    *define(
        "rock: gemm",
        Role.CONTRACTION,
        _GEMM[:2],
        Trait.PURE,
        destination=2,
        segments="_ _ dest _ _",
        products=_PRODUCTS,
        attributes=_OF_GEMM,
    ),
    *define(
        "rock: gemm",
        Role.CONTRACTION,
        _GEMM[2],
        Trait.PURE,
        segments="_ _ _ _",
        products=_PRODUCTS,
        attributes=_OF_GEMM,
    ),
    *define(
        "rock: conv conv2d", Role.CONTRACTION, _CONV, Trait.PURE, destination=2, products=_PRODUCTS, attributes=_OF_CONV
    ),
    *define(
        "rock: attention gemm_elementwise_gemm",
        Role.CONTRACTION,
        _FUSED,
        Trait.FUSED,
        products="f16,bf16,f32,i8:f16,bf16,f32",
        attributes=_OF_FUSED,
    ),
    *views("rock: in_bounds_load", "... : type(0) , types() -> type(r0)", Trait.ACCESSES),
    *views("rock: in_bounds_store", "... : type(0) -> type(1) , types()", Trait.ACCESSES, destination=1),
    *views("rock: threadwise_read_into", _READ_INTO, Trait.ACCESSES, Trait.PADS, attributes=_UNROLLING),
    *views("rock: threadwise_write_all", _WRITE_ALL, Trait.ACCESSES, Trait.PADS, attributes=_UNROLLING),
    *views("rock: fill", "( % , % ) attrs : type(0) , type(1)", Trait.ACCESSES, data=slice(1, 2), destination=0),
    *control("rock: transforming_for", ANYTHING, Trait.ASSIGNS, Trait.LOOP),
    *define("rock: yield", Role.YIELD, TERMINATOR),
    *define("rock: workgroup_id workitem_id lds_barrier workgroup_barrier", Role.OTHER, ANYTHING),
]
