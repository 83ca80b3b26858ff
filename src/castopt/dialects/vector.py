"""The vector dialect."""

from castopt.dialects.rows import FIRST_TWO, SAME, TO, arithmetic, pure, views
from castopt.ir.spec import Trait

_TRANSFER_READ = "% list , %data ... : type(0,data.element) , type(r0)"

ROWS = [
    *views("vector: shape_cast broadcast transpose extract_strided_slice", TO),
    *views("vector: extract", "... : type(r0) from type(0)"),
    *views("vector: insert insert_strided_slice", "... : type(0) into type(1,r0)", data=FIRST_TWO),
    *views("vector: splat", "... : type(r0,0.element)"),
    *views("vector: load", "... : type(0) , type(r0)", Trait.ACCESSES),
    *views("vector: store", "... : type(1) , type(0)", Trait.ACCESSES, destination=1),
    *views("vector: transfer_read", _TRANSFER_READ, Trait.ACCESSES),
    *views("vector: transfer_write", "... : type(0) , type(1)", Trait.ACCESSES, data=FIRST_TWO, destination=1),
    *arithmetic("vector: fma", SAME, Trait.MULTIPLY_ADD),
    *pure("vector: contract", "... : type(0) , type(1) into type(2,r0)", Trait.MULTIPLY_ADD),
    *pure("vector: outerproduct", "... : type(0) , type(1)", Trait.MULTIPLY_ADD),
]
