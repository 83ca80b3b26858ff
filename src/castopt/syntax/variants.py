"""Reuses the form of an op for others that differ only in sizes, numbers, symbols, labels or constant elements.

The op that was parsed in full is the *model*, and the others are its *variants*. Each part that varies must be as long
in a variant as in its model, so that their items lie at the same offsets. This saves a fifth of a run on an imported
ONNX model, in which few ops have the same text.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property

from castopt.diagnostics import BLOB_MARK
from castopt.ir.form import Form, Parts, TypeSlot
from castopt.ir.items import Item, Phrase
from castopt.ir.spec import Role
from castopt.ir.types import Scalar, Shaped, Type

_MODELS_KEPT = 8  # the limit for texts that are equal but for their variable parts
_LONGEST_COMPARED = 10_000

# The parts that may vary. Each lies within one token. Each pattern starts with one character, which is quick to find.
_VARIABLE = (
    rf'<(?<=[ =\[(]dense<)(?:[\w ,.+()\[\]-]++|"0x(?:\w*+|{BLOB_MARK}\w++{BLOB_MARK})")(?=>)',
    r"<(?<=[ =\[(]dense_resource<)[\w$.]++",
    r"<(?:[1-9][0-9]*+x|\?x)+",
    r'"(?:(?<=sym_name = ")|(?<=node_name = ")|(?<=op_name = "))[^"\\]*+"',
    r"@[\w$.-]++",
    r"\^[\w$.-]++",
    r"[0-9](?<=[ \[<:].)[0-9]*+(?:\.[0-9]++(?:e[-+][0-9]++)?)?(?![\w$.])",
)
_SPLIT_VARIABLE = re.compile(f"({'|'.join(_VARIABLE)})").split


class Variants:
    def __init__(self, read_type: Callable[[str], Type], understand: Callable[[str], Form]) -> None:
        self._read_type = read_type
        self._understand = understand
        self._models: dict[Hashable, list[_Model]] = {}

    def form(self, template: str) -> Form:
        parts = _SPLIT_VARIABLE(template) if len(template) <= _LONGEST_COMPARED else [template]
        if len(parts) == 1:
            return self._understand(template)
        parts[1::2] = [(part[0] if part[0] in '<@^"' else "0") * len(part) for part in parts[1::2]]
        models = self._models.setdefault(tuple(parts), [])
        for model in models:
            if variant := model.variant(template, self._read_type):
                return variant
        form = self._understand(template)
        if form.items:
            models[:] = _Model(form), *models[: _MODELS_KEPT - 1]
        return form


class _Model:
    """A form that was understood in full, and what another text must share with it to mean the same."""

    def __init__(self, form: Form) -> None:
        self.form = form

    @cached_property
    def _places(self) -> list[tuple[Type, list[slice]]] | None:
        """Where each non-scalar type is written. None if some type of the form cannot be read from those places."""
        places: dict[int, tuple[Type, list[slice]]] = {}
        for slot in (*self.form.type_slots, *self.form.element_slots):
            if isinstance(slot.type, Shaped) and not isinstance(slot.type.element, Scalar):
                return None
            if not isinstance(slot.type, Scalar):
                places.setdefault(id(slot.type), (slot.type, []))[1].append(slice(slot.item.start, slot.item.end))
        form = self.form
        stated = (*form.operand_types, *form.argument_types, *(form.result_types or ()), *(form.return_types or ()))
        if any(type_ and not isinstance(type_, Scalar) and id(type_) not in places for type_ in stated):
            return None
        return list(places.values()) if len({type_ for type_, _ in places.values()}) == len(places) else None

    @cached_property
    def _numbers(self) -> list[Item]:
        """The numbers in inherent attributes, such as the sizes of segments, on which the meaning may depend."""
        if self.form.role is Role.OPAQUE and not self.form.misread:
            return []
        inherent = (value for key, value in self.form.attributes.items() if "." not in key)
        parts = (part for value in inherent for item in value for part in item.walk())
        own = (part for part in parts if part.phrase is self.form.items[0].phrase)
        return [part for part in own if part.type == "NUMBER" and part is not self.form.literal]

    def variant(self, template: str, read_type: Callable[[str], Type]) -> Form | None:
        if self._places is None:
            return None
        for number in self._numbers:
            if not template.startswith(number.head, number.start):
                return None
        types: dict[int, Type] = {}
        for old, (first, *others) in self._places:
            text = template[first]
            for other in others:
                if template[other] != text:
                    return None
            types[id(old)] = new = read_type(text)
            if type(new) is not type(old):
                return None
        # Types that differ in the model must differ here too.
        if len(types) > 1 and len({type_.key for type_ in types.values()}) != len(types):
            return None
        return _with_types(self.form, template, types)


def _with_types(model: Form, template: str, types: dict[int, Type]) -> Form:
    """The model's form for another text. `types` maps the `id` of each type of the model to its replacement."""
    form = Form(template, model.spec)
    form.name = template[: len(model.name)] if template[0] == "^" else model.name
    form.parts = _CopiedParts(model.parts, template, types)
    form.role, form.traits, form.is_generic, form.misread = model.role, model.traits, model.is_generic, model.misread
    form.bindings, form.operand_slots = model.bindings, model.operand_slots
    form.data, form.destination, form.input_count = model.data, model.destination, model.input_count
    form.operand_types = model.operand_types and _replaced(model.operand_types, types)
    form.argument_types = model.argument_types and _replaced(model.argument_types, types)
    form.result_types = model.result_types and _replaced(model.result_types, types)
    form.return_types = model.return_types and _replaced(model.return_types, types)
    return form


def _replaced(listed: Sequence[Type | None], types: dict[int, Type]) -> Sequence[Type | None]:
    return list(map(types.get, map(id, listed), listed)) if types else listed


class _CopiedParts(Parts):
    """A model's parts in another text. They are copied on first use, since most are never needed."""

    def __init__(self, model: Parts, template: str, types: dict[int, Type]) -> None:
        self._model, self._template, self._types = model, template, types
        if not model.flags:
            self.flags = model.flags
        if not model.attributes:
            self.attributes = model.attributes

    @cached_property
    def _copies(self) -> dict[Item, Item]:
        copies: dict[Item, Item] = {}
        _copy(self._model.items, Phrase(self._template, self._model.items[0].phrase.aliases), copies)
        return copies

    def _own(self, items: Sequence[Item]) -> list[Item]:
        """The copies of the model's items. An item that is written in an alias has no copy, and is shared."""
        return [self._copies.get(item, item) for item in items]

    def _own_slots(self, slots: Sequence[TypeSlot]) -> list[TypeSlot]:
        types = self._types
        return [TypeSlot(self._copies[slot.item], types.get(id(slot.type), slot.type), *slot[2:]) for slot in slots]

    @cached_property
    def items(self) -> Sequence[Item]:  # type: ignore[override]
        return self._own(self._model.items)

    @cached_property
    def flags(self) -> Sequence[Item]:  # type: ignore[override]
        return self._own(self._model.flags)

    @cached_property
    def attributes(self) -> Mapping[str, Sequence[Item]]:  # type: ignore[override]
        return {key: self._own(value) for key, value in self._model.attributes.items()}

    @cached_property
    def literal(self) -> Item | None:  # type: ignore[override]
        return self._own([self._model.literal])[0] if self._model.literal else None

    @cached_property
    def type_slots(self) -> Sequence[TypeSlot]:  # type: ignore[override]
        return self._own_slots(self._model.type_slots)

    @cached_property
    def element_slots(self) -> Sequence[TypeSlot]:  # type: ignore[override]
        return self._own_slots(self._model.element_slots)


def _copy(items: Sequence[Item], phrase: Phrase, copies: dict[Item, Item]) -> list[Item]:
    """Copy the items to the same offsets in `phrase`, and record each copy in `copies`."""
    text, copied = phrase.text, []
    for item in items:
        copies[item] = copy = Item(
            item.type, text[item.start : item.start + len(item.head)], item.start, item.end, phrase
        )
        if item.children:
            copy.children = _copy(item.children, phrase, copies)
        copied.append(copy)
    return copied
