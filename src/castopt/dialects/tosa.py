"""TOSA. The types are those that `--tosa-validate` accepts for version 1.0, with the bf16 and fp8 extensions."""

from castopt.dialects.definitions import (
    ALL,
    BRANCHES,
    FIRST_TWO,
    FUNCTIONAL,
    arithmetic,
    casts,
    commuting,
    define,
    functions,
    others,
    pure,
    sums,
    views,
)
from castopt.ir.spec import Role, Trait

_FLOATS = "f16 bf16 f32"
_SMALL_FLOATS = "f8E4M3FN f8E5M2"
_NUMBERS = f"i8 i16 i32 {_FLOATS} {_SMALL_FLOATS}"
_WORDS = f"i32 {_FLOATS}"
TAKES = {"tosa": f"i1 {_NUMBERS}"}

_PRODUCTS = "f16:f16,f32 bf16,f32:f32 f8E4M3FN,f8E5M2:f16 i8:i32"

# MLIR 22 prints attributes in a dictionary. Later versions print them as keywords: `axis(0) nan_mode<IGNORE>`.
_OP = "values keywords attrs : ( types(operands) ) -> results"
_CONVOLUTIONS = "conv2d conv3d depthwise_conv2d transpose_conv2d"

DEFINITIONS = [
    *casts("tosa", _OP, {"cast": "convert-tosa"}, takes="float signless"),
    *define("tosa: const", Role.CONSTANT, _OP, Trait.PURE),
    *pure("tosa: const_shape", _OP),
    *views(
        "tosa: reshape transpose slice=slice reverse tile identity",
        _OP,
        attributes="perms axis new_shape start size multiples",
    ),
    *views("tosa: gather", _OP, takes=_NUMBERS),
    *views("tosa: concat", _OP, data=ALL, takes=f"i1 i8 {_WORDS} {_SMALL_FLOATS}", attributes="axis"),
    *views("tosa: pad", _OP, Trait.PADS, data=slice(0, 3, 2)),
    *views("tosa: select=select", _OP, data=BRANCHES, takes=f"i1 i8 i16 {_WORDS}"),
    *commuting(
        "tosa: abs=abs negate=negate maximum=maximum minimum=minimum",
        _OP,
        Trait.NEVER_WRAPS,
        takes=_WORDS,
        attributes="nan_mode",
    ),
    *commuting(
        "tosa: reduce_max=reduce-maximum reduce_min=reduce-minimum",
        _OP,
        Trait.NEVER_EMPTY,
        takes=f"i8 i16 {_WORDS}",
        attributes="axis nan_mode",
    ),
    *commuting(
        "tosa: clamp=clamp",
        _OP,
        takes=f"i8 {_FLOATS}",
        attributes="min_val max_val nan_mode",
        bounds=("min_val", "max_val"),
    ),
    *arithmetic("tosa: add=add sub=subtract", _OP, Trait.NEVER_WRAPS, takes=_WORDS),
    *arithmetic("tosa: mul=multiply", _OP, Trait.NEVER_WRAPS, data=FIRST_TWO, takes=_WORDS),
    *arithmetic("tosa: pow exp log rsqrt reciprocal=reciprocal erf sigmoid tanh", _OP, takes=_FLOATS),
    *define("tosa: matmul", Role.CONTRACTION, _OP, Trait.PURE, products=_PRODUCTS),
    *pure("tosa: bitwise_and=and bitwise_or=or bitwise_xor=xor bitwise_not=not", _OP, takes="i8 i16 i32"),
    *pure("tosa: logical_left_shift=shift-left logical_right_shift=shift-right-unsigned", _OP, takes="i8 i16 i32"),
    *pure("tosa: argmax=argmax", _OP, takes="i32"),
    *pure("tosa: intdiv=divide", _OP, takes="i32"),
    *define("tosa: equal=compare greater=compare greater_equal=compare", Role.COMPARE, _OP, Trait.PURE, takes=_WORDS),
    *sums("tosa: reduce_sum reduce_product", _OP),
    *sums("tosa: avg_pool2d", _OP, Trait.UNIFORM, accumulator="acc_type"),
    *sums(f"tosa: {_CONVOLUTIONS}", _OP, Trait.UNIFORM, Trait.MULTIPLIES, accumulator="acc_type"),
    *sums(f"tosa: {_CONVOLUTIONS}", _OP, Trait.FIXED_ROUNDING),  # with f8 inputs, the result can only be f16
    *functions("tosa: sin cos floor ceil", _OP, takes=_FLOATS),
    *others("tosa: *", (_OP, FUNCTIONAL)),
]
