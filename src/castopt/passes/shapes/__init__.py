"""Casts of shapes and layouts: `tensor.cast` and `memref.cast`."""

from __future__ import annotations

from castopt.ir.core import Operation, may_use, producer
from castopt.ir.reasons import Kept, Outcome, protected
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Shaped, is_memref
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import rule
from castopt.semantics.shapes import have_comparable_layouts, join, only_forgets


@rule(Role.SHAPE_CAST)
def merge_shape_casts(op: Operation, rewriter: Rewriter) -> Outcome:
    """Skip the middle type of two shape casts when it checks nothing that the ends do not."""
    inner = producer(op.operands[0], op)
    if inner is None or inner.role is not Role.SHAPE_CAST or not may_use(op, source := inner.operands[0]):
        return None
    first, middle, last = source.type, inner.result.type, op.result.type
    if not (isinstance(first, Shaped) and isinstance(middle, Shaped) and isinstance(last, Shaped)):
        return None
    if kept := protected(inner) if inner.is_protected else _why_not_skip(first, middle, last):
        return kept.blaming(inner)
    if first != last:
        rewriter.set_operand(op, 0, source)
        rewriter.worklist += op.result.users()
    elif not (kept := rewriter.why_not_replace(op.result, source)):
        rewriter.replace(op, [source])
    return kept


def _why_not_skip(first: Shaped, middle: Shaped, last: Shaped) -> Outcome:
    if is_memref(first) and not have_comparable_layouts(first, middle, last):
        return Kept("layout", "one of the layouts is not strided, so they cannot be compared")
    joined = join(first, middle, last)
    if joined is None:
        return Kept("contradiction", f"{first} and {last} contradict each other")
    if joined != join(first, last):
        return Kept("checks-a-size", f"{middle} checks something that neither end does")
    encodings = first.container.detail, last.container.detail
    if middle.kind == "tensor" and middle.shape is not None and middle.container.detail not in encodings:
        return Kept("encoding", f"{middle} has an encoding that neither end has")
    return None


@rule(Role.SHAPE_CAST)
def fold_cast_into_consumers(op: Operation, rewriter: Rewriter) -> Outcome:
    """A cast that only forgets static facts is skipped by the users that verify without it."""
    source, target = op.operands[0].type, op.result.type
    if not (isinstance(source, Shaped) and isinstance(target, Shaped) and only_forgets(source, target)):
        return None
    from castopt.passes.shapes.consumers import fold_into_consumers

    return fold_into_consumers(op, source, target, rewriter)


@rule(Role.SHAPE_CAST)
def fold_cast_into_producer(op: Operation, rewriter: Rewriter) -> Outcome:
    """A cast that adds static sizes gives them to the empty or filled tensor that it follows in its block."""
    source, target = op.operands[0].type, op.result.type
    if not (isinstance(source, Shaped) and isinstance(target, Shaped)) or source.kind != "tensor":
        return None
    from castopt.passes.shapes.producers import fold_into_producer

    return fold_into_producer(op, source, target, rewriter)


@rule(Role.SHAPE_CAST)
def allocate_in_cast_type(op: Operation, rewriter: Rewriter) -> Outcome:
    """A buffer that is cast to another spelling of its own layout is allocated in that type."""
    return _fold_allocation(op, rewriter, must_lower=False)


@rule(Role.SHAPE_CAST)
def allocate_in_cast_type_if_it_lowers(op: Operation, rewriter: Rewriter) -> Outcome:
    """The same, but never gives an allocation an explicit layout, which MLIR 22 cannot lower."""
    return _fold_allocation(op, rewriter, must_lower=True)


def _fold_allocation(op: Operation, rewriter: Rewriter, must_lower: bool) -> Outcome:
    allocation = op.operands[0].op
    if allocation is None or allocation.role is not Role.ALLOC or not allocation.has(Trait.ANY_LAYOUT):
        return None
    from castopt.passes.shapes.allocations import fold_allocation

    return fold_allocation(allocation, op, rewriter, must_lower)
