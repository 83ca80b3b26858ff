"""What a comparison asks."""

from __future__ import annotations

from castopt.ir.attributes import integer_attribute
from castopt.ir.core import Operation
from castopt.ir.items import words

_ORDERINGS = ("gt", "ge", "lt", "le")
_ORDERING_CODES = (2, 3, 4, 5, 9, 10, 11, 12)  # the same predicates, in the generic form of arith and llvm


def is_ordering(compare: Operation) -> bool:
    if (code := integer_attribute(compare, "predicate")) is not None:
        return code in _ORDERING_CODES
    return any(word.lower()[-2:] in _ORDERINGS and len(word) <= 3 for word in words(compare.form.items))
