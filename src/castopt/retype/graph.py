"""Step 1: finds the web around a cast, and what stands in the way of each of its values."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from castopt.analysis.flow.transfers import Transfer
from castopt.analysis.ops.destinations import empty_behind
from castopt.ir.core import Operation, Pin, Use, Value, may_use
from castopt.ir.reasons import Kept, Outcome, gets_no_new_use, protected
from castopt.ir.spec import Role, Trait
from castopt.ir.types import is_buffer
from castopt.retype import casts, legality, literals, memory
from castopt.retype.goal import Goal, needed_by
from castopt.retype.plan import Entry, Graph, Input, NewCast, Node, Reader, Sink
from castopt.rewrite import build, generics
from castopt.rewrite.rewriter import Prepared

_CLONED_ROLES = (Role.VIEW, Role.SHAPE_CAST, Role.COMMUTING, Role.ARITHMETIC)


def build_graph(op: Operation, starts: Sequence[Value], goal: Goal, known_obstacles: dict[Value, Kept]) -> Graph:
    """The obstacles that it finds are added to the known ones."""
    return _Builder(op, goal, known_obstacles).build(starts)


class _Builder:
    def __init__(self, op: Operation, goal: Goal, known_obstacles: dict[Value, Kept]) -> None:
        self._op, self._goal, self._flow, self._rewriter = op, goal, goal.flow, goal.rewriter
        self._known_obstacles = known_obstacles
        self._nodes: dict[Value, Node] = {}
        self._unexplored: list[Node] = []
        self._refused: dict[Operation, Kept] = {}
        self._casts_in: dict[Value, NewCast] = {}
        self._edits: dict[Operation, Prepared] = {}

    def build(self, starts: Sequence[Value]) -> Graph:
        first, *others = map(self._node, starts)
        while self._unexplored:
            node = self._unexplored.pop()
            node.obstacle = self._known_obstacles.get(node.values[0]) or self._explore(node)
            if node.obstacle:
                self._known_obstacles[node.values[0]] = node.obstacle
            else:
                self._add_readers(node)
        if first.obstacle and not others:
            self._refused[self._op] = first.obstacle
        start = first if starts[0] in self._op.results else None
        return Graph(list(self._nodes.values()), start, self._refused, self._casts_in, self._edits)

    def _node(self, value: Value) -> Node:
        value = self._flow.node(value)
        transfer = None if self._is_memory(value) else self._flow.into(value)
        key = transfer.targets[0] if transfer else value
        if key not in self._nodes:
            self._nodes[key] = Node(list(transfer.targets) if transfer else [value], transfer)
            self._unexplored.append(self._nodes[key])
        return self._nodes[key]

    def _is_memory(self, value: Value) -> bool:
        return self._flow.is_of_elements and is_buffer(value.type)

    def _explore(self, node: Node) -> Outcome:
        value, goal = node.values[0], self._goal
        if self._is_memory(value):
            return self._explore_buffer(node)
        op = value.owner
        if op is not None and op.is_protected:
            return protected(op)
        if op is None or any(member.pin is Pin.FROZEN for member in node.values):
            return Kept("pinned", f"{value.name} is defined or used in a way that is not understood", op)
        if node.transfer:
            node.can_clone = goal.clones_ops and _can_clone(node.transfer)
            return self._add_inputs(node, node.transfer)
        if value.op is None:
            return Kept("arrives", f"some of the elements arrive as {goal.old}, in the argument {value.name}", op)
        node.can_clone = True
        if self._flow.is_cast(op):
            node.cast = op
            return casts.why_not_skip(op, goal) or _why_no_new_use(op)
        if op.role not in (Role.CONSTANT, Role.EMPTY) or not self._flow.is_of_elements:
            return Kept("computed", f"some of the elements are computed in {goal.old} by '{op.name}'", op)
        node.can_clone = op.role is Role.EMPTY or literals.may_clone(op, goal)
        return legality.why_not_take(op, goal) or (
            None if op.role is Role.EMPTY else literals.why_not_convert(op, goal)
        )

    def _explore_buffer(self, node: Node) -> Outcome:
        node.buffer = buffer = self._flow.buffers.analyse(node.values[0])
        if kept := memory.why_not_retype(buffer, self._goal):
            return kept
        if buffer.constant:
            return literals.why_not_convert(buffer.constant.op, self._goal)
        for writer, transfer in self._flow.writes(buffer):
            if transfer is None:
                return Kept("computed", f"'{writer.name}' writes {self._goal.old} values to the buffer", writer)
            if kept := self._add_inputs(node, transfer):
                return kept
        return None

    def _add_inputs(self, node: Node, transfer: Transfer) -> Outcome:
        carried = legality.why_not_retype(transfer, self._goal) or self._goal.carry(transfer)
        if isinstance(carried, Kept):
            return carried
        if carried:
            self._edits[transfer.op] = carried
        # An `outs` tensor whose contents are ignored joins the web only if a new empty tensor cannot replace it.
        tied = transfer.blanks if transfer.blanks and not _has_stand_in(transfer) else ()
        if tied and not transfer.op.has(Trait.STRUCTURED):
            reason = f"'{transfer.op.name}' writes into a tensor for which no empty one of another type can stand"
            return Kept("no-destination", reason, transfer.op)
        for use in (*transfer.sources, *tied):
            entry = Entry.NEVER if use in tied else self._entry(use, transfer)
            source = None if entry > Entry.IF_NEEDED else self._node(use[0].operands[use[1]])
            node.inputs.append(Input(use, source, entry))
        return None

    def _entry(self, use: Use, transfer: Transfer) -> Entry:
        value = use[0].operands[use[1]]
        if (cast := self._goal.cast_in(value, use, transfer)) is None:
            return Entry.NEVER
        self._casts_in[value] = cast
        return cast.entry

    def _add_readers(self, node: Node) -> None:
        first, op = node.values[0], self._op
        if node.buffer:
            self._add_uses(node, first, node.buffer.reads)
        elif len(first.uses) > 1 and node.can_clone and _is_cheap_to_clone(first):
            # Following its other users would join webs that have nothing else in common.
            node.is_apart = True
            self._add_uses(node, first, [(op, 0)] if op.operands[0] is first else [])
        else:
            for value in node.values:
                self._add_uses(node, value, value.uses)

    def _add_uses(self, node: Node, value: Value, uses: Iterable[Use]) -> None:
        goal = self._goal
        if value.pin and (kept := self._rewriter.why_not_replace(value)):
            node.readers.append(Reader(value, (self._op, -1), kept))
        for use in uses:
            op, index = use
            if op.is_protected:
                node.readers.append(Reader(value, use, protected(op)))
            elif index == 0 and self._flow.is_cast(op):
                self._add_sink(node, value, op)
            elif not goal.takes_either_type(use):
                node.readers.append(Reader(value, use, self._reader(use)))

    def _reader(self, use: Use) -> Node | Kept:
        old, transfer = self._goal.old, self._flow.taking(use)
        if (
            transfer
            and self._flow.type_of(transfer.targets[0]) == old
            and self._entry(use, transfer) <= Entry.IF_NEEDED
        ):
            return self._node(transfer.targets[0])
        return needed_by(use[0], old)

    def _add_sink(self, node: Node, value: Value, cast: Operation) -> None:
        fold = legality.why_not_reach(value, cast) or casts.fold(cast, self._goal)
        if not isinstance(fold, Kept) and fold.spelling is None:
            fold = self._rewriter.why_not_replace(cast.result) or fold
        if isinstance(fold, Kept):
            self._refused[cast] = fold.blaming(cast)
            node.readers.append(Reader(value, (cast, 0), self._refused[cast]))
        else:
            node.sinks.append(Sink(value, cast, fold))


def _why_no_new_use(cast: Operation) -> Outcome:
    source = cast.operands[0]
    return None if may_use(cast, source) else gets_no_new_use(source, cast)


def _can_clone(transfer: Transfer) -> bool:
    op = transfer.op
    if transfer.role is not Role.GENERIC:
        return transfer.role in _CLONED_ROLES and (not op.regions or op.has_implied_body)
    # An output that the body reads is an accumulator, which a second result could not share.
    argument = transfer.targets[0]
    return generics.can_grow(op) and (argument.index < op.input_count or not argument.uses)


def _has_stand_in(transfer: Transfer) -> bool:
    """Whether a new value can replace the blanks. Not for a Rock kernel that writes through a view of its own."""
    result = transfer.targets[-1]
    if transfer.op.has(Trait.PADS) and transfer.op.destination is None:
        return True  # any number can stand for a padding that is never read
    return build.can_make_empty(result) if transfer.op.has(Trait.STRUCTURED) else empty_behind(result) is not None


def _is_cheap_to_clone(value: Value) -> bool:
    """A splat, an empty tensor, or a tensor filled with a constant."""
    op = value.op
    filler = op.operands[0].op if op and op.has(Trait.FILL) else op
    return filler is not None and filler.role in (Role.CONSTANT, Role.EMPTY)
