"""Step 1: finds the web around a cast, and what stands in the way of each of its values."""

from __future__ import annotations

from collections.abc import Iterable

from castopt.analysis.cache import Analyses
from castopt.analysis.flow.transfers import Transfer
from castopt.analysis.ops.destinations import empty_behind
from castopt.ir.core import Operation, Pin, Use, Value, may_use
from castopt.ir.reasons import Kept, Outcome, protected
from castopt.ir.spec import Role, Trait
from castopt.ir.types import is_buffer
from castopt.retype import legality, literals, memory
from castopt.retype.goal import Goal
from castopt.retype.plan import Entry, Graph, Input, Node, Reader, Sink
from castopt.rewrite import build, generics
from castopt.rewrite.rewriter import Rewriter

_CLONED_ROLES = (Role.VIEW, Role.SHAPE_CAST, Role.COMMUTING, Role.ARITHMETIC)


def build_graph(cast: Operation, goal: Goal, rewriter: Rewriter) -> Graph:
    return _Builder(cast, goal, rewriter).build()


def set_aside(graph: Graph, reason: Kept, goal: Goal, rewriter: Rewriter) -> None:
    """Let no other web of this round go through one that has failed."""
    known = rewriter.memo(_obstacles).setdefault(goal.key, {})
    known.update((node.values[0], reason) for node in graph.nodes if node.transfer and not node.obstacle)


def _obstacles(_: Analyses) -> dict[object, dict[Value, Kept]]:
    """The values that stopped a plan this round, so that a buffer with many readers is looked at once."""
    return {}


class _Builder:
    def __init__(self, cast: Operation, goal: Goal, rewriter: Rewriter) -> None:
        self._cast, self._goal, self._flow, self._rewriter = cast, goal, goal.flow, rewriter
        self._known_obstacles = rewriter.memo(_obstacles).setdefault(goal.key, {})
        self._nodes: dict[Value, Node] = {}
        self._unexplored: list[Node] = []
        self._refused: dict[Operation, Kept] = {}

    def build(self) -> Graph:
        goal, cast = self._goal, self._cast
        first, *others = map(self._node, goal.starts(cast))
        while self._unexplored:
            node = self._unexplored.pop()
            node.obstacle = self._known_obstacles.get(node.values[0]) or self._explore(node)
            if node.obstacle:
                self._known_obstacles[node.values[0]] = node.obstacle
            else:
                self._add_readers(node)
        if first.obstacle and not others:
            self._refused[cast] = first.obstacle
        return Graph(list(self._nodes.values()), first if goal.starts_at_cast else None, self._refused)

    def _node(self, value: Value) -> Node:
        value = self._flow.node(value)
        transfer = None if self._is_memory(value) else self._flow.into(value)
        key = transfer.targets[0] if transfer else value
        if key not in self._nodes:
            self._nodes[key] = Node(list(transfer.targets) if transfer else [value], transfer)
            self._unexplored.append(self._nodes[key])
        return self._nodes[key]

    def _is_memory(self, value: Value) -> bool:
        return self._goal.is_of_elements and is_buffer(value.type)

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
            node.can_clone = not goal.moves_casts and _can_clone(node.transfer)
            return self._add_inputs(node, node.transfer)
        if value.op is None:
            return Kept("arrives", f"some of the elements arrive as {goal.old}, in the argument {value.name}", op)
        node.can_clone = True
        if goal.is_cast(op):
            node.cast = op
            return goal.why_not_skip(op) or _why_no_new_use(op)
        if op.role not in (Role.CONSTANT, Role.EMPTY) or not goal.is_of_elements:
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
        goal = self._goal
        if kept := legality.why_not_retype(transfer, goal) or goal.why_not_carry(transfer):
            return kept
        # A tensor that is written into takes part only if no empty one can stand for it.
        tied = transfer.blanks if transfer.blanks and not _has_stand_in(transfer) else ()
        if tied and not transfer.op.has(Trait.STRUCTURED):
            reason = f"'{transfer.op.name}' writes into a tensor for which no empty one of another type can stand"
            return Kept("no-destination", reason, transfer.op)
        for use in (*transfer.sources, *tied):
            entry = Entry.NEVER if use in tied else goal.entry(transfer, use)
            source = None if entry > Entry.IF_NEEDED else self._node(use[0].operands[use[1]])
            node.inputs.append(Input(use, source, entry))
        return None

    def _add_readers(self, node: Node) -> None:
        first, cast = node.values[0], self._cast
        if node.buffer:
            self._add_uses(node, first, node.buffer.reads)
        elif len(first.uses) > 1 and node.can_clone and _is_cheap_to_clone(first):
            # Following its other users would join webs that have nothing else in common.
            node.is_apart = True
            self._add_uses(node, first, [(cast, 0)] if cast.operands[0] is first else [])
        else:
            for value in node.values:
                self._add_uses(node, value, value.uses)

    def _add_uses(self, node: Node, value: Value, uses: Iterable[Use]) -> None:
        goal = self._goal
        if value.pin and (kept := self._rewriter.why_not_replace(value)):
            node.readers.append(Reader(value, (self._cast, -1), kept))
        for use in uses:
            op, index = use
            if op.is_protected:
                node.readers.append(Reader(value, use, protected(op)))
            elif index == 0 and goal.is_cast(op):
                self._add_sink(node, value, op)
            elif not goal.is_indifferent(use):
                node.readers.append(Reader(value, use, self._reader(use)))

    def _reader(self, use: Use) -> Node | Kept:
        goal, transfer = self._goal, self._flow.taking(use)
        if transfer and goal.has_old_type(transfer.targets[0]) and goal.entry(transfer, use) <= Entry.IF_NEEDED:
            return self._node(transfer.targets[0])
        return Kept("used", f"'{use[0].name}' uses the elements as {goal.old}", use[0])

    def _add_sink(self, node: Node, value: Value, cast: Operation) -> None:
        fold = legality.why_not_reach(value, cast) or self._goal.fold(cast)
        if not isinstance(fold, Kept) and fold.spelling is None:
            fold = self._rewriter.why_not_replace(cast.result) or fold
        if isinstance(fold, Kept):
            self._refused[cast] = fold.blaming(cast)
            node.readers.append(Reader(value, (cast, 0), self._refused[cast]))
        else:
            node.sinks.append(Sink(value, cast, fold))


def _why_no_new_use(cast: Operation) -> Outcome:
    source = cast.operands[0]
    if may_use(cast, source):
        return None
    return Kept("pinned", f"{source.name} is used before it is defined, so it gets no new use", cast)


def _can_clone(transfer: Transfer) -> bool:
    op = transfer.op
    if transfer.role is not Role.GENERIC:
        return transfer.role in _CLONED_ROLES and (not op.regions or op.has_implied_body)
    # An output that the body reads is computed from itself.
    argument = transfer.targets[0]
    return generics.can_grow(op) and (argument.index < op.input_count or not argument.uses)


def _has_stand_in(transfer: Transfer) -> bool:
    """A Rock kernel writes through a view of its destination, so only a plain one can be swapped."""
    result = transfer.targets[-1]
    if transfer.op.has(Trait.PADS) and transfer.op.destination is None:
        return True  # any number can stand for a padding that is never read
    return build.can_make_empty(result) if transfer.op.has(Trait.STRUCTURED) else empty_behind(result) is not None


def _is_cheap_to_clone(value: Value) -> bool:
    """A splat, an empty tensor, or a tensor filled with a constant."""
    op = value.op
    filler = op.operands[0].op if op and op.has(Trait.FILL) else op
    return filler is not None and filler.role in (Role.CONSTANT, Role.EMPTY)
