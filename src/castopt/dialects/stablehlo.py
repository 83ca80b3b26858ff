"""StableHLO. `reduce_precision` and `optimization_barrier` are neither casts nor views."""

from castopt.dialects.rows import (
    ALL,
    BRANCHES,
    CAST_FUNCTIONAL,
    FIRST_TWO,
    FUNCTIONAL,
    SAME,
    SELECT,
    TERMINATOR,
    arithmetic,
    casts,
    monotone,
    pure,
    rows,
    views,
)
from castopt.ir.spec import Role, Trait

_EITHER = (FUNCTIONAL, SAME)

ROWS = [
    *casts("stablehlo", (CAST_FUNCTIONAL, "% attrs : type(all)"), {"convert": "convert"}),
    *rows("stablehlo: constant", Role.CONSTANT, "attrs literal : type(r0)", Trait.PURE),
    *views("stablehlo: reshape transpose slice broadcast_in_dim broadcast reverse", _EITHER),
    *views("stablehlo: dynamic_slice dynamic_reshape dynamic_broadcast_in_dim real_dynamic_slice gather", FUNCTIONAL),
    *views("stablehlo: concatenate", FUNCTIONAL, data=ALL),
    *views("stablehlo: pad dynamic_update_slice", FUNCTIONAL, data=FIRST_TWO),
    *views("stablehlo: select", (FUNCTIONAL, SELECT[1]), Trait.SELECT, data=BRANCHES),
    *monotone("stablehlo: negate abs maximum minimum clamp", _EITHER),
    *arithmetic("stablehlo: add subtract multiply divide power remainder", _EITHER),
    *arithmetic("stablehlo: exponential log sqrt rsqrt tanh logistic sine cosine", _EITHER),
    *rows("stablehlo: compare", Role.COMPARE, FUNCTIONAL, Trait.PURE),
    *rows("stablehlo: dot_general dot convolution", Role.CONTRACTION, FUNCTIONAL, Trait.PURE),
    *rows("stablehlo: reduce", Role.SUM, FUNCTIONAL, Trait.PURE),
    *pure("stablehlo: and or xor not floor ceil sign round_nearest_even round_nearest_afz iota", _EITHER),
    *rows("stablehlo: return", Role.OTHER, TERMINATOR),
    *rows("stablehlo: *", Role.OTHER, FUNCTIONAL),
]
