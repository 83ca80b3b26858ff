"""StableHLO's client dialect."""

from castopt.dialects.rows import ARROW, FUNCTIONAL, others

ROWS = [
    *others("chlo: *", (FUNCTIONAL, ARROW)),
]
