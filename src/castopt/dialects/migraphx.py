"""rocMLIR's MIGraphX dialect."""

from castopt.dialects.definitions import (
    ARROW,
    BRANCHES,
    arithmetic,
    casts,
    commuting,
    define,
    functions,
    others,
    sums,
    views,
)
from castopt.ir.spec import Role, Trait

_FLOATS = "f16 bf16 f32 f64"
TAKES = {"migraphx": f"i8 i16 i32 i64 {_FLOATS}"}

DEFINITIONS = [
    # MIGraphX writes `target_type` and `out_dyn_dims`, but rocMLIR reads only the types.
    *casts(
        "migraphx",
        "% attrs : type(0) to type(r0)",
        {"convert": "convert"},
        takes="float integer",
        attributes="target_type",
    ),
    *define("migraphx: literal", Role.CONSTANT, "( literal : type(element) ) attrs : type(r0)", Trait.PURE),
    *views(
        "migraphx: reshape transpose slice broadcast multibroadcast flatten",
        ARROW,
        attributes="dims permutation axes starts ends axis out_lens out_dyn_dims",
    ),
    *views("migraphx: where=select", ARROW, data=BRANCHES),
    *commuting("migraphx: neg=negate abs=abs relu clip", ARROW),
    *commuting("migraphx: reduce_max", ARROW, attributes="axes"),
    *arithmetic("migraphx: add=add sub=subtract mul=multiply div=divide", ARROW),
    *arithmetic("migraphx: pow exp log sqrt=sqrt rsqrt recip=reciprocal erf sigmoid tanh", ARROW, takes=_FLOATS),
    *define(
        "migraphx: dot convolution",
        Role.CONTRACTION,
        ARROW,
        Trait.PURE,
        products="float:f16,bf16,f32",
        attributes="padding stride dilation group padding_mode perf_config",
    ),
    *sums("migraphx: quant_dot quant_convolution reduce_sum reduce_mean", ARROW),
    *functions("migraphx: softmax", ARROW, Trait.NORMALIZES),
    *others("migraphx: *", ARROW),
]
