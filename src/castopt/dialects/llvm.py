"""The LLVM dialect. A pointer that becomes an integer escapes, and `ptrtoint` is no cast here."""

from castopt.dialects.definitions import (
    ANYTHING,
    BRANCHES,
    FIRST_ONLY,
    FIRST_TWO,
    FUNCTIONAL,
    RESULT_ONLY,
    SAME,
    SELECT,
    SWITCH,
    TO,
    arithmetic,
    casts,
    commuting,
    define,
    function,
    functions,
    others,
    pure,
    views,
)
from castopt.ir.spec import Role, Trait

_FLOATS = "f16 bf16 f32 f64 f80 f128"
TAKES = {"llvm": f"signless {_FLOATS}"}

_CAST = "flags % flags attrs : type(0) to type(r0)"
_FLAGS = "fastmathFlags overflowFlags nonNeg"
_HINTS = "alignment nontemporal invariant invariantGroup ordering access_groups alias_scopes noalias_scopes tbaa"
_COMPARE = "... : type(0,1,r0.bool)"
_ORDERING = "intr.fabs=abs intr.maxnum=maximum intr.minnum=minimum intr.maximum=maximum intr.minimum=minimum"
_ON_INTEGERS = """
    sub=subtract and=and or=or xor=xor shl=shift-left lshr=shift-right-unsigned ashr=shift-right-signed
    udiv=divide-unsigned sdiv=divide-signed urem=remainder-unsigned srem=remainder-signed
"""

DEFINITIONS = [
    *function("llvm"),
    *casts("llvm", _CAST, {"sext": "sign-extend", "zext": "zero-extend", "trunc": "truncate"}, attributes=_FLAGS),
    *casts(
        "llvm",
        _CAST,
        {
            "fpext": "extend-float",
            "fptrunc": "truncate-float",
            "sitofp": "signed-to-float",
            "uitofp": "unsigned-to-float",
            "fptosi": "float-to-signed",
            "fptoui": "float-to-unsigned",
            "bitcast": "bitcast",
        },
        Trait.LOOSE,
        attributes=_FLAGS,
    ),
    *define("llvm: mlir.constant", Role.CONSTANT, "( literal (? : type(element) ?) ) attrs : type(r0)", Trait.PURE),
    *define("llvm: mlir.undef mlir.poison", Role.EMPTY, "attrs : type(r0)", Trait.PURE),
    *define("llvm: alloca=stack", Role.ALLOC, "% x type(element) attrs : ( type(0) ) -> type(r0)"),
    *define("llvm: intr.lifetime.start intr.lifetime.end", Role.QUERY, "% attrs : type(0)", Trait.FREES),
    *views(
        "llvm: getelementptr",
        "... : ( types(operands) ) -> type(r0) , type(element)",
        *(Trait.ALIASES, Trait.REINTERPRETS),
        attributes="elem_type rawConstantIndices noWrapFlags inbounds",
    ),
    *views("llvm: load", "% attrs : type(0) -> type(r0)", Trait.ACCESSES, attributes=_HINTS),
    *views("llvm: store", "% , % attrs : type(0) , type(1)", Trait.ACCESSES, destination=1, attributes=_HINTS),
    *views("llvm: select=select", SELECT[1], data=BRANCHES, attributes="fastmathFlags"),
    *views("llvm: extractelement", "% list attrs : type(0,r0.element)"),
    *views("llvm: insertelement", "% , % list attrs : type(1,r0,0.element)", data=FIRST_TWO),
    *views("llvm: shufflevector", "% , % list attrs : type(0,1,r0.picked)", data=FIRST_TWO, attributes="mask"),
    *commuting("llvm: fneg=negate", SAME, takes=_FLOATS, attributes="fastmathFlags"),
    *commuting(f"llvm: {_ORDERING}", FUNCTIONAL, takes=_FLOATS, attributes="fastmathFlags"),
    *arithmetic("llvm: fadd=add fsub=subtract fmul=multiply fdiv=divide frem=remainder", SAME, takes=_FLOATS),
    *arithmetic("llvm: add=add mul=multiply", SAME, takes="signless"),
    *arithmetic("llvm: intr.fma=multiply-add intr.fmuladd=multiply-add", FUNCTIONAL, takes=_FLOATS),
    *pure("llvm: intr.sqrt=sqrt", FUNCTIONAL, takes=_FLOATS),
    *define("llvm: fcmp=compare", Role.COMPARE, _COMPARE, Trait.PURE, takes=_FLOATS),
    *define("llvm: icmp=compare", Role.COMPARE, _COMPARE, Trait.PURE, takes="signless"),
    *pure(f"llvm: {_ON_INTEGERS}", SAME, takes="signless"),
    *pure("llvm: intr.smax=maximum-signed intr.umax=maximum-unsigned", FUNCTIONAL, takes="signless"),
    *pure("llvm: intr.smin=minimum-signed intr.umin=minimum-unsigned", FUNCTIONAL, takes="signless"),
    *pure("llvm: ptrtoint inttoptr", TO),
    *pure("llvm: mlir.zero mlir.addressof", RESULT_ONLY),
    *pure("llvm: extractvalue", FIRST_ONLY),
    *pure("llvm: insertvalue", RESULT_ONLY),
    *define("llvm: br cond_br", Role.BRANCH, "..."),
    *define("llvm: switch", Role.BRANCH, SWITCH, Trait.PLAIN_NAMES),
    *define("llvm: unreachable", Role.OTHER, "..."),
    *define("llvm: call", Role.CALL, (FUNCTIONAL, ANYTHING)),
    *functions("llvm: intr.exp intr.exp2 intr.log intr.log2 intr.pow intr.sin intr.cos", FUNCTIONAL, takes=_FLOATS),
    *others("llvm: intr.frexp", FUNCTIONAL, Trait.READS_BITS),
    *others("llvm: intr.*", FUNCTIONAL),
]
