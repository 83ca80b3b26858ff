"""Shardy, which says how tensors are spread over devices."""

from castopt.dialects import stablehlo
from castopt.dialects.rows import ANYTHING, SAME, rows, views
from castopt.ir.spec import Role, Trait

TAKES = stablehlo.TAKES

ROWS = [
    *views("sdy: sharding_constraint reshard", SAME, Trait.SENDS, attributes="sharding"),
    *rows("sdy: mesh", Role.OTHER, ANYTHING),
]
