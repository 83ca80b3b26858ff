"""StableHLO's client dialect."""

from castopt.dialects.rows import ARROW, FUNCTIONAL, rows
from castopt.ir.spec import Role

ROWS = [
    *rows("chlo: *", Role.OTHER, (FUNCTIONAL, ARROW)),
]
