"""The ml_program dialect."""

from castopt.dialects.rows import global_loads, rows
from castopt.ir.spec import Role

ROWS = [
    *rows("ml_program: global", Role.GLOBAL, "... (? ( literal : type(element) ) ?) : type(element) attrs"),
    *global_loads("ml_program: global_load global_load_const"),
]
