"""The scf dialect."""

from castopt.dialects.rows import ANYTHING, ARMS, AROUND_LOOP, FOR, FROM_ARMS, TERMINATOR, carries, control, rows
from castopt.ir.spec import Role, Trait

TAKES = "any"

_WHILE = "... : ( types(operands) ) -> results region do region (? attributes attrs ?)"
_AROUND_WHILE = carries("operands yields:1 -> arguments:0", "yields:0 -> arguments:1 results")
_AROUND_FORALL = carries("operands inserts -> arguments results")

ROWS = [
    *control("scf: for=count-by-operands", (FOR, ANYTHING), Trait.ASSIGNS, Trait.LOOP, carries=AROUND_LOOP),
    *control("scf: forall=count-by-lists", (FOR, ANYTHING), Trait.ASSIGNS, Trait.THREADS, carries=_AROUND_FORALL),
    *control("scf: while", (_WHILE, ANYTHING), Trait.ASSIGNS, Trait.WHILE, carries=_AROUND_WHILE),
    *control("scf: if index_switch execute_region", (ARMS, ANYTHING), carries=FROM_ARMS),
    *control("scf: parallel=count-by-operands", ANYTHING, Trait.ASSIGNS, Trait.LOOP, Trait.THREADS),
    *control("scf: reduce forall.in_parallel", ANYTHING),
    *rows("scf: yield", Role.YIELD, TERMINATOR),
    *rows("scf: condition", Role.YIELD, "... (? : types(last) ?)"),
    *rows("scf: reduce.return", Role.OTHER, ANYTHING),
]
