"""The dependence graph, which the hazards search.

A node is a value, the contents of a buffer, an op that may mix all its operands, or a block, which stands for the
decision to run it. An op that only forwards its operands, as a loop or a call does, is skipped.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from functools import cache

from castopt.analysis.cache import Analyses
from castopt.analysis.cost import element_count
from castopt.analysis.flow.cycles import successors
from castopt.analysis.flow.edges import Edge, list_of
from castopt.analysis.flow.sums import is_sum, is_summed
from castopt.analysis.memory.model import Contents
from castopt.analysis.ops.constants import splat_of
from castopt.analysis.ops.effects import may_write
from castopt.analysis.origins import is_parameter
from castopt.analysis.rounding.launches import Launches
from castopt.dialects.functions import function_of
from castopt.ir.attributes import words_attribute
from castopt.ir.core import Block, Operation, Use, Value
from castopt.ir.spec import CAST_ROLES, Role, Trait
from castopt.ir.types import INDEX, is_buffer
from castopt.semantics.formats import format_of


class Link(IntEnum):
    """The kinds of dependence, from the most direct to the least. A walk along one kind also takes those before it."""

    COPY = auto()  # the same elements: views, casts, buffers, control flow, and ops that commute with rounding
    UNKNOWN = auto()  # through an op that may copy them
    ARITHMETIC = auto()
    ANY = auto()  # also as a term of a sum or a contraction, as an index, or as a condition


Node = Value | Contents | Operation | Block
Dependence = tuple[Link, Use | None, Node]  # its kind, the operand that it goes through, and the node at its other end

_FORWARDING = frozenset({Role.GENERIC, Role.CONTROL, Role.BRANCH, Role.CALL, Role.YIELD, Role.RETURN})
_COPYING = frozenset({Role.VIEW, Role.COMMUTING})
_WITH_EDGES = _FORWARDING | _COPYING | {Role.COMPARE}  # a comparison may be part of a maximum
_NEUTRAL = {"add": 0, "subtract": 0, "multiply": 1, "divide": 1}


class Graph:
    """Reads the current IR. Edits only shorten its paths, so a cached fact about what a node may reach stays safe."""

    def __init__(self, analyses: Analyses, enters_calls: bool = True) -> None:
        """With `enters_calls`, all calls of a function share the nodes of its body. Without it, a call is one node."""
        self._enters_calls = enters_calls
        self.memory, self._analyses, self._flow_edges = analyses.memory, analyses, analyses.edges
        self._bases: dict[Value, Value] = {}
        self._branches, self._link = cache(successors), cache(self._find_link)
        self._launches = Launches(analyses)

    def after(self, node: Node) -> Iterator[Dependence]:
        if isinstance(node, Value):
            for use in node.uses:
                yield from self.through(use)
        elif isinstance(node, Operation):
            for value in _results_with_elements(node):
                yield from () if self.forwarding_into(value) else [(Link.COPY, None, self._written(node, value))]
            if node.regions or not node.has(Trait.PURE) or not node.results or node.destination is not None:
                yield from self._effects(node)
        elif isinstance(node, Contents):
            for use in node.reads():
                yield from self.through(use)
            yield from [(Link.COPY, None, node.later)] if node.later else ()
            yield from self._after_launches(node.buffer)
        else:
            yield from ((Link.ANY, None, op) for op in node)

    def through(self, use: Use) -> Sequence[Dependence]:
        """The dependences that leave a value through one of its uses."""
        op, index = use
        role = op.form.role
        if role is Role.QUERY or (index == 0 and op.has(Trait.ALIASES)):
            return ()
        if role is Role.CALL and not self._enters_calls:
            return [(Link.ANY, use, op)]
        if role is Role.OTHER and (argument := self._launches.arguments(op).get(index)):
            return [(Link.COPY, use, self._written(op, argument))]
        if role in _WITH_EDGES or op.has(Trait.INSERTS) or op.has(Trait.LISTS):
            edge = self._flow_edges.taking(use)
            if edge and use in edge.unread_inits:
                return ()
            if edge and edge.role in _FORWARDING:
                link = Link.ANY if is_sum(edge.op) and not _has_one_term(edge.op) else Link.COPY
                dependences: list[Dependence] = [(link, use, self._written(edge.op, value)) for value in edge.targets]
                is_also_public = role is Role.RETURN and not self._has_only_known_callers(op.parent)
                return [*dependences, (Link.ANY, use, op)] if is_also_public else dependences
            if edge and edge.role in _COPYING:
                return [(Link.COPY, use, edge.op)]
        if role is Role.RETURN:
            return [(Link.ANY, use, op), *((Link.UNKNOWN, use, other) for other in self._launches.unmatched(op.parent))]
        if index == op.destination and index not in op.data and op.spec.subscripts == "*":
            return ()
        reader = op.parent if op.parent and _yields_to_parent(op) else op
        return [(self._link(reader, use), use, reader)]

    def before(self, node: Node) -> Iterator[Dependence]:
        """The dependences into a node, except control dependences."""
        uses: Sequence[Use] = ()
        if isinstance(node, Value) and (edge := self.forwarding_into(node)):
            uses = edge.sources
        elif isinstance(node, Value) and node.owner:
            yield Link.COPY, None, node.owner
            yield from ((Link.COPY, (op, at), op.operands[at]) for op, at in self._launches.operands_for(node))
        elif isinstance(node, Operation):
            yield from ((Link.UNKNOWN, None, op) for op in self._launches.unmatched(node))
            given = self._launches.arguments(node)
            yield from ((Link.UNKNOWN, (node, at), self.read_by(node, node.operands[at])) for at in given)
            yield from ((Link.UNKNOWN, None, end) for end in _terminators(node) if _reduces_for_parent(end))
            listed = list_of(node)
            uses = _operands(node, *_terminators(node), *([listed] if listed else []))
        elif isinstance(node, Contents):
            yield from [(Link.COPY, None, node.earlier)] if node.earlier else ()
            yield from self._before_launches(node.buffer) if node.is_given else ()
            writers = [op for op in node.writers if not op.erased]
            yield from ((Link.COPY, None, op) for op in writers if op.role is not Role.GENERIC)
            uses = _operands(*(end for op in writers if op.role is Role.GENERIC for end in _terminators(op)))
        for use in uses:
            source = self.read_by(use[0], use[0].operands[use[1]])
            if use[0].role is Role.CALL and isinstance(node, Value):  # `through` may not lead to a function's argument.
                yield Link.COPY, use, source
                continue
            yield from ((link, use, source) for link, _, target in self.through(use) if target is node)

    def read_by(self, op: Operation, operand: Value) -> Node:
        return self.memory.read_by(op, operand) if is_buffer(operand.type) else operand

    def may_come_from_outside(self, value: Value) -> bool:
        """Whether a value is an argument that code outside the file may pass, or one that unknown text defines."""
        if value.op or (owner := value.owner) is None:
            return value.op is None
        return self.forwarding_into(value) is None or (is_parameter(value) and not self._has_only_known_callers(owner))

    def leaves_the_file(self, node: Node) -> bool:
        """Whether code outside the file may see a node: a return, memory that outlives the call, or an unknown op."""
        if isinstance(node, Contents):
            return node.is_given or not self.memory.buffer(node.buffer).is_local
        if not isinstance(node, Operation):
            return False
        if node.role is Role.CALL:
            callee = self._analyses.symbols.of(node)
            return callee is None or not _has_body(callee.op)
        return node.role is Role.RETURN or (is_unknown(node) and not node.results) or _returns_unseen(node)

    def _has_only_known_callers(self, function: Operation | None) -> bool:
        symbol = self._analyses.symbols.of(function) if function else None
        return symbol is not None and symbol.is_private and not symbol.other_mentions

    def _find_link(self, reader: Operation, use: Use) -> Link:
        op, index = use
        role = reader.form.role
        if role in CAST_ROLES:
            takes_several = role is Role.UNREALIZED_CAST or reader.has(Trait.PACKED)
            return Link.COPY if index == 0 or takes_several else Link.ANY
        if role in (Role.CONTRACTION, Role.SUM) or reader.has(Trait.SUMS) or (op.has(Trait.REDUCES) and is_sum(op)):
            if _has_one_term(reader):
                return Link.UNKNOWN
            return Link.ARITHMETIC if reader.has(Trait.ACCUMULATES) and index == op.destination else Link.ANY
        if is_summed(op, index, self._flow_edges) or self._is_condition(reader, use):
            return Link.ANY
        if role is Role.VIEW and op.operands[index].type == INDEX:
            return Link.ANY
        if role is Role.VIEW and op is reader and index not in op.data:
            return Link.ARITHMETIC  # A select depends on its mask as an addition does on a term.
        if op is reader and _leaves_unchanged(use):
            return Link.COPY
        return Link.UNKNOWN if _may_copy(reader) else Link.ARITHMETIC

    def _is_condition(self, reader: Operation, use: Use) -> bool:
        """Whether an operand that is not forwarded is only a loop bound or a branch condition."""
        if reader.role is Role.BRANCH:
            return use[1] == 0 and len(reader.form.labels) > 1
        is_understood = reader.role is Role.CONTROL and reader.spec.carries and not reader.has(Trait.STRUCTURED)
        return bool(is_understood) and all(map(self._flow_edges.into, reader.results[:1]))

    def _effects(self, op: Operation) -> Iterator[Dependence]:
        """The dependences on an op's effects: the buffers that it may write, and the blocks that it may run."""
        yield from ((Link.COPY, None, self.memory.written_by(op, value)) for value in may_write(op))
        blocks = [block for region in op.regions for block in region.blocks if not op.has_implied_body]
        blocks += self._branches(op.block.region).get(op, ()) if op.has_successors else ()
        yield from ((Link.ANY, None, block) for block in blocks)
        for value in (*_results_with_elements(op), *(value for block in blocks for value in block.arguments)):
            yield (Link.ANY if self.forwarding_into(value) else Link.COPY), None, self._written(op, value)
        if op.parent and _reduces_for_parent(op):
            yield Link.UNKNOWN, None, op.parent
        if op.form.has_symbols and (op.role is Role.CALL or is_unknown(op)):
            symbols = self._analyses.symbols
            callee = symbols.of(op)
            yield from (
                [(Link.ANY, None, callee.op.body)] if callee and self._enters_calls and _has_body(callee.op) else ()
            )
            yield from ((Link.UNKNOWN, None, other) for other in symbols.may_run(op))
        if is_unknown(op) and not op.results:
            yield from ((Link.UNKNOWN, None, node) for node in self._stored_through(op))

    def _stored_through(self, op: Operation) -> Iterator[Node]:
        """The nodes that may see an unknown store: the base of `%p` for `tt.store %p, %v`, or loads of a global."""
        yield from (self._base(value) for value in op.operands if _may_point(value))
        yield from self._analyses.symbols.may_store_for(op) if op.form.has_symbols else ()

    def _base(self, pointer: Value) -> Value:
        path = []
        while pointer not in self._bases:
            self._bases[pointer] = pointer
            path.append(pointer)
            edge = self._flow_edges.into(pointer)
            uses = edge.sources if edge else _operands(pointer.op) if pointer.op else ()
            pointer = next(filter(_may_point, (op.operands[index] for op, index in uses)), pointer)
        self._bases.update(dict.fromkeys(path, self._bases[pointer]))
        return self._bases[pointer]

    def _after_launches(self, buffer: Value) -> Iterator[Dependence]:
        """Where the elements of an argument go when its function ends. That is the given buffer, if it is known."""
        operands, unmatched = self._launches.of_buffer(buffer)
        yield from ((Link.UNKNOWN, None, op) for op in unmatched)
        for launch, index in operands:
            left = self.memory.written_by(launch, launch.operands[index])
            if not _runs_once(launch, left):
                yield Link.COPY, None, left
                continue
            # The launch itself reads the elements only if it passes the same memory as another argument too.
            yield from (found for use in left.reads() if use != (launch, index) for found in self.through(use))
            yield from [(Link.COPY, None, left.later)] if left.later else ()

    def _before_launches(self, buffer: Value) -> Iterator[Dependence]:
        for launch, index in self._launches.of_buffer(buffer)[0]:
            left = self.memory.written_by(launch, launch.operands[index])
            yield Link.COPY, (launch, index), left.earlier if left.earlier and _runs_once(launch, left) else left

    def _written(self, op: Operation, value: Value) -> Node:
        return self.memory.written_by(op, value) if is_buffer(value.type) else value

    def forwarding_into(self, value: Value) -> Edge | None:
        if value.op and value.op.form.role is Role.CALL and not self._enters_calls:
            return None
        edge = self._flow_edges.into(value) if value.op is None or value.op.form.role in _FORWARDING else None
        return edge if edge and edge.role in _FORWARDING else None


def _results_with_elements(op: Operation) -> Sequence[Value]:
    """Leaves out the flag of a shuffle and the token of a launch, which do not depend on the elements."""
    return op.results[:1] if op.has(Trait.FLAGGED) else () if op.has(Trait.ONLY_ON_BUFFERS) else op.results


def _runs_once(launch: Operation, left: Contents) -> bool:
    """Whether a launch cannot read what it has itself left in a buffer, as it could in a loop."""
    return left.earlier is not None and launch.block is left.buffer.home


def is_unknown(op: Operation) -> bool:
    return op.form.role is Role.OPAQUE or Trait.CATCH_ALL in op.form.traits


def _may_copy(op: Operation) -> bool:
    # It may only put its operands in a list or a struct.
    only_packs = op.role is Role.OTHER and not op.computes and not op.has(Trait.FLOAT_MATH)
    return op.role in _COPYING or op.role in _FORWARDING or only_packs or is_unknown(op)


def _has_one_term(total: Operation) -> bool:
    """Whether an op that looks like a sum may only copy: it reduces sizes of 1, or picks the largest term."""
    if not {"maximumf", "minimumf", "maxnumf", "minnumf"}.isdisjoint(words_attribute(total, "kind")):
        return True
    function = function_of(total)
    if function is None or not function.is_sum or not (total.operands and total.results):
        return False
    terms, sums = element_count(total.operands[0]), element_count(total.result)
    return terms.is_exact and terms == sums


def _returns_unseen(op: Operation) -> bool:
    """Whether an op such as `onnx.Return` ends a function, though it does not have the role of a return."""
    is_last = op.next is None and not op.has_successors
    return is_last and op.parent is not None and op.parent.role is Role.FUNCTION


def _leaves_unchanged(use: Use) -> bool:
    """Whether an op gives this operand back unchanged, as `x * 1` and `x + 0` do."""
    op, index = use
    if op.computes not in _NEUTRAL or len(op.operands) < 2 or index > 1:
        return False
    commutes = op.computes in ("add", "multiply")
    return (index == 0 or commutes) and splat_of(op.operands[1 - index]) == _NEUTRAL[op.computes]


def _may_point(value: Value) -> bool:
    return format_of(value.type) is None and not is_buffer(value.type)


def _has_body(function: Operation) -> bool:
    return bool(function.regions and function.regions[0].blocks)


def _operands(*ops: Operation) -> list[Use]:
    return [(op, index) for op in ops for index in range(len(op.operands))]


def _terminators(op: Operation) -> list[Operation]:
    return [block.last for region in op.regions for block in region.blocks if block.last and not op.has_implied_body]


def _yields_to_parent(op: Operation) -> bool:
    """Whether an op is a terminator that gives its operands to the op around it."""
    if op.next is not None or op.results or op.regions or op.has_successors or may_write(op):
        return False
    return op.parent is not None and op.parent.role is not Role.FUNCTION


def _reduces_for_parent(op: Operation) -> bool:
    """Whether an op combines values into its parent's results, as `scf.reduce` does in a parallel loop."""
    parent = op.parent if op.regions and not op.results and op.next is None else None
    return parent is not None and bool(parent.results) and not parent.spec.carries
