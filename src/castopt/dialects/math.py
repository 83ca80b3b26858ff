"""The math dialect."""

from castopt.dialects.rows import FIRST, SAME, arithmetic, commuting, functions, pure

TAKES = "float"

ROWS = [
    *commuting("math: absf=abs", SAME, attributes="fastmath"),
    *arithmetic("math: fma=multiply-add sqrt=sqrt", SAME),
    *arithmetic("math: exp exp2 expm1 log log2 log10 log1p rsqrt cbrt powf erf", SAME),
    *arithmetic("math: sin cos tan tanh sinh cosh asin acos atan atan2", SAME),
    *arithmetic("math: fpowi", "... : type(0,r0) , type(1)", data=FIRST),
    *functions("math: floor ceil round roundeven trunc copysign erfc asinh acosh atanh", SAME),
    *pure("math: ctlz cttz ctpop ipowi", SAME),
    *pure("math: absi=abs", SAME, takes="signless"),
]
