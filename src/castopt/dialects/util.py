"""IREE's util dialect."""

from castopt.dialects.rows import function

ROWS = [
    *function("util"),
]
