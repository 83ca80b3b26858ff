"""Where the elements of a value come from and go to, unchanged or changed only by ops of chosen roles.

Elements pass through views, into and out of the body of a generic, and through memory. A buffer is one node,
named by its root.
"""

from __future__ import annotations

from collections.abc import Iterator

from castopt.analysis.buffers import Buffer, Buffers, element_of
from castopt.analysis.casts import is_contraction_multiply
from castopt.analysis.effects import written_buffers
from castopt.analysis.structured import as_generic
from castopt.ir.core import Operation, Pin, Use, Value
from castopt.ir.items import integer, words
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Type, is_buffer

_ORDERINGS = ("gt", "ge", "lt", "le")
_ORDERING_CODES = (2, 3, 4, 5, 9, 10, 11, 12)  # the same predicates, in the generic form of arith and llvm


class Flow:
    def __init__(self, buffers: Buffers, roles: frozenset[Role], through_memory: bool) -> None:
        self.buffers = buffers
        self.roles = roles
        self.through_memory = through_memory
        self._ends = frozenset({Role.CAST, Role.CONSTANT, Role.MONOTONE, Role.ARITHMETIC, Role.CONTRACTION}) - roles
        self._origins: dict[Value, Value | None] = {}

    def node(self, value: Value) -> Value:
        return self.buffers.root_of(value) if is_buffer(value.type) else value

    def links(self, value: Value) -> list[Use] | None:
        """The operands whose elements become this value, which is no buffer. None if it is made some other way."""
        op = value.op
        if op is None:
            generic = as_generic(value.block.region.op if value.block else None)
            if generic and (value.index < generic.input_count or not generic.op.results):
                return [(generic.op, value.index)]
            return None
        if op.role is Role.GENERIC:
            generic, index = as_generic(op), op.form.input_count + value.index
            if generic is None or generic.arguments[index].uses:
                return None
            return [(generic.terminator, value.index), *([] if generic.overwrites(value.index) else [(op, index)])]
        if not self._passes(op):
            return None
        found = [(op, index) for index in op.form.data]
        if op.regions:
            last = op.body.last if op.regions[0].blocks else None
            if last is None or last.role is not Role.YIELD or len(last.operands) != 1:
                return None
            found.append((last, 0))
        return found + [(compare, index) for compare in self.compare_of(op) for index in (0, 1)]

    def _passes(self, op: Operation) -> bool:
        return op.form.role in self.roles and not (op.role is Role.ARITHMETIC and is_contraction_multiply(op))

    def compare_of(self, op: Operation) -> list[Operation]:
        """The comparison that makes a select a maximum or a minimum, if rounding may move across those."""
        compare = op.operands[0].op if op.computes == "select" and Role.MONOTONE in self.roles else None
        if compare is None or compare.role is not Role.COMPARE or len(compare.result.uses) != 1:
            return []
        same_values = {_identity(value) for value in compare.operands} == {_identity(v) for v in op.operands[1:]}
        is_free = compare.block is op.block and not compare.form.is_kept and not compare.result.pin
        return [compare] if same_values and is_free and _is_ordering(compare) else []

    def written_links(self, buffer: Buffer) -> Iterator[tuple[Operation, Use | None]]:
        """Each op that writes a buffer, with each operand that it stores, or None if it computes what it stores."""
        for op, index in buffer.writes:
            if generic := as_generic(op):
                yield op, (generic.terminator, index - generic.input_count)
            elif self._passes(op):
                yield from ((op, (op, source)) for source in op.form.data)
            else:
                yield op, None

    def target(self, op: Operation, index: int) -> Value | None:
        """The node that an operand's elements become, if they become any."""
        if op.role is Role.COMPARE:
            users = op.result.users() if op.results else []
            return users[0].result if len(users) == 1 and op in self.compare_of(users[0]) else None
        if op.role is Role.YIELD and (parent := op.parent):
            if generic := as_generic(parent):
                return (
                    parent.results[index] if parent.results else self.node(parent.operands[generic.input_count + index])
                )
            return parent.result if self._passes(parent) else None
        if generic := as_generic(op):
            output = index - generic.input_count
            if output < 0 or not op.results:
                return generic.arguments[index]
            return None if generic.overwrites(output) else op.results[output]
        is_data = self._passes(op) and index in op.form.data
        if not is_data and not (op.has(Trait.ACCUMULATES) and index == op.form.destination):
            return None
        written = written_buffers(op)
        return self.node(written[0]) if written else next(iter(op.results), None)

    def origin(self, value: Value) -> Value | None:
        """The most telling of the values at which the elements start. A hint: it may lag behind the latest edits.

        A cast or a contraction comes first, then anything else that is computed, then a constant.
        """
        origins, op = self._origins, value.op
        if op is not None and op.form.role in self._ends:
            return value
        if op is not None and op.form.role is Role.VIEW and not self.through_memory and op.has(Trait.ACCESSES):
            loaded = op.operands[0]
            if loaded.op is not None and loaded.op.form.role is Role.ALLOC and len(op.form.data) == 1:
                return loaded  # the most common load, answered without a walk
        first = self.node(value)
        if first in origins and not _is_stale(origins[first]):
            return origins[first]
        stack: list[tuple[Value, list[Value] | None]] = [(first, None)]
        while stack:
            node, inputs = stack.pop()
            if inputs is not None:
                origins[node] = max(filter(None, map(origins.get, inputs)), key=self._rank, default=origins[node])
            elif node not in origins or _is_stale(origins[node]):
                origins[node], inputs = self._step(node)
                if inputs:
                    stack.append((node, inputs))
                    stack += [(source, None) for source in inputs]
        return origins[first]

    def _step(self, node: Value) -> tuple[Value | None, list[Value]]:
        """The node if elements start there, or else the nodes that they come from."""
        if node.pin is Pin.FROZEN:
            return node, []
        if is_buffer(node.type):
            if not (self.through_memory and node.op and node.op.role is Role.ALLOC):
                return node, []
            written = [link for _, link in self.written_links(self.buffers.analyse(node))]
            if None in written:
                return node, []
        links = list(filter(None, written)) if is_buffer(node.type) else self.links(node)
        if links is None:
            return None if node.op and node.op.role is Role.EMPTY else node, []
        inputs = [self.node(op.operands[index]) for op, index in links]
        scalar = scalar_of(node)
        return (None, inputs) if all(scalar_of(source) == scalar for source in inputs) else (node, [])

    def _rank(self, origin: Value) -> int:
        if self.is_constant(origin):
            return 0
        return 2 if origin.op and origin.op.role in (Role.CAST, Role.CONTRACTION, Role.SUM, Role.ALLOC) else 1

    def is_constant(self, node: Value) -> bool:
        return node.op is not None and (node.op.role is Role.CONSTANT or self.buffers.constant_of(node) is not None)

    def forget(self, nodes: list[Value]) -> None:
        for node in nodes:
            self._origins.pop(node, None)


def scalar_of(node: Value) -> Type | None:
    return element_of(node) if is_buffer(node.type) else node.type and node.type.scalar


def _is_stale(origin: Value | None) -> bool:
    return origin is not None and origin.op is not None and origin.op.erased


def _identity(value: Value) -> object:
    """Equal for one value, and for constants that read the same."""
    return value.op.form if value.op and value.op.role is Role.CONSTANT else value


def _is_ordering(compare: Operation) -> bool:
    form = compare.form
    if (code := integer(form.attributes.get("predicate", ()))) is not None:
        return code in _ORDERING_CODES
    return any(word.lower()[-2:] in _ORDERINGS and len(word) <= 3 for word in words(form.items))
