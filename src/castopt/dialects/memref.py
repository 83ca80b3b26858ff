"""The memref dialect."""

from castopt.dialects.definitions import FIRST, FIRST_ONLY, FUNCTIONAL, INTO, RESULT_ONLY, TO, define, views
from castopt.dialects.legality import BUILTIN
from castopt.ir.spec import Role, Trait

TAKES = {"memref": BUILTIN}

_TOLERANT = (Trait.ANY_LAYOUT, Trait.ANY_SHAPE)
_ACCESS = (Trait.ACCESSES, *_TOLERANT)
_VIEW = (Trait.ALIASES, Trait.ANY_LAYOUT)
_HINTS = "nontemporal alignment"
_BOUNDS = "static_offsets static_sizes static_strides"

DEFINITIONS = [
    *define("memref: cast", Role.SHAPE_CAST, "% attrs : type(0) to type(r0)", Trait.PURE, Trait.ALIASES, data=FIRST),
    *define("memref: alloc alloca=stack", Role.ALLOC, RESULT_ONLY, Trait.ANY_LAYOUT),
    *define("memref: global", Role.GLOBAL, "... : type(element) (? = literal ?) attrs"),
    *define("memref: get_global", Role.GET_GLOBAL, "... : type(r0) attrs", Trait.PURE),
    *define("memref: dealloc", Role.QUERY, FIRST_ONLY, Trait.FREES, *_TOLERANT),
    *define("memref: dim=size", Role.QUERY, "... : type(0,r0.index)", Trait.PURE, *_TOLERANT),
    *views("memref: load", "... : type(0,r0.element)", *_ACCESS, attributes=_HINTS),
    *views("memref: store", "... : type(1,0.element)", *_ACCESS, destination=1, attributes=_HINTS),
    *views("memref: copy", "... : type(0) to type(1)", *_ACCESS, destination=1),
    *views("memref: subview", TO, *_VIEW, Trait.SLICE, attributes=_BOUNDS),
    *views("memref: transpose", TO, *_VIEW, attributes="permutation"),
    *views("memref: reinterpret_cast", TO, *_VIEW, Trait.REINTERPRETS, attributes=_BOUNDS),
    *views("memref: expand_shape", INTO, Trait.ALIASES, sizes="expand", attributes="reassociation static_output_shape"),
    *views("memref: collapse_shape", INTO, Trait.ALIASES, sizes="collapse", attributes="reassociation"),
    *views("memref: reshape", FUNCTIONAL, Trait.ALIASES, Trait.REINTERPRETS),
]
