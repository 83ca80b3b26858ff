"""Decides when ranges fix the result of an integer comparison, and when it can be done in a narrower type."""

from typing import NamedTuple

from castopt.semantics.ranges import IntRange, limits


class Comparison(NamedTuple):
    relation: str  # eq, ne, lt, le, gt or ge
    signed: bool = True

    @property
    def is_equality(self) -> bool:
        return self.relation in ("eq", "ne")


def known_answer(comparison: Comparison, left: IntRange, right: IntRange) -> bool | None:
    """The result, if it is the same for all operands in the ranges."""
    if comparison.is_equality:
        if not left.holds(right.low) and not right.holds(left.low):
            return comparison.relation == "ne"
        return comparison.relation == "eq" if left.is_constant and right.is_constant else None
    if comparison.relation in ("gt", "ge"):
        left, right = right, left
    lesser, greater = left.read(comparison.signed), right.read(comparison.signed)
    gap = 1 if comparison.relation in ("lt", "gt") else 0
    if lesser.high + gap <= greater.low:
        return True
    return False if lesser.low + gap > greater.high else None


def narrow_comparisons(comparison: Comparison, left: IntRange, right: IntRange, width: int) -> tuple[Comparison, ...]:
    """The comparisons of the low `width` bits that give the same answer, the given one first."""
    signs = (comparison.signed, not comparison.signed)
    if not comparison.is_equality:
        signs_kept = [sign for sign in signs if keeps_order((left, right), comparison.signed, width, sign)]
        return tuple(comparison._replace(signed=sign) for sign in signs_kept)
    tells_apart = any(left.fits(width, sign) and right.fits(width, sign) for sign in signs)
    return tuple(comparison._replace(signed=sign) for sign in signs) if tells_apart else ()


def keeps_numbers(operands: tuple[IntRange, ...], signed: bool, width: int, narrow_signed: bool) -> bool:
    """Whether each operand, read as `signed` says, keeps its value in `width` bits read as `narrow_signed` says."""
    return all(operand.read(signed).within(limits(width, narrow_signed)) for operand in operands)


def keeps_order(operands: tuple[IntRange, ...], signed: bool, width: int, narrow_signed: bool) -> bool:
    if keeps_numbers(operands, signed, width, narrow_signed):
        return True
    # A sign extension keeps the unsigned order too: the negative numbers stay on top.
    return not signed and not narrow_signed and all(operand.fits(width, signed=True) for operand in operands)
