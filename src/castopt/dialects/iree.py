"""IREE's flow and util dialects."""

from castopt.dialects.definitions import define, function, global_loads, views
from castopt.ir.spec import Role

_SIZES = "(? { values } ?)"  # flow writes the dynamic sizes of a tensor after its type
_ATTRIBUTES = "(? attributes ?) attrs"

TAKES = {"flow": "addressable"}  # IREE packs narrower types, so a slice of them may not start at a byte

DEFINITIONS = [
    *views("flow: tensor.reshape", f"% : type(0) {_SIZES} -> type(r0) {_SIZES} {_ATTRIBUTES}"),
    *views("flow: tensor.slice", f"% list : type(0) {_SIZES} -> type(r0) {_SIZES} {_ATTRIBUTES}"),
    *views("flow: tensor.clone", f"% : type(0,r0) {_SIZES} {_ATTRIBUTES}"),
    *function("util"),
    *define("util: global", Role.GLOBAL, "... (? = literal ?) : type(element) attrs"),
    *global_loads("util: global.load"),
]
