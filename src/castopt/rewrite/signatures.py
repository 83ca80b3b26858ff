"""The signature of a function, which follows the types of its arguments and of what it returns."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

from castopt.ir.core import Operation
from castopt.ir.form import Form
from castopt.ir.items import Item

# These attributes name or place an argument, and hold for any element type.
_FOR_ANY_ELEMENTS = frozenset(
    {"mhlo.sharding", "sdy.sharding", "mhlo.layout_mode", "mhlo.memory_kind", "mhlo.is_same_data_across_replicas"}
    | {"jax.arg_info", "jax.buffer_donor", "iree.abi.name", "iree.abi.affinity", "onnx.name", "onnx.dim_params"}
    | {"ml_program.identifier", "tf_saved_model.index_path", "jax.result_info"}
)


def can_retype_argument(function: Operation, index: int) -> bool:
    """Whether an argument's type is written in a known place, and none of its attributes may depend on it."""
    form = function.form
    slot = next((slot for slot in form.type_slots if index in slot.arguments), None)
    if slot is None or "iree.reflection" in form.attributes:
        return False
    if listed := form.attributes.get("arg_attrs"):
        entries = listed[0].resolved().entries()
        around = entries[index] if index < len(entries) else []
    else:
        entries = [entry for item in form.items if item.type == "PAREN" for entry in item.entries()]
        around = next((entry for entry in entries if slot.item in entry), [])
    return _hold_for_any_elements(around)


def can_retype_results(function: Operation) -> bool:
    """Whether the result types are written in known places, and no attribute in the signature may depend on them."""
    form = function.form
    if form.return_types is None or sum(bool(slot.returns) for slot in form.type_slots) != len(form.return_types):
        return False
    lists = [item for item in form.items if item.type == "PAREN"]
    lists += [form.attributes[name][0].resolved() for name in ("arg_attrs", "res_attrs") if name in form.attributes]
    parts = (part for item in lists for part in item.children)
    return "iree.reflection" not in form.attributes and _hold_for_any_elements(parts)


def _hold_for_any_elements(items: Iterable[Item]) -> bool:
    dictionaries = (item.resolved() for item in items if item.resolved().type == "BRACE")
    return all(entry[0].head in _FOR_ANY_ELEMENTS for found in dictionaries for entry in found.entries() if entry)


def can_change_signature(function: Operation) -> bool:
    return _stated_types(function.form) == len(function.body.arguments)


@lru_cache(maxsize=4096)
def _stated_types(form: Form) -> int | None:
    """How many argument types a signature states. None if it omits a result type, or has attributes on any value."""
    lists = [item for item in form.items if item.type == "PAREN" and not form.is_generic]
    has_attributes = any(part.type == "BRACE" or part.head == "." for item in lists for part in item.children)
    if has_attributes or not {"arg_attrs", "res_attrs"}.isdisjoint(form.attributes) or form.return_types is None:
        return None
    if sum(bool(slot.returns) for slot in form.type_slots) != len(form.return_types):
        return None
    return sum(bool(slot.arguments) for slot in form.type_slots)
