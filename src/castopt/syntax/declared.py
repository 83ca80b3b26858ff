"""Checks that a dialect file accounts for all of an op that it declares. Anything else may change what the op does."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from castopt.ir.form import Form
from castopt.ir.items import VALUE_MARK, Item, integer
from castopt.ir.spec import Role
from castopt.ir.types import INDEX, Type, is_buffer
from castopt.syntax.patterns import MAY_BE_DICTIONARY, dictionary_of

_SEGMENT_SIZES = ("operandSegmentSizes", "operand_segment_sizes")


def why_unaccounted(form: Form) -> str | None:
    """Says what the op has that its dialect file does not declare, or returns None if there is nothing."""
    return _unaccounted_results(form) or _unaccounted_operand(form) or _unaccounted_attribute(form)


def _unaccounted_results(form: Form) -> str | None:
    results = form.result_types or ()
    if not results:
        return "it has no result"
    if len(results) > form.spec.results:
        return f"it has {len(results)} results, and the dialect file declares {form.spec.results}"
    if len({type_.scalar for type_ in results if type_}) > 1:
        return "its results differ in their element types"
    data = (form.operand_types[index] for index in form.data)
    if len({type_.scalar for type_ in (*data, *results) if type_}) > 1:
        return "it changes the element type"
    return "it has several results in memory" if len(results) > 1 and any(map(is_buffer, results)) else None


def _unaccounted_operand(form: Form) -> str | None:
    others = [index for index in range(len(form.operand_types)) if index not in form.data and index != form.destination]
    if form.role in (Role.CAST, Role.CONTRACTION) and any(map(is_buffer, form.operand_types)):
        return "it works on memrefs"
    if form.role is Role.CAST:
        others = others[1:]
    elif form.role is Role.CONTRACTION:
        if fault := _contraction_fault(form, others):
            return fault
        others = others[2:]
    for slot in form.type_slots:
        if slot.results and (tied := set(slot.operands).intersection(others)):
            return (
                f"operand {min(tied) + 1} is written with the type of the result, but is not declared to hold elements"
            )
    if form.role is Role.VIEW:
        others = [index for index in others if not _is_position(form.operand_types[index])]
    undeclared = others[form.spec.other_operands :]
    return f"the dialect file does not account for operand {undeclared[0] + 1}" if undeclared else None


def _contraction_fault(form: Form, inputs: list[int]) -> str | None:
    if form.spec.destination in inputs:
        return "its accumulator does not have the type of its result"
    if any(slot.results and set(slot.operands).intersection(inputs) for slot in form.type_slots):
        return "one type is written for its inputs and its result"
    return "it has fewer than two inputs" if len(inputs) < 2 else None


def _is_position(type_: Type | None) -> bool:
    return type_ is not None and type_.scalar == INDEX


def _unaccounted_attribute(form: Form) -> str | None:
    if form.spec.attributes == "*":
        return None
    declared = (*form.spec.attributes.split(), *_SEGMENT_SIZES)
    colon = max(index for index, item in enumerate(form.items) if item.head == ":")
    for name in _attribute_names(form.items[:colon], has_positions=form.role is Role.VIEW):
        if name not in declared and not name.startswith("castopt."):
            return f"the dialect file does not account for '{name.replace(VALUE_MARK, '%')}'"
    return None


def _attribute_names(items: Sequence[Item], has_positions: bool) -> Iterator[str]:
    """The name of each attribute, whether in a dictionary or in the custom form. One without a name is given as text.

    With `has_positions`, a list such as `order [1, 0]` says where the elements go, and is passed over.
    """
    items = [item for item in items if item.head != ","]
    positions = [has_positions and _lists_positions(item) for item in items]
    for index, item in enumerate(items):
        before = items[index - 1] if index else None
        if positions[index] or item.head == "=" or _holds_only_operands(item) or (before and before.head == "="):
            continue
        if item.type in MAY_BE_DICTIONARY and (dictionary := dictionary_of(item)):
            yield from (entry[0].head.strip('"') for entry in dictionary.entries() if entry)
        elif item.type == "WORD":
            if not any(positions[index + 1 : index + 2]):
                yield item.head
        elif before is None or before.type != "WORD":
            yield (item.type == "NAMED" and item.name) or item.text


def _holds_only_operands(item: Item) -> bool:
    return all(part.type in ("VALUE", "PAREN", "SQUARE") or part.head == "," for part in item.walk())


def _lists_positions(item: Item) -> bool:
    """Whether it is a list of integers and operands, which may be nested."""
    parts = (part for part in item.walk() if part.type not in ("VALUE", "SQUARE") and part.head not in (",", "-"))
    return item.type == "SQUARE" and all(integer([part]) is not None for part in parts)
