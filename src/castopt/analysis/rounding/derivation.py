"""The graph of which values are versions of which: made from them by anything but a sum or a contraction.

A node is a value, the contents of a buffer, or an op that may mix all its operands into all that it makes.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from castopt.analysis.cache import Analyses
from castopt.analysis.flow.sums import is_sum, is_summed
from castopt.analysis.flow.transfers import Transfer, Transfers
from castopt.analysis.memory.contents import Contents, Memory
from castopt.analysis.ops.effects import may_write
from castopt.ir.core import Operation, Region, Use, Value
from castopt.ir.spec import Role, Trait
from castopt.ir.types import INDEX, is_buffer

Node = Value | Contents | Operation
Step = Use | Contents | Operation  # an edge: an operand, or a node that goes straight into another

_HANDING_ON = frozenset({Role.GENERIC, Role.CONTROL, Role.BRANCH, Role.CALL, Role.YIELD, Role.RETURN})
_MOVING = frozenset(
    {Role.CAST, Role.UNREALIZED_CAST, Role.SHAPE_CAST, Role.VIEW, Role.GENERIC, Role.CONTROL, Role.OPAQUE}
)


class Derivation:
    def __init__(self, analyses: Analyses) -> None:
        self.memory = Memory(analyses)
        self._analyses, self._transfers = analyses, analyses.transfers

    def nodes(self, value: Value) -> Sequence[Node]:
        return self.memory.all_contents(value) if is_buffer(value.type) else [value]

    def after(self, node: Node) -> Iterable[Use | Node]:
        """The operands that take a node, and the nodes that it goes straight into."""
        if isinstance(node, Value):
            return node.uses
        if isinstance(node, Contents):
            return (*node.reads(), *filter(None, [node.later]))
        if _is_plain(node) and node.destination is None and node.has(Trait.PURE):
            return [self._made_by(node, value) for value in node.results]
        arguments = (value for region in _regions(node) for block in region.blocks for value in block.arguments)
        made = (value for value in (*node.results, *arguments) if not self._is_handed_on(value))
        outward = [node.parent] if node.parent and _is_terminator_with_body(node) else []
        return [*(self._made_by(node, value) for value in (*made, *may_write(node))), *outward, *self._may_run(node)]

    def after_use(self, use: Use) -> Sequence[Node]:
        """What an operand goes into."""
        op = use[0]
        if not _passes(*use, self._transfers):
            return ()
        if _is_plain(op):
            return [op]
        if transfer := self._handing_on(use):
            is_blank = use in transfer.blanks or is_sum(transfer.op)
            return () if is_blank else [self._made_by(transfer.op, value) for value in transfer.targets]
        if op.role is Role.RETURN:
            return self._run_by(op.parent)
        if self._only_steers(op):
            return ()
        return [op.parent] if op.parent and _leaves_block(op) else [op]

    def before(self, node: Node) -> Iterator[Step]:
        if isinstance(node, Operation):
            yield from self._run_by(node)
            returns = (end for function in self._may_run(node) for end in _ends(function) if end.role is Role.RETURN)
            yield from ((end, index) for end in returns for index in range(len(end.operands)))
        if isinstance(node, Operation) and _is_plain(node):
            yield from ((node, index) for index in range(len(node.operands)) if _passes(node, index, self._transfers))
        elif isinstance(node, Operation):
            ends = _ends(node)
            yield from filter(_is_terminator_with_body, ends)
            uses = ((op, index) for op in (node, *ends) for index in range(len(op.operands)))
            yield from (use for use in uses if node in self.after_use(use))
        elif isinstance(node, Contents):
            yield from filter(None, [node.earlier])
            yield from (step for op, alias in node.writers if not op.erased for step in _stored(op, alias))
        elif self._is_handed_on(node) and (transfer := self._transfers.into(node)):
            yield from () if is_sum(transfer.op) else transfer.sources
        elif owner := node.owner:
            yield owner

    def source(self, step: Step) -> Node:
        if not isinstance(step, tuple):
            return step
        value = step[0].operands[step[1]]
        return self.memory.read_by(step[0], value) if is_buffer(value.type) else value

    def _may_run(self, op: Operation) -> Sequence[Operation]:
        is_unknown = op.form.role is Role.OPAQUE or Trait.CATCH_ALL in op.form.traits
        return self._analyses.symbols.may_run(op) if is_unknown and op.form.has_symbols else ()

    def _run_by(self, op: Operation | None) -> Sequence[Operation]:
        symbol = self._analyses.symbols.of(op) if op and op.form.role is Role.FUNCTION else None
        return [user for user in symbol.other_mentions if self._may_run(user)] if symbol else ()

    def _made_by(self, op: Operation, value: Value) -> Node:
        return self.memory.written_by(op, value) if is_buffer(value.type) else value

    def _is_handed_on(self, value: Value) -> bool:
        if value.op and value.op.form.role not in _HANDING_ON:
            return False
        transfer = self._transfers.into(value)
        return transfer is not None and transfer.role in _HANDING_ON

    def _handing_on(self, use: Use) -> Transfer | None:
        is_candidate = use[0].role in _HANDING_ON or use[0].has(Trait.INSERTS)
        transfer = self._transfers.taking(use) if is_candidate else None
        return transfer if transfer and transfer.role in _HANDING_ON else None

    def _only_steers(self, op: Operation) -> bool:
        """Whether the operands that an op does not hand on are mere bounds and conditions."""
        owner = op.parent if op.role is Role.YIELD else op
        if owner is None or owner.role is not Role.CONTROL or not owner.spec.carries:
            return False
        return not owner.has(Trait.STRUCTURED) and all(map(self._transfers.into, owner.results[:1]))


def _is_plain(op: Operation) -> bool:
    """Whether an op mixes its own operands, and hands none to another op."""
    form = op.form
    return form.role not in _HANDING_ON and not op.regions and (bool(op.results) or form.role is Role.VIEW)


def _regions(op: Operation) -> Sequence[Region]:
    """An implied body adds nothing to what the op's row says."""
    return () if op.has_implied_body else op.regions


def _passes(op: Operation, index: int, transfers: Transfers) -> bool:
    form = op.form
    role, traits = form.role, form.traits
    if role is Role.VIEW:
        is_place = index == form.destination or op.operands[index].type == INDEX
        return Trait.ALIASES not in traits and (index in form.data or not is_place)
    if role is Role.QUERY or Trait.ALIASES in traits or (role is Role.BRANCH and index == 0 and len(form.labels) > 1):
        return False
    if role is Role.CONTRACTION or role is Role.SUM or Trait.SUMS in traits or (Trait.REDUCES in traits and is_sum(op)):
        return Trait.ACCUMULATES in traits and index == form.destination
    sets_all = bool(form.data) or form.spec.subscripts == "*"
    is_only_written = index == form.destination and sets_all and index not in form.data
    return not is_only_written and not is_summed(op, index, transfers)


def _stored(writer: Operation, alias: Value) -> Iterator[Step]:
    end = writer.body.last if writer.role is Role.GENERIC and writer.regions[0].blocks else None
    if end:
        outputs = writer.operands[writer.input_count :]
        yield from ((end, index) for index, value in enumerate(outputs[: len(end.operands)]) if value is alias)
    yield writer


def _ends(op: Operation) -> list[Operation]:
    return [block.last for region in _regions(op) for block in region.blocks if block.last]


def _is_terminator_with_body(op: Operation) -> bool:
    """Such as the reduction at the end of a parallel loop."""
    parent = op.parent if op.regions and not op.results and op.block.last is op else None
    return parent is not None and bool(parent.results) and not parent.spec.carries


def _leaves_block(op: Operation) -> bool:
    return op.block.last is op and not (op.results or op.regions or may_write(op))


def may_hand_on(node: Node) -> bool:
    """Whether what comes out of a node may be what went in."""
    return not isinstance(node, Operation) or node.form.role in _MOVING or node.has(Trait.LISTS)


def place_of(node: Node) -> int:
    op = node if isinstance(node, Operation) else node.owner if isinstance(node, Value) else node.statement
    return op.start if op and op.spans else 0
