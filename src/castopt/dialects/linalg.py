"""The linalg dialect."""

from castopt.dialects.rows import FIRST, FIRST_TWO, RESULT_ONLY, TERMINATOR, control, pure, rows, views
from castopt.ir.spec import Role, Trait

_STRUCTURED = (Trait.STRUCTURED, Trait.ACCESSES)
_NAMED = "settings ins operands outs operands settings (? -> results ?)"
_WITH_BODY = "settings (? ins operands ?) (? outs operands ?) settings region attrs (? -> results ?)"
_ELEMENTWISE = "add sub mul div div_unsigned powf exp log sqrt rsqrt square tanh erf ceil floor round"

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

ROWS = [
    *rows("linalg: generic", Role.GENERIC, _WITH_BODY, Trait.PURE, Trait.OPEN_REGIONS, *_STRUCTURED),
    *rows("linalg: yield", Role.YIELD, TERMINATOR),
    *pure("linalg: index", RESULT_ONLY),
    *control("linalg: reduce map", Trait.DECLARES),
    *rows("linalg: fill", Role.VIEW, _NAMED, Trait.PURE, Trait.FILL, *_STRUCTURED, data=FIRST, subscripts="*"),
    *rows("linalg: copy", Role.VIEW, _NAMED, Trait.PURE, *_STRUCTURED, data=FIRST, subscripts="*"),
    *rows("linalg: abs negf", Role.MONOTONE, _NAMED, Trait.PURE, *_STRUCTURED, data=FIRST, subscripts="*"),
    *rows("linalg: max min", Role.MONOTONE, _NAMED, Trait.PURE, *_STRUCTURED, data=FIRST_TWO, subscripts="*"),
    *views("linalg: transpose broadcast", _NAMED, *_STRUCTURED),
    *(
        row
        for op, subscripts in _CONTRACTIONS.items()
        for row in rows(
            f"linalg: {op}",
            Role.CONTRACTION,
            _NAMED,
            *(Trait.PURE, Trait.ACCUMULATES, *_STRUCTURED),
            subscripts=subscripts,
        )
    ),
    *rows(f"linalg: {_ELEMENTWISE}", Role.OTHER, _NAMED, Trait.PURE, *_STRUCTURED, subscripts="*"),
    *rows("linalg: *", Role.OTHER, _NAMED, *_STRUCTURED),
]
