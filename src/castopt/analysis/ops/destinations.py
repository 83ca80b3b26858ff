"""The tensors that ops write into, which have the sizes of their results."""

from __future__ import annotations

from castopt.ir.core import Operation, Value, producer
from castopt.ir.spec import Role, Trait

_LONGEST_SEARCH = 16


def tied_operand(result: Value) -> Value | None:
    """The operand that a result is a changed copy of."""
    op = result.op
    if op is None:
        return None
    if op.has(Trait.STRUCTURED) and len(op.operands) == op.input_count + len(op.results):
        return op.operands[op.input_count + result.index]
    return None if op.destination is None else op.operands[op.destination]


def empty_behind(value: Value) -> Operation | None:
    """The empty tensor that a chain of destinations starts from."""
    op = value.op
    for _ in range(_LONGEST_SEARCH):
        if op is None or op.role is Role.EMPTY:
            return None if op is None or op.is_protected else op
        if (tied := tied_operand(value)) is None:
            break
        value, op = tied, producer(tied, op)
    return None
