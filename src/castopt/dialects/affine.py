"""The affine dialect."""

from castopt.dialects.rows import TERMINATOR, control, pure, rows, views
from castopt.ir.spec import Role, Trait

ROWS = [
    *control("affine: for parallel", Trait.ASSIGNS, Trait.LOOP),
    *control("affine: if"),
    *rows("affine: yield", Role.YIELD, TERMINATOR),
    *pure("affine: apply min max", "..."),
    *views("affine: load", "... : type(0,r0.element)", Trait.ACCESSES, Trait.ANY_SHAPE),
    *views("affine: store", "... : type(1,0.element)", Trait.ACCESSES, Trait.ANY_SHAPE, destination=1),
    *views("affine: vector_load", "... : type(0) , type(r0)", Trait.ACCESSES),
    *views("affine: vector_store", "... : type(1) , type(0)", Trait.ACCESSES, destination=1),
]
