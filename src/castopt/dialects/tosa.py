"""TOSA."""

from castopt.dialects.rows import (
    ALL,
    BRANCHES,
    CAST_FUNCTIONAL,
    FIRST_TWO,
    FUNCTIONAL,
    arithmetic,
    casts,
    monotone,
    pure,
    rows,
    views,
)
from castopt.ir.spec import Role, Trait

ROWS = [
    *casts("tosa", CAST_FUNCTIONAL, {"cast": "convert-tosa"}),
    *rows("tosa: const", Role.CONSTANT, FUNCTIONAL, Trait.PURE),
    *pure("tosa: const_shape", FUNCTIONAL),
    *views("tosa: reshape transpose slice reverse tile identity gather", FUNCTIONAL),
    *views("tosa: concat", FUNCTIONAL, data=ALL),
    *views("tosa: pad", FUNCTIONAL, data=slice(0, 3, 2)),
    *views("tosa: select", FUNCTIONAL, data=BRANCHES),
    *monotone("tosa: abs negate maximum minimum clamp", FUNCTIONAL),
    *arithmetic("tosa: add sub pow exp log rsqrt reciprocal erf sigmoid tanh", FUNCTIONAL),
    *arithmetic("tosa: mul", FUNCTIONAL, data=FIRST_TWO),
    *rows("tosa: matmul", Role.CONTRACTION, FUNCTIONAL, Trait.PURE, result_types=("f16:f32",)),
    *rows("tosa: *", Role.OTHER, FUNCTIONAL),
]
