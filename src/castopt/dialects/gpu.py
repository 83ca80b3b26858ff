"""The gpu dialect."""

from castopt.dialects.rows import ANYTHING, control, function, rows
from castopt.ir.spec import Role, Trait

ROWS = [
    *function("gpu"),
    *control("gpu: launch", Trait.ASSIGNS, Trait.DECLARES),
    *rows("gpu: module terminator barrier", Role.OTHER, ANYTHING),
]
