"""Sums and contractions that are written out, in a generic, a loop or the body of a reduction."""

from __future__ import annotations

from castopt.analysis.ops.structured import as_generic
from castopt.ir.core import Operation, Value
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Shaped


def contraction_fed_by(value: Value) -> Operation | None:
    """The multiply of a contraction that takes this value."""
    return next((op for op, index in value.uses if index < 2 and is_contraction_multiply(op)), None)


def is_contraction_multiply(op: Operation) -> bool:
    """Whether an op multiplies two different values, and the product joins a running sum."""
    computes = op.form.spec.computes
    if computes not in ("multiply", "multiply-add") or op.operands[0] is op.operands[1] or not _is_on_registers(op):
        return False
    if computes == "multiply-add":
        return op.has(Trait.SUMS) or _is_total(op.operands[-1], op)
    adds = (add for value in _with_casts(op.result) for add in value.users() if add.computes == "add")
    return any(_is_total(term, add) for add in adds for term in add.operands)


def is_sum(op: Operation) -> bool:
    """Whether an op adds up a tensor, by its name or by its body."""
    end = op.body.last if op.has(Trait.REDUCES) and op.regions and op.regions[0].blocks else None
    steps = [value.op for value in end.operands] if end else [None]
    return op.role is Role.SUM or all(step and is_summing_step(step) for step in steps)


def is_summing_step(op: Operation) -> bool:
    """Whether an op is the addition in the body of a reduction."""
    parent = op.parent
    return (
        op.computes == "add" and parent is not None and parent.has(Trait.REDUCES) and op.block.last in op.result.users()
    )


def is_summed(op: Operation, index: int) -> bool:
    """Whether an operand is one of many terms that an op adds to a running total."""
    if op.computes not in ("add", "multiply-add") or not _is_on_registers(op):
        return False
    others = op.operands[2:] if op.computes == "multiply-add" else [op.operands[1 - min(index, 1)]]
    return op.operands[index] not in others and any(_is_total(total, op, must_repeat=True) for total in others)


def _is_on_registers(op: Operation) -> bool:
    """A loop that adds whole tensors is a layer or a step in time, and no sum."""
    type_ = op.results[0].type if op.results else None
    return bool(op.results) and not (isinstance(type_, Shaped) and type_.kind != "vector")


def _with_casts(value: Value) -> list[Value]:
    """A value, and what up to two casts make of it."""
    once = [op.result for op in value.users() if op.role is Role.CAST]
    return [value, *once, *(op.result for cast in once for op in cast.users() if op.role is Role.CAST)]


def _is_total(term: Value, add: Operation, must_repeat: bool = False) -> bool:
    """Whether the sum goes back to where this term came from."""
    if term.op and term.op.role is Role.CAST:
        term = term.op.operands[0]
    for op, index in (use for value in _with_casts(add.result) for use in value.uses):
        if op.role is Role.YIELD and term.block is op.block:
            if term.index - len(op.block.arguments) == index - len(op.operands):
                return _repeats(op.parent)
        elif _branches_to(op, term):
            return True
        elif index == 0 and term.op and _same_address(term.op, op):
            return not must_repeat or _revisits_address(op)
    return False


def _branches_to(op: Operation, argument: Value) -> bool:
    label = argument.block.label if argument.block else None
    return label is not None and label.name in op.form.labels


def _same_address(load: Operation, store: Operation) -> bool:
    are_accesses = load.has(Trait.ACCESSES) and store.has(Trait.ACCESSES)
    return are_accesses and _address(load.operands) == _address(store.operands[1:])


def _revisits_address(store: Operation) -> bool:
    """Whether a loop around a store has a counter that is not among its indices, which are all plain."""
    indices, loop = store.operands[2:], store.parent
    if any(index.op and index.op.role is not Role.CONSTANT for index in indices):
        return False
    while loop and loop.has(Trait.LOOP):
        if loop.regions[0].blocks and all(counter not in indices for counter in loop.body.arguments):
            return True
        loop = loop.parent
    return False


def _repeats(op: Operation | None) -> bool:
    generic = as_generic(op)
    return generic is None or not generic.is_parallel


def _address(operands: list[Value]) -> object:
    """Equal for accesses that plainly name the same place."""
    pointer = operands[0].op if len(operands) == 1 else None
    return pointer.operands[0] if pointer and pointer.has(Trait.ALIASES) else operands
