"""Casts of shapes and layouts: `tensor.cast` and `memref.cast`."""

from __future__ import annotations

from castopt.ir.core import Operation, may_use, producer
from castopt.ir.reasons import MatchFailure, Outcome, protected
from castopt.ir.spec import Role
from castopt.ir.types import Shaped, is_memref
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import rule
from castopt.semantics.shapes import have_comparable_layouts, join


@rule(Role.SHAPE_CAST)
def merge_shape_casts(op: Operation, rewriter: Rewriter) -> Outcome:
    """Two adjacent shape casts become one, or none, if the middle type checks nothing that the ends do not."""
    inner = producer(op.operands[0], op)
    if inner is None or inner.role is not Role.SHAPE_CAST or not may_use(op, source := inner.operands[0]):
        return None
    first, middle, last = source.type, inner.result.type, op.result.type
    if not (isinstance(first, Shaped) and isinstance(middle, Shaped) and isinstance(last, Shaped)):
        return None
    if failure := protected(inner) if inner.is_protected else _why_not_skip(first, middle, last):
        return failure.blaming(inner)
    if first != last:
        rewriter.set_operand(op, 0, source)
        rewriter.worklist += op.result.users()
    elif not (failure := rewriter.why_not_replace(op.result, source)):
        rewriter.replace(op, [source])
    return failure


def _why_not_skip(first: Shaped, middle: Shaped, last: Shaped) -> Outcome:
    if is_memref(first) and not have_comparable_layouts(first, middle, last):
        return MatchFailure("layout", "one of the layouts is not strided, so they cannot be compared")
    joined = join(first, middle, last)
    if joined is None:
        return MatchFailure("contradiction", f"{first} and {last} contradict each other")
    if joined != join(first, last):
        return MatchFailure("checks-a-size", f"{middle} checks something that neither end does")
    encodings = first.container.detail, last.container.detail
    if middle.kind == "tensor" and middle.shape is not None and middle.container.detail not in encodings:
        return MatchFailure("encoding", f"{middle} has an encoding that neither end has")
    return None
