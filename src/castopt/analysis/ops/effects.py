"""The side effects that an op may have."""

from __future__ import annotations

from collections.abc import Iterable

from castopt.ir.core import Operation, Value, walk
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Shaped, is_buffer

_HARMLESS = (Role.YIELD, Role.ALLOC, Role.DEFINITION)


def written_buffers(op: Operation) -> list[Value]:
    form = op.form
    if op.has(Trait.STRUCTURED):
        operands = op.operands[form.input_count :]
    elif op.has(Trait.FREES):
        operands = op.operands
    else:
        operands = [] if form.destination is None else [op.operands[form.destination]]
    return [value for value in operands if is_buffer(value.type)]


def may_change_in_place(value: Value) -> bool:
    """Whether `value` is a `!torch.tensor`, which is mutable, unlike a `!torch.vtensor`."""
    key = value.type.key if value.type else None
    return isinstance(key, tuple) and key[0] in ("!torch.tensor", "!torch.tensor<")


def is_stored_whole(op: Operation, index: int) -> bool:
    """Whether an operand becomes one element of the op's destination, as a buffer does in a buffer of buffers."""
    target = None if op.form.destination is None else op.operands[op.form.destination].type
    return isinstance(target, Shaped) and target.element == op.operands[index].type


def has_unknown_effects(op: Operation) -> bool:
    """Whether an op itself may write memory other than its `written_buffers`, or wait for other threads."""
    if op.has(Trait.CONVERGENT):
        return True
    if op.has(Trait.FUSED):
        return any(is_buffer(value.type) or value.type is None for value in op.operands)
    is_known = op.has(Trait.PURE) or op.has(Trait.FREES) or op.role in _HARMLESS
    return not (is_known or (op.has(Trait.OPEN_REGIONS) and not any(is_buffer(value.type) for value in op.operands)))


def may_write(op: Operation) -> list[Value]:
    """The buffers among an op's operands that it may write, if only through the ops that it forwards them to."""
    forwards = op.role in (Role.GENERIC, Role.CONTROL, Role.BRANCH, Role.YIELD, Role.RETURN) and not op.has(
        Trait.CATCH_ALL
    )
    if forwards or op.has(Trait.CONVERGENT) or not has_unknown_effects(op):
        return written_buffers(op)
    return [value for value in op.operands if is_buffer(value.type)]


def is_removable(op: Operation) -> bool:
    """Whether nothing would be lost with an op whose results are unused."""
    if not op.has(Trait.PURE) or op.has(Trait.CONVERGENT):
        return False
    if op.is_protected or any(result.opaque_use for result in op.results):
        return False
    if not op.regions and op.form.destination is None and Trait.STRUCTURED not in op.form.traits:
        return True
    return not any_has_effects((op, *walk(op.regions)))


def any_has_effects(ops: Iterable[Operation]) -> bool:
    return any(written_buffers(op) or has_unknown_effects(op) or op.form.is_kept for op in ops)
