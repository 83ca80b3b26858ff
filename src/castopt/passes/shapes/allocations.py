"""Allocates a buffer in the type that it is cast to."""

from __future__ import annotations

from castopt.analysis.cache import Analyses
from castopt.analysis.ops.effects import is_stored_whole
from castopt.ir.core import Operation
from castopt.ir.reasons import MatchFailure, Outcome, protected
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Shaped, has_symbols
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import rule
from castopt.semantics.shapes import facts, have_comparable_layouts


@rule(Role.SHAPE_CAST)
def allocate_in_cast_type(op: Operation, rewriter: Rewriter) -> Outcome:
    """A buffer that is cast to an equivalent type with the same layout is allocated in that type."""
    return _fold_allocation(op, rewriter, must_lower=False)


@rule(Role.SHAPE_CAST)
def allocate_in_cast_type_if_it_lowers(op: Operation, rewriter: Rewriter) -> Outcome:
    """Like allocate-in-cast-type, but never gives an allocation an explicit layout, which MLIR 22 cannot lower."""
    return _fold_allocation(op, rewriter, must_lower=True)


def _fold_allocation(cast: Operation, rewriter: Rewriter, must_lower: bool) -> Outcome:
    allocation = cast.operands[0].op
    if allocation is None or allocation.role is not Role.ALLOC or not allocation.has(Trait.ANY_LAYOUT):
        return None
    buffer, target = allocation.result, cast.result.type
    if not isinstance(buffer.type, Shaped) or not isinstance(target, Shaped):
        return None
    for type_ in (buffer.type, target):
        if type_.container.layout is None or None in facts(type_).sizes or allocation.operands or has_symbols(type_):
            return MatchFailure(
                "dynamic-allocation", f"{type_} is not static in its shape, strides and offset", allocation
            )
    if facts(buffer.type) != facts(target) or not have_comparable_layouts(buffer.type, target):
        return MatchFailure("layout", f"{target} does not lay the elements out as the allocation does", allocation)
    failures = rewriter.memo(_failures)
    failure = failures.get(allocation) or _why_not_retype(allocation, target, rewriter)
    if not failure and must_lower and target.container.detail is not None:
        failure = MatchFailure(
            "does-not-lower", "MLIR 22 cannot lower an allocation with an explicit layout", allocation
        )
    if failure:
        failures[allocation] = failure
        return failure
    casts = [op for op in buffer.users() if op.role is Role.SHAPE_CAST]
    rewriter.announce(casts)
    rewriter.set_type(buffer, target)
    for op in casts:
        rewriter.replace(op, [buffer])
    return None


def _failures(_: Analyses) -> dict[Operation, MatchFailure]:
    """Caches the failure for each allocation, since it is the same for all casts of the buffer."""
    return {}


def _why_not_retype(allocation: Operation, target: Shaped, rewriter: Rewriter) -> Outcome:
    buffer = allocation.result
    if allocation.is_protected:
        return protected(allocation)
    for op, index in buffer.uses:
        if op.is_protected:
            return protected(op)
        if op.role is not Role.SHAPE_CAST:
            if not op.has(Trait.ANY_LAYOUT) or is_stored_whole(op, index):
                return MatchFailure("used", f"'{op.name}' needs the buffer in its own type", op)
        elif op.result.type != target:
            return MatchFailure("other-cast", "the buffer is cast to more than one type", op)
        elif op.block is not allocation.block:
            return MatchFailure(
                "other-block", "a cast of the buffer is in another block than its allocation", allocation
            )
        elif failure := rewriter.why_not_replace(op.result, buffer):
            return failure
    return rewriter.why_not_replace(buffer) if buffer.opaque_use else None
