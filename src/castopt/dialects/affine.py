"""The affine dialect."""

from castopt.dialects.definitions import (
    ANYTHING,
    ARMS,
    AROUND_LOOP,
    FOR,
    FROM_ARMS,
    TERMINATOR,
    control,
    define,
    pure,
    views,
)
from castopt.dialects.legality import BUILTIN
from castopt.ir.spec import Role, Trait

TAKES = {"affine": BUILTIN}

# The subscripts, bounds and conditions of these ops must be symbols or dimensions.
_WITH_MAPS = "for parallel if load store vector_load vector_store prefetch dma_start dma_wait"
NEED_SYMBOLS = frozenset(f"affine.{op}" for op in _WITH_MAPS.split())

_ELEMENT = (Trait.ACCESSES, Trait.ANY_SHAPE)
_HINTS = "map alignment"

DEFINITIONS = [
    *control("affine: for=count-by-maps", (FOR, ANYTHING), Trait.ASSIGNS, Trait.LOOP, carries=AROUND_LOOP, takes="any"),
    *control("affine: parallel", ANYTHING, Trait.ASSIGNS, Trait.LOOP, Trait.THREADS),
    *control("affine: if", (ARMS, ANYTHING), carries=FROM_ARMS, takes="any"),
    *define("affine: yield", Role.YIELD, TERMINATOR, takes="any"),
    *pure("affine: apply=map min=least-of-map max=greatest-of-map", "..."),
    *views("affine: load", "... : type(0,r0.element)", *_ELEMENT, attributes=_HINTS),
    *views("affine: store", "... : type(1,0.element)", *_ELEMENT, destination=1, attributes=_HINTS),
    *views("affine: vector_load", "... : type(0) , type(r0)", Trait.ACCESSES, takes="addressable", attributes=_HINTS),
    *views(
        "affine: vector_store",
        "... : type(1) , type(0)",
        Trait.ACCESSES,
        destination=1,
        takes="addressable",
        attributes=_HINTS,
    ),
]
