"""The complex dialect."""

from castopt.dialects.rows import SAME, pure

ROWS = [
    *pure("complex: add=add sub=subtract mul=multiply div=divide neg=negate", SAME),
]
