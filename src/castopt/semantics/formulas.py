"""The formulas of affine maps, and their ranges."""

from collections.abc import Sequence
from typing import NamedTuple

from castopt.semantics.ranges import IntRange, anything, span
from castopt.semantics.result_ranges import result_range


class Operand(NamedTuple):
    position: int


# In postfix order. A name is `modulo`, or is in the words of `semantics.computations`; each takes two values.
Formula = tuple[int | Operand | str, ...]


def formula_range(formula: Formula, operands: Sequence[IntRange], width: int) -> IntRange:
    stack: list[IntRange] = []
    for step in formula:
        if isinstance(step, Operand):
            stack.append(operands[step.position])
        elif isinstance(step, int):
            stack.append(span(width, step, step))
        else:
            stack[-2:] = [_applied(step, *stack[-2:])]
    return stack[0]


def _applied(name: str, left: IntRange, right: IntRange) -> IntRange:
    divisor = right.read(signed=True)
    if name in ("modulo", "floor-divide", "ceil-divide") and divisor.low <= 0:
        return anything(left.width)  # an affine division is defined only by a positive number
    if name != "modulo":
        return result_range(name, (left, right))
    dividend = left.read(signed=True)
    return span(left.width, 0, min(dividend.high, divisor.high - 1) if dividend.low >= 0 else divisor.high - 1)
