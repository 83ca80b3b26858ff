"""When a buffer's element type can change, and the alignments that change with it."""

from __future__ import annotations

from castopt.analysis.memory.buffers import Buffer, element_of
from castopt.ir.attributes import has_attribute, integer_attribute
from castopt.ir.core import Operation
from castopt.ir.reasons import MatchFailure, Outcome
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Pointer, Type
from castopt.retype.legality import Legality
from castopt.retype.policy import Policy
from castopt.retype.threads import why_not_grow_buffer
from castopt.rewrite.literals import can_set_integer
from castopt.semantics.formats import format_of


def ops_of(buffer: Buffer) -> list[Operation]:
    """Every op whose text states the buffer's type."""
    definers = (alias.op for alias in buffer.aliases if alias.op)
    accesses = (op for op, _ in (*buffer.reads, *buffer.writes))
    return list(
        dict.fromkeys((*definers, *accesses, *buffer.queries, *([buffer.constant.op] if buffer.constant else [])))
    )


def why_not_retype(buffer: Buffer, legality: Legality) -> Outcome:
    root, constant, policy = buffer.root, buffer.constant, legality.policy
    if constant and not constant.is_private:
        return MatchFailure("public", "the global is public, so other modules may read it", constant.op)
    if buffer.is_shared and (buffer.is_local or constant):
        return MatchFailure(
            "shared-memory", f"the buffer {root.name} may be in shared memory, which is never widened", root.owner
        )
    if not (constant or (buffer.is_local and Role.ALLOC in policy.flow.roles)):
        return MatchFailure(
            "buffer-fixed", f"the elements pass through the buffer {root.name}, whose type is fixed", root.owner
        )
    if escape := buffer.escape or (buffer.writes[0][0] if constant and buffer.writes else None):
        return MatchFailure("escapes", f"the buffer {root.name} escapes to '{escape.name}'", escape)
    if not (_bytes(policy.old) and _bytes(policy.new)):
        return MatchFailure(
            "memory-layout", f"how {policy.old} or {policy.new} lies in memory depends on the target", root.owner
        )
    for op in ops_of(buffer):
        if failure := _why_not_update(op, legality):
            return failure
    for alias in buffer.aliases:
        if alias.opaque_use or element_of(alias) != policy.old:
            return MatchFailure(
                "buffer-addressed", f"the buffer {root.name} is also addressed in another way", alias.op
            )
    if isinstance(root.type, Pointer) and (failure := _why_not_scale(buffer, policy)):
        return failure
    return None if constant else why_not_grow_buffer(buffer, policy.old, policy.new, legality.rewriter)


def _why_not_update(op: Operation, legality: Legality) -> Outcome:
    if has_attribute(op, "alignment") and not can_set_integer(op, "alignment"):
        return MatchFailure("alignment", f"the alignment of '{op.name}' is written in a way that cannot be changed", op)
    # A contraction that reads or writes the buffer is checked with its own edge.
    return legality.why_not_take(op) if op.is_protected or op.role is not Role.CONTRACTION else None


def _why_not_scale(buffer: Buffer, policy: Policy) -> Outcome:
    """Why the memory at a pointer cannot be resized. The type does not show a layout, so each access is checked."""
    allocation = buffer.root.op
    assert allocation is not None
    size = allocation.operands[0].op if allocation.operands else None
    if size is None or size.role is not Role.CONSTANT:
        return MatchFailure("dynamic-stack", "the size of the stack allocation is not a constant", allocation)
    for op, _ in (*buffer.reads, *buffer.writes):
        moved = op.results[0] if op.results else op.operands[0]
        if moved.type is None or moved.type.scalar != policy.old:
            return MatchFailure("buffer-addressed", f"'{op.name}' accesses the memory as {moved.type}", op)
    return None


def _bytes(scalar: Type) -> int:
    """The size of a scalar in bytes, or 0 unless that is a power of two."""
    width = number.width if (number := format_of(scalar)) else 0
    return width // 8 if width.bit_count() == 1 else 0


def scaled_alignment(op: Operation, buffer: Buffer, policy: Policy) -> dict[str, int]:
    """An op's new alignment. Offsets scale, so an f16 load with `alignment = 4` becomes an f32 load with 8."""
    if (alignment := integer_attribute(op, "alignment")) is None:
        return {}
    scaled = max(alignment * _bytes(policy.new) // _bytes(policy.old), 1)
    if isinstance(buffer.root.type, Pointer):
        return {"alignment": scaled}
    # A memref's base keeps its alignment, so an access to it cannot claim a larger one than before.
    return {"alignment": min(alignment, scaled) if op.has(Trait.ACCESSES) else max(alignment, _bytes(policy.new))}
