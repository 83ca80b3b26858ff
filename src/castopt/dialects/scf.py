"""The scf dialect."""

from castopt.dialects.rows import ANYTHING, TERMINATOR, control, rows
from castopt.ir.spec import Role, Trait

ROWS = [
    *control("scf: for parallel", Trait.ASSIGNS, Trait.LOOP),
    *control("scf: while forall", Trait.ASSIGNS),
    *control("scf: if index_switch execute_region reduce forall.in_parallel"),
    *rows("scf: yield", Role.YIELD, TERMINATOR),
    *rows("scf: condition reduce.return", Role.OTHER, ANYTHING),
]
