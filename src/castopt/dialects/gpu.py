"""The dialects of GPU kernels: gpu, amdgpu, nvgpu, nvvm and rocdl."""

from castopt.dialects.definitions import (
    ANYTHING,
    FIRST,
    FIRST_TWO,
    FUNCTIONAL,
    TERMINATOR,
    THROUGH_REDUCER,
    arithmetic,
    casts,
    commuting,
    control,
    define,
    others,
    packed_casts,
    pure,
    sums,
    views,
)
from castopt.ir.spec import OpSpec, Role, Trait

_NUMBERS = "float signless"
_WORDS = "i32 f32"  # Every back end that has an op which moves a value between threads has it for these.
TAKES = dict.fromkeys(("gpu", "amdgpu", "nvgpu", "nvvm", "rocdl"), _NUMBERS)

_SMALL_FLOATS = "f8E4M3FN,f8E5M2,f8E4M3FNUZ,f8E5M2FNUZ,f6E2M3FN,f6E3M2FN,f4E2M1FN"
_PRODUCT_AND_SUM = "... % * % + % ... : type(0) , type(1) , type(2,r0)"
_WITH_FLAG = "... : type(0,r0,r1.flag)"
_REDUCTION = "op uniform cluster_size cluster_stride"
_REDUCTIONS = "gpu: subgroup_reduce all_reduce"
_WITH_BODY = "% (? uniform ?) region attrs : ( type(0) ) -> results"
_IN_MATRICES = "f16 f32"
_ELEMENTWISE = "gpu: subgroup_mma_elementwise"
_TILE = "leadDimension transpose"
_TILE_ACCESS = (Trait.ACCESSES, Trait.PADS, Trait.CONVERGENT)


def _instruction(name: str, syntax: str, products: str, attributes: str) -> list[OpSpec]:
    traits = (Trait.PURE, Trait.ACCUMULATES, Trait.SUMS, Trait.CONVERGENT, Trait.MATRIX_INSTRUCTION)
    return define(
        f"{name}=multiply-add",
        Role.CONTRACTION,
        syntax,
        *traits,
        destination=2,
        products=products,
        attributes=attributes,
    )


_THREADS = [
    *define("gpu: func", Role.FUNCTION, ANYTHING, Trait.DECLARES, Trait.KERNEL),
    *define("gpu: return", Role.RETURN, TERMINATOR),
    *define("gpu: yield", Role.YIELD, TERMINATOR),
    *define("gpu: module", Role.OTHER, ANYTHING, Trait.SYMBOL_TABLE, Trait.KERNEL),
    *define("gpu: terminator barrier", Role.OTHER, ANYTHING),
    *control("gpu: launch=launch", ANYTHING, Trait.ASSIGNS, Trait.DECLARES, Trait.THREADS, Trait.KERNEL),
    *others("gpu: launch_func=launch-kernel", ANYTHING, Trait.ONLY_ON_BUFFERS),
    *others("gpu: alloc", ("async ... : type(r0,r1.token)", "... : type(r0)", ANYTHING), Trait.ONLY_ON_BUFFERS),
    *others("gpu: memcpy dealloc", "... : types(last)", Trait.ONLY_ON_BUFFERS),
    *pure("gpu: thread_id=id block_id=id cluster_id=id cluster_block_id=id lane_id=id subgroup_id=id", "..."),
    *pure("gpu: block_dim=id-count grid_dim=id-count subgroup_size=id-count num_subgroups=id-count", "..."),
]

_BETWEEN_THREADS = [
    *views("gpu: shuffle", _WITH_FLAG, Trait.CONVERGENT, Trait.FLAGGED, attributes="mode"),
    *views("gpu: rotate", _WITH_FLAG, Trait.CONVERGENT, Trait.FLAGGED, takes=_WORDS, attributes="offset width"),
    *views("gpu: subgroup_broadcast", "... : type(0,r0)", Trait.CONVERGENT, takes=_WORDS, attributes="broadcast_type"),
    *define(
        _REDUCTIONS,
        Role.COMMUTING,
        FUNCTIONAL,
        Trait.CONVERGENT,
        when="maximumf minimumf maxnumf minnumf",
        data=FIRST,
        takes="float",
        attributes=_REDUCTION,
    ),
    *define(
        _REDUCTIONS,
        Role.SUM,
        FUNCTIONAL,
        Trait.CONVERGENT,
        when="add",
        data=FIRST,
        takes="float",
        attributes=_REDUCTION,
    ),
    *define(_REDUCTIONS, Role.OTHER, FUNCTIONAL, Trait.CONVERGENT, when="mul minui minsi maxui maxsi and or xor"),
    *control("gpu: all_reduce", _WITH_BODY, Trait.CONVERGENT, Trait.REDUCES, carries=THROUGH_REDUCER),
]

_MATRIX_INSTRUCTIONS = [
    *_instruction(
        "amdgpu: mfma",
        _PRODUCT_AND_SUM,
        f"{_SMALL_FLOATS},f16,bf16,f32:f32 f64:f64 i8:i32",
        "m n k blocks cbsz abid blgp reducePrecision negateA negateB negateC",
    ),
    *_instruction(
        "amdgpu: wmma",
        _PRODUCT_AND_SUM,
        "f8E4M3FN,f8E5M2,f16:f16,f32 bf16:bf16,f32 f32:f32 i4,si4,ui4,i8,si8,ui8:i32",
        "m n k subwordOffset unsignedA unsignedB clamp",
    ),
    *(
        spec
        for op in ("mma.sync", "mma.sp.sync")
        for spec in _instruction(
            f"nvgpu: {op}",
            "... : ( type(0) , type(1) , type(2) ) -> type(r0)",
            "f16:f16,f32 bf16,f32:f32 f64:f64 i4,i8:i32",
            "mmaShape tf32Enabled sparsitySelector",
        )
    ),
    *_instruction(
        "gpu: subgroup_mma_compute",
        "% , % , % attrs : type(0) , type(1) -> type(2,r0)",
        "f16:f16,f32 f32:f32 f64:f64 si8,ui8:i32",
        "a_transpose b_transpose",
    ),
    # These have their types in their names or their attributes, or can only add up in 32 bits.
    *sums("amdgpu: sparse_mfma scaled_mfma scaled_wmma", "any , type(r0)", Trait.CONVERGENT, Trait.FIXED_ROUNDING),
    *sums("rocdl: mfma.* smfmac.* wmma.*", FUNCTIONAL, Trait.CONVERGENT, Trait.FIXED_ROUNDING),
]

_ON_MATRICES = [
    *views(
        "gpu: subgroup_mma_load_matrix",
        "% list attrs : type(0) -> type(r0)",
        *_TILE_ACCESS,
        takes=_IN_MATRICES,
        attributes=_TILE,
    ),
    *views(
        "gpu: subgroup_mma_store_matrix",
        "% , % list attrs : type(0) , type(1)",
        *_TILE_ACCESS,
        destination=1,
        takes=_IN_MATRICES,
        attributes=_TILE,
    ),
    *views("gpu: subgroup_mma_constant_matrix=broadcast", "% attrs : type(r0,0.element)", takes=_IN_MATRICES),
    *casts(
        "gpu",
        "extf % attrs : ( type(0) ) -> type(r0)",
        {"subgroup_mma_elementwise": "resize-float"},
        Trait.SOMETIMES,
        when="extf",
        products="f16:f32",
        attributes="opType",
    ),
    *(
        spec
        for word, computes in {"maxf": "maximum", "minf": "minimum", "negatef": "negate"}.items()
        for spec in commuting(
            f"{_ELEMENTWISE}={computes}", FUNCTIONAL, when=word, takes=_IN_MATRICES, attributes="opType"
        )
    ),
    *(
        spec
        for word, computes in {"addf": "add", "subf": "subtract", "mulf": "multiply", "divf": "divide"}.items()
        for spec in arithmetic(f"{_ELEMENTWISE}={computes}", FUNCTIONAL, when=word, takes=_IN_MATRICES)
    ),
    *others(_ELEMENTWISE, FUNCTIONAL),
    # Which elements a thread holds may depend on their type, so these ops keep it.
    *pure("gpu: subgroup_mma_extract_thread_local", "... : type(0) -> type(r0)"),
    *pure("gpu: subgroup_mma_insert_thread_local", "... : type(0) , type(1) -> type(r0)"),
]

_PAIR = "attrs % , % attrs : type(r0) given(f32:0,1)"
_FROM_WORD = "attrs % list : type(r0) given(i32:0)"
_INTO_WORD = "attrs % , ... : type(r0) given(f32:0)"
_OF_NVVM = (
    "% , % ... : type(r0) (? ( type() ) ?) given(f32:0)",
    "... : type(0) (? ( type() ) ?) -> type(r0) (? ( type() ) ?)",
)
_OF_AMDGPU = "... : type(0) to type(r0) (? into type() ?)"
_CONVERSIONS = [
    *packed_casts("rocdl: cvt.pkrtz=pair", _PAIR, data=FIRST_TWO),
    *packed_casts("rocdl: cvt.f32.fp8 cvt.f32.bf8 cvt.pk.f32.fp8 cvt.pk.f32.bf8", _FROM_WORD),
    *packed_casts("rocdl: cvt.pk.fp8.f32 cvt.pk.bf8.f32 cvt.sr.fp8.f32 cvt.sr.bf8.f32", _INTO_WORD),
    *packed_casts("rocdl: cvt.*", "... : type(r0)"),
    *packed_casts(
        "nvvm: convert.f32x2.to.f16x2=pair-high-first convert.f32x2.to.bf16x2=pair-high-first",
        (_PAIR, *_OF_NVVM),
        data=FIRST_TWO,
    ),
    *packed_casts("nvvm: convert.float.to.tf32", "% attrs given(f32:0) given(i32:r0)"),
    *packed_casts("nvvm: convert.*", _OF_NVVM),
    *packed_casts("amdgpu: ext_packed_fp8 packed_trunc_2xfp8 packed_stoch_round_fp8", _OF_AMDGPU),
    *packed_casts("amdgpu: scaled_ext_packed=scale packed_scaled_trunc=scale", _OF_AMDGPU),
    *packed_casts("amdgpu: scaled_ext_packed_matrix=scale", "... : type(0) , type(1) -> type(r0)"),
]

DEFINITIONS = [*_THREADS, *_BETWEEN_THREADS, *_MATRIX_INSTRUCTIONS, *_ON_MATRICES, *_CONVERSIONS]
