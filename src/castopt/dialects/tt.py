"""Triton's dialect."""

from castopt.dialects.rows import FIRST_TO_RESULT, FUNCTIONAL, function, rows, views
from castopt.ir.spec import Role

ROWS = [
    *function("tt"),
    *rows("tt: call", Role.OTHER, FUNCTIONAL),
    *views("tt: trans reshape broadcast expand_dims splat", FIRST_TO_RESULT),
]
