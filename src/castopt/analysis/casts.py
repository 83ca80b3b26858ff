"""Number casts as the rules see them."""

from __future__ import annotations

from castopt.analysis.structured import as_generic
from castopt.dialects.casts import CastSpelling, conversion_of
from castopt.ir.core import Operation, Value, producer
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Type, is_tensor
from castopt.semantics.conversion import Conversion

_HISTORY = 8  # casts looked at to learn what a value can hold


class Cast:
    __slots__ = ("conversion", "op")

    def __init__(self, op: Operation, conversion: Conversion) -> None:
        self.op = op
        self.conversion = conversion

    @property
    def source(self) -> Value:
        return self.op.operands[0]

    @property
    def result(self) -> Value:
        return self.op.results[0]

    @property
    def source_type(self) -> Type:
        return self.op.operands[0].known_type

    @property
    def result_type(self) -> Type:
        return self.op.results[0].known_type

    @property
    def spelling(self) -> CastSpelling:
        return CastSpelling(self.op.form.spec, self.conversion)

    @property
    def inner(self) -> Cast | None:
        """The cast that made the operand."""
        return as_cast(producer(self.source, self.op))

    @property
    def changes_only_elements(self) -> bool:
        return self.source_type.with_scalar(self.result_type.scalar) == self.result_type

    def history(self) -> tuple[Conversion, ...]:
        """The conversions that made the operand, earliest first."""
        found: list[Conversion] = []
        cast = self.inner
        while cast and not cast.op.is_protected and len(found) < _HISTORY:
            found.insert(0, cast.conversion)
            cast = cast.inner
        return tuple(found)


def as_cast(op: Operation | None) -> Cast | None:
    conversion = conversion_of(op.form) if op and op.form.role is Role.CAST else None
    return Cast(op, conversion) if op and conversion else None


def contraction_fed_by(value: Value) -> Operation | None:
    """The multiply of a contraction, written out in a loop or a generic, that takes this value."""
    return next((op for op, index in value.uses if index < 2 and is_contraction_multiply(op)), None)


def is_contraction_multiply(op: Operation) -> bool:
    """Whether an op multiplies two different values, and the product joins a running sum."""
    if len(op.operands) < 2 or op.operands[0] is op.operands[1] or not op.results or is_tensor(op.result.type):
        return False
    if op.computes == "multiply-add":
        return op.role is Role.OTHER or _is_running_sum(op.operands[-1], op)
    if op.computes != "multiply":
        return False
    adds = [add for value in _with_casts(op.result) for add in value.users() if add.computes == "add"]
    return any(_is_running_sum(term, add) for add in adds for term in add.operands)


def _with_casts(value: Value) -> list[Value]:
    """A value, and what up to two casts make of it."""
    once = [op.result for op in value.users() if op.role is Role.CAST]
    return [value, *once, *(op.result for cast in once for op in cast.users() if op.role is Role.CAST)]


def _is_running_sum(term: Value, add: Operation) -> bool:
    """Whether the sum goes back to where this term came from."""
    if term.op and term.op.role is Role.CAST:
        term = term.op.operands[0]
    for op, index in (use for value in _with_casts(add.result) for use in value.uses):
        if op.role is Role.YIELD and term.block is op.block:
            if term.index - len(op.block.arguments) == index - len(op.operands):
                return _repeats(op.parent)
        elif _branches_to(op, term) or (index == 0 and term.op and _same_address(term.op, op)):
            return True
    return False


def _branches_to(op: Operation, argument: Value) -> bool:
    label = argument.block.label if argument.block else None
    return label is not None and label.name in op.form.labels


def _same_address(load: Operation, store: Operation) -> bool:
    are_accesses = load.has(Trait.ACCESSES) and store.has(Trait.ACCESSES)
    return are_accesses and _address(load.operands) == _address(store.operands[1:])


def _repeats(op: Operation | None) -> bool:
    generic = as_generic(op)
    return generic is None or not generic.is_parallel


def _address(operands: list[Value]) -> object:
    """Equal for accesses that plainly name the same place."""
    pointer = operands[0].op if len(operands) == 1 else None
    return pointer.operands[0] if pointer and pointer.has(Trait.ALIASES) else operands
