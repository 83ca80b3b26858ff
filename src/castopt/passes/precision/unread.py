"""Erases a buffer whose last read has been forwarded."""

from __future__ import annotations

from castopt.analysis.memory.buffers import Buffer
from castopt.analysis.ops.effects import any_has_effects, written_buffers
from castopt.ir.core import Operation, walk
from castopt.ir.spec import Role, Trait
from castopt.rewrite.rewriter import Rewriter


def erase_if_unread(buffer: Buffer, rewriter: Rewriter) -> None:
    """Erases a buffer once nothing reads it. Dead reads are popped, so it is analysed anew only after the last."""
    rewriter.erase_dead()
    while buffer.reads and not _still_reads(*buffer.reads[-1], buffer, rewriter):
        buffer.reads.pop()
    if not buffer.reads:
        _erase_unread(rewriter.analyses.buffers.analyse(buffer.root), rewriter)


def _still_reads(op: Operation, index: int, buffer: Buffer, rewriter: Rewriter) -> bool:
    if op.erased or (op.role is Role.GENERIC and not op.body.arguments[index].uses):
        return False
    return rewriter.analyses.buffers.root_of(op.operands[index]) is buffer.root


def _erase_unread(buffer: Buffer, rewriter: Rewriter) -> None:
    """Erases a local buffer that nothing reads, with its writes and the loops that they leave empty."""
    writers = [op for op, _ in buffer.writes]
    to_erase = [*writers, *buffer.queries, *(alias.op for alias in reversed(buffer.aliases) if alias.op)]
    is_read = any(
        _still_reads(op, index, buffer, rewriter) or (op, index) not in buffer.writes for op, index in buffer.reads
    )
    does_more = any(len(written_buffers(op)) > 1 or any_has_effects(walk(op.regions)) for op in writers)
    is_needed = any(op.is_protected for op in to_erase) or any(op.results for op in buffer.queries)
    if is_read or does_more or is_needed or not buffer.is_private or any(alias.opaque_use for alias in buffer.aliases):
        return
    loops = [op.parent for op in writers]
    for op in dict.fromkeys(to_erase):
        rewriter.erase(op)
    rewriter.erase_dead()
    for loop in loops:
        while loop and not loop.erased and _is_empty_loop(loop):
            rewriter.erase(loop)
            loop = loop.parent


def _is_empty_loop(op: Operation) -> bool:
    is_empty = all(part.role is Role.YIELD for part in walk(op.regions))
    return op.has(Trait.LOOP) and not op.results and not op.is_protected and is_empty
