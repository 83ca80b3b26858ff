"""Computes only the part of a large dot that is widened, so that the rest is not written wide."""

from __future__ import annotations

from castopt.analysis.cost import element_count
from castopt.analysis.rounding.recomputed import recomputations
from castopt.analysis.targets import LARGE_RESULT
from castopt.dialects.dimensions import Factor, factors_of, shape_of, sliced_ranges
from castopt.dialects.legality import may_produce
from castopt.dialects.targets import why_not_give
from castopt.ir.attributes import has_discardable_attributes
from castopt.ir.core import Operation, Value, may_use
from castopt.ir.types import Shaped
from castopt.rewrite import sizes
from castopt.rewrite.options import TARGET
from castopt.rewrite.rewriter import Rewriter


def slice_operands(dot: Operation, rewriter: Rewriter) -> None:
    """Rewrites `slice(dot(a, b))` to `dot(slice(a), slice(b))`.

    It gives no reason when it declines, because the rule that widens the dot reports what becomes of the cast.
    """
    users, factors = dot.result.users(), factors_of(dot)
    if len(users) != 1 or users[0].computes != "slice" or element_count(dot.result).number < LARGE_RESULT:
        return
    cut, kept = users[0], sliced_ranges(users[0])
    if factors is None or not kept or not all(kept) or not _may_reshape(dot, cut, rewriter):
        return
    # If the program computes this dot twice, both must round alike, and a sliced one would not be recognized.
    if any(recomputations(dot.result)):
        return
    left, right = factors
    if len(kept) != len(left.batch) + len(left.free) + len(right.free) or len(left.batch) != len(right.batch):
        return
    parts = _operand_ranges(left, right, kept)
    if not all(_may_slice(value, ranges, cut, rewriter) for value, ranges in zip(dot.operands, parts, strict=True)):
        return
    for index, ranges in enumerate(parts):
        rewriter.set_operand(dot, index, sizes.sliced(dot.operands[index], ranges, cut, dot, rewriter))
    rewriter.set_type(dot.result, cut.result.known_type)
    rewriter.replace(cut, [dot.result])


def _operand_ranges(left: Factor, right: Factor, kept: list[range]) -> list[list[range]]:
    """Returns the part of each operand from which the `kept` part of a dot's result is computed."""
    batch, rows = len(left.batch), len(left.free)
    parts = []
    for factor, free in (left, kept[batch : batch + rows]), (right, kept[batch + rows :]):
        cuts = dict(zip((*factor.batch, *factor.free), (*kept[:batch], *free), strict=True))
        parts.append([cuts.get(axis, range(size or 0)) for axis, size in enumerate(factor.shape)])
    return parts


def _may_reshape(dot: Operation, cut: Operation, rewriter: Rewriter) -> bool:
    # An attribute such as a sharding describes the present shapes, so it would be wrong for the new ones.
    if any(op.is_protected or has_discardable_attributes(op) for op in (dot, cut)) or dot.result.opaque_use:
        return False
    # A dot from integers to floats, or of quantized types, is outside what its op definition describes.
    if not may_produce(dot, dot.result.type):
        return False
    are_plain = all(_is_plain(value) and may_use(dot, value) for value in (*dot.operands, dot.result))
    return are_plain and rewriter.why_not_replace(cut.result, dot.result) is None


def _may_slice(value: Value, ranges: list[range], cut: Operation, rewriter: Rewriter) -> bool:
    is_whole = tuple(map(len, ranges)) == shape_of(value.type)
    return is_whole or why_not_give(cut, value.known_type.scalar, rewriter.option(TARGET)) is None


def _is_plain(value: Value) -> bool:
    return isinstance(value.type, Shaped) and value.type.is_static and value.type.container.detail is None
