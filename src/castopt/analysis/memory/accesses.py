"""Reads and writes of one element, or one vector, of a buffer."""

from __future__ import annotations

from typing import NamedTuple

from castopt.analysis.ops.structured import as_generic
from castopt.ir.affine import read_affine_map
from castopt.ir.attributes import words_attribute
from castopt.ir.core import Operation, Value, producer
from castopt.ir.spec import Role, Trait
from castopt.ir.types import is_buffer, rank_of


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
        indexing += [
            item.resolved().text for key in ("map", "permutation_map") for item in form.attributes.get(key, ())
        ]
        indices = [value for at, value in enumerate(self.op.operands) if at > self.operand and at not in form.data]
        return (form.spec.dialect, *indexing, *indices)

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

    @property
    def moves_every_element(self) -> bool:
        """Whether it is plain, or a transfer that is in bounds and has no mask."""
        op = self.op
        if set(words_attribute(op, "in_bounds")) != {"true"} or not op.has(Trait.PADS):
            return self.is_plain
        # Besides the buffer and its indices, a read has its padding and a write its vector.
        return len(op.operands) - 2 == rank_of(self.alias.type)

    def has_place_of(self, other: Access) -> bool:
        are_whole = self.moves_every_element and other.moves_every_element
        return are_whole and _are_same_view(self.alias, other.alias) and self.address == other.address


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
        read = Access(op, 0) if op and op.has(Trait.ACCESSES) and Access(op, 0).moves_every_element else None
    return read if read and is_buffer(read.alias.type) and not read.op.is_protected else None
