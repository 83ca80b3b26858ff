"""Values that are computed twice, as front ends that do no CSE leave them, or by a scaling and its inverse."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice, product
from math import isclose

from castopt.analysis.ops.constants import splat_of
from castopt.ir.core import Operation, Value
from castopt.ir.spec import Trait

_DEEPEST = 3
_MOST_USERS = 16


def recomputations(value: Value, depth: int = _DEEPEST) -> Iterator[Value]:
    """Other values that are made in the same way from the same values, if they are near."""
    op = value.op
    if op is None or not depth or not op.has(Trait.PURE) or op.regions or len(op.results) != 1:
        return
    first = next((operand for operand in op.operands if splat_of(operand) is None), None)
    for source in (first, *recomputations(first, depth - 1)) if first else ():
        users = dict.fromkeys(user for user, _ in islice(source.uses, _MOST_USERS) if user is not op)
        yield from (user.result for user in users if _are_alike(op, user, depth))


def is_scaling(op: Operation) -> bool:
    return op.computes in ("multiply", "divide") and len(op.operands) == 2


def undone_scale(first: Operation, second: Operation) -> int | None:
    """The operand of one scaling, if another op scales by its inverse."""
    for (index, one), other in product(enumerate(first.operands), second.operands if is_scaling(second) else ()):
        is_inverse = isclose((splat_of(one) or 0) * (splat_of(other) or 0), 1, rel_tol=1e-6)
        if is_inverse if first.computes == second.computes else _are_equal(one, other, _DEEPEST):
            return index
    return None


def _are_alike(first: Operation, second: Operation, depth: int) -> bool:
    if first.spelling != second.spelling or len(second.results) != 1:
        return False
    return all(_are_equal(*pair, depth - 1) for pair in zip(first.operands, second.operands, strict=True))


def _are_equal(first: Value, second: Value, depth: int) -> bool:
    if first is second or (splat_of(first) is not None and splat_of(first) == splat_of(second)):
        return True
    return depth > 0 and first.op is not None and second.op is not None and _are_alike(first.op, second.op, depth)
