"""The formulas of affine maps, and their ranges."""

from collections.abc import Sequence

from castopt.ir.affine import Formula, Operand
from castopt.semantics.ranges import IntRange, anything, limits, span
from castopt.semantics.result_ranges import may_overflow, result_range


def formula_range(formula: Formula, operands: Sequence[IntRange], width: int) -> IntRange:
    """MLIR simplifies `d0 * 8 floordiv 8` to `d0` as if nothing wrapped, so a part that may wrap is unknown (None)."""
    stack: list[IntRange | None] = []
    for step in formula:
        if isinstance(step, Operand):
            stack.append(operands[step.position])
        elif isinstance(step, int):
            stack.append(span(width, step, step) if limits(width, signed=True).holds(step) else None)
        else:
            stack[-2:] = [_applied(step, stack[-2], stack[-1], width)]
    return stack[0] or anything(width)


def _applied(name: str, left: IntRange | None, right: IntRange | None, width: int) -> IntRange | None:
    first, second = left or anything(width), right or anything(width)
    if name in ("minimum", "maximum"):  # these join the results of a map, which are ordinary index values
        return result_range(name, (first, second))
    dividend, divisor = first.read(signed=True), second.read(signed=True)
    if name in ("modulo", "floor-divide", "ceil-divide") and divisor.low <= 0:
        return None  # an affine division is defined only by a positive number
    if name == "modulo":
        return span(width, 0, min(dividend.high, divisor.high - 1) if dividend.low >= 0 else divisor.high - 1)
    if left is None or right is None or may_overflow(name, (left, right), width, signed=True):
        return None
    return result_range(name, (left, right))
