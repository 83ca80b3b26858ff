"""The cf dialect."""

from castopt.dialects.rows import SWITCH, rows
from castopt.ir.spec import Role, Trait

TAKES = "any"

ROWS = [
    *rows("cf: br cond_br", Role.BRANCH, "..."),
    *rows("cf: switch", Role.BRANCH, SWITCH, Trait.PLAIN_NAMES),
    *rows("cf: assert", Role.OTHER, "..."),
]
