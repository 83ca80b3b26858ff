"""The func dialect."""

from castopt.dialects.rows import FUNCTIONAL, function, rows
from castopt.ir.spec import Role

ROWS = [
    *function("func"),
    *rows("func: call", Role.OTHER, FUNCTIONAL),
]
