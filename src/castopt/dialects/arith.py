"""The arith dialect."""

from castopt.dialects.legality import BUILTIN
from castopt.dialects.rows import BRANCHES, CAST_TO, SAME, SELECT, arithmetic, casts, commuting, pure, rows, views
from castopt.ir.spec import Role, Trait

TAKES = BUILTIN

_INTEGERS = "signless index"
_COMPARE = "... : type(0,1,r0.bool)"
_ON_INTEGERS = """
    subi=subtract andi=and ori=or xori=xor shli=shift-left shrsi=shift-right-signed shrui=shift-right-unsigned
    maxsi=maximum-signed maxui=maximum-unsigned minsi=minimum-signed minui=minimum-unsigned
    divsi=divide-signed divui=divide-unsigned remsi=remainder-signed remui=remainder-unsigned
    ceildivsi=ceil-divide-signed ceildivui=ceil-divide-unsigned floordivsi=floor-divide-signed
"""

ROWS = [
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
    *rows("arith: constant", Role.CONSTANT, ("attrs literal : type(r0)", "attrs boolean"), Trait.PURE),
    *views("arith: select=select", SELECT, data=BRANCHES),
    *commuting("arith: negf=negate maximumf=maximum minimumf=minimum", SAME, takes="float", attributes="fastmath"),
    *commuting("arith: maxnumf=maximum minnumf=minimum", SAME, takes="float", attributes="fastmath"),
    *commuting("arith: maxf=maximum minf=minimum", SAME, takes="float", attributes="fastmath"),
    *arithmetic("arith: addf=add subf=subtract mulf=multiply divf=divide remf=remainder", SAME, takes="float"),
    *arithmetic("arith: addi=add muli=multiply", SAME, takes=_INTEGERS),
    *rows("arith: cmpf=compare", Role.COMPARE, _COMPARE, Trait.PURE, takes="float"),
    *rows("arith: cmpi=compare", Role.COMPARE, _COMPARE, Trait.PURE, takes=_INTEGERS),
    *pure(f"arith: {_ON_INTEGERS}", SAME, takes=_INTEGERS),
]
