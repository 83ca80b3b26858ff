"""The range of an integer op's result, from the ranges of its operands."""

from collections.abc import Callable, Sequence
from itertools import product
from operator import and_, or_, xor

from castopt.semantics.computations import CHOOSING, DIVIDING, reads_signed, stem
from castopt.semantics.ranges import Bounds, IntRange, anything, limits, span, tightest, union

NO_FLAGS: frozenset[str] = frozenset()


def result_range(
    computes: str, operands: Sequence[IntRange], type_is_signed: bool = True, flags: frozenset[str] = NO_FLAGS
) -> IntRange:
    """The operands of `select` are its condition and its two values. The last of `clamp` is the upper limit."""
    name, width = stem(computes), operands[-1].width
    signed = reads_signed(computes, type_is_signed)
    if name in _ARITHMETIC:
        return _arithmetic(_ARITHMETIC[name], operands, flags)
    if name in _BIT_LOGIC:
        return _bit_logic(name, *operands)
    if name == "select":
        return _select(*operands)
    numbers = [operand.read(signed) for operand in operands]
    if name in CHOOSING:
        return span(width, *_choose(name, numbers))
    if name in DIVIDING:
        # In the dialects that take the sign from the type, a division by zero may give any value.
        if name == computes and operands[1].holds(0):
            return anything(width)
        bounds = _remainder(*numbers) if name == "remainder" else _quotient(_ROUNDINGS[name], *numbers)
        return span(width, *bounds) if bounds else anything(width)
    if name == "shift-left":
        amount = _shift_amount(operands[1])
        factor = Bounds(1 << amount.low, 1 << amount.high)
        return tightest(span(width, *_product(operands[0].read(sign), factor)) for sign in (True, False))
    if name == "shift-right":
        return span(width, *_around([value >> by for value, by in product(numbers[0], _shift_amount(operands[1]))]))
    if name == "abs":
        low, high = numbers[0]
        return span(width, max(low, -high, 0), max(-low, high))
    return anything(width)


def _around(numbers: Sequence[int]) -> Bounds:
    return Bounds(min(numbers), max(numbers))


def _product(left: Bounds, right: Bounds) -> Bounds:
    return _around([a * b for a, b in product(left, right)])


_ARITHMETIC: dict[str, Callable[..., Bounds]] = {
    "add": lambda a, b: Bounds(a.low + b.low, a.high + b.high),
    "subtract": lambda a, b: Bounds(a.low - b.high, a.high - b.low),
    "multiply": _product,
    "negate": lambda a: Bounds(-a.high, -a.low),
    "not": lambda a: Bounds(~a.high, ~a.low),
}


def may_overflow(computes: str, operands: Sequence[IntRange], width: int, signed: bool) -> bool:
    """Whether an operand or the exact result of an add, subtract, multiply, negate or abs may not fit in `width`."""
    numbers = [operand.read(signed) for operand in operands]
    if computes == "abs":
        result = _ARITHMETIC["negate"](*numbers)
    elif computes in ("add", "subtract", "multiply", "negate"):
        result = _ARITHMETIC[computes](*numbers)
    else:
        return False
    return not all(bounds.within(limits(width, signed)) for bounds in (*numbers, result))


def _arithmetic(unbounded: Callable[..., Bounds], operands: Sequence[IntRange], flags: frozenset[str]) -> IntRange:
    width, candidates = operands[0].width, []
    for signed, flag in ((True, "nsw"), (False, "nuw")):
        low, high = unbounded(*(operand.read(signed) for operand in operands))
        if flag in flags:  # a result that overflows is poison
            low, high = max(low, limits(width, signed).low), min(high, limits(width, signed).high)
        candidates.append(span(width, low, high))
    return tightest(candidates)


_BIT_LOGIC: dict[str, Callable[[int, int], int]] = {"and": and_, "or": or_, "xor": xor}


def _bit_logic(name: str, left: IntRange, right: IntRange) -> IntRange:
    width = left.width
    if left.is_constant and right.is_constant:
        result = _BIT_LOGIC[name](left.low, right.low)
        return span(width, result, result)
    a, b = left.read(signed=False), right.read(signed=False)
    if name == "and":
        unsigned = span(width, 0, min(a.high, b.high))
    else:
        unsigned = span(width, max(a.low, b.low) if name == "or" else 0, (1 << max(a.high, b.high).bit_length()) - 1)
    # Where the top bits of each operand are copies of its sign, so are those of the result.
    bits = max(max(end, ~end).bit_length() for operand in (left, right) for end in operand.read(signed=True))
    return tightest([unsigned, span(width, *limits(bits + 1, signed=True))])


def _select(condition: IntRange, if_true: IntRange, if_false: IntRange) -> IntRange:
    if condition.is_constant:
        return if_false if condition.holds(0) else if_true
    return union(if_true, if_false)


def _choose(name: str, numbers: Sequence[Bounds]) -> Bounds:
    if name == "clamp":
        return _choose("minimum", [_choose("maximum", numbers[:2]), numbers[2]])
    pick = max if name == "maximum" else min
    return Bounds(pick(bounds.low for bounds in numbers), pick(bounds.high for bounds in numbers))


_ROUNDINGS: dict[str, Callable[[int, int], int]] = {
    "floor-divide": lambda a, b: a // b,
    "ceil-divide": lambda a, b: -(-a // b),
    "divide": lambda a, b: a // b if (a < 0) == (b < 0) else -(-a // b),
}


def _quotient(divide: Callable[[int, int], int], dividend: Bounds, divisor: Bounds) -> Bounds | None:
    """The extreme quotients come from the ends of the divisor's range, or from a divisor of -1 or 1."""
    ends = [end for end in (*divisor, -1, 1) if end != 0 and divisor.holds(end)]
    return _around([divide(a, b) for a, b in product(dividend, ends)]) if ends else None


def _remainder(dividend: Bounds, divisor: Bounds) -> Bounds | None:
    largest = max(-divisor.low, divisor.high) - 1
    if largest < 0:
        return None
    return Bounds(min(max(dividend.low, -largest), 0), max(min(dividend.high, largest), 0))


def _shift_amount(amount: IntRange) -> Bounds:
    """A shift by the width or more is poison in some dialects, and shifts every bit out in the others."""
    low, high = amount.read(signed=False)
    return Bounds(min(low, amount.width), min(high, amount.width))
