"""IREE's util dialect."""

from castopt.dialects.rows import function, global_loads, rows
from castopt.ir.spec import Role

ROWS = [
    *function("util"),
    *rows("util: global", Role.GLOBAL, "... (? = literal ?) : type(element) attrs"),
    *global_loads("util: global.load"),
]
