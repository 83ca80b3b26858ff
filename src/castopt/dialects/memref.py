"""The memref dialect."""

from castopt.dialects.rows import FIRST, FIRST_ONLY, FUNCTIONAL, INTO, RESULT_ONLY, TO, rows, views
from castopt.ir.spec import Role, Trait

_TOLERANT = (Trait.ANY_LAYOUT, Trait.ANY_SHAPE)

ROWS = [
    *rows("memref: cast", Role.SHAPE_CAST, "% attrs : type(0) to type(r0)", Trait.PURE, Trait.ALIASES, data=FIRST),
    *rows("memref: alloc", Role.ALLOC, RESULT_ONLY, Trait.HEAP),
    *rows("memref: alloca", Role.ALLOC, RESULT_ONLY),
    *rows("memref: global", Role.GLOBAL, "... : type(element) (? = literal ?) attrs"),
    *rows("memref: get_global", Role.GET_GLOBAL, "... : type(r0) attrs", Trait.PURE),
    *rows("memref: dealloc", Role.QUERY, FIRST_ONLY, Trait.FREES, *_TOLERANT),
    *rows("memref: dim", Role.QUERY, "... : type(0,r0.index)", Trait.PURE, *_TOLERANT),
    *views("memref: load", "... : type(0,r0.element)", Trait.ACCESSES, *_TOLERANT),
    *views("memref: store", "... : type(1,0.element)", Trait.ACCESSES, *_TOLERANT, destination=1),
    *views("memref: copy", "... : type(0) to type(1)", Trait.ACCESSES, *_TOLERANT, destination=1),
    *views("memref: subview", TO, Trait.ALIASES, Trait.ANY_LAYOUT, Trait.SLICE),
    *views("memref: transpose reinterpret_cast", TO, Trait.ALIASES, Trait.ANY_LAYOUT),
    *views("memref: expand_shape collapse_shape", INTO, Trait.ALIASES),
    *views("memref: reshape", FUNCTIONAL, Trait.ALIASES),
]
