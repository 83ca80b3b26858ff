"""Whether a statement writes every element of a buffer, and whether it writes each only after reading it."""

from __future__ import annotations

from castopt.analysis.memory.accesses import Access
from castopt.analysis.ops.constants import splat_of
from castopt.analysis.ops.structured import as_generic
from castopt.dialects.loops import Bound, loop_bounds
from castopt.ir.core import Operation, Use, Value
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Shaped, is_buffer


def overwrites(write: Use, root: Value, statement: Operation) -> bool:
    op, index = write
    if not _is_whole_view(op.operands[index], root):
        return False
    if generic := as_generic(op):
        return op is statement and generic.overwrites(index - generic.input_count)
    is_copy = op.role is Role.VIEW and not op.has(Trait.PADS) and all(is_buffer(op.operands[at].type) for at in op.data)
    if is_copy or (op.has(Trait.STRUCTURED) and (op.data or op.spec.subscripts == "*")):
        return op is statement
    return _visits_each_element(Access(op, index), statement)


def is_updated_in_place(reads: list[Use], writes: list[Use], statement: Operation) -> bool:
    """Whether no read of a statement can see what the statement writes."""
    if len(writes) != 1:
        return False
    writer, place = writes[0]
    if generic := as_generic(writer):
        are_alike = (
            op is writer and op.operands[at] is op.operands[place] and generic.maps[at] == generic.maps[place]
            for op, at in reads
        )
        return writer is statement and all(are_alike) and generic.overwrites(place - generic.input_count)
    write, earlier = Access(writer, place), set[Operation]()
    if not all(op.block is writer.block and write.has_place_of(Access(op, at)) for op, at in reads):
        return False
    for op in writer.block:
        if op is writer:
            break
        earlier.add(op)
    return all(op in earlier for op, _ in reads) and _visits_each_element(write, statement)


def _is_whole_view(alias: Value, root: Value) -> bool:
    while alias is not root and alias.op and alias.op.has(Trait.ALIASES):
        if alias.op.has(Trait.SLICE) or alias.op.has(Trait.REINTERPRETS) or alias.op.has(Trait.PADS):
            return False
        alias = alias.op.operands[0]
    return alias is root


def _visits_each_element(access: Access, statement: Operation) -> bool:
    """Whether an access visits each element exactly once: each loop around it counts through one dimension."""
    type_, indices = access.alias.type, access.indices
    if not isinstance(type_, Shaped) or type_.shape is None or indices is None or len(indices) != len(type_.shape):
        return False
    ends: dict[Value, float | None] = {}
    op = access.op
    while op is not statement and (loop := op.parent):
        bounds = loop_bounds(loop)
        if bounds is None or any((_number(lower), _number(step)) != (0, 1) for lower, _, step in bounds):
            return False
        ends.update(zip(loop.body.arguments, (_number(upper) for _, upper, _ in bounds)))
        op = loop
    are_counted = [ends.pop(index, 1) == size for index, size in zip(indices, type_.shape, strict=True)]
    return all(are_counted) and None not in type_.shape and all(end == 1 for end in ends.values())


def _number(bound: Bound) -> float | None:
    return splat_of(bound) if isinstance(bound, Value) else bound
