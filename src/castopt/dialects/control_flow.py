"""The scf, cf and shape dialects."""

from castopt.dialects.definitions import (
    ANYTHING,
    ARMS,
    AROUND_LOOP,
    FIRST_TO_RESULT,
    FOR,
    FROM_ARMS,
    SWITCH,
    TERMINATOR,
    carries,
    control,
    define,
)
from castopt.ir.spec import Role, Trait

_WHILE = "... : ( types(operands) ) -> results region do region (? attributes attrs ?)"
_AROUND_WHILE = carries("operands yields:1 -> arguments:0", "yields:0 -> arguments:1 results")
_AROUND_FORALL = carries("operands inserts -> arguments results")

TAKES = {"scf": "any", "cf": "any", "shape": "any"}

DEFINITIONS = [
    *control("scf: for=count-by-operands", (FOR, ANYTHING), Trait.ASSIGNS, Trait.LOOP, carries=AROUND_LOOP),
    *control("scf: forall=count-by-lists", (FOR, ANYTHING), Trait.ASSIGNS, Trait.THREADS, carries=_AROUND_FORALL),
    *control("scf: while", (_WHILE, ANYTHING), Trait.ASSIGNS, Trait.WHILE, carries=_AROUND_WHILE),
    *control("scf: if index_switch execute_region", (ARMS, ANYTHING), carries=FROM_ARMS),
    *control("scf: parallel=count-by-operands", ANYTHING, Trait.ASSIGNS, Trait.LOOP, Trait.THREADS),
    *control("scf: reduce forall.in_parallel", ANYTHING),
    *define("scf: yield", Role.YIELD, TERMINATOR),
    *define("scf: condition", Role.YIELD, "... (? : types(last) ?)"),
    *define("scf: reduce.return", Role.OTHER, ANYTHING),
    *define("cf: br cond_br", Role.BRANCH, "..."),
    *define("cf: switch", Role.BRANCH, SWITCH, Trait.PLAIN_NAMES),
    *define("cf: assert", Role.OTHER, "..."),
    *define("shape: shape_of", Role.QUERY, FIRST_TO_RESULT, Trait.PURE),
    *control("shape: assuming", (ARMS, ANYTHING), carries=FROM_ARMS),
    *define("shape: assuming_yield", Role.YIELD, TERMINATOR),
]
