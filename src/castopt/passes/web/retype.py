"""Carries out a plan."""

from __future__ import annotations

from castopt.analysis.casts import as_cast
from castopt.analysis.structured import as_generic
from castopt.dialects.casts import respelt
from castopt.ir.core import Block, Operation, Use, Value
from castopt.ir.items import VALUE_MARK
from castopt.ir.spec import Role
from castopt.ir.types import Pointer, Shaped, Type, is_buffer
from castopt.passes.folds import apply_fold, spelling_like
from castopt.passes.web import generics, memory
from castopt.passes.web.destinations import new_empty, overwritten
from castopt.passes.web.plan import Node, Plan
from castopt.passes.web.sums import as_dot_product
from castopt.rewrite.rewriter import Rewriter


def carry_out(plan: Plan, rewriter: Rewriter) -> None:
    _Retyping(plan, rewriter).run()


class _Retyping:
    def __init__(self, plan: Plan, rewriter: Rewriter) -> None:
        self._plan, self._rewriter = plan, rewriter
        self._goal, self._flow = plan.goal, plan.goal.flow
        self._suffix = plan.goal.new.text
        self._twins: dict[Value, Value] = {}  # a value that changes in place is its own twin
        self._changed: list[Value] = []
        self._stale: dict[Operation, None] = {}  # ops whose text states a type that changes
        self._edits = dict(plan.edits)
        self._holders: set[Operation] = set(plan.edits)  # ops that also state what they hold

    def run(self) -> None:
        plan, rewriter = self._plan, self._rewriter
        for node in plan.converted:
            self._twins[node.value] = self._twin(node)
        wiring = [(value, self._links(value)) for value in self._changed]
        for value, links in wiring:
            self._wire(value, links)
        for node in plan.converted:
            if node.buffer:
                self._wire_buffer(node)
        for value in self._changed:
            value.type = self._retyped(value.known_type)
        changed = set(self._changed)
        for node in plan.converted:
            if node.is_accumulator and node.shared:
                self._narrow_for_others(node, changed)
        for op in self._stale:
            rewriter.restate_types(op, self._goal.new if op in self._holders else None, self._edits.get(op, ()))
        for commit in plan.commits:
            commit()
        for node in plan.converted:
            for cast, fold in node.sinks:
                self._stale.update(dict.fromkeys(filter(None, [cast.op.parent])))
                apply_fold(fold, cast, self._twins[node.value], rewriter)
        self._flow.forget(list(plan.nodes))
        rewriter.erase_dead()
        for op in self._stale:
            generics.remove_if_copy(op, rewriter)

    def _retyped(self, type_: Type) -> Type:
        return type_ if isinstance(type_, Pointer) else type_.with_scalar(self._goal.new)

    def _twin(self, node: Node) -> Value:
        value, op = node.value, node.value.op
        if node.is_extended:
            return self._extended(value)
        if node.buffer:
            return value
        if cast := as_cast(op):
            return cast.source
        if node.role is Role.SUM and op:
            as_dot_product(op, self._rewriter)
        if node.shared and not node.is_accumulator:
            if source := self._unconverted_input(value):
                return source
            value = self._duplicate(value)
        else:
            self._stale.update((user, None) for user, _ in value.uses if user.role is Role.QUERY and not node.shared)
        self._changed.append(value)
        return value

    def _unconverted_input(self, result: Value) -> Value | None:
        """The input of a generic whose result is only that input, cast."""
        generic = as_generic(result.op)
        cast = as_cast(generic.terminator.operands[result.index].op) if generic else None
        source = generic.copied_input(result.index, cast.source) if generic and cast else None
        return source if source and source.type == self._retyped(result.known_type) and not source.pin else None

    def _duplicate(self, value: Value) -> Value:
        op, rewriter = value.op, self._rewriter
        if op is None:
            generic = value.home.region.op if value.home else None
            assert generic is not None
            return generics.add_input(generic, value.index, generic.operands[value.index], rewriter)
        if op.role is Role.GENERIC:
            return generics.add_result(value, self._suffix, rewriter)
        compares = [rewriter.clone(compare, self._suffix) for compare in self._flow.compare_of(op)]
        copy = rewriter.clone(op, self._suffix)
        for compare in compares:
            rewriter.set_operand(copy, 0, compare.result)
        if op in self._edits:
            self._edits[copy] = self._edits.pop(op)
            self._holders.add(copy)
        return copy.result

    def _links(self, value: Value) -> list[Use]:
        op = value.op
        if op and op.role is Role.CONTRACTION:
            index = op.form.destination
            return [(op, index)] if index is not None and self._plan.nodes[value].inputs else []
        return self._flow.links(value) or []

    def _wire(self, value: Value, links: list[Use]) -> None:
        """Give the op that makes a value the twins of its inputs, and a destination of the new type."""
        self._connect(links)
        block, op = value.block, value.op
        if op is None:
            self._stale.update(dict.fromkeys(filter(None, [block.label if block else None])))
            return
        self._stale[op] = None
        if op.role is Role.GENERIC:
            argument = op.body.arguments[op.form.input_count + value.index]
            argument.type = self._retyped(argument.known_type)
            self._stale.update(dict.fromkeys(filter(None, [op.body.label])))
        if (index := overwritten(value, links)) is not None:
            self._rewriter.set_operand(op, index, self._destination(value, op.operands[index]))

    def _connect(self, links: list[Use]) -> None:
        for op, index in links:
            self._stale[op] = None
            if not is_buffer((source := op.operands[index]).type):
                self._rewriter.set_operand(op, index, self._twins[source])

    def _destination(self, result: Value, old: Value) -> Value:
        empty, type_ = old.op, self._retyped(result.known_type)
        is_own = empty and empty.role is Role.EMPTY and len(old.uses) == 1 and not (old.pin or empty.is_protected)
        if empty is None or not is_own:
            return new_empty(result, type_, self._rewriter)
        old.type = type_
        self._stale[empty] = None
        return old

    def _wire_buffer(self, node: Node) -> None:
        assert node.buffer is not None
        buffer = self._flow.buffers.analyse(node.value)  # anew, since a generic may have gained an operand
        self._connect([link for _, link in self._flow.written_links(buffer) if link])
        self._changed += buffer.aliases
        for op in (*memory.ops_of(buffer), *([buffer.constant.op] if buffer.constant else [])):
            self._edits[op] = [*self._plan.edits.get(op, ()), *memory.alignment_edits(op, self._goal)]
            self._stale[op] = None
            self._holders.add(op)

    def _narrow_for_others(self, node: Node, changed: set[Value]) -> None:
        """Give the users of an accumulator that keep the old type one narrowing between them."""
        rewriter, wide, op = self._rewriter, node.value, node.value.op
        assert op is not None
        sinks = {cast.op for cast, _ in node.sinks}
        uses = [use for use in wide.uses if use[0] not in sinks and self._flow.target(*use) not in changed]
        if not uses:
            return
        narrow_type = wide.known_type.with_scalar(self._goal.old)
        if isinstance(self._plan.seed.source_type, Shaped):
            narrow = self._new_cast(wide, self._goal.old, op.next or op.block, op)
        else:
            blank = new_empty(wide, narrow_type, rewriter)
            generic = generics.new_elementwise(wide, blank, op.next or op.block, self._plan.seed.op.parent, rewriter)
            element = self._new_cast(generic.body.arguments[0], self._goal.old, generic.body, op)
            rewriter.create(f"linalg.yield {VALUE_MARK} : {element.type}", [element], generic.body, op, [])
            narrow = generic.result
        for user, index in uses:
            rewriter.set_operand(user, index, narrow)

    def _extended(self, value: Value) -> Value:
        home = value.home
        assert home is not None
        place = value.op.next if value.op else home.first
        return self._new_cast(value, self._goal.new, place or home, self._plan.seed.op)

    def _new_cast(self, value: Value, scalar: Type, before: Operation | Block, like: Operation) -> Value:
        """A cast in the form of the one that the plan started from."""
        rewriter, seed = self._rewriter, self._plan.seed
        spelling = spelling_like(seed, value.known_type.scalar, scalar, rewriter)
        assert spelling is not None
        name = rewriter.module.fresh_name(value.name, scalar.text)
        op = rewriter.create(respelt(seed.op.form, spelling), [value], before, like, [name])
        op.result.type = value.known_type.with_scalar(scalar)
        rewriter.restate_types(op)
        return op.result
