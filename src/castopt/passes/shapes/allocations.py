"""Allocates a buffer in the type that it is cast to."""

from __future__ import annotations

from castopt.analysis.cache import Analyses
from castopt.analysis.ops.effects import is_stored_whole
from castopt.ir.core import Operation
from castopt.ir.reasons import Kept, Outcome, protected
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Shaped, has_symbols
from castopt.rewrite.rewriter import Rewriter
from castopt.semantics.shapes import facts, have_comparable_layouts


def fold_allocation(allocation: Operation, cast: Operation, rewriter: Rewriter, must_lower: bool) -> Outcome:
    buffer, target = allocation.result, cast.result.type
    if not isinstance(buffer.type, Shaped) or not isinstance(target, Shaped):
        return None
    for type_ in (buffer.type, target):
        if type_.container.layout is None or None in facts(type_).sizes or allocation.operands or has_symbols(type_):
            return Kept("dynamic-allocation", f"{type_} is not static in its shape, strides and offset", allocation)
    if facts(buffer.type) != facts(target) or not have_comparable_layouts(buffer.type, target):
        return Kept("layout", f"{target} does not lay the elements out as the allocation does", allocation)
    refusals = rewriter.memo(_refusals)
    kept = refusals.get(allocation) or _why_not_retype(allocation, target, rewriter)
    if not kept and must_lower and target.container.detail is not None:
        kept = Kept("does-not-lower", "MLIR 22 cannot lower an allocation with an explicit layout", allocation)
    if kept:
        refusals[allocation] = kept
        return kept
    casts = [op for op in buffer.users() if op.role is Role.SHAPE_CAST]
    rewriter.set_type(buffer, target)
    for op in casts:
        rewriter.replace(op, [buffer])
    return None


def _refusals(_: Analyses) -> dict[Operation, Kept]:
    """One answer serves all the casts of a buffer."""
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
                return Kept("used", f"'{op.name}' needs the buffer in its own type", op)
        elif op.result.type != target:
            return Kept("other-cast", "the buffer is cast to more than one type", op)
        elif op.block is not allocation.block:
            return Kept("other-block", "a cast of the buffer is in another block than its allocation", allocation)
        elif kept := rewriter.why_not_replace(op.result, buffer):
            return kept
    return rewriter.why_not_replace(buffer) if buffer.pin else None
