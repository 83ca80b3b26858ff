"""An op's text without its value names, and what it means. Ops that read alike share one form."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from castopt.ir.items import REGION_MARK, VALUE_MARK, VERBATIM_MARK, Item
from castopt.ir.spec import OpSpec, Role, Trait
from castopt.ir.types import Type

KEEP = "castopt.keep"

Edit = tuple[int, int, str]  # start, end, new text


class TypeSlot(NamedTuple):
    """A type written in a form, and the values whose type it states."""

    item: Item
    type: Type
    operands: Sequence[int] = ()
    results: Sequence[int] = ()
    arguments: Sequence[int] = ()
    returns: Sequence[int] = ()  # of a function


class Parts:
    """What a form has that points into its text."""

    items: Sequence[Item] = ()
    attributes: Mapping[str, Sequence[Item]] = {}  # with the `key = value` settings of the custom form
    flags: Sequence[Item] = ()  # what a cast has between its operand and its attributes
    literal: Item | None = None
    type_slots: Sequence[TypeSlot] = ()
    element_slots: Sequence[TypeSlot] = ()  # types of what a constant or pointer holds


_NO_PARTS = Parts()


class Form:
    """The template has a mark for each value and region. A new form describes an op that is not understood."""

    # Every pass reads these for every op, and Python reads a slot faster than a field with a class default.
    __slots__ = (
        *("spec", "name", "template", "format", "parts", "role", "traits", "is_generic", "is_kept", "misread"),
        *("may_bind", "assigned", "labels", "bindings", "operand_slots", "data", "destination", "input_count"),
        *("operand_types", "argument_types", "result_types", "return_types"),
    )

    def __init__(self, template: str, spec: OpSpec) -> None:
        self.spec = spec
        self.parts = _NO_PARTS
        self.role = Role.OPAQUE
        self.traits: frozenset[Trait] = frozenset()
        self.is_generic = False
        self.is_kept = False
        self.misread: Role | None = None  # the role of a known op in an unknown spelling
        self.may_bind = False  # opaque text in which a value may be a definition, not a use
        self.assigned: Sequence[int] = ()  # the value marks before an `=` in opaque text
        self.labels: Sequence[str] = ()
        self.bindings: Sequence[int] = ()  # the value marks that define arguments of a region or block
        self.operand_slots: Sequence[int] = range(template.count(VALUE_MARK))
        self.data: Sequence[int] = ()
        self.destination: int | None = None
        self.input_count = 0  # of a structured op
        self.operand_types: Sequence[Type | None] = ()
        self.argument_types: Sequence[Type | None] = ()
        self.result_types: Sequence[Type | None] | None = None
        self.return_types: Sequence[Type | None] | None = None  # of a function
        self.spell(spec.name, template)

    def spell(self, name: str, template: str) -> None:
        self.name, self.template = name, template
        self.format = template.replace("%", "%%").replace(VALUE_MARK, "%s").replace(VERBATIM_MARK, "")

    @property
    def wrapped_name(self) -> str | None:
        """`onnx.Cast` for `torch.operator "onnx.Cast"`, in which torch-mlir wraps each op that it imports."""
        found = re.search(r'(?:^\S+|\bname ?=) ?"([\w.]+)"', self.template) if self.name == "torch.operator" else None
        return found[1] if found else None

    @property
    def has_symbols(self) -> bool:
        """False only if it surely names none."""
        return "@" in self.template or self.role in (Role.FUNCTION, Role.GLOBAL)

    @property
    def region_count(self) -> int:
        return self.template.count(REGION_MARK)

    @property
    def items(self) -> Sequence[Item]:
        return self.parts.items

    @property
    def attributes(self) -> Mapping[str, Sequence[Item]]:
        return self.parts.attributes

    @property
    def flags(self) -> Sequence[Item]:
        return self.parts.flags

    @property
    def literal(self) -> Item | None:
        return self.parts.literal

    @property
    def type_slots(self) -> Sequence[TypeSlot]:
        return self.parts.type_slots

    @property
    def element_slots(self) -> Sequence[TypeSlot]:
        return self.parts.element_slots


def edited(text: str, edits: Sequence[Edit]) -> str:
    """The text with edits made. They must not overlap; insertions at one place keep their order."""
    pieces, position = list[str](), 0
    for start, end, replacement in sorted(edits, key=lambda edit: edit[:2]):
        pieces += text[position:start], replacement
        position = max(position, end)
    return "".join(pieces) + text[position:]
