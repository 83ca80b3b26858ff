"""Reads and writes of one element, or one vector, of a buffer."""

from __future__ import annotations

from typing import NamedTuple

from castopt.analysis.ops.structured import as_generic
from castopt.ir.affine import read_affine_map
from castopt.ir.core import Operation, Value, producer
from castopt.ir.spec import Role, Trait
from castopt.ir.types import is_buffer


class Access(NamedTuple):
    """A load or a store of one value, or a generic's argument or yield."""

    op: Operation
    operand: int  # the index of the buffer among the operands

    @property
    def alias(self) -> Value:
        return self.op.operands[self.operand]

    @property
    def address(self) -> tuple[object, ...]:
        """A key that is equal for accesses to the same element of buffers with the same shape."""
        form = self.op.form
        indexing = [item.text for item in form.items if item.type == "SQUARE"]
        indexing += [item.resolved().text for item in form.attributes.get("map", ())]
        return (form.spec.dialect, *indexing, *self.op.operands[self.operand + 1 :])

    @property
    def indices(self) -> list[Value] | None:
        """The index operand of each dimension, or None if the op computes its indices itself."""
        form = self.op.form
        maps = [read_affine_map(item) for item in form.attributes.get("map", ())]
        written = [part for item in form.items if item.type == "SQUARE" for part in item.children]
        are_plain = all(found and found.is_identity for found in maps) and all(
            part.type == "VALUE" or part.head == "," for part in written
        )
        return self.op.operands[self.operand + 1 :] if are_plain and self.is_plain else None

    @property
    def is_plain(self) -> bool:
        return self.op.role is Role.VIEW and not (self.op.has(Trait.STRUCTURED) or self.op.has(Trait.PADS))

    def has_place_of(self, other: Access) -> bool:
        are_plain = self.is_plain and other.is_plain
        return are_plain and _are_same_view(self.alias, other.alias) and self.address == other.address


def _are_same_view(first: Value, second: Value) -> bool:
    if first.op is None or second.op is None or not first.op.has(Trait.ALIASES):
        return first is second
    return (first.op.form, first.op.operands) == (second.op.form, second.op.operands)


def read_of(value: Value, user: Operation) -> Access | None:
    """The read of a buffer that gives a value."""
    op = producer(value, user)
    if op is None and value.block and (generic := as_generic(value.block.region.op)):
        read = Access(generic.op, value.index) if value.index < generic.input_count else None
    else:
        read = Access(op, 0) if op and op.has(Trait.ACCESSES) and Access(op, 0).is_plain else None
    return read if read and is_buffer(read.alias.type) and not read.op.is_protected else None
