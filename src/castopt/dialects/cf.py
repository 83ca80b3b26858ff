"""The cf dialect."""

from castopt.dialects.rows import rows
from castopt.ir.spec import Role

ROWS = [
    *rows("cf: br cond_br assert", Role.OTHER, "..."),
]
