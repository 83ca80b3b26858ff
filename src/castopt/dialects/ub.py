"""The ub dialect."""

from castopt.dialects.rows import rows
from castopt.ir.spec import Role, Trait

TAKES = "any"

ROWS = [
    *rows("ub: poison", Role.EMPTY, "attrs : type(r0)", Trait.PURE),
]
