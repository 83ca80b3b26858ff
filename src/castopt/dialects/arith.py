"""The arith, index, math, complex and ub dialects."""

from castopt.dialects.definitions import (
    BRANCHES,
    CAST_TO,
    FIRST,
    SAME,
    SELECT,
    arithmetic,
    casts,
    commuting,
    define,
    functions,
    packed_casts,
    pure,
    views,
)
from castopt.dialects.legality import BUILTIN
from castopt.ir.spec import Role, Trait

_INTEGERS = "signless index"
_COMPARE = "... : type(0,1,r0.bool)"
_ON_INTEGERS = """
    subi=subtract andi=and ori=or xori=xor shli=shift-left shrsi=shift-right-signed shrui=shift-right-unsigned
    maxsi=maximum-signed maxui=maximum-unsigned minsi=minimum-signed minui=minimum-unsigned
    divsi=divide-signed divui=divide-unsigned remsi=remainder-signed remui=remainder-unsigned
    ceildivsi=ceil-divide-signed ceildivui=ceil-divide-unsigned floordivsi=floor-divide-signed
"""

TAKES = {"arith": BUILTIN, "index": _INTEGERS, "math": "float", "ub": "any"}

DEFINITIONS = [
    *casts(
        "arith",
        CAST_TO,
        {
            "extsi": "sign-extend",
            "extui": "zero-extend",
            "trunci": "truncate",
            "extf": "extend-float",
            "truncf": "truncate-float",
            "convertf": "same-width-float",
            "sitofp": "signed-to-float",
            "uitofp": "unsigned-to-float",
            "fptosi": "float-to-signed",
            "fptoui": "float-to-unsigned",
            "index_cast": "index-signed",
            "index_castui": "index-unsigned",
            "bitcast": "bitcast",
        },
        Trait.ANY_CONTAINER,
        attributes="fastmath overflowFlags nonNeg roundingmode",
    ),
    *packed_casts(
        "arith: scaling_extf=scale scaling_truncf=scale", "% , % flags attrs : type(0) , type(1) to type(r0)"
    ),
    *casts("index", CAST_TO, {"casts": "index-signed", "castu": "index-unsigned"}, Trait.LOOSE),
    *define("arith: constant", Role.CONSTANT, ("attrs literal : type(r0)", "attrs boolean"), Trait.PURE),
    *views("arith: select=select", SELECT, data=BRANCHES),
    *commuting("arith: negf=negate maximumf=maximum minimumf=minimum", SAME, takes="float", attributes="fastmath"),
    *commuting("arith: maxnumf=maximum minnumf=minimum", SAME, takes="float", attributes="fastmath"),
    *commuting("arith: maxf=maximum minf=minimum", SAME, takes="float", attributes="fastmath"),
    *arithmetic("arith: addf=add subf=subtract mulf=multiply divf=divide remf=remainder", SAME, takes="float"),
    *arithmetic("arith: addi=add muli=multiply", SAME, takes=_INTEGERS),
    *define("arith: cmpf=compare", Role.COMPARE, _COMPARE, Trait.PURE, takes="float"),
    *define("arith: cmpi=compare", Role.COMPARE, _COMPARE, Trait.PURE, takes=_INTEGERS),
    *pure(f"arith: {_ON_INTEGERS}", SAME, takes=_INTEGERS),
    *commuting("math: absf=abs", SAME, attributes="fastmath"),
    *arithmetic("math: fma=multiply-add sqrt=sqrt", SAME),
    *arithmetic("math: exp exp2 expm1 log log2 log10 log1p rsqrt cbrt powf erf", SAME),
    *arithmetic("math: sin cos tan tanh sinh cosh asin acos atan atan2", SAME),
    *arithmetic("math: fpowi", "... : type(0,r0) , type(1)", data=FIRST),
    *functions("math: floor ceil round roundeven trunc copysign erfc asinh acosh atanh", SAME),
    *pure("math: ctlz cttz ctpop ipowi", SAME),
    *pure("math: absi=abs", SAME, takes="signless"),
    *pure("complex: add=add sub=subtract mul=multiply div=divide neg=negate", SAME),
    *define("ub: poison", Role.EMPTY, "attrs : type(r0)", Trait.PURE),
]
