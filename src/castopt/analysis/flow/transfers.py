"""Which operands become which values, for views, generics, control flow and calls alike.

Both directions of flow are read from the same transfers, which are made from the rows, and only here. `Transfers`
has those that always hold. The functions after it make the kinds that only some flows follow.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence

from castopt.analysis.flow.blocks import looping_blocks, successors
from castopt.analysis.flow.lanes import LanesByForm, lanes
from castopt.analysis.flow.symbols import Symbols
from castopt.analysis.ops.destinations import tied_operand
from castopt.analysis.ops.effects import written_buffers
from castopt.analysis.ops.structured import as_generic
from castopt.dialects.predicates import is_ordering
from castopt.ir.attributes import words_attribute
from castopt.ir.core import Block, Operation, Region, Use, Value
from castopt.ir.spec import Role, Trait

# These have one transfer, from their data to their result or destination.
_PLAIN = frozenset({Role.VIEW, Role.SHAPE_CAST, Role.COMMUTING, Role.ARITHMETIC, Role.SUM, Role.CONTRACTION})
_MANY_SOURCES = 16

TIED = Role.OTHER  # the role of the transfer from a destination to its result


class Transfer:
    """Operands and values that share an element type. The elements of the sources become those of the targets."""

    __slots__ = ("blanks", "entries", "is_end", "op", "role", "sources", "targets")

    def __init__(self, op: Operation, role: Role, sources: list[Use], targets: Sequence[Value]) -> None:
        self.op = op  # whose row says so; for the arguments of a block, its label
        self.role = role
        self.sources = sources
        self.targets = targets  # a buffer among them is written to
        self.blanks: Sequence[Use] = ()  # share the type, but no element of them arrives
        self.is_end = False  # the op reads the elements and forwards none; its one target is a placeholder
        self.entries: Sequence[Use] = ()  # the sources that are a loop's initial values


class Transfers:
    def __init__(self, symbols: Callable[[], Symbols]) -> None:
        self._symbols = symbols
        self._by_target: dict[Value, Transfer] = {}
        self._by_source: dict[Use, Transfer] = {}
        self._indexed: set[Operation | Region] = set()
        self._lanes = LanesByForm()
        self._with_many_sources: dict[Hashable, Transfer] = {}

    def into(self, value: Value) -> Transfer | None:
        """The transfer that makes a value. For the writes to a buffer, ask `taking` of each."""
        op, block = value.op, value.block
        if op is not None and op.form.role in _PLAIN:
            transfer = self._plain(op)
            return transfer if transfer and transfer.targets[0] is value else None
        if (owner := value.owner) and owner.form.role is Role.GENERIC:
            return self._through_generic(owner, value.index + (owner.input_count if op else 0))
        if value not in self._by_target:
            if op is None and block is not None and block is not block.region.blocks[0]:
                self._index(block.region)
            elif owner:
                self._index(owner)
        return self._by_target.get(value)

    def taking(self, use: Use) -> Transfer | None:
        """The transfer that has an operand as a source or a blank."""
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

    def _plain(self, op: Operation) -> Transfer | None:
        """A transfer with many sources is asked for once by each of them, so it is cached."""
        if len(op.operands) < _MANY_SOURCES and Trait.LISTED not in op.form.traits:
            return _plain(op)
        key = op, op.form, op.operands[0]
        transfer = self._with_many_sources.get(key) or _plain(op)
        if transfer and len(transfer.sources) >= _MANY_SOURCES:
            self._with_many_sources[key] = transfer
        return transfer

    def _through_generic(self, op: Operation, index: int, is_yielded: bool = False) -> Transfer | None:
        """The transfer of one operand. Generics come by the thousand and are edited, so none is stored."""
        if (generic := as_generic(op)) is None or index >= len(op.operands):
            return None
        sources, targets = self._lanes.at(op, index)
        transfer = Transfer(op, Role.GENERIC, sources, targets)
        if index < generic.input_count:
            return transfer
        if not op.results:
            # An output buffer is read and written apart, like any other.
            written = Transfer(op, Role.GENERIC, [sources.pop()], [op.operands[index]])
            return written if is_yielded else transfer
        if generic.ignores(index):
            transfer.blanks = [sources.pop(0)]
        elif not generic.is_parallel:
            transfer.entries = sources[:1]
        return transfer

    def _index(self, owner: Operation | Region) -> None:
        if isinstance(owner, Operation) and owner.role is Role.CALL:
            symbol = self._symbols().of(owner)
            owner = symbol.op if symbol else owner
        if owner in self._indexed:
            return
        self._indexed.add(owner)
        for transfer in self._transfers_of(owner):
            self._by_target.update(dict.fromkeys(transfer.targets, transfer))
            self._by_source.update(dict.fromkeys(transfer.sources, transfer))

    def _transfers_of(self, owner: Operation | Region) -> Iterator[Transfer]:
        if isinstance(owner, Region):
            yield from _between_blocks(owner)
        elif owner.role is Role.FUNCTION and (symbol := self._symbols().of(owner)):
            yield from _through_calls(owner, symbol.users)
        elif owner.role is Role.CONTROL:
            yield from _through_regions(owner)


def computed(op: Operation, data: Sequence[int]) -> Transfer:
    """From these operands to the result of an op that computes element by element. An iota has no such operand."""
    return Transfer(op, Role.OTHER, [(op, index) for index in data], [op.result])


def starting_at(op: Operation, values: Sequence[Value]) -> Transfer:
    """Values that come from outside the code: the loads of a global, or an argument of a function."""
    return Transfer(op, Role.OTHER, [], values)


def ending_at(op: Operation, data: Sequence[int]) -> Transfer:
    """Operands that must share a type which the result does not have, as in `arith.cmpi slt, %a, %b : i32`."""
    first = op.operands[data[0]]
    end = Transfer(op, op.role, [(op, index) for index in data], [Value(first.name, first.type, op)])
    end.is_end = True
    return end


def across(op: Operation, operands: Sequence[int], results: Sequence[Value]) -> Transfer:
    """Operands and results that an op can have in another type together, whatever it computes."""
    if not results:
        return ending_at(op, operands)
    is_overwritten = op.spec.subscripts == "*"
    transfer = Transfer(
        op, op.role, [(op, at) for at in operands if not is_overwritten or at < op.input_count], results
    )
    transfer.blanks = [(op, at) for at in operands if is_overwritten and at >= op.input_count]
    return transfer


def from_destination(result: Value) -> Transfer | None:
    """`%r = linalg.fill ins(%x) outs(%t)` has the whole type of `%t`, whatever becomes of the elements."""
    op = result.op
    if op is None or tied_operand(result) is None or op.has(Trait.REDUCES):
        return None
    index = len(op.operands) - len(op.results) + result.index if op.has(Trait.STRUCTURED) else op.destination
    return Transfer(op, TIED, [(op, index or 0)], [result])


def of_whole_values(transfer: Transfer | None) -> Transfer | None:
    """Without the sources that have another shape than the targets: inserted parts, and what is reduced."""
    if transfer is None or transfer.op.has(Trait.REDUCES):
        return None
    sources = [(op, index) for op, index in transfer.sources if index or not op.has(Trait.INSERTS)]
    if len(sources) == len(transfer.sources):
        return transfer
    return Transfer(transfer.op, transfer.role, sources, transfer.targets)


def without_compare(select: Transfer) -> Transfer:
    """A select that spells a maximum, taken as a plain select."""
    return Transfer(select.op, Role.VIEW, select.sources[:-2], select.targets)


def _owner_of_operands(op: Operation) -> Operation | Region | None:
    role = op.form.role
    if role in (Role.YIELD, Role.RETURN):
        return op.parent
    if role is Role.BRANCH:
        return op.block.region
    if op.has(Trait.INSERTS):
        return op.operands[1].owner
    return op if role in (Role.GENERIC, Role.CONTROL, Role.CALL) else None


def _plain(op: Operation) -> Transfer | None:
    form = op.form
    starts = [form.destination] if Trait.ACCUMULATES in form.traits and form.destination is not None else []
    sources = [(op, index) for index in form.data or starts]
    written = written_buffers(op) if form.destination is not None else []
    targets = written or op.results[:1]
    if op.regions and form.spec.carries:
        yielded = [use for lane, _ in lanes(op) for use in lane]
        if len(yielded) != 1:
            return None
        sources += yielded
    elif Trait.LISTED in form.traits:
        if (listed := list_of(op)) is None:
            return None
        sources = [(listed, index) for index in range(len(listed.operands))]
    elif form.spec.computes == "select" and (compare := compare_of(op)):
        sources += (compare, 0), (compare, 1)
        return Transfer(op, Role.COMMUTING, sources, targets)
    transfer = Transfer(op, form.role, sources, targets)
    if not written and form.destination is not None and (op, form.destination) not in sources:
        transfer.blanks = [(op, form.destination)]
    elif Trait.PADS in form.traits and _never_pads(op):
        transfer.blanks = [sources.pop()]
    return transfer if targets else None


def _never_pads(read: Operation) -> bool:
    """Whether a read has a padding value as its last operand, so no mask, and is in bounds."""
    has_padding = read.destination is None and list(read.data[1:]) == [len(read.operands) - 1]
    return has_padding and set(words_attribute(read, "in_bounds")) == {"true"}


def list_of(op: Operation) -> Operation | None:
    """The `torch.prim.ListConstruct` in front of a `torch.aten.cat`, unless another user could change the list."""
    listed = op.operands[0].op if op.has(Trait.LISTED) else None
    if listed is None or not listed.has(Trait.LISTS) or len(listed.results) != 1:
        return None
    is_own = len(listed.result.uses) == 1 and listed.block is op.block and not listed.result.pin
    states_elements = listed.result.known_type.text != "!torch.list<vtensor>"
    return listed if is_own and not states_elements else None


def compare_of(select: Operation) -> Operation | None:
    """The comparison that makes a select a maximum or a minimum."""
    compare = select.operands[0].op if select.computes == "select" else None
    if compare is None or compare.role is not Role.COMPARE or len(compare.result.uses) != 1:
        return None
    same_values = {_identity(value) for value in compare.operands} == {_identity(v) for v in select.operands[1:]}
    is_free = compare.block is select.block and not compare.form.is_kept and not compare.result.pin
    return compare if same_values and is_free and is_ordering(compare) else None


def _identity(value: Value) -> object:
    """Equal for one value, and for constants that read the same."""
    return value.op.form if value.op and value.op.role is Role.CONSTANT else value


def _through_regions(op: Operation) -> Iterator[Transfer]:
    repeats = op.has(Trait.LOOP) or op.has(Trait.WHILE) or op.has(Trait.REDUCES)
    for sources, targets in lanes(op):
        transfer = Transfer(op, Role.CONTROL, sources, targets)
        transfer.entries = [use for use in sources if use[0] is op] if repeats else ()
        yield transfer


def _between_blocks(region: Region) -> Iterator[Transfer]:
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
            transfer = Transfer(block.label, Role.BRANCH, [(op, at + value.index) for op, at in branches], [value])
            transfer.entries = [use for use in transfer.sources if use[0].block not in looping and block in looping]
            yield transfer


def _through_calls(function: Operation, calls: list[Operation]) -> Iterator[Transfer]:
    blocks = function.regions[0].blocks if len(function.regions) == 1 else []
    returns = [block.last for block in blocks if block.last and block.last.role is Role.RETURN]
    if not (blocks and calls and returns) or any(len(call.operands) != len(blocks[0].arguments) for call in calls):
        return
    counts = {*(len(op.operands) for op in returns), *(len(call.results) for call in calls)}
    if len(counts) != 1:
        return
    for value in blocks[0].arguments:
        yield Transfer(function, Role.CALL, [(call, value.index) for call in calls], [value])
    for index in range(counts.pop()):
        yield Transfer(function, Role.CALL, [(op, index) for op in returns], [call.results[index] for call in calls])
