"""Dataflow edges: which operands become which values, for views, generics, control flow and calls alike.

Edges are made only here, from the op definitions, and serve both directions. `Edges` has those that always hold. The
functions after it make the kinds that only some flows follow.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence

from castopt.analysis.flow.cycles import looping_blocks, successors
from castopt.analysis.flow.iter_args import IterArgsByForm, iter_args
from castopt.analysis.flow.symbols import Symbols
from castopt.analysis.ops.destinations import tied_operand
from castopt.analysis.ops.effects import written_buffers
from castopt.analysis.ops.structured import as_generic
from castopt.dialects.predicates import is_ordering
from castopt.ir.attributes import words_attribute
from castopt.ir.core import Block, Operation, Region, Use, Value
from castopt.ir.spec import Role, Trait

# Ops of these roles have one edge, from their data operands to their result or destination.
_PLAIN = frozenset({Role.VIEW, Role.SHAPE_CAST, Role.COMMUTING, Role.ARITHMETIC, Role.SUM, Role.CONTRACTION})
_IN_A_BODY = (Role.ARITHMETIC, Role.COMMUTING, Role.YIELD)
_MANY_SOURCES = 16

TIED = Role.OTHER  # the role of the edge from a destination to its result


class Edge:
    """Operands and values that share an element type. The elements of the sources become those of the targets."""

    __slots__ = ("entries", "op", "role", "sources", "targets", "unread_inits")

    def __init__(self, op: Operation, role: Role, sources: list[Use], targets: Sequence[Value]) -> None:
        self.op = op  # the op whose definition gives the edge; for block arguments, the block's label
        self.role = role
        self.sources = sources
        self.targets = targets  # A buffer among them is written to. With none, the op only reads its operands.
        self.unread_inits: Sequence[Use] = ()  # operands that share the type, though their elements are not read
        self.entries: Sequence[Use] = ()  # the sources that are a loop's initial values


class Edges:
    def __init__(self, symbols: Callable[[], Symbols]) -> None:
        self._symbols = symbols
        self._by_target: dict[Value, Edge] = {}
        self._by_source: dict[Use, Edge] = {}
        self._indexed: set[Operation | Region] = set()
        self._iter_args = IterArgsByForm()
        self._with_many_sources: dict[Hashable, Edge] = {}

    def into(self, value: Value) -> Edge | None:
        """The edge that defines a value. For the writes to a buffer, call `taking` on each."""
        op, block = value.op, value.block
        if op is not None and op.form.role in _PLAIN:
            edge = self._plain(op)
            return edge if edge and value in edge.targets else None
        if (owner := value.owner) and owner.form.role is Role.GENERIC:
            return self._through_generic(owner, value.index + (owner.input_count if op else 0))
        if value not in self._by_target:
            if op is None and block is not None and block is not block.region.blocks[0]:
                self._index(block.region)
            elif owner:
                self._index(owner)
        return self._by_target.get(value)

    def taking(self, use: Use) -> Edge | None:
        """The edge that has this operand as a source or as an unread init."""
        op, index = use
        role = op.form.role
        if role in _PLAIN:
            return self._plain(op) if index in op.form.data or index == op.form.destination else None
        if op.has(Trait.LISTS):
            user = next(iter(op.result.uses))[0] if len(op.results) == 1 and op.result.uses else None
            return self._plain(user) if user and list_of(user) is op else None
        if role is Role.COMPARE:
            user = next(iter(op.result.uses))[0] if len(op.result.uses) == 1 else None
            return self._plain(user) if user and user.role is Role.VIEW and compare_of(user) is op else None
        owner = _owner_of_operands(op)
        if isinstance(owner, Operation) and owner.role in _PLAIN:
            return self._plain(owner)
        if isinstance(owner, Operation) and owner.role is Role.GENERIC:
            return self._through_generic(owner, index if op is owner else owner.input_count + index, op is not owner)
        if owner and use not in self._by_source:
            self._index(owner)
        return self._by_source.get(use)

    def _plain(self, op: Operation) -> Edge | None:
        """The only edge of an op. One with many sources is cached, as each of them asks for it."""
        if len(op.operands) < _MANY_SOURCES and Trait.LISTED not in op.form.traits:
            return _plain(op)
        key = op, op.form, op.operands[0]
        edge = self._with_many_sources.get(key) or _plain(op)
        if edge and len(edge.sources) >= _MANY_SOURCES:
            self._with_many_sources[key] = edge
        return edge

    def _through_generic(self, op: Operation, index: int, is_yielded: bool = False) -> Edge | None:
        """The edge of one operand of a generic. It is not cached, as generics are numerous and get edited."""
        if (generic := as_generic(op)) is None or index >= len(op.operands):
            return None
        sources, targets = self._iter_args.at(op, index)
        edge = Edge(op, Role.GENERIC, sources, targets)
        if index < generic.input_count:
            return edge
        if not op.results:
            # The read and the write of an output buffer are separate edges, as for any buffer.
            written = Edge(op, Role.GENERIC, [sources.pop()], [op.operands[index]])
            return written if is_yielded else edge
        if generic.ignores(index):
            edge.unread_inits = [sources.pop(0)]
        elif not generic.is_parallel:
            edge.entries = sources[:1]
        return edge

    def _index(self, owner: Operation | Region) -> None:
        if isinstance(owner, Operation) and owner.role is Role.CALL:
            symbol = self._symbols().of(owner)
            owner = symbol.op if symbol else owner
        if owner in self._indexed:
            return
        self._indexed.add(owner)
        for edge in self._edges_of(owner):
            self._by_target.update(dict.fromkeys(edge.targets, edge))
            self._by_source.update(dict.fromkeys(edge.sources, edge))

    def _edges_of(self, owner: Operation | Region) -> Iterator[Edge]:
        if isinstance(owner, Region):
            yield from _between_blocks(owner)
        elif owner.role is Role.FUNCTION and (symbol := self._symbols().of(owner)):
            yield from _through_calls(owner, symbol.users)
        elif owner.role is Role.CONTROL:
            yield from _through_regions(owner)


def computed(op: Operation, data: Sequence[int]) -> Edge:
    """An edge from these operands to the result of an elementwise op. An iota has no such operand."""
    return Edge(op, Role.OTHER, [(op, index) for index in data], [op.result])


def starting_at(op: Operation, values: Sequence[Value]) -> Edge:
    """An edge with no sources, for values from outside the code: loads of a global, or a function's argument."""
    return Edge(op, Role.OTHER, [], values)


def ending_at(op: Operation, data: Sequence[int]) -> Edge:
    """An edge with no targets, for operands that share a type, as in `arith.cmpi slt, %a, %b : i32`."""
    return Edge(op, op.role, [(op, index) for index in data], [])


def leaving(function: Operation, returns: Sequence[Operation], index: int) -> Edge:
    """An edge with no targets, for one result of a function that is called from outside the code."""
    return Edge(function, Role.RETURN, [(op, index) for op in returns], [])


def across(op: Operation, operands: Sequence[int], results: Sequence[Value]) -> Edge:
    """An edge over operands and results that can change type together, whatever the op computes."""
    if not results:
        return ending_at(op, operands)
    is_overwritten = op.spec.subscripts == "*"
    edge = Edge(op, op.role, [(op, at) for at in operands if not is_overwritten or at < op.input_count], results)
    edge.unread_inits = [(op, at) for at in operands if is_overwritten and at >= op.input_count]
    return edge


def with_body(edge: Edge, changes: Callable[[Value], bool]) -> Edge:
    """The edge of an op such as a scatter, joined with its body, in which back ends expect no cast."""
    op = edge.op
    inside = [inner for inner in op.body if inner.role in _IN_A_BODY and not inner.is_protected]
    uses = [(inner, at) for inner in inside for at, value in enumerate(inner.operands) if changes(value)]
    values = (*op.body.arguments, *(value for inner in inside for value in inner.results))
    return Edge(op, edge.role, edge.sources + uses, [*edge.targets, *filter(changes, values)])


def from_destination(result: Value) -> Edge | None:
    """The edge from a destination to its result: in `%r = linalg.fill ins(%x) outs(%t)`, `%r` has the type of `%t`."""
    op = result.op
    if op is None or tied_operand(result) is None or op.has(Trait.REDUCES):
        return None
    index = len(op.operands) - len(op.results) + result.index if op.has(Trait.STRUCTURED) else op.destination
    return Edge(op, TIED, [(op, index or 0)], [result])


def of_whole_values(edge: Edge | None) -> Edge | None:
    """The edge without the parts that it inserts, which have another shape than its targets. None for a reduction."""
    if edge is None or edge.op.has(Trait.REDUCES):
        return None
    sources = [(op, index) for op, index in edge.sources if index or not op.has(Trait.INSERTS)]
    if len(sources) == len(edge.sources):
        return edge
    return Edge(edge.op, edge.role, sources, edge.targets)


def without_compare(select: Edge) -> Edge:
    """The edge of a select that forms a maximum, without the operands of its comparison."""
    return Edge(select.op, Role.VIEW, select.sources[:-2], select.targets)


def _owner_of_operands(op: Operation) -> Operation | Region | None:
    role = op.form.role
    if role in (Role.YIELD, Role.RETURN):
        return op.parent
    if role is Role.BRANCH:
        return op.block.region
    if op.has(Trait.INSERTS):
        return op.operands[1].owner
    return op if role in (Role.GENERIC, Role.CONTROL, Role.CALL) else None


def _plain(op: Operation) -> Edge | None:
    form = op.form
    starts = [form.destination] if Trait.ACCUMULATES in form.traits and form.destination is not None else []
    sources = [(op, index) for index in form.data or starts]
    written = written_buffers(op) if form.destination is not None else []
    targets = written or op.results[: form.spec.results]
    if op.regions and form.spec.carries:
        yielded = [use for uses, _ in iter_args(op) for use in uses]
        if len(yielded) != 1:
            return None
        sources += yielded
    elif Trait.LISTED in form.traits:
        if (listed := list_of(op)) is None:
            return None
        sources = [(listed, index) for index in range(len(listed.operands))]
    elif form.spec.computes == "select" and (compare := compare_of(op)):
        sources += (compare, 0), (compare, 1)
        return Edge(op, Role.COMMUTING, sources, targets)
    edge = Edge(op, form.role, sources, targets)
    if not written and form.destination is not None and (op, form.destination) not in sources:
        edge.unread_inits = [(op, form.destination)]
    elif Trait.PADS in form.traits and _never_pads(op):
        edge.unread_inits = [sources.pop()]
    return edge if targets else None


def _never_pads(read: Operation) -> bool:
    """Whether a read is in bounds and has no mask, so that its padding value is never used."""
    has_padding = read.destination is None and list(read.data[1:]) == [len(read.operands) - 1]
    return has_padding and set(words_attribute(read, "in_bounds")) == {"true"}


def list_of(op: Operation) -> Operation | None:
    """The `torch.prim.ListConstruct` that feeds a `torch.aten.cat`, unless another user could change the list."""
    listed = op.operands[0].op if op.has(Trait.LISTED) else None
    if listed is None or not listed.has(Trait.LISTS) or len(listed.results) != 1:
        return None
    is_own = len(listed.result.uses) == 1 and listed.block is op.block and not listed.result.opaque_use
    states_elements = listed.result.known_type.text != "!torch.list<vtensor>"
    return listed if is_own and not states_elements else None


def compare_of(select: Operation) -> Operation | None:
    """The comparison that makes a select a maximum or a minimum."""
    compare = select.operands[0].op if select.computes == "select" else None
    if compare is None or compare.role is not Role.COMPARE or len(compare.result.uses) != 1:
        return None
    has_same_values = {same_value(value) for value in compare.operands} == {same_value(v) for v in select.operands[1:]}
    is_free = compare.block is select.block and not compare.form.is_kept and not compare.result.opaque_use
    return compare if has_same_values and is_free and is_ordering(compare) else None


def same_value(value: Value) -> object:
    """A key that is equal for the same value, and for constants with the same text."""
    return value.op.form if value.op and value.op.role is Role.CONSTANT else value


def _through_regions(op: Operation) -> Iterator[Edge]:
    repeats = op.has(Trait.LOOP) or op.has(Trait.WHILE) or op.has(Trait.REDUCES)
    for sources, targets in iter_args(op):
        edge = Edge(op, Role.CONTROL, sources, targets)
        edge.entries = [use for use in sources if use[0] is op] if repeats else ()
        yield edge


def _between_blocks(region: Region) -> Iterator[Edge]:
    incoming: dict[Block, list[tuple[Operation, int]]] = {}
    unknown: set[Block] = set()
    for op, targets in successors(region).items():
        first = len(op.operands) - sum(len(block.arguments) for block in targets)
        if op.role is not Role.BRANCH or first not in (0, 1):
            unknown.update(targets)
        for block in targets:
            incoming.setdefault(block, []).append((op, first))
            first += len(block.arguments)
    looping = looping_blocks(region)
    for block, branches in incoming.items():
        if block.label is None or block in unknown or block is region.blocks[0]:
            continue
        for value in block.arguments:
            edge = Edge(block.label, Role.BRANCH, [(op, at + value.index) for op, at in branches], [value])
            edge.entries = [use for use in edge.sources if use[0].block not in looping and block in looping]
            yield edge


def _through_calls(function: Operation, calls: list[Operation]) -> Iterator[Edge]:
    blocks = function.regions[0].blocks if len(function.regions) == 1 else []
    returns = [block.last for block in blocks if block.last and block.last.role is Role.RETURN]
    if not (blocks and calls and returns) or any(len(call.operands) != len(blocks[0].arguments) for call in calls):
        return
    counts = {*(len(op.operands) for op in returns), *(len(call.results) for call in calls)}
    if len(counts) != 1:
        return
    for value in blocks[0].arguments:
        yield Edge(function, Role.CALL, [(call, value.index) for call in calls], [value])
    for index in range(counts.pop()):
        yield Edge(function, Role.CALL, [(op, index) for op in returns], [call.results[index] for call in calls])
