"""An op's text without its value names, and what it means. Ops that read alike share one form."""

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


class Form:
    """The template has a mark for each value and region. Defaults describe an op that is not understood."""

    role = Role.OPAQUE
    traits: frozenset[Trait] = frozenset()
    is_generic = False
    is_kept = False
    misread: Role | None = None  # the role of a known op in an unknown spelling
    may_bind = False  # opaque text in which a value may be a definition, not a use
    assigned: Sequence[int] = ()  # the value marks before an `=` in opaque text
    labels: Sequence[str] = ()
    bindings: Sequence[int] = ()  # the value marks that define arguments of a region or block
    argument_types: Sequence[Type | None] = ()
    result_types: Sequence[Type | None] | None = None
    return_types: Sequence[Type | None] | None = None  # of a function
    type_slots: Sequence[TypeSlot] = ()
    element_slots: Sequence[TypeSlot] = ()  # types of what a constant or pointer holds
    items: Sequence[Item] = ()
    attributes: Mapping[str, Sequence[Item]] = {}  # with the `key = value` settings of the custom form
    flags: Sequence[Item] = ()  # what a cast has between its operand and its attributes
    literal: Item | None = None
    data: Sequence[int] = ()
    destination: int | None = None
    input_count = 0  # of a structured op

    def __init__(self, template: str, spec: OpSpec) -> None:
        self.spec = spec
        self.operand_slots: Sequence[int] = range(template.count(VALUE_MARK))
        self.operand_types: Sequence[Type | None] = ()
        self.spell(spec.name, template)

    def spell(self, name: str, template: str) -> None:
        self.name, self.template = name, template
        self.format = template.replace("%", "%%").replace(VALUE_MARK, "%s").replace(VERBATIM_MARK, "")

    @property
    def region_count(self) -> int:
        return self.template.count(REGION_MARK)


def edited(text: str, edits: Sequence[Edit]) -> str:
    """The text with edits made. They must not overlap; insertions at one place keep their order."""
    pieces, position = list[str](), 0
    for start, end, replacement in sorted(edits, key=lambda edit: edit[:2]):
        pieces += text[position:start], replacement
        position = max(position, end)
    return "".join(pieces) + text[position:]
