"""Finds values that are computed twice, as they are by front ends that do no CSE."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from castopt.analysis.ops.constants import splat_of
from castopt.analysis.ops.structured import as_generic
from castopt.analysis.rounding.dependence import Graph, Link, Node
from castopt.analysis.rounding.search import NEVER, Earliest, Neighbours, Walk, entering
from castopt.analysis.rounding.sources import is_rounding
from castopt.ir.core import Operation, Value
from castopt.ir.spec import Role, Trait
from castopt.ir.types import is_buffer

_DEEPEST = 3
_MOST_USERS = 16


def other_roundings(rounding_ops: Collection[Operation], graph: Graph, data: Earliest, size: int) -> list[Operation]:
    """Other ops that compute the same rounded value, as when two generics each narrow their common input."""
    narrowings = [op for op in rounding_ops if op.role is Role.CAST]

    def copies(starts: Iterable[Node], neighbours: Neighbours) -> list[Node]:
        walk = Walk(entering(starts), neighbours, Link.COPY, rounding_ops)
        return [node for node, _, _ in walk.arrivals(lambda node: not is_rounding(node), size)]

    upstream = copies((op.operands[index] for op in narrowings for index in op.data or [0]), graph.before)
    wide = [node for node in upstream if not isinstance(node, Operation) and data.of(node) != NEVER]
    wide += [again for node in wide if isinstance(node, Value) for again in recomputations(node)]
    types = {op.result.known_type.scalar for op in narrowings}
    casts = (node for node in copies(wide, graph.after) if isinstance(node, Operation) and node.role is Role.CAST)
    sums = (
        again
        for op in rounding_ops
        if op.role is not Role.CAST
        for value in op.results
        for again in recomputations(value)
    )
    found = (*(op for op in casts if op.result.known_type.scalar in types), *(value.op for value in sums))
    return [op for op in dict.fromkeys(found) if op and op not in rounding_ops]


def recomputations(value: Value, depth: int = _DEEPEST) -> Iterator[Value]:
    """Other values that the same ops compute from the same operands. Only a few ops and users are searched."""
    op = value.op
    if op is None or not depth or not op.has(Trait.PURE) or op.regions or len(op.results) != 1:
        return
    first = next((operand for operand in op.operands if splat_of(operand) is None), None)
    if first and is_buffer(first.type):
        return  # Whether two loads see the same value is up to the memory model.
    for source in (first, *recomputations(first, depth - 1)) if first else ():
        users = dict.fromkeys(user for user, _ in islice(source.uses, _MOST_USERS) if user is not op)
        yield from (user.result for user in users if _are_alike(op, user, depth))


def _are_alike(first: Operation, second: Operation, depth: int) -> bool:
    if first.spelling != second.spelling or len(second.results) != 1:
        return False
    return all(are_equal(*pair, depth - 1) for pair in zip(first.operands, second.operands, strict=True))


def are_equal(first: Value, second: Value, depth: int = _DEEPEST) -> bool:
    """Whether two values are plainly computed in the same way, so that they hold the same elements."""
    if first is second or (splat_of(first) is not None and splat_of(first) == splat_of(second)):
        return True
    if first.op and second.op:
        return depth > 0 and _are_alike(first.op, second.op, depth)
    generic = as_generic(first.owner) if first.block is second.block else None
    if generic is None or max(first.index, second.index) >= generic.input_count:
        return False
    inputs = generic.op.operands[first.index], generic.op.operands[second.index]
    return generic.maps[first.index] == generic.maps[second.index] and are_equal(*inputs, depth)
