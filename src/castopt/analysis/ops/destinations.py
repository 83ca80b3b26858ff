"""The tensors that ops write into, which have the sizes of their results."""

from __future__ import annotations

from castopt.ir.core import Operation, Value, producer
from castopt.ir.spec import Role, Trait
from castopt.ir.types import is_tensor

_LONGEST_SEARCH = 16


def tied_operand(result: Value) -> Value | None:
    """The destination operand that a result is tied to."""
    op = result.op
    if op is None:
        return None
    if op.has(Trait.STRUCTURED) and len(op.operands) == op.input_count + len(op.results):
        return op.operands[op.input_count + result.index]
    return None if op.destination is None else op.operands[op.destination]


def empty_upstream(value: Value) -> Operation | None:
    """The empty tensor that a chain of destinations starts from."""
    op = value.op
    for _ in range(_LONGEST_SEARCH):
        if op is None or op.role is Role.EMPTY:
            return None if op is None or op.is_protected else op
        if (tied := tied_operand(value)) is None:
            break
        value, op = tied, producer(tied, op)
    return None


def carried_upstream(value: Value) -> Value | None:
    """The tensor that a loop carries, if the value is that tensor or is written into it.

    A loop bufferizes only if it yields the tensor that it was given, so such a destination is more than a shape.
    """
    for _ in range(_LONGEST_SEARCH if is_tensor(value.type) else 0):
        owner = value.owner
        is_of_loop = owner is not None and (owner.has(Trait.LOOP) or owner.has(Trait.WHILE))
        if value.op is None:
            return value if is_of_loop else None
        if is_of_loop and len(value.op.operands) >= len(value.op.results):
            # An inner loop writes into its initial value.
            value = value.op.operands[value.index - len(value.op.results)]
        elif tied := tied_operand(value):
            value = tied
        else:
            break
    return None


def is_written_in_place(value: Value) -> bool:
    """Whether `value` is on the chain of destinations from a loop's iter_arg to what the loop yields."""
    if carried_upstream(value) is None:
        return False
    return any(
        op.role is Role.YIELD or op.has(Trait.LOOP) or value in map(tied_operand, op.results) for op in value.users()
    )
