"""The linalg dialect."""

from castopt.dialects.definitions import (
    ANYTHING,
    FIRST,
    FIRST_TWO,
    RESULT_ONLY,
    TERMINATOR,
    THROUGH_REDUCER,
    carries,
    casts,
    commuting,
    control,
    define,
    functions,
    others,
    pure,
    views,
)
from castopt.dialects.legality import BUILTIN
from castopt.ir.spec import OpSpec, Role, Trait

TAKES = {"linalg": BUILTIN}

_STRUCTURED = (Trait.STRUCTURED, Trait.ACCESSES)
_NAMED = "settings ins operands outs operands settings (? -> results ?)"
_WITH_BODY = "settings (? ins operands ?) (? outs operands ?) settings region attrs (? -> results ?)"
_REDUCE = "ins operands outs operands settings ( any ) region"
_MAP = "(? ins operands ?) outs operands attrs ( any ) region"
_PACK = "% (? padding_value operands ?) ... into %dest attrs : type(0) -> type(dest)"
_TILING = "outer_dims_perm inner_dims_pos inner_tiles static_inner_tiles"
_POOLINGS = "nhwc_max nhwc_min nchw_max nwc_max nwc_min ncw_max ndhwc_max ndhwc_min"
_SUM_POOLINGS = "pooling_nhwc_sum pooling_nchw_sum pooling_nwc_sum pooling_ncw_sum pooling_ndhwc_sum"
_SOFTMAX = "attrs dimension ( any ) ins operands outs operands (? -> results ?)"
_EXTREMES = "arith.maximumf arith.minimumf arith.maxnumf arith.minnumf"
_THROUGH_BODY = carries("inputs -> input_arguments", "outputs yields -> arguments results")
_ELEMENTWISE = "add=add sub=subtract mul=multiply div=divide div_unsigned=divide-unsigned"
_FUNCTIONS = "powf exp log sqrt rsqrt square tanh erf ceil floor round reciprocal=reciprocal"

_CONTRACTIONS = {
    "matmul": "mk,kn,mn",
    "matmul_transpose_a": "km,kn,mn",
    "matmul_transpose_b": "mk,nk,mn",
    "batch_matmul": "bmk,bkn,bmn",
    "batch_matmul_transpose_a": "bkm,bkn,bmn",
    "batch_matmul_transpose_b": "bmk,bnk,bmn",
    "batch_reduce_matmul": "bmk,bkn,mn",
    "matvec": "mk,k,m",
    "vecmat": "k,kn,n",
    "batch_matvec": "bmk,bk,bm",
    "batch_vecmat": "bk,bkn,bn",
    "dot": "k,k,",
    "mmt4d": "mkac,nkbc,mnab",
    "batch_mmt4d": "gmkac,gnkbc,gmnab",
    "contract": "",
    "conv_1d": "X,p,x",
    "conv_2d": "XY,pq,xy",
    "conv_3d": "XYZ,pqr,xyz",
    "conv_1d_nwc_wcf": "nXc,pcf,nxf",
    "conv_1d_ncw_fcw": "ncX,fcp,nfx",
    "conv_2d_nhwc_hwcf": "nXYc,pqcf,nxyf",
    "conv_2d_nhwc_fhwc": "nXYc,fpqc,nxyf",
    "conv_2d_nchw_fchw": "ncXY,fcpq,nfxy",
    "conv_2d_ngchw_gfchw": "ngcXY,gfcpq,ngfxy",
    "conv_2d_ngchw_fgchw": "ngcXY,fgcpq,ngfxy",
    "conv_2d_nhwgc_gfhwc": "nXYgc,gfpqc,nxygf",
    "conv_3d_ndhwc_dhwcf": "nXYZc,pqrcf,nxyzf",
    "conv_3d_ncdhw_fcdhw": "ncXYZ,fcpqr,nfxyz",
    "depthwise_conv_1d_nwc_wc": "nXc,pc,nxc",
    "depthwise_conv_2d_nhwc_hwc": "nXYc,pqc,nxyc",
    "depthwise_conv_2d_nchw_chw": "ncXY,cpq,ncxy",
    "depthwise_conv_2d_nhwc_hwcm": "nXYc,pqcm,nxycm",
    "depthwise_conv_3d_ndhwc_dhwc": "nXYZc,pqrc,nxyzc",
}
# Only these obey their `cast` attribute. The others always sign-extend, as batch_reduce_matmul does in MLIR 22.
_HONOUR_CAST = ("matmul", "matmul_transpose_a", "matmul_transpose_b", "batch_matmul", "contract")


_MAPPED_CASTS = {
    **{"extf": "extend-float", "extsi": "sign-extend", "extui": "zero-extend"},
    **{"truncf": "truncate-float", "trunci": "truncate"},
    **{"sitofp": "signed-to-float", "uitofp": "unsigned-to-float"},
    **{"fptosi": "float-to-signed", "fptoui": "float-to-unsigned"},
}


def _casts(op: str, when: str, conversion: str, attributes: str) -> list[OpSpec]:
    """An op with no body that converts one tensor into another. On buffers it has no result, and so is no cast."""
    traits = (Trait.SOMETIMES, Trait.SAME_SHAPES, Trait.STRUCTURED)
    return casts("linalg", _NAMED, {op: conversion}, *traits, when=when, subscripts="*", attributes=attributes)


def packing(dialect: str) -> list[OpSpec]:
    """`pack` and `unpack`, which were in the tensor dialect before LLVM 21."""
    found = [
        *views(f"{dialect}: pack", _PACK, Trait.ACCESSES, when="padding_value", data=FIRST_TWO),
        *views(f"{dialect}: pack", _PACK, Trait.ACCESSES, segments="data dest data _"),
        *views(f"{dialect}: unpack", _PACK, Trait.ACCESSES),
    ]
    return [spec._replace(destination=1, attributes=_TILING) for spec in found]


DEFINITIONS = [
    *define(
        "linalg: generic", Role.GENERIC, _WITH_BODY, Trait.PURE, Trait.OPEN_REGIONS, *_STRUCTURED, carries=_THROUGH_BODY
    ),
    *define("linalg: yield", Role.YIELD, TERMINATOR),
    *pure("linalg: index=position", RESULT_ONLY),
    *commuting("linalg: reduce", _NAMED, *_STRUCTURED, when=_EXTREMES, takes="float", attributes="dimensions"),
    *pure("linalg: reduce", _NAMED, Trait.SUMS, *_STRUCTURED, when="arith.addf"),
    *control(
        "linalg: reduce", _REDUCE, Trait.PURE, Trait.DECLARES, Trait.REDUCES, *_STRUCTURED, carries=THROUGH_REDUCER
    ),
    *(
        spec
        for op, conversion in _MAPPED_CASTS.items()
        for spec in _casts("map", f"arith.{op}", conversion, attributes=f"arith.{op}")
    ),
    *define(
        "linalg: map",
        Role.GENERIC,
        _MAP,
        *(Trait.PURE, Trait.OPEN_REGIONS, Trait.DECLARES, Trait.SAME_SHAPES, *_STRUCTURED),
        carries=_THROUGH_BODY,
        subscripts="*",
    ),
    *control("linalg: reduce map", ANYTHING, Trait.DECLARES, Trait.CATCH_ALL),
    *views("linalg: fill", _NAMED, Trait.FILL, *_STRUCTURED, subscripts="*"),
    *views("linalg: copy", _NAMED, Trait.UNIFORM, *_STRUCTURED, subscripts="*", attributes="cast"),
    *_casts("copy", "cast_unsigned", "copy-unsigned", attributes="cast"),
    *_casts("copy", "", "copy-signed", attributes="cast"),
    *views("linalg: copy", _NAMED, *_STRUCTURED, subscripts="*", attributes="cast"),
    *commuting("linalg: abs=abs negf=negate", _NAMED, *_STRUCTURED, data=FIRST, subscripts="*", takes="float"),
    *commuting("linalg: max=maximum min=minimum", _NAMED, *_STRUCTURED, data=FIRST_TWO, subscripts="*", takes="float"),
    *views("linalg: transpose broadcast", _NAMED, *_STRUCTURED, attributes="permutation dimensions"),
    *packing("linalg"),
    *commuting(
        f"linalg: {' '.join(f'pooling_{layout}' for layout in _POOLINGS.split())}",
        _NAMED,
        *_STRUCTURED,
        data=slice(0, 3, 2),  # the second input only gives the size of the window
        takes="float",
        attributes="strides dilations",
    ),
    *(
        spec
        for op, subscripts in _CONTRACTIONS.items()
        for spec in define(
            f"linalg: {op}",
            Role.CONTRACTION,
            _NAMED,
            *(Trait.PURE, Trait.ACCUMULATES, Trait.WIDENS_INPUTS, *_STRUCTURED),
            subscripts=subscripts,
            takes="float signless",
            products="float,integer:float integer:signless",
            attributes=f"indexing_maps strides dilations {'cast' if op in _HONOUR_CAST else ''}",
        )
    ),
    *define(f"linalg: {_SUM_POOLINGS}", Role.OTHER, _NAMED, Trait.PURE, Trait.SUMS, *_STRUCTURED),
    *functions("linalg: softmax", _SOFTMAX, Trait.NORMALIZES, *_STRUCTURED, subscripts="*"),
    *functions(f"linalg: {_ELEMENTWISE} {_FUNCTIONS}", _NAMED, *_STRUCTURED, subscripts="*"),
    *others("linalg: *", _NAMED, *_STRUCTURED),
]
