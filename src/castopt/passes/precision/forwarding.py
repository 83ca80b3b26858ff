"""Reads a wide value that still exists in place of a narrow copy of it in a buffer."""

from typing import NamedTuple

from castopt.analysis.buffers import Buffer
from castopt.analysis.casts import Cast, as_cast
from castopt.analysis.effects import Order, Timeline, has_unknown_effects, written_buffers
from castopt.analysis.structured import as_generic
from castopt.ir.core import Operation, Value, may_use, producer
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Shaped, is_buffer, is_memref
from castopt.passes import flows
from castopt.passes.folds import Fold, apply_fold
from castopt.passes.precision.policy import fold_onto, is_narrowing, why_keep_narrowing, why_keep_widening
from castopt.passes.precision.unread import erase_if_unread
from castopt.passes.web import generics
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import Kept, Outcome


class _Memory:
    """When each buffer is written, as of the start of a round. Forwarding adds no write."""

    def __init__(self, rewriter: Rewriter) -> None:
        self._ops = rewriter.module.ops()
        self._buffers = rewriter.analysis(flows.buffers)
        self._known: dict[Value, tuple[Buffer, Timeline]] = {}
        self._elsewhere: Timeline | None = None
        self.order = Order(self._ops)

    def buffer(self, alias: Value) -> Buffer:
        return self._entry(alias)[0]

    def writes(self, alias: Value) -> Timeline:
        """The ops that may write or free the memory behind a value."""
        buffer, writes = self._entry(alias)
        if buffer.is_private:
            return writes
        if self._elsewhere is None:
            self._elsewhere = self.order.sorted(op for op in self._ops if not op.erased and self._writes_elsewhere(op))
        return self._elsewhere

    def _writes_elsewhere(self, op: Operation) -> bool:
        return has_unknown_effects(op) or any(not self.buffer(value).is_private for value in written_buffers(op))

    def _entry(self, alias: Value) -> tuple[Buffer, Timeline]:
        root = self._buffers.root_of(alias)
        if root not in self._known:
            buffer = self._buffers.analyse(root)
            frees = (op for op in buffer.queries if op.has(Trait.FREES))
            self._known[root] = buffer, self.order.sorted([*(op for op, _ in buffer.writes), *frees])
        return self._known[root]


class _Access(NamedTuple):
    """A load or a store of one value, or a generic's argument or yield."""

    op: Operation
    operand: int  # of the buffer among the operands

    @property
    def alias(self) -> Value:
        return self.op.operands[self.operand]

    @property
    def address(self) -> tuple[object, ...]:
        """Equal for accesses to the same element of buffers with one shape."""
        indexing = [item.text for item in self.op.form.items if item.type == "SQUARE"]
        indexing += [item.resolved().text for item in self.op.form.attributes.get("map", ())]
        return (self.op.form.spec.dialect, *indexing, *self.op.operands[self.operand + 1 :])

    @property
    def is_plain(self) -> bool:
        """False for a transfer, which may mask, pad and permute."""
        return self.op.role is Role.VIEW and not self.op.has(Trait.STRUCTURED) and "transfer" not in self.op.name


def read_wide_source(widening: Cast, rewriter: Rewriter) -> Outcome:
    """Declines in silence: the rule that would widen the buffer has already said what stands in the way."""
    read = _read_of(widening.source, widening.op)
    root = rewriter.analysis(flows.buffers).root_of(read.alias).op if read else None
    if read is None or root is None or root.role is not Role.ALLOC or why_keep_widening(widening, rewriter):
        return None
    memory = rewriter.analysis(_Memory)
    buffer = memory.buffer(read.alias)
    writer = memory.writes(read.alias).last_before(memory.order.places.get(read.op, 0)) if buffer.is_private else None
    stored = _stored_narrowing(writer, buffer, memory) if writer and not writer.erased else None
    if stored is None or why_keep_narrowing(stored[1], rewriter) or stored[0].op.fence is not widening.op.fence:
        return None
    write, narrowing = stored
    first, last = _side_by_side(write.op, read.op)
    span = memory.order.span(first, last) if first is not last and first.block is last.block else None
    if span is None or memory.writes(read.alias).first_within(span, ignoring=write.op):
        return None
    fold = fold_onto(narrowing.source_type, narrowing.op, widening, rewriter)
    if (
        isinstance(fold, Kept)
        or narrowing.result_type != widening.source_type
        or rewriter.why_not_replace(widening.result)
    ):
        return None
    if first is write.op and _is_same_place(write, read) and may_use(widening.op, narrowing.source):
        _finish(fold, widening, narrowing.source, buffer, rewriter)
        return None
    wide = _copied_buffer(write, narrowing, first, buffer)
    if wide is None or not may_use(read.op, wide) or (views := _views_between(write.alias, read, wide)) is None:
        return None
    if clobber := memory.writes(wide).first_within(span):
        earlier = rewriter.ledger.kept.get(widening.op)
        reason = f"'{clobber.name}' may change the wide buffer {wide.name} before it could be read instead"
        return Kept(f"{earlier.reason.partition('; ')[0]}; {reason}" if earlier else reason, clobber)
    if read.op.role is not Role.GENERIC or generics.can_grow(read.op):
        _finish(fold, widening, _read_instead(read, views, wide, widening, rewriter), buffer, rewriter)
    return None


def _read_of(value: Value, user: Operation) -> _Access | None:
    op = producer(value, user)
    if op is None and value.block and (generic := as_generic(value.block.region.op)):
        read = _Access(generic.op, value.index) if value.index < generic.input_count else None
    else:
        read = _Access(op, 0) if op and op.has(Trait.ACCESSES) and _Access(op, 0).is_plain else None
    return read if read and is_buffer(read.alias.type) and not read.op.is_protected else None


def _stored_narrowing(writer: Operation, buffer: Buffer, memory: _Memory) -> tuple[_Access, Cast] | None:
    places = [index for index, value in enumerate(writer.operands) if is_buffer(value.type)]
    written = [index for index in places if memory.buffer(writer.operands[index]) is buffer]
    if len(written) != 1 or writer.is_protected:
        return None
    write, generic = _Access(writer, written[0]), as_generic(writer)
    if generic:
        value = generic.terminator.operands[write.operand - generic.input_count]
    elif write.is_plain and writer.form.data == [0]:
        value = writer.operands[0]
    else:
        return None
    cast = as_cast(producer(value, writer))
    return (write, cast) if cast and is_narrowing(cast) and cast.changes_only_elements else None


def _side_by_side(first: Operation, second: Operation) -> tuple[Operation, Operation]:
    """The ops around these two that are in one block, if there are any."""
    around_first = {}
    op: Operation | None = first
    while op:
        around_first[op.block], op = op, op.parent
    while second.block not in around_first and second.parent:
        second = second.parent
    return around_first.get(second.block, first), second


def _is_same_place(write: _Access, read: _Access) -> bool:
    pointers = write.alias.op, read.alias.op
    same_alias = write.alias is read.alias or (
        pointers[0] is not None
        and pointers[1] is not None
        and pointers[0].has(Trait.ALIASES)
        and (pointers[0].form, pointers[0].operands) == (pointers[1].form, pointers[1].operands)
    )
    return write.is_plain and read.is_plain and same_alias and write.address == read.address


def _copied_buffer(write: _Access, narrowing: Cast, outermost: Operation, buffer: Buffer) -> Value | None:
    """The wide buffer that each element written here was narrowed from, at the same indices."""
    source = _read_of(narrowing.source, narrowing.op)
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
    is_copy = source.is_plain and source.address == write.address and len(shapes) == 2 and shapes[0] == shapes[1]
    return wide if is_fresh and in_loop and is_copy and _is_visible(wide, outermost, buffer) else None


def _is_visible(wide: Value, outermost: Operation, buffer: Buffer) -> bool:
    """Whether a buffer is defined outside the loop, and is the same for all threads that share the narrow one."""
    owner = wide.home.region.op if wide.home else None
    if buffer.is_shared:
        is_argument = wide.op is None and owner is not None and owner.role is Role.FUNCTION
        return is_argument and isinstance(wide.type, Shaped) and wide.type.container.space in ("", "1", "global")
    while owner and owner is not outermost:
        owner = owner.parent
    return owner is None


def _views_between(written: Value, access: _Access, wide: Value) -> list[Operation] | None:
    """The views that lead from the written alias to the one that is read, if they apply to the wide buffer too."""
    views: list[Operation] = []
    read = access.alias
    while read is not written:
        if read.op is None or not read.op.has(Trait.ALIASES) or read.op.is_protected:
            return None
        views.insert(0, read.op)
        read = read.op.operands[0]
    same_layout = written.known_type.with_scalar(wide.known_type.scalar) == wide.type
    takes_any_layout = access.op.role is Role.GENERIC or access.op.has(Trait.ANY_SHAPE)
    return views if same_layout or (takes_any_layout and not views) else None


def _read_instead(read: _Access, views: list[Operation], wide: Value, widening: Cast, rewriter: Rewriter) -> Value:
    scalar = wide.known_type.scalar
    for op in views if read.op.role is Role.GENERIC else (*views, read.op):
        copy = rewriter.clone(op, scalar.text, before=read.op)
        rewriter.set_operand(copy, 0, wide)
        wide = copy.result
        wide.type = wide.known_type.with_scalar(scalar)
        rewriter.restate_types(copy)
    if read.op.role is not Role.GENERIC:
        return wide
    if len(widening.source.uses) > 1:
        return generics.add_input(read.op, read.operand, wide, rewriter)
    rewriter.set_operand(read.op, read.operand, wide)
    widening.source.type = widening.source_type.with_scalar(scalar)
    for op in filter(None, (read.op, read.op.body.label)):
        rewriter.restate_types(op)
    return widening.source


def _finish(fold: Fold, widening: Cast, wide: Value, buffer: Buffer, rewriter: Rewriter) -> None:
    apply_fold(fold, widening, wide, rewriter)
    erase_if_unread(buffer, rewriter)
