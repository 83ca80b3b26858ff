"""Triton's tt and ttg dialects."""

from castopt.dialects.definitions import (
    CAST_ARROW,
    FIRST_TO_RESULT,
    FIRST_TWO,
    FUNCTIONAL,
    RESULT_ONLY,
    TERMINATOR,
    THROUGH_REDUCER,
    casts,
    control,
    define,
    function,
    pure,
    views,
)
from castopt.ir.spec import Role, Trait

_SMALL_FLOATS = "f8E4M3FN,f8E4M3FNUZ,f8E5M2,f8E5M2FNUZ"
_FLOATS = f"{_SMALL_FLOATS} f16 bf16 f32 f64"

_FP_TO_FP = "% attrs (? , settings ?) : type(0) -> type(r0)"

TAKES = dict.fromkeys(("tt", "ttg"), f"i1 i4 i8 i16 i32 i64 {_FLOATS}")

DEFINITIONS = [
    *function("tt"),
    *define("tt: call", Role.CALL, FUNCTIONAL),
    *casts("tt", _FP_TO_FP, {"fp_to_fp": "convert-triton"}, takes=_FLOATS, attributes="rounding"),
    *casts("tt", CAST_ARROW, {"bitcast": "same-bits"}, Trait.SOMETIMES),
    *pure("tt: bitcast", CAST_ARROW),  # a bitcast of pointers
    *views("tt: trans=transpose broadcast=broadcast splat=broadcast", FIRST_TO_RESULT, attributes="order"),
    *views("tt: reshape expand_dims", FIRST_TO_RESULT, attributes="axis allow_reorder efficient_layout"),
    *views("tt: unsplat", "% attrs : type(0,r0.element)"),
    *views("tt: join cat", "% , % attrs : type(0,1) -> type(r0)", data=FIRST_TWO),
    *views("tt: gather=gather", FUNCTIONAL, attributes="axis efficient_layout"),
    *define(
        "tt: dot=multiply-add",
        Role.CONTRACTION,
        "% , % , % any : type(0) * type(1) -> type(2,r0)",
        *(Trait.PURE, Trait.ACCUMULATES, Trait.SUMS),
        destination=2,
        products=f"{_SMALL_FLOATS},f16:f16,f32 bf16,f32:f32 f64:f64 i8:i32",
        attributes="inputPrecision maxNumImpreciseAcc allowTF32",
    ),
    *pure("tt: get_program_id=id get_num_programs=id-count", RESULT_ONLY),
    *pure("tt: make_range=iota", RESULT_ONLY, takes="i32"),
    *control("tt: reduce", (), Trait.PURE, Trait.REDUCES, carries=THROUGH_REDUCER),
    *define("tt: reduce.return", Role.YIELD, TERMINATOR),
    *views("ttg: convert_layout", FIRST_TO_RESULT, attributes="force_warp_shuffle"),
]
