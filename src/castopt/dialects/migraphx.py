"""rocMLIR's MIGraphX dialect."""

from castopt.dialects.rows import ARROW, BRANCHES, arithmetic, casts, monotone, rows, views
from castopt.ir.spec import Role, Trait

ROWS = [
    *casts("migraphx", "% attrs : type(0) to type(r0)", {"convert": "convert"}),
    *rows("migraphx: literal", Role.CONSTANT, "( literal : type(element) ) attrs : type(r0)", Trait.PURE),
    *views("migraphx: reshape transpose slice broadcast multibroadcast flatten", ARROW),
    *views("migraphx: where", ARROW, data=BRANCHES),
    *monotone("migraphx: neg abs relu clip", ARROW),
    *arithmetic("migraphx: add sub mul div pow exp log sqrt rsqrt recip erf sigmoid tanh", ARROW),
    *rows("migraphx: dot convolution", Role.CONTRACTION, ARROW, Trait.PURE, result_types=("float:float",)),
    *rows("migraphx: *", Role.OTHER, ARROW),
]
