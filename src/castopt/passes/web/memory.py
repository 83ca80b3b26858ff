"""When a buffer's element type can change, and the alignments that change with it."""

from __future__ import annotations

from castopt.analysis.buffers import Buffer, element_of
from castopt.ir.core import Operation
from castopt.ir.form import Edit
from castopt.ir.items import integer
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Pointer, Type
from castopt.passes.web.goal import Goal
from castopt.rewrite.rule import Kept, Outcome, protected
from castopt.semantics.formats import format_of


def ops_of(buffer: Buffer) -> list[Operation]:
    """Every op whose text states the buffer's type."""
    definers = (alias.op for alias in buffer.aliases if alias.op)
    accesses = (op for op, _ in (*buffer.reads, *buffer.writes))
    return list(dict.fromkeys((*definers, *accesses, *buffer.queries)))


def why_not_retype(buffer: Buffer, goal: Goal) -> Outcome:
    root = buffer.root
    owner = root.op or (root.block.region.op if root.block else None)
    if buffer.constant and not buffer.constant.is_private:
        return Kept("the global is public, so other modules may read it", buffer.constant.op)
    if not (buffer.constant or (buffer.is_local and goal.flow.through_memory)):
        return Kept(f"the elements pass through the buffer {root.name}, whose type is fixed", owner)
    if buffer.escape:
        return Kept(f"the buffer {root.name} escapes to '{buffer.escape.name}'", buffer.escape)
    if buffer.is_shared:
        return Kept(f"the buffer {root.name} may be in shared memory, which is never widened", owner)
    if not (_bytes(goal.old) and _bytes(goal.new)):
        return Kept(f"how {goal.old} or {goal.new} lies in memory depends on the target", owner)
    for op in (*ops_of(buffer), *([buffer.constant.op] if buffer.constant else [])):
        if op.is_protected:
            return protected(op)
    for alias in buffer.aliases:
        if alias.pin or element_of(alias) != goal.old:
            return Kept(f"the buffer {root.name} is also addressed in another way", alias.op)
    return _why_not_scale(buffer, goal) if isinstance(root.type, Pointer) else None


def _why_not_scale(buffer: Buffer, goal: Goal) -> Outcome:
    """A pointer's type does not show its layout, so each access is checked."""
    allocation = buffer.root.op
    assert allocation is not None
    size = allocation.operands[0].op if allocation.operands else None
    if size is None or size.role is not Role.CONSTANT:
        return Kept("the size of the stack allocation is not a constant", allocation)
    for op, _ in (*buffer.reads, *buffer.writes):
        moved = op.results[0] if op.results else op.operands[0]
        if moved.type is None or moved.type.scalar != goal.old:
            return Kept(f"'{op.name}' accesses the memory as {moved.type}", op)
    return None


def _bytes(scalar: Type) -> int:
    """The size of a scalar, or 0 unless it is a power of two."""
    width = number.width if (number := format_of(scalar)) else 0
    return width // 8 if width.bit_count() == 1 else 0


def alignment_edits(op: Operation, goal: Goal) -> list[Edit]:
    """An address moves in proportion to the size of an element, and its alignment with it."""
    value = op.form.attributes.get("alignment", ())
    alignment, old, new = integer(value), _bytes(goal.old), _bytes(goal.new)
    if alignment is None or value[0].phrase.text != op.form.template:
        return []
    if op.has(Trait.ACCESSES):
        # A memref's base keeps its alignment, so an access to one cannot promise more than it did.
        scaled = max(alignment * new // old, 1)
        alignment = scaled if op.form.spec.dialect == "llvm" else min(alignment, scaled)
    elif op.form.spec.dialect == "llvm":
        alignment = max(alignment * new // old, 1)
    else:
        alignment = max(alignment, new)
    return [(value[0].start, value[0].end, str(alignment))]
