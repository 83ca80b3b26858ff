"""What a comparison asks."""

from __future__ import annotations

from functools import lru_cache

from castopt.ir.attributes import integer_attribute
from castopt.ir.core import Operation
from castopt.ir.form import Form
from castopt.ir.items import words
from castopt.semantics.comparisons import Comparison

_ORDERINGS = ("gt", "ge", "lt", "le")
_ORDERING_CODES = (2, 3, 4, 5, 9, 10, 11, 12)  # the same predicates, in the generic form of arith and llvm


def is_ordering(compare: Operation) -> bool:
    if (code := integer_attribute(compare, "predicate")) is not None:
        return code in _ORDERING_CODES
    return _names_an_ordering(compare.form)


@lru_cache(maxsize=4096)
def _names_an_ordering(form: Form) -> bool:
    return any(word.lower()[-2:] in _ORDERINGS and len(word) <= 3 for word in words(form.items))


# In the order of their codes in the generic form of arith and llvm.
INTEGER_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
_RELATIONS = ("eq", "ne", *_ORDERINGS)
_LONG_NAMES = {"equal": "eq", "greater": "gt", "greater_equal": "ge"}


def comparison_of(compare: Operation, type_is_signed: bool) -> Comparison | None:
    """What a comparison of integers asks: by its predicate, or else by its direction or its name and the type."""
    if (predicate := signed_predicate(compare)) is not None:
        return Comparison(predicate[-2:], signed=predicate[0] != "u")
    if not _follows_its_type(compare, type_is_signed):
        return None
    direction = compare.form.attributes.get("comparison_direction") or compare.form.items[:1]
    names = (_LONG_NAMES.get(name, name.lower()) for name in (*words(direction), *compare.name.split(".")))
    return next((Comparison(name, type_is_signed) for name in names if name in _RELATIONS), None)


def signed_predicate(compare: Operation) -> str | None:
    """The predicate, in the dialects where it has a sign of its own."""
    if (code := integer_attribute(compare, "predicate")) is not None:
        return INTEGER_PREDICATES[code] if 0 <= code < len(INTEGER_PREDICATES) else None
    return next((word for word in words(compare.form.items[:1]) if word in INTEGER_PREDICATES), None)


def orders_nans(compare: Operation) -> bool:
    return "TOTALORDER" in _stated_words(compare)


def _follows_its_type(compare: Operation, type_is_signed: bool) -> bool:
    """Back ends differ on whether a stated sign or the type wins. One in a string is not rewritten with the type."""
    is_string = any(item.resolved().type == "STRING" for item in compare.form.attributes.get("compare_type", ()))
    return not is_string and ("UNSIGNED" if type_is_signed else "SIGNED") not in _stated_words(compare)


def _stated_words(compare: Operation) -> list[str]:
    return words([*compare.form.items, *compare.form.attributes.get("compare_type", ())])
