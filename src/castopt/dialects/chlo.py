"""StableHLO's client dialect."""

from castopt.dialects.rows import ARROW, FUNCTIONAL, functions, others
from castopt.ir.spec import Trait

TAKES = "f16 bf16 f32 f64"

_FUNCTIONS = "square erf erfc erf_inv acos acosh asin asinh atan atanh cosh sinh tan lgamma digamma"
_BROADCASTING = "broadcast_add broadcast_subtract broadcast_multiply broadcast_divide broadcast_power"

ROWS = [
    *functions(f"chlo: {_FUNCTIONS}", (FUNCTIONAL, ARROW)),
    *functions(f"chlo: {_BROADCASTING}", FUNCTIONAL, Trait.CATCH_ALL),
    *others("chlo: next_after", (FUNCTIONAL, ARROW), Trait.READS_BITS),
    *others("chlo: *", (FUNCTIONAL, ARROW)),
]
