"""Casts that do nothing, that repeat another, or whose result is used only for its sizes."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from castopt.analysis.ops.casts import as_cast
from castopt.analysis.ops.destinations import carried_upstream
from castopt.analysis.ops.effects import may_change_in_place
from castopt.analysis.ops.structured import as_generic
from castopt.ir.core import Block, Operation, Region, Use
from castopt.ir.dominance import DominatorTree
from castopt.ir.reasons import Outcome, protected
from castopt.ir.spec import CAST_ROLES, Role
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import module_rule, rule


@rule(Role.CAST, Role.SHAPE_CAST)
def remove_identity_cast(op: Operation, rewriter: Rewriter) -> Outcome:
    """A cast to the type that its operand already has is replaced by that operand."""
    source = op.operands[0]
    if source.type != op.results[0].type or (op.role is Role.CAST and as_cast(op) is None):
        return None
    if failure := rewriter.why_not_replace(op.result, source):
        return failure
    rewriter.replace(op, [source])
    return None


@module_rule()
def merge_repeated_casts(ops: list[Operation], rewriter: Rewriter) -> None:
    """A cast is replaced by one that dominates it, on the same value with the same flags."""
    casts = [op for op in ops if op.role in CAST_ROLES and op.results]
    wanted = set(casts)
    likely = (ancestor for op in casts if _may_repeat(op) for ancestor in (op, op.parent if _is_alone(op) else None))
    keys = [key for op in likely if op and (key := _key_of(op, wanted))]
    if len(set(keys)) == len(keys):
        return
    blocks: set[Block] = set()
    for op in casts:
        ancestor: Operation | None = op
        while ancestor and ancestor.block not in blocks:
            blocks.add(ancestor.block)
            ancestor = ancestor.parent
    # Keys are computed during the walk, since each merge may turn the casts that follow into repeats.
    latest: dict[Hashable, tuple[Operation, _Visit]] = {}
    for op, visit in _in_dominance_order(rewriter.module.body, blocks):
        if (key := _key_of(op, wanted)) is None or rewriter.history.is_full:
            continue
        # In this order, an op that does not dominate the next of its kind dominates no later one either.
        earlier, earlier_visit = latest.get(key, (None, visit))
        if earlier is None or not earlier_visit.is_open:
            latest[key] = op, visit
        elif failure := next(filter(None, map(rewriter.why_not_replace, op.results, earlier.results)), None):
            rewriter.history.failures[op] = failure
        else:
            rewriter.replace(op, earlier.results)
            rewriter.history.record(rewriter.rule, op)


def _may_repeat(cast: Operation) -> bool:
    return bool(cast.operands) and (len(cast.operands[0].uses) > 1 or _is_alone(cast))


def _is_alone(op: Operation) -> bool:
    """Whether an op's block holds nothing else but a terminator."""
    return op.block.first is op and op.next is op.block.last


def _key_of(op: Operation, casts: set[Operation]) -> Hashable:
    """A key that is equal for equal casts, and for equal generics that only cast. None for any other op."""
    if op in casts:
        cast = as_cast(op)
        if cast is None and op.role is Role.CAST and may_change_in_place(op.operands[0]):
            return None
        meaning = cast.conversion if cast else op.spelling if op.role is Role.CAST else None
        types = tuple(result.type for result in op.results)
        return (
            (op.name, meaning, types, op.isolated_region, *(op.operands[:1] if cast else op.operands))
            if op.operands
            else None
        )
    first = op.body.first if op.role is Role.GENERIC and len(op.results) == 1 and op.regions[0].blocks else None
    cast = as_cast(first) if first in casts and first and _is_alone(first) else None
    if cast is None or (generic := as_generic(op)) is None:
        return None
    source = generic.copied_input(0, cast.source) if generic.terminator.operands == cast.op.results else None
    return source and (
        op.name,
        cast.conversion,
        op.result.type,
        op.isolated_region,
        source,
        carried_upstream(op.result),
    )


class _Visit:
    """The visit of a block. It is open for as long as the walk stays in blocks that this one dominates."""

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
            yield from ((op, visit) for op in list(block) if op.regions or op.role in CAST_ROLES)
    for visit in visits:
        visit.is_open = False


@rule(Role.CAST)
def query_cast_source(op: Operation, rewriter: Rewriter) -> Outcome:
    """A cast that is used only for its sizes is removed, and its users query its operand instead."""
    uses = op.results[0].uses
    if not uses or not all(map(_is_query, uses)) or (cast := as_cast(op)) is None or not cast.changes_only_elements:
        return None
    if guarded := next((query for query, _ in uses if query.is_protected), None):
        return protected(guarded)
    if failure := rewriter.why_not_replace(cast.result, cast.source):
        return failure
    rewriter.replace(op, [cast.source])
    return None


def _is_query(use: Use) -> bool:
    op, index = use
    return op.role is Role.QUERY and index == 0 and op.states_type_of(0)
