"""StableHLO's client dialect."""

from castopt.dialects.rows import ARROW, FUNCTIONAL, others
from castopt.ir.spec import Trait

ROWS = [
    *others("chlo: next_after", (FUNCTIONAL, ARROW), Trait.READS_BITS),
    *others("chlo: *", (FUNCTIONAL, ARROW)),
]
