"""IREE's flow dialect, which writes the dynamic sizes of a tensor after its type."""

from castopt.dialects.rows import views

# IREE packs narrower types, so a slice of them may not start at a byte.
TAKES = "addressable"

_SIZES = "(? { values } ?)"
_ATTRIBUTES = "(? attributes ?) attrs"

ROWS = [
    *views("flow: tensor.reshape", f"% : type(0) {_SIZES} -> type(r0) {_SIZES} {_ATTRIBUTES}"),
    *views("flow: tensor.slice", f"% list : type(0) {_SIZES} -> type(r0) {_SIZES} {_ATTRIBUTES}"),
    *views("flow: tensor.clone", f"% : type(0,r0) {_SIZES} {_ATTRIBUTES}"),
]
