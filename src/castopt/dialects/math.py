"""The math dialect."""

from castopt.dialects.rows import FIRST, SAME, arithmetic, monotone, pure
from castopt.ir.spec import Trait

ROWS = [
    *monotone("math: absf", SAME),
    *arithmetic("math: fma", SAME, Trait.MULTIPLY_ADD),
    *arithmetic("math: exp exp2 expm1 log log2 log10 log1p sqrt rsqrt cbrt powf erf", SAME),
    *arithmetic("math: sin cos tan tanh sinh cosh asin acos atan atan2", SAME),
    *arithmetic("math: fpowi", "... : type(0,r0) , type(1)", data=FIRST),
    *pure("math: floor ceil round roundeven trunc copysign absi ctlz cttz ctpop ipowi", SAME),
]
