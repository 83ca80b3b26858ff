"""TOSA. The types are those that `--tosa-validate` accepts for version 1.0, with the bf16 and fp8 extensions."""

from castopt.dialects.rows import (
    ALL,
    BRANCHES,
    CAST_FUNCTIONAL,
    FIRST_TWO,
    FUNCTIONAL,
    arithmetic,
    casts,
    commuting,
    functions,
    others,
    pure,
    rows,
    sums,
    views,
)
from castopt.ir.spec import Role, Trait

_FLOATS = "f16 bf16 f32"
_SMALL_FLOATS = "f8E4M3FN f8E5M2"
_NUMBERS = f"i8 i16 i32 {_FLOATS} {_SMALL_FLOATS}"
_WORDS = f"i32 {_FLOATS}"
TAKES = f"i1 {_NUMBERS}"

_PRODUCTS = "f16:f16,f32 bf16,f32:f32 f8E4M3FN,f8E5M2:f16 i8:i32"

ROWS = [
    *casts("tosa", CAST_FUNCTIONAL, {"cast": "convert-tosa"}, takes="float signless"),
    *rows("tosa: const", Role.CONSTANT, FUNCTIONAL, Trait.PURE),
    *pure("tosa: const_shape", FUNCTIONAL),
    *views(
        "tosa: reshape transpose slice=slice reverse tile identity",
        FUNCTIONAL,
        attributes="perms axis new_shape start size multiples",
    ),
    *views("tosa: gather", FUNCTIONAL, takes=_NUMBERS),
    *views("tosa: concat", FUNCTIONAL, data=ALL, takes=f"i1 i8 {_WORDS} {_SMALL_FLOATS}", attributes="axis"),
    *views("tosa: pad", FUNCTIONAL, Trait.PADS, data=slice(0, 3, 2)),
    *views("tosa: select=select", FUNCTIONAL, data=BRANCHES, takes=f"i1 i8 i16 {_WORDS}"),
    *commuting(
        "tosa: abs=abs negate=negate maximum=maximum minimum=minimum",
        FUNCTIONAL,
        Trait.NEVER_WRAPS,
        takes=_WORDS,
        attributes="nan_mode",
    ),
    *commuting("tosa: reduce_max reduce_min", FUNCTIONAL, takes=f"i8 i16 {_WORDS}", attributes="axis nan_mode"),
    *commuting(
        "tosa: clamp=clamp",
        FUNCTIONAL,
        takes=f"i8 {_FLOATS}",
        attributes="min_val max_val nan_mode",
        bounds=("min_val", "max_val"),
    ),
    *arithmetic("tosa: add=add sub=subtract", FUNCTIONAL, Trait.NEVER_WRAPS, takes=_WORDS),
    *arithmetic("tosa: mul=multiply", FUNCTIONAL, Trait.NEVER_WRAPS, data=FIRST_TWO, takes=_WORDS),
    *arithmetic("tosa: pow exp log rsqrt reciprocal=reciprocal erf sigmoid tanh", FUNCTIONAL, takes=_FLOATS),
    *rows("tosa: matmul", Role.CONTRACTION, FUNCTIONAL, Trait.PURE, products=_PRODUCTS),
    *pure("tosa: bitwise_and=and bitwise_or=or bitwise_xor=xor bitwise_not=not", FUNCTIONAL, takes="i8 i16 i32"),
    *pure(
        "tosa: logical_left_shift=shift-left logical_right_shift=shift-right-unsigned", FUNCTIONAL, takes="i8 i16 i32"
    ),
    *pure("tosa: argmax=argmax", FUNCTIONAL, takes="i32"),
    *pure("tosa: intdiv=divide", FUNCTIONAL, takes="i32"),
    *rows(
        "tosa: equal=compare greater=compare greater_equal=compare", Role.COMPARE, FUNCTIONAL, Trait.PURE, takes=_WORDS
    ),
    *sums("tosa: conv2d conv3d depthwise_conv2d transpose_conv2d reduce_sum reduce_product avg_pool2d", FUNCTIONAL),
    *functions("tosa: sin cos floor ceil", FUNCTIONAL, takes=_FLOATS),
    *others("tosa: *", FUNCTIONAL),
]
