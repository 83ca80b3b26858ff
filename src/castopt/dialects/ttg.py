"""Triton's GPU dialect."""

from castopt.dialects import tt
from castopt.dialects.rows import FIRST_TO_RESULT, views

TAKES = tt.TAKES

ROWS = [
    *views("ttg: convert_layout", FIRST_TO_RESULT, attributes="force_warp_shuffle"),
]
