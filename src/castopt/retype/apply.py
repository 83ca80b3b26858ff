"""Carries out a plan."""

from __future__ import annotations

from functools import partial

from castopt.analysis.flow.edges import Edge, compare_of, list_of
from castopt.analysis.ops.casts import as_cast
from castopt.analysis.ops.destinations import carried_upstream
from castopt.analysis.ops.structured import as_generic
from castopt.ir.core import Operation, Use, Value
from castopt.ir.reasons import MatchFailure, Outcome
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Type, is_buffer
from castopt.retype import memory
from castopt.retype.graph import Graph, Node
from castopt.retype.literals import convert
from castopt.retype.policy import GONE
from castopt.retype.solve import Plan
from castopt.rewrite import build, generics, literals
from castopt.rewrite.casts import Caster, recast
from castopt.rewrite.rewriter import after


def apply(graph: Graph, plan: Plan) -> Outcome:
    """Makes the edits, or none if a constant does not convert. Reading all its elements any earlier would be slow."""
    policy, rewriter = graph.policy, graph.rewriter
    numbers: dict[Node, literals.Converted] = {}
    for node in plan.nodes:
        holder = _holder_of_numbers(node)
        converted = convert(holder, policy, rewriter) if holder else None
        if isinstance(converted, MatchFailure):
            return converted
        if converted:
            numbers[node] = converted
    rewriter.announce(_removed_casts(plan), [*plan.targets, *(node.cast for node in plan.nodes if node.cast)])
    edit = _Edit(graph, plan)
    edit.add_entries()
    # Everything is cloned before it is connected, since a generic that gains an operand has its others renumbered.
    changed = {node: edit.make_values(node) for node in plan.nodes}
    edges = [edge for node, values in changed.items() for edge in edit.edges_into(node, values)]
    for edge in edges:
        edit.connect(edge)
    for node, values in changed.items():
        edit.set_types(node, values)
    for node, values in changed.items():
        edit.set_literals(node, values, numbers.get(node))
    edit.fold_sinks()
    for node in plan.nodes:
        if node.edit:
            node.edit()
    policy.flow.forget([value for node in plan.nodes for value in node.values])
    rewriter.erase_dead()
    for op in dict.fromkeys((*(edge.op for edge in edges), *(sink.cast.parent for sink in plan.sinks))):
        if op and op.role is Role.GENERIC:
            generics.remove_if_copy(op, rewriter)
    return None


def _removed_casts(plan: Plan) -> list[Operation]:
    sources = [node.cast for node, is_cloned in plan.nodes.items() if node.cast and node.fold == GONE and not is_cloned]
    return sources + [sink.cast for sink in plan.sinks if sink.fold == GONE]


def _holder_of_numbers(node: Node) -> Operation | None:
    if node.buffer:
        return node.buffer.constant.op if node.buffer.constant else None
    if node.edge and node.edge.op.role is Role.GLOBAL:
        return node.edge.op
    return node.values[-1].op if node.values else None


class _Edit:
    def __init__(self, graph: Graph, plan: Plan) -> None:
        self._graph, self._plan, self._policy, self._rewriter = graph, plan, graph.policy, graph.rewriter
        self._suffix = graph.policy.new.scalar
        self._new: dict[Value, Value] = {}  # the new form of each value, which is itself if it changes in place
        self._connected: set[Use] = {(sink.cast, 0) for sink in plan.sinks}

    def add_entries(self) -> None:
        for value, (caster, user) in self._plan.entries.items():
            self._new[value] = caster.cast(value, user or after(value))

    def make_values(self, node: Node) -> list[Value]:
        """Creates the new forms of a node's values. Returns those that are still to be given the new type."""
        if node.cast:
            source, spelling = node.cast.operands[0], node.fold.spelling
            caster = Caster(node.cast, self._policy.new, self._rewriter, spelling)
            self._new[node.values[0]] = (
                caster.cast(source, node.cast, self._retyped(node.values[0])) if spelling else source
            )
            return []
        if not self._plan.nodes[node]:
            self._new.update(zip(node.values, node.values))
            return node.values
        source_of_cast = self._unconverted_input(node.values[-1])
        clones = [] if source_of_cast else self._clone(node)
        self._new[node.values[-1]] = source_of_cast or clones[-1]
        return clones

    def _unconverted_input(self, result: Value) -> Value | None:
        """The input of a generic that does nothing but cast it to `result`, if that input already has the new type."""
        generic = as_generic(result.op)
        cast = as_cast(generic.terminator.operands[result.index].op) if generic else None
        source = generic.copied_input(result.index, cast.source) if generic and cast else None
        return source if source and source.type == self._retyped(result) and not source.opaque_use else None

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
        part = compare_of(op) if node.edge and node.edge.role is Role.COMMUTING else list_of(op)
        own_part = rewriter.clone(part, self._suffix) if part else None
        copy = rewriter.clone(op, self._suffix)
        if own_part:
            rewriter.set_operand(copy, 0, own_part.result)
        return [copy.result]

    def edges_into(self, node: Node, values: list[Value]) -> list[Edge]:
        flow = self._policy.flow
        if node.buffer:
            return [edge for _, edge in flow.writes(flow.buffers.analyse(values[0])) if edge]
        if node.edge is None or (node.values and not values):
            return []
        is_renumbered = node.edge.role is Role.GENERIC or values is not node.values
        edge = flow.into(values[0]) if is_renumbered else node.edge
        assert edge is not None
        return [edge]

    def connect(self, edge: Edge) -> None:
        """Give the ops of an edge operands of the new type."""
        for use in edge.sources:
            source = use[0].operands[use[1]]
            if not (is_buffer(source.type) and self._policy.flow.is_of_elements):
                self._rewriter.set_operand(*use, self._new[source])
        for op, index in edge.unread_inits:
            self._rewriter.set_operand(op, index, self._stand_in(op.operands[index], edge))
        self._connected.update(edge.sources, edge.unread_inits)
        if edge.role is Role.CALL:
            self._rewriter.update_types(edge.op)

    def _stand_in(self, old: Value, edge: Edge) -> Value:
        """A value of the new type for an unread init, whose elements do not matter."""
        op, result, rewriter = edge.op, edge.targets[-1], self._rewriter
        for candidate in (old, carried_upstream(old)):
            if candidate and self._new.get(candidate) is candidate:
                return candidate
        if op.has(Trait.PADS) and op.destination is None:
            return build.zero(self._policy.new, op, rewriter)
        if not build.can_make_empty(result):
            return self._new[old]
        type_, empty = self._retyped(result), old.op
        if empty and empty.role is Role.EMPTY and len(old.uses) == 1 and not (old.opaque_use or empty.is_protected):
            rewriter.set_type(old, type_)
            return old
        return build.empty_like(result, type_, op, op, rewriter)

    def set_types(self, node: Node, values: list[Value]) -> None:
        for value in self._policy.flow.buffers.analyse(values[0]).aliases if node.buffer else values:
            if caster := self._plan.exits.get(value):
                uses = [use for use in value.uses if not (use in self._connected or self._graph.takes_either_type(use))]
                cast_back = partial(caster.cast, value, after(value))
                self._rewriter.set_type_and_cast_back(value, self._retyped(value), uses, cast_back)
            else:
                self._rewriter.set_type(value, self._retyped(value))

    def _retyped(self, value: Value) -> Type:
        return self._policy.flow.retyped(value.known_type, self._policy.new)

    def set_literals(self, node: Node, values: list[Value], converted: literals.Converted | None) -> None:
        policy, rewriter = self._policy, self._rewriter
        if node.buffer:
            buffer = policy.flow.buffers.analyse(values[0])
            for op in memory.ops_of(buffer):
                own = converted if op.role is Role.GLOBAL else None
                literals.set_held(op, policy.new, rewriter, own, memory.scaled_alignment(op, buffer, policy))
        elif converted and (holder := values[-1].op if self._plan.nodes[node] else _holder_of_numbers(node)):
            literals.set_held(holder, policy.new, rewriter, converted)

    def fold_sinks(self) -> None:
        replaced: dict[Value, Value] = {}  # A sink's result may be the operand of a source.
        for value, cast, fold in self._plan.sinks:
            source = self._new[value]
            while source in replaced:
                source = replaced[source]
            if fold.spelling is None:
                replaced[cast.result] = source
                self._rewriter.replace(cast, [source])
            else:
                recast(cast, fold.spelling, source, self._rewriter)
