"""Casts that do nothing, or that repeat another."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator

from castopt.analysis.casts import as_cast
from castopt.analysis.structured import as_generic
from castopt.ir.core import Block, Operation, Region
from castopt.ir.dominance import DominatorTree
from castopt.ir.spec import CAST_ROLES, Role
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import Outcome, rule, sweep


@rule(Role.CAST, Role.SHAPE_CAST)
def remove_identity_cast(op: Operation, rewriter: Rewriter) -> Outcome:
    """A cast to the type that its operand already has is that operand."""
    source = op.operands[0]
    if source.type != op.results[0].type or (op.role is Role.CAST and as_cast(op) is None):
        return None
    if kept := rewriter.why_not_replace(op.result, source):
        return kept
    rewriter.replace(op, [source])
    return None


@sweep
def merge_repeated_casts(ops: list[Operation], rewriter: Rewriter) -> None:
    """A cast that has always run already, on the same value with the same flags, serves its repeat."""
    candidates = dict(keyed for op in ops if op.role in CAST_ROLES and op.results for keyed in _keys(op))
    counts = Counter(candidates.values())
    keys = {op: key for op, key in candidates.items() if counts[key] > 1}
    if not keys:
        return
    blocks: set[Block] = set()
    for op in keys:
        holder: Operation | None = op
        while holder and holder.block not in blocks:
            blocks.add(holder.block)
            holder = holder.parent
    latest: dict[Hashable, tuple[Operation, _Visit]] = {}
    for op, visit in _in_dominance_order(rewriter.module.body, blocks):
        if op not in keys or op.erased or rewriter.ledger.is_full:
            continue
        # In this order, an op that does not dominate the next of its kind dominates no later one either.
        earlier, earlier_visit = latest.get(keys[op], (None, visit))
        if earlier is None or not earlier_visit.is_open:
            latest[keys[op]] = op, visit
        elif kept := next(filter(None, map(rewriter.why_not_replace, op.results, earlier.results)), None):
            rewriter.ledger.kept[op] = kept
        else:
            rewriter.replace(op, earlier.results)
            rewriter.ledger.record(rewriter.rule, op)


def _keys(op: Operation) -> Iterator[tuple[Operation, Hashable]]:
    """The cast, and the generic that does nothing but this cast, each with what makes it the same as another."""
    is_alone = op.block.first is op and op.next is op.block.last
    if not is_alone and not (op.operands and len(op.operands[0].uses) > 1):
        return
    cast = as_cast(op)
    meaning = cast.conversion if cast else op.form.template if op.role is Role.CAST else None
    types = tuple(result.type for result in op.results)
    if op.operands and len(op.operands[0].uses) > 1:
        yield op, (op.name, meaning, types, op.fence, *(op.operands[:1] if cast else op.operands))
    if cast and is_alone and (generic := as_generic(op.parent)):
        whole, yielded = generic.op, generic.terminator.operands
        if len(whole.results) == 1 and yielded == op.results and (source := generic.copied_input(0, cast.source)):
            yield whole, (whole.name, meaning, whole.result.type, whole.fence, source)


class _Visit:
    """Open while the walk is in blocks that its block dominates."""

    __slots__ = ("block", "is_open")

    def __init__(self, block: Block) -> None:
        self.block = block
        self.is_open = True


def _in_dominance_order(body: Region, wanted: set[Block]) -> Iterator[tuple[Operation, _Visit]]:
    stack = [_visit_region(body, wanted)]
    while stack:
        if (step := next(stack[-1], None)) is None:
            stack.pop()
            continue
        yield step
        if not step[0].erased:
            stack += [_visit_region(region, wanted) for region in step[0].regions]


def _visit_region(region: Region, wanted: set[Block]) -> Iterator[tuple[Operation, _Visit]]:
    tree = DominatorTree(region) if len(region.blocks) > 1 else None
    visits: list[_Visit] = []
    for block in tree.preorder() if tree else region.blocks:
        if block in wanted:
            while tree and visits and not tree.dominates(visits[-1].block, block):
                visits.pop().is_open = False
            visits.append(visit := _Visit(block))
            yield from ((op, visit) for op in list(block))
    for visit in visits:
        visit.is_open = False
