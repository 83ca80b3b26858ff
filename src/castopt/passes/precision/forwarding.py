"""Reads a wide value that still exists in place of a narrow copy of it in a buffer."""

from __future__ import annotations

from typing import NamedTuple

from castopt.analysis.memory.accesses import Access, read_of
from castopt.analysis.memory.buffers import Buffer, is_global_memory
from castopt.analysis.memory.model import Memory
from castopt.analysis.memory.order import ancestors_in_one_block
from castopt.analysis.ops.casts import Cast, as_cast
from castopt.analysis.ops.effects import has_unknown_effects
from castopt.analysis.ops.structured import as_generic
from castopt.analysis.rounding.question import Rounding
from castopt.dialects.targets import why_not_give
from castopt.ir.attributes import has_attribute
from castopt.ir.core import Operation, Value, may_use, producer
from castopt.ir.reasons import MatchFailure, Outcome
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Shaped, is_buffer, is_memref
from castopt.passes.folds import apply_fold
from castopt.passes.precision.round_trips import fold_onto, why_keep_narrowing, why_keep_widening
from castopt.passes.precision.unread import erase_if_unread
from castopt.passes.precision.vetoes import objection
from castopt.rewrite import generics
from castopt.rewrite.options import TARGET
from castopt.rewrite.rewriter import Rewriter

_FARTHEST_OVERWRITE = 64  # This many ops after a store are searched for the next store to its place.


class _Copy(NamedTuple):
    """The last write before a read, which stored a narrowed value."""

    write: Access
    narrowing: Cast
    outermost: Operation  # the write, or the op around it that is in one block with the read
    span: range  # the positions from that op to the read


def read_wide_source(widening: Cast, rewriter: Rewriter) -> Outcome:
    """Forwards a wide value to a widened load. It seldom gives a reason, as the rule that widens buffers has."""
    read = read_of(widening.source, widening.op)
    if read is None or why_keep_widening(widening, rewriter):
        return None
    memory = rewriter.analyses.memory
    buffer, copy = memory.buffer(read.alias), _last_copy(read, memory)
    if copy is None or not _are_a_round_trip(copy.narrowing, widening, rewriter):
        return None
    fold = fold_onto(copy.narrowing.source_type, copy.narrowing.op, widening, rewriter)
    is_direct = (
        copy.outermost is copy.write.op
        and copy.write.has_place_of(read)
        and may_use(widening.op, copy.narrowing.source)
    )
    if not (is_direct or buffer.is_private):
        return None
    wide = None if is_direct else _copied_buffer(copy.write, copy.narrowing, copy.outermost, buffer)
    views = _views_between(copy.write.alias, read, wide) if wide and _may_read(read, wide) else None
    if wide and any(
        why_not_give(op, wide.known_type.scalar, rewriter.option(TARGET)) for op in (*(views or ()), read.op)
    ):
        return None
    if isinstance(fold, MatchFailure) or (not is_direct and views is None):
        return None
    if wide and (clobber := memory.changes(wide).first_within(copy.span)):
        return _clobbered(wide, clobber, rewriter.history.failures.get(widening.op))
    others = None if buffer.is_private else _accessed_until_overwritten(copy.write, read, memory)
    carriers = copy.narrowing.result, memory.read_by(read.op, read.alias), widening.source
    rounding = Rounding(
        [(widening.op, 0)], [copy.narrowing.op], carriers, erased=() if others is None else [(copy.write.op, 0)]
    )
    if widening.conversion.is_float and (found := objection(rounding, rewriter)):
        return found.failure
    rewriter.announce([] if fold.spelling else [widening.op])
    source = _read_instead(read, views or [], wide, widening, rewriter) if wide else copy.narrowing.source
    apply_fold(fold, widening, source, rewriter)
    if others is not None and all(memory.buffer(other).is_private for other in others):  # An argument may alias.
        rewriter.erase(copy.write.op)
    elif buffer.is_private:
        erase_if_unread(buffer, rewriter)
    return None


def _accessed_until_overwritten(write: Access, read: Access, memory: Memory) -> list[Value] | None:
    """The other buffers that are accessed before the same place is written again. None unless only `read` sees it."""
    if read.op.block is not write.op.block or len(read.op.result.uses) > 1:
        return None
    op, others = write.op, list[Value]()
    for _ in range(_FARTHEST_OVERWRITE):
        if op.next is None or (op := op.next).regions or has_unknown_effects(op):
            return None
        if op is read.op or op.has(Trait.ALIASES):
            continue
        buffers = [value for value in op.operands if is_buffer(value.type)]
        if any(memory.group(buffer) is memory.group(write.alias) for buffer in buffers):
            is_store = op.destination == 1 and op.operands[0].type == write.op.operands[0].type
            return others if is_store and write.has_place_of(Access(op, 1)) else None
        others += buffers
    return None


def _last_copy(read: Access, memory: Memory) -> _Copy | None:
    buffer, changes = memory.buffer(read.alias), memory.changes(read.alias)
    writer = changes.last_before(memory.program_order.position(read.op))
    stored = _stored_narrowing(writer, buffer, memory) if writer and not writer.erased else None
    if stored is None or stored[0].op.isolated_region is not read.op.isolated_region:
        return None
    first, last = ancestors_in_one_block(stored[0].op, read.op)
    span = memory.program_order.span(first, last) if first is not last and first.block is last.block else None
    if span is None or changes.first_within(span, ignoring=stored[0].op):
        return None
    return _Copy(*stored, first, span)


def _are_a_round_trip(narrowing: Cast, widening: Cast, rewriter: Rewriter) -> bool:
    if narrowing.result_type != widening.source_type or narrowing.op.isolated_region is not widening.op.isolated_region:
        return False
    return not (why_keep_narrowing(narrowing, rewriter) or rewriter.why_not_replace(widening.result))


def _may_read(read: Access, wide: Value) -> bool:
    can_be_added = read.op.role is not Role.GENERIC or generics.can_grow(read.op)
    if has_attribute(read.op, "alignment") or read.op.has(Trait.PADS):
        return False  # An alignment or a padding value holds only for the narrow buffer.
    return can_be_added and may_use(read.op, wide)


def _clobbered(wide: Value, clobber: Operation, earlier: Outcome) -> MatchFailure:
    reason = f"'{clobber.name}' may change the wide buffer {wide.name} before it could be read instead"
    return MatchFailure("overwritten", f"{earlier.reason}; {reason}" if earlier else reason, clobber)


def _stored_narrowing(writer: Operation, buffer: Buffer, memory: Memory) -> tuple[Access, Cast] | None:
    places = [index for index, value in enumerate(writer.operands) if is_buffer(value.type)]
    written = [index for index in places if memory.buffer(writer.operands[index]) is buffer]
    if len(written) != 1 or writer.is_protected:
        return None
    write, generic = Access(writer, written[0]), as_generic(writer)
    if generic:
        value = generic.terminator.operands[write.operand - generic.input_count]
    elif write.moves_every_element and list(writer.data) == [0]:
        value = writer.operands[0]
    else:
        return None
    cast = as_cast(producer(value, writer))
    return (write, cast) if cast and cast.is_narrowing and cast.changes_only_elements else None


def _copied_buffer(write: Access, narrowing: Cast, outermost: Operation, buffer: Buffer) -> Value | None:
    """The wide buffer that each element written here was narrowed from, at the same indices."""
    source = read_of(narrowing.source, narrowing.op)
    if source is None or not is_memref(write.alias.type) or not is_memref(source.alias.type):
        return None
    wide = source.alias
    if generic := as_generic(write.op):
        is_copy = generic.copied_input(write.operand - generic.input_count, narrowing.source) is wide
        return wide if is_copy and outermost is write.op else None
    # A loop may skip elements. That is harmless in a fresh buffer that nothing else writes: they are undefined.
    is_fresh = len(buffer.writes) == 1 and buffer.root.home is outermost.block and write.alias is buffer.root
    in_loop = outermost is not write.op and source.op.block is write.op.block
    shapes = [type_.shape for type_ in (wide.type, write.alias.type) if isinstance(type_, Shaped) and type_.is_static]
    is_copy = (
        source.is_plain
        and write.is_plain
        and source.address == write.address
        and len(shapes) == 2
        and shapes[0] == shapes[1]
    )
    return wide if is_fresh and in_loop and is_copy and _is_visible(wide, outermost, buffer) else None


def _is_visible(wide: Value, outermost: Operation, buffer: Buffer) -> bool:
    """Whether `wide` is defined outside the loop, and is the same for all threads that share the narrow buffer."""
    owner = wide.home.region.op if wide.home else None
    if buffer.is_shared:
        is_argument = wide.op is None and owner is not None and owner.role is Role.FUNCTION
        return is_argument and isinstance(wide.type, Shaped) and is_global_memory(wide.type)
    while owner and owner is not outermost:
        owner = owner.parent
    return owner is None


def _views_between(written: Value, access: Access, wide: Value) -> list[Operation] | None:
    """The views that lead from the written alias to the one that is read, if they apply to the wide buffer too."""
    views: list[Operation] = []
    read = access.alias
    while read is not written:
        if read.op is None or not _is_plain_view(read.op):
            return None
        views.insert(0, read.op)
        read = read.op.operands[0]
    same_layout = written.known_type.with_scalar(wide.known_type.scalar) == wide.type
    takes_any_layout = access.op.role is Role.GENERIC or access.op.has(Trait.ANY_SHAPE)
    return views if same_layout or (takes_any_layout and not views) else None


def _is_plain_view(op: Operation) -> bool:
    """Whether an op is a view that stays inside its operand, and may be cloned."""
    return op.has(Trait.ALIASES) and not op.has(Trait.REINTERPRETS) and not op.is_protected


def _read_instead(read: Access, views: list[Operation], wide: Value, widening: Cast, rewriter: Rewriter) -> Value:
    scalar = wide.known_type.scalar
    for op in views if read.op.role is Role.GENERIC else (*views, read.op):
        copy = rewriter.clone(op, scalar, before=read.op)
        rewriter.set_operand(copy, 0, wide)
        wide = copy.result
        rewriter.set_type(wide, wide.known_type.with_scalar(scalar))
    if read.op.role is not Role.GENERIC:
        return wide
    if len(widening.source.uses) > 1:
        return generics.add_input(read.op, read.operand, wide, rewriter)
    rewriter.set_operand(read.op, read.operand, wide)
    rewriter.set_type(widening.source, widening.source_type.with_scalar(scalar))
    return widening.source
