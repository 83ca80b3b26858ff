"""Triton's dialect."""

from castopt.dialects.rows import (
    FIRST_TO_RESULT,
    FUNCTIONAL,
    TERMINATOR,
    THROUGH_REDUCER,
    control,
    function,
    rows,
    views,
)
from castopt.ir.spec import Role, Trait

TAKES = "i1 i4 i8 i16 i32 i64 f8E4M3FN f8E4M3FNUZ f8E5M2 f8E5M2FNUZ f16 bf16 f32 f64"

ROWS = [
    *function("tt"),
    *rows("tt: call", Role.CALL, FUNCTIONAL),
    *views(
        "tt: trans reshape broadcast expand_dims splat",
        FIRST_TO_RESULT,
        attributes="order axis allow_reorder efficient_layout",
    ),
    *control("tt: reduce", (), Trait.PURE, Trait.REDUCES, carries=THROUGH_REDUCER),
    *rows("tt: reduce.return", Role.YIELD, TERMINATOR),
]
