"""Finds the values to which a new type could spread from one place, and what stands in the way of each."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from castopt.analysis.flow.edges import Edge
from castopt.analysis.flow.sums import why_contraction_needs
from castopt.analysis.memory.buffers import Buffer
from castopt.analysis.ops.casts import as_cast
from castopt.analysis.ops.destinations import empty_upstream
from castopt.ir.core import OpaqueUse, Operation, Use, Value, may_use
from castopt.ir.reasons import MatchFailure, Outcome, gets_no_new_use, protected
from castopt.ir.spec import Role, Trait
from castopt.ir.types import is_buffer
from castopt.retype import literals, memory
from castopt.retype.legality import Legality, why_not_reach
from castopt.retype.policy import GONE, Fold, Policy, needed_by
from castopt.rewrite import build, generics
from castopt.rewrite.casts import Caster
from castopt.rewrite.rewriter import Prepared, Rewriter

Start = Value | Edge
Obstacles = dict[Value | Use, MatchFailure]


class Node:
    """Values that must share a type: the targets of one edge, a buffer, a constant, or the result of a cast.

    An op that only reads its operands, as a comparison does, is a node with no values.
    """

    def __init__(self, key: Value | Use, values: list[Value], edge: Edge | None) -> None:
        self.key, self.values, self.edge = key, values, edge
        self.buffer: Buffer | None = None
        self.cast: Operation | None = None  # the cast that defines the value
        self.fold = GONE  # what turns the operand of that cast into the value in the new type
        self.obstacle: Outcome = None  # why it cannot have the new type, whatever the other nodes do
        self.edit: Prepared | None = None  # an edit that its op needs besides the new type
        self.can_clone = False
        self.inputs: list[Input] = []
        self.readers: list[Reader] = []
        self.sinks: list[Sink] = []


class Input(NamedTuple):
    use: Use
    node: Node
    caster: Caster | None  # casts the operand if `node` keeps the old type


class Reader(NamedTuple):
    value: Value
    node: Node | MatchFailure  # the node that the elements go to, or why the user needs the old type


class Sink(NamedTuple):
    """A cast of one of the values, which folds if that gets the new type."""

    value: Value
    cast: Operation
    fold: Fold


class Graph:
    """The nodes that are reachable from `starts`, for a rule that was applied to `op`. Adds to `obstacles`.

    Without an op, the rule was applied to the whole module, and wants the new type at all of `starts`.
    """

    def __init__(
        self, op: Operation | None, starts: Sequence[Start], policy: Policy, rewriter: Rewriter, obstacles: Obstacles
    ) -> None:
        self.op, self.policy, self.rewriter = op, policy, rewriter
        self.legality = Legality(policy, rewriter)
        self.nodes: list[Node] = []
        self.refused: dict[Operation, MatchFailure] = {}  # the casts of its values that cannot fold
        self._flow, self._by_key = policy.flow, dict[Value | Use, Node]()
        self.starts = [self._node(start) for start in starts]
        for node in self.nodes:  # grows as nodes are found
            node.obstacle = obstacles.get(node.key) or self._explore(node)
            if node.obstacle:
                obstacles[node.key] = node.obstacle
            else:
                self._add_readers(node)

    @property
    def starts_at_source(self) -> bool:
        """Whether the rule was applied to a cast that is to move downstream."""
        return self.starts[0].cast is self.op

    def _node(self, start: Start) -> Node:
        if isinstance(start, Edge) and not start.targets:
            key: Value | Use = start.sources[0]
            values: list[Value] = []
            edge: Edge | None = start
        else:
            value = self._flow.node(start if isinstance(start, Value) else start.targets[0])
            found = None if self._is_memory(value) else self._flow.into(value)
            values = list(found.targets) if found else [value]
            key, edge = values[0], found
        if key not in self._by_key:
            self._by_key[key] = Node(key, values, edge)
            self.nodes.append(self._by_key[key])
        return self._by_key[key]

    def _is_memory(self, value: Value) -> bool:
        return self._flow.is_of_elements and is_buffer(value.type)

    def _explore(self, node: Node) -> Outcome:
        if node.edge and not node.values:
            return self._add_inputs(node, node.edge)
        value, policy = node.values[0], self.policy
        if self._is_memory(value):
            return self._explore_buffer(node)
        op = value.owner
        if op is not None and op.is_protected:
            return protected(op)
        if op is None or any(member.opaque_use is OpaqueUse.MAY_DEFINE for member in node.values):
            return MatchFailure("pinned", f"{value.name} is defined or used in a way that is not understood", op)
        if node.edge:
            node.can_clone = node.edge.role in policy.clones and _can_clone(node.edge)
            return self._add_inputs(node, node.edge)
        if value.op is None:
            return MatchFailure(
                "arrives", f"some of the elements arrive as {policy.old}, in the argument {value.name}", op
            )
        node.can_clone = True
        if policy.is_cast(op):
            return self._explore_source(node, op)
        if op.role not in (Role.CONSTANT, Role.EMPTY) or not self._flow.is_of_elements:
            return MatchFailure("computed", f"some of the elements are computed in {policy.old} by '{op.name}'", op)
        if op.role is Role.EMPTY:
            return self.legality.why_not_take(op)
        node.can_clone = literals.may_clone(op, policy, self.rewriter)
        return self.legality.why_not_take(op) or literals.why_not_convert(op, policy, self.rewriter)

    def _explore_source(self, node: Node, op: Operation) -> Outcome:
        policy, source = self.policy, op.operands[0]
        if (cast := as_cast(op)) is None:  # a shape, unrealized or quantising cast, of which only the types matter
            if (type_ := self._flow.type_of(source)) != policy.new:
                return MatchFailure("other-cast", f"another value is cast from {type_}, not {policy.new}", op)
        else:
            fold = policy.source(cast) if policy.source else None
            if not isinstance(fold, Fold):
                return fold or MatchFailure("other-cast", "some of the elements come from another cast", op)
            if fold == GONE and not cast.changes_only_elements:
                return MatchFailure("cast-does-more", "an earlier cast changes more than the elements", op)
            node.fold = fold
        node.cast = op
        return None if may_use(op, source) else gets_no_new_use(source, op)

    def _explore_buffer(self, node: Node) -> Outcome:
        node.buffer = buffer = self._flow.buffers.analyse(node.values[0])
        if failure := memory.why_not_retype(buffer, self.legality):
            return failure
        if buffer.constant:
            return literals.why_not_convert(buffer.constant.op, self.policy, self.rewriter)
        for writer, edge in self._flow.writes(buffer):
            if edge is None:
                return MatchFailure(
                    "computed", f"'{writer.name}' writes {self.policy.old} values to the buffer", writer
                )
            if failure := self._add_inputs(node, edge):
                return failure
        return None

    def _add_inputs(self, node: Node, edge: Edge) -> Outcome:
        policy = self.policy
        edit = self.legality.why_not_retype(edge) or (policy.constraint(edge) if policy.constraint else None)
        if isinstance(edit, MatchFailure):
            return edit
        node.edit = edit
        # An `outs` tensor whose contents are ignored joins the graph only if a new empty tensor cannot replace it.
        tied = edge.unread_inits if edge.unread_inits and not _has_stand_in(edge) else ()
        if tied and not edge.op.has(Trait.STRUCTURED):
            reason = f"'{edge.op.name}' writes into a tensor for which no empty one of another type can stand"
            return MatchFailure("no-destination", reason, edge.op)
        for use in (*edge.sources, *tied):
            value = use[0].operands[use[1]]
            caster = policy.to_new(use, edge) if policy.to_new and use not in tied else None
            node.inputs.append(Input(use, self._node(value), caster if caster and caster.can_cast(value) else None))
        return None

    def _add_readers(self, node: Node) -> None:
        if node.buffer:
            self._add_uses(node, node.values[0], node.buffer.reads)
            return
        for value in node.values:
            if len(value.uses) > 1 and node.can_clone and _is_cheap_to_clone(value):
                # Following its other users would join parts of the program that have nothing else in common.
                node.readers.append(Reader(value, MatchFailure("used", f"{value.name} has other users", value.op)))
                self._add_uses(node, value, [(self.op, 0)] if self.op and self.op.operands[0] is value else [])
            else:
                self._add_uses(node, value, value.uses)

    def _add_uses(self, node: Node, value: Value, uses: Iterable[Use]) -> None:
        if value.opaque_use and (failure := self.rewriter.why_not_replace(value)):
            node.readers.append(Reader(value, failure))
        for use in uses:
            op, index = use
            if op.is_protected:
                node.readers.append(Reader(value, protected(op)))
            elif index == 0 and self.policy.is_cast(op):
                self._add_sink(node, value, op)
            elif not self.takes_either_type(use):
                node.readers.append(Reader(value, self._reader(use)))

    def takes_either_type(self, use: Use) -> bool:
        """Whether a use works with any element type, as `tensor.dim %y, %c0` does."""
        return use[0].role is Role.QUERY and use[1] == 0 and self._flow.is_of_elements and not use[0].is_protected

    def _reader(self, use: Use) -> Node | MatchFailure:
        old, edge = self.policy.old, self._flow.taking(use)
        if edge is None or (edge.targets and self._flow.type_of(edge.targets[0]) != old):
            return needed_by(use[0], old)
        return self._node(edge)

    def _add_sink(self, node: Node, value: Value, cast: Operation) -> None:
        fold = why_not_reach(value, cast) or self._fold_sink(cast)
        if fold == GONE:
            fold = self.rewriter.why_not_replace(cast.result) or fold
        if isinstance(fold, MatchFailure):
            self.refused[cast] = fold.blaming(cast)
            node.readers.append(Reader(value, self.refused[cast]))
        else:
            node.sinks.append(Sink(value, cast, fold))

    def _fold_sink(self, op: Operation) -> Fold | MatchFailure:
        policy = self.policy
        if (cast := as_cast(op)) is None:
            is_undone = self._flow.type_of(op.result) == policy.new
            return GONE if is_undone else MatchFailure("other-cast", "the value is cast to another type", op)
        does_more = MatchFailure("cast-does-more", "a cast of the elements does more, or less, than convert them", op)
        if cast.source_type == cast.result_type:
            return does_more
        if cast.conversion.is_lossless and (failure := why_contraction_needs(cast, self._flow.edges)):
            return failure
        fold = (policy.sink(cast) if policy.sink else None) or needed_by(op, policy.old)
        # A cast that also changes strides or sizes stays to do that.
        return does_more if fold == GONE and not cast.changes_only_elements else fold


def _can_clone(edge: Edge) -> bool:
    op = edge.op
    if op.has(Trait.CONVERGENT):
        return False
    if edge.role is not Role.GENERIC:
        return len(op.results) < 2 and (not op.regions or op.has_implied_body)
    # An output that the body reads is an accumulator, which a second result could not share.
    argument = edge.targets[0]
    return generics.can_grow(op) and (argument.index < op.input_count or not argument.uses)


def _has_stand_in(edge: Edge) -> bool:
    """Whether a new value can replace the unread inits. It cannot for a Rock kernel that writes through a view."""
    result = edge.targets[-1]
    if edge.op.has(Trait.PADS) and edge.op.destination is None:
        return True  # Any number can replace a padding value that is never read.
    return build.can_make_empty(result) if edge.op.has(Trait.STRUCTURED) else empty_upstream(result) is not None


def _is_cheap_to_clone(value: Value) -> bool:
    """Whether a value is a constant, an empty tensor, or a tensor filled with a constant."""
    op = value.op
    filler = op.operands[0].op if op and op.has(Trait.FILL) else op
    return filler is not None and filler.role in (Role.CONSTANT, Role.EMPTY)
