"""Step 3: carries out a plan."""

from __future__ import annotations

from functools import partial

from castopt.analysis.flow.transfers import Transfer, compare_of, list_of
from castopt.analysis.ops.casts import as_cast
from castopt.analysis.ops.destinations import carried_behind
from castopt.analysis.ops.structured import as_generic
from castopt.ir.core import Operation, Use, Value
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Type, is_buffer
from castopt.retype import memory
from castopt.retype.goal import Goal
from castopt.retype.literals import Literals
from castopt.retype.plan import Action, Entry, Graph, Node, Plan
from castopt.rewrite import build, generics, literals
from castopt.rewrite.rewriter import Place, after


def apply(graph: Graph, plan: Plan, converted: Literals, goal: Goal) -> None:
    edit, rewriter = _Edit(graph, plan, goal), goal.rewriter
    # All clones come first, since a generic that gains an operand has its others renumbered.
    changed = {node: values for node, action in plan.actions.items() if (values := edit.make_clones(node, action))}
    transfers = [transfer for node, values in changed.items() for transfer in edit.transfers_into(node, values)]
    for transfer in transfers:
        edit.connect(transfer)
    for node, values in changed.items():
        if not node.end:
            edit.set_types(node, values)
    for node, values in changed.items():
        edit.set_literals(node, values, converted)
    edit.fold_sinks()
    for node in plan.actions:
        if node.transfer and (prepared := graph.edits.get(node.transfer.op)):
            prepared()
    goal.flow.forget([value for node in plan.actions for value in node.values])
    rewriter.erase_dead()
    for op in dict.fromkeys((*(transfer.op for transfer in transfers), *(sink.cast.parent for sink in plan.sinks))):
        if op and op.role is Role.GENERIC:
            generics.remove_if_copy(op, rewriter)


class _Edit:
    def __init__(self, graph: Graph, plan: Plan, goal: Goal) -> None:
        self._plan, self._goal, self._rewriter = plan, goal, goal.rewriter
        self._suffix = goal.new.scalar
        self._casts_in = graph.casts_in
        self._casts_back = {  # asked for before any edit changes the answers
            value: goal.cast_back(value, node.transfer)
            for node, action in plan.actions.items()
            if action is Action.RESTORE and node.transfer
            for value in node.values
        }
        self._clones: dict[Value, Value] = {}  # a value that changes in place is its own clone
        self._connected: set[Use] = {(sink.cast, 0) for sink in plan.sinks}
        self._entered_at_source = {op.operands[at] for (op, at), _, entry in plan.entries if entry is Entry.AT_SOURCE}

    def make_clones(self, node: Node, action: Action) -> list[Value]:
        """Returns the values that are to get the new type."""
        value = node.values[-1]
        stand_in = node.cast.operands[0] if node.cast else None
        if action is Action.CLONE and (stand_in := stand_in or self._unconverted_input(value)) is None:
            clones = self._clone(node)
            self._clones[value] = clones[-1]
            return clones
        if stand_in:
            self._clones[value] = stand_in
            return []
        self._clones.update(zip(node.values, node.values))
        return node.values

    def _unconverted_input(self, result: Value) -> Value | None:
        """The input of a generic whose result is only that input, cast."""
        generic = as_generic(result.op)
        cast = as_cast(generic.terminator.operands[result.index].op) if generic else None
        source = generic.copied_input(result.index, cast.source) if generic and cast else None
        return source if source and source.type == self._retyped(result) and not source.pin else None

    def _clone(self, node: Node) -> list[Value]:
        value, rewriter = node.values[-1], self._rewriter
        op = value.owner
        assert op is not None
        if value.op is None:
            return [generics.add_input(op, value.index, op.operands[value.index], rewriter)]
        if op.role is Role.GENERIC:
            result = generics.add_result(value, self._suffix, rewriter)
            return [op.body.arguments[-1], result]
        # The comparison of a select and the list of a concatenation are cloned with their op.
        part = compare_of(op) if node.transfer and node.transfer.role is Role.COMMUTING else list_of(op)
        own_part = rewriter.clone(part, self._suffix) if part else None
        copy = rewriter.clone(op, self._suffix)
        if own_part:
            rewriter.set_operand(copy, 0, own_part.result)
        return [copy.result]

    def transfers_into(self, node: Node, values: list[Value]) -> list[Transfer]:
        flow = self._goal.flow
        if node.buffer:
            return [transfer for _, transfer in flow.writes(flow.buffers.analyse(values[0])) if transfer]
        if node.transfer is None:
            return []
        is_renumbered = node.transfer.role is Role.GENERIC or values is not node.values
        transfer = flow.into(values[0]) if is_renumbered else node.transfer
        assert transfer is not None
        return [transfer]

    def connect(self, transfer: Transfer) -> None:
        """Give the ops of a transfer operands of the new type."""
        for use in transfer.sources:
            source = use[0].operands[use[1]]
            if not (is_buffer(source.type) and self._goal.flow.is_of_elements):
                self._rewriter.set_operand(*use, self._clones.get(source) or self._enter(source, use[0]))
        for op, index in transfer.blanks:
            self._rewriter.set_operand(op, index, self._blank(op.operands[index], transfer))
        self._connected.update(transfer.sources, transfer.blanks)
        if transfer.role is Role.CALL:
            self._rewriter.restate(transfer.op)

    def _enter(self, source: Value, user: Operation) -> Value:
        if source not in self._entered_at_source:
            return self._casts_in[source].build(user)
        self._clones[source] = self._casts_in[source].build(after(source))
        return self._clones[source]

    def _blank(self, old: Value, transfer: Transfer) -> Value:
        """Something of the new type for an operand whose elements do not matter."""
        op, result, rewriter = transfer.op, transfer.targets[-1], self._rewriter
        for kept in (old, carried_behind(old)):
            if kept and self._clones.get(kept) is kept:
                return kept
        if op.has(Trait.PADS) and op.destination is None:
            return build.zero(self._goal.new, op, rewriter)
        if not build.can_make_empty(result):
            return self._clones[old]
        type_, empty = self._retyped(result), old.op
        if empty and empty.role is Role.EMPTY and len(old.uses) == 1 and not (old.pin or empty.is_protected):
            rewriter.set_type(old, type_)
            return old
        return build.empty_like(result, type_, op, op, rewriter)

    def set_types(self, node: Node, values: list[Value]) -> None:
        goal = self._goal
        for value in goal.flow.buffers.analyse(values[0]).aliases if node.buffer else values:
            uses = (
                [use for use in value.uses if self._needs_old_type(use)]
                if self._plan.actions[node] is Action.RESTORE
                else []
            )
            self._rewriter.set_type_behind(
                value, self._retyped(value), uses, partial(self._cast_back, value, after(value))
            )

    def _retyped(self, value: Value) -> Type:
        return self._goal.flow.retyped(value.known_type, self._goal.new)

    def _cast_back(self, value: Value, place: Place) -> Value:
        cast = self._casts_back[value]
        assert cast is not None
        return cast.build(place)

    def _needs_old_type(self, use: Use) -> bool:
        return use not in self._connected and (use[0].is_protected or not self._goal.takes_either_type(use))

    def set_literals(self, node: Node, values: list[Value], converted: Literals) -> None:
        goal, rewriter = self._goal, self._rewriter
        if node.buffer:
            buffer = goal.flow.buffers.analyse(values[0])
            for op in memory.ops_of(buffer):
                own = converted.get(node) if op.role is Role.GLOBAL else None
                literals.set_held(op, goal.new, rewriter, own, memory.scaled_alignment(op, buffer, goal))
        elif node in converted and (maker := values[-1].op):
            literals.set_held(maker, goal.new, rewriter, converted[node])

    def fold_sinks(self) -> None:
        replaced: dict[Value, Value] = {}  # a cast at the end of a web may feed one at its start
        for value, cast, fold in self._plan.sinks:
            source = self._clones[value]
            while source in replaced:
                source = replaced[source]
            if fold.spelling is None:
                replaced[cast.result] = source
                self._rewriter.replace(cast, [source])
            else:
                build.recast(cast, fold.spelling, source, self._rewriter)
