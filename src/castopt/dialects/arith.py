"""The arith dialect."""

from castopt.dialects.rows import BRANCHES, CAST_TO, SAME, SELECT, arithmetic, casts, monotone, pure, rows, views
from castopt.ir.spec import Role, Trait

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
            "sitofp": "signed-to-float",
            "uitofp": "unsigned-to-float",
            "fptosi": "float-to-signed",
            "fptoui": "float-to-unsigned",
            "index_cast": "index-signed",
            "index_castui": "index-unsigned",
            "bitcast": "bitcast",
        },
    ),
    *rows("arith: constant", Role.CONSTANT, ("attrs literal : type(r0)", "attrs boolean"), Trait.PURE),
    *views("arith: select", SELECT, Trait.SELECT, data=BRANCHES),
    *monotone("arith: negf maximumf minimumf maxnumf minnumf maxf minf", SAME),
    *arithmetic("arith: mulf muli", SAME, Trait.MULTIPLY),
    *arithmetic("arith: addf addi", SAME, Trait.ADD),
    *arithmetic("arith: subf divf remf", SAME),
    *rows("arith: cmpf cmpi", Role.COMPARE, "... : type(0,1,r0.bool)", Trait.PURE),
    *pure("arith: subi andi ori xori shli shrsi shrui maxsi maxui minsi minui", SAME),
    *pure("arith: divsi divui remsi remui ceildivsi ceildivui floordivsi", SAME),
]
