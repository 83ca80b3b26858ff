"""Reads the predicate of a comparison."""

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
    return _named_ordering(compare.form) is not None


def is_greater_test(ordering: Operation) -> bool:
    """Whether an ordering asks `>` or `>=`, and not `<` or `<=`."""
    if (code := integer_attribute(ordering, "predicate")) is not None:
        return code in _ORDERING_CODES[:2] + _ORDERING_CODES[4:6]
    return _named_ordering(ordering.form) in ("gt", "ge")


@lru_cache(maxsize=4096)
def _named_ordering(form: Form) -> str | None:
    """Returns `ge` for `arith.cmpf oge`, `stablehlo.compare GE`, `torch.aten.ge.Tensor` and `tosa.greater_equal`."""
    stated = [word.lower()[-2:] for word in words(form.items) if len(word) <= 3]
    named = [_LONG_NAMES.get(word, word) for word in form.name.split(".")]
    return next((word for word in (*stated, *named) if word in _ORDERINGS), None)


# In the order of their codes in the generic form of arith and llvm.
INTEGER_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
_RELATIONS = ("eq", "ne", *_ORDERINGS)
_LONG_NAMES = {"equal": "eq", "greater": "gt", "greater_equal": "ge"}


def comparison_of(compare: Operation, type_is_signed: bool) -> Comparison | None:
    """Reads an integer comparison from its predicate, or else from its direction or op name and its type's sign."""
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
    """Whether no stated sign can conflict with the type's, now or after retyping. Back ends differ on which wins."""
    is_string = any(item.resolved().type == "STRING" for item in compare.form.attributes.get("compare_type", ()))
    return not is_string and ("UNSIGNED" if type_is_signed else "SIGNED") not in _stated_words(compare)


def _stated_words(compare: Operation) -> list[str]:
    return words([*compare.form.items, *compare.form.attributes.get("compare_type", ())])
