"""The signature of a function, which follows the types of its arguments and of what it returns."""

from __future__ import annotations

from functools import lru_cache

from castopt.ir.core import Operation
from castopt.ir.form import Form


def can_change_signature(function: Operation) -> bool:
    return _stated_types(function.form) == len(function.body.arguments)


@lru_cache(maxsize=4096)
def _stated_types(form: Form) -> int | None:
    """How many arguments have their type in the text. None if a result has not, or an attribute may depend on one."""
    lists = [item for item in form.items if item.type == "PAREN" and not form.is_generic]
    has_attributes = any(part.type == "BRACE" or part.head == "." for item in lists for part in item.children)
    if has_attributes or not {"arg_attrs", "res_attrs"}.isdisjoint(form.attributes) or form.return_types is None:
        return None
    if sum(bool(slot.returns) for slot in form.type_slots) != len(form.return_types):
        return None
    return sum(bool(slot.arguments) for slot in form.type_slots)
