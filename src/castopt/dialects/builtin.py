"""The builtin dialect."""

from castopt.dialects.rows import ANYTHING, rows
from castopt.ir.spec import Role, Trait

ROWS = [
    *rows("builtin: module", Role.OTHER, ANYTHING, Trait.SYMBOL_TABLE),
    *rows(
        "builtin: unrealized_conversion_cast",
        Role.UNREALIZED_CAST,
        "(? values : types(operands) ?) to types(results) attrs",
        Trait.PURE,
    ),
]
