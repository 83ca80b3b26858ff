"""The func dialect."""

from castopt.dialects.rows import FUNCTIONAL, function, rows
from castopt.ir.spec import Role

TAKES = "any"

ROWS = [
    *function("func"),
    *rows("func: call", Role.CALL, FUNCTIONAL),
]
