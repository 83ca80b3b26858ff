"""The complex dialect."""

from castopt.dialects.rows import SAME, pure
from castopt.ir.spec import Trait

ROWS = [
    *pure("complex: mul", SAME, Trait.MULTIPLY),
    *pure("complex: add", SAME, Trait.ADD),
    *pure("complex: sub div neg", SAME),
]
