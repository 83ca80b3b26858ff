"""The gpu dialect."""

from castopt.dialects.rows import ANYTHING, control, function, rows
from castopt.ir.spec import Role, Trait

ROWS = [
    *function("gpu"),
    *control("gpu: launch", ANYTHING, Trait.ASSIGNS, Trait.DECLARES, Trait.THREADS),
    *rows("gpu: module", Role.OTHER, ANYTHING, Trait.SYMBOL_TABLE),
    *rows("gpu: terminator barrier", Role.OTHER, ANYTHING),
]
