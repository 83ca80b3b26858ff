"""The shape dialect."""

from castopt.dialects.rows import ANYTHING, ARMS, FIRST_TO_RESULT, FROM_ARMS, TERMINATOR, control, rows
from castopt.ir.spec import Role, Trait

TAKES = "any"

ROWS = [
    *rows("shape: shape_of", Role.QUERY, FIRST_TO_RESULT, Trait.PURE),
    *control("shape: assuming", (ARMS, ANYTHING), carries=FROM_ARMS),
    *rows("shape: assuming_yield", Role.YIELD, TERMINATOR),
]
