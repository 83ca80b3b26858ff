"""Computes only the part of a large dot that is widened, so that the rest is not written wide."""

from __future__ import annotations

from castopt.analysis.cost import element_count
from castopt.analysis.rounding.recomputed import recomputations
from castopt.dialects.dimensions import factors_of, shape_of, sliced_ranges
from castopt.dialects.legality import may_produce
from castopt.dialects.targets import why_not_give
from castopt.ir.attributes import has_discardable_attributes
from castopt.ir.core import Operation, Value, may_use
from castopt.ir.types import Shaped
from castopt.rewrite import sizes
from castopt.rewrite.options import TARGET
from castopt.rewrite.rewriter import Rewriter
from castopt.semantics.dots import LARGE_RESULT, ranges_of_factors


def slice_operands(dot: Operation, rewriter: Rewriter) -> None:
    """Declines in silence: the rule that widens the dot says what becomes of the cast."""
    users, factors = dot.result.users(), factors_of(dot)
    if len(users) != 1 or users[0].computes != "slice" or element_count(dot.result).number < LARGE_RESULT:
        return
    cut, kept = users[0], sliced_ranges(users[0])
    if factors is None or not kept or not all(kept) or not _may_reshape(dot, cut, rewriter):
        return
    if any(recomputations(dot.result)):  # it would no longer be seen to be another version of that one
        return
    left, right = factors
    if len(kept) != len(left.batch) + len(left.free) + len(right.free) or len(left.batch) != len(right.batch):
        return
    parts = ranges_of_factors(left, right, kept)
    if not all(_may_slice(value, ranges, cut, rewriter) for value, ranges in zip(dot.operands, parts, strict=True)):
        return
    for index, ranges in enumerate(parts):
        rewriter.set_operand(dot, index, sizes.sliced(dot.operands[index], ranges, cut, dot, rewriter))
    rewriter.set_type(dot.result, cut.result.known_type)
    rewriter.replace(cut, [dot.result])


def _may_reshape(dot: Operation, cut: Operation, rewriter: Rewriter) -> bool:
    """An attribute such as a sharding is about the shapes as they are."""
    if any(op.is_protected or has_discardable_attributes(op) for op in (dot, cut)) or dot.result.pin:
        return False
    if not may_produce(dot, dot.result.type):  # as from integers to floats, or from quantized types
        return False
    are_plain = all(_is_plain(value) and may_use(dot, value) for value in (*dot.operands, dot.result))
    return are_plain and rewriter.why_not_replace(cut.result, dot.result) is None


def _may_slice(value: Value, ranges: list[range], cut: Operation, rewriter: Rewriter) -> bool:
    is_whole = tuple(map(len, ranges)) == shape_of(value.type)
    return is_whole or why_not_give(cut, value.known_type.scalar, rewriter.option(TARGET)) is None


def _is_plain(value: Value) -> bool:
    return isinstance(value.type, Shaped) and value.type.is_static and value.type.container.detail is None
