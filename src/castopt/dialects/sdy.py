"""Shardy, which says how tensors are spread over devices."""

from castopt.dialects import stablehlo
from castopt.dialects.rows import ANYTHING, SAME, rows, views
from castopt.ir.spec import Role

TAKES = stablehlo.TAKES

ROWS = [
    *views("sdy: sharding_constraint reshard", SAME, attributes="sharding"),
    *rows("sdy: mesh", Role.OTHER, ANYTHING),
]
