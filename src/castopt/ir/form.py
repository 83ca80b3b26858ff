"""A form is an op's text without its value names, with what that text means. Ops that read alike share one."""

from __future__ import annotations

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
    """The pieces of a form that point into its template, and so know where each attribute and type is written."""

    items: Sequence[Item] = ()
    attributes: Mapping[str, Sequence[Item]] = {}  # these include `key = value` pairs of the custom form
    flags: Sequence[Item] = ()  # of a cast, such as `nneg` or `fastmath<fast>`
    literal: Item | None = None
    type_slots: Sequence[TypeSlot] = ()
    element_slots: Sequence[TypeSlot] = ()  # the types of what a constant or a pointer holds


_NO_PARTS = Parts()


class Form:
    """The template has a mark in place of each value and region. A form is opaque until `understand` fills it in."""

    # Every pass reads these for every op, and Python reads a slot faster than a field with a class default.
    __slots__ = (
        *("spec", "name", "template", "format", "parts", "role", "traits", "is_generic", "is_kept", "misread"),
        *("may_bind", "assigned", "labels", "bindings", "operand_slots", "data", "destination", "input_count"),
        *("operand_types", "argument_types", "result_types", "return_types", "wrapped_name"),
    )

    def __init__(self, template: str, spec: OpSpec) -> None:
        self.spec, self.name, self.template = spec, spec.name, template
        self.format = template.replace("%", "%%").replace(VALUE_MARK, "%s").replace(VERBATIM_MARK, "")
        self.wrapped_name: str | None = None  # `onnx.Cast` for `torch.operator "onnx.Cast"`
        self.parts = _NO_PARTS
        self.role = Role.OPAQUE
        self.traits: frozenset[Trait] = frozenset()
        self.is_generic = False
        self.is_kept = False  # whether the op itself has `castopt.keep`
        self.misread: Role | None = None  # the role that the op would have, if its spelling were known
        self.may_bind = False  # whether a value in this opaque text may be a definition instead of a use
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

    def owns(self, item: Item) -> bool:
        """Whether an item is written in the op itself, where it can be changed, and not in an alias."""
        return item.phrase.text == self.template

    @property
    def has_symbols(self) -> bool:
        """Whether the op may define or mention a symbol."""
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
    """Applies edits, which must not overlap. Insertions at one place keep their order."""
    pieces, position = list[str](), 0
    for start, end, replacement in sorted(edits, key=lambda edit: edit[:2]):
        pieces += text[position:start], replacement
        position = max(position, end)
    return "".join(pieces) + text[position:]
