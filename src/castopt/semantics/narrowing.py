"""Decides when an op in a narrower type gives the same result as the wide op followed by a narrowing."""

from collections.abc import Sequence

from castopt.semantics.comparisons import keeps_numbers, keeps_order
from castopt.semantics.computations import (
    CHOOSING,
    DIVIDING,
    MODULAR,
    ORDER_ONLY,
    ROUNDED_ONCE,
    reads_signed,
    stem,
    with_sign,
)
from castopt.semantics.formats import FloatFormat
from castopt.semantics.ranges import IntRange, limits


def narrow_integer_ops(
    computes: str, operands: Sequence[IntRange], width: int, type_is_signed: bool = True
) -> tuple[str, ...]:
    """Names the ops that compute the low `width` bits of the result from the low `width` bits of the operands.

    Without overflow flags, each is defined wherever the wide op is. The one with the wide op's sign comes first.
    """
    name, signed = stem(computes), reads_signed(computes, type_is_signed)
    ranges = tuple(operands)
    if name in MODULAR:
        return (name,)
    if name == "abs":
        return (name,) if ranges[0].fits(width, signed=True) else ()
    if name == "shift-left":
        return (name,) if _is_shift_defined(ranges[1], width) else ()
    if name in CHOOSING:
        is_right = keeps_order
    elif name in DIVIDING:
        is_right = _divides_alike
    elif name == "shift-right":
        is_right = _shifts_alike
    else:
        return ()
    return tuple(with_sign(name, sign) for sign in (signed, not signed) if is_right(ranges, signed, width, sign))


def _is_shift_defined(amount: IntRange, width: int) -> bool:
    return width == amount.width or amount.read(signed=False).high < width


def _divides_alike(operands: tuple[IntRange, ...], signed: bool, width: int, narrow_signed: bool) -> bool:
    dividend, divisor = operands
    if not keeps_numbers(operands, signed, width, narrow_signed):
        return False
    overflows = narrow_signed and dividend.holds(limits(width, signed=True).low) and divisor.holds(-1)
    return not overflows or width == dividend.width


def _shifts_alike(operands: tuple[IntRange, ...], signed: bool, width: int, narrow_signed: bool) -> bool:
    value, amount = operands
    if not _is_shift_defined(amount, width):
        return False
    if keeps_numbers((value,), signed, width, narrow_signed):
        return True
    # What the wide op shifts in at the top does not matter while it stays above the low bits.
    return amount.read(signed=False).high <= value.width - width and value.fits(width, narrow_signed)


def is_narrow_float_op_exact(computes: str, narrow: FloatFormat, wide: FloatFormat) -> bool:
    """Whether `truncf(op(extf a, extf b))` always equals `op(a, b)` in the narrow type."""
    if not narrow.values().fits(wide.values()):
        return False
    if computes in ORDER_ONLY or computes == "compare":
        return True
    return computes in ROUNDED_ONCE and _is_double_rounding_harmless(narrow, wide)


def _is_double_rounding_harmless(narrow: FloatFormat, wide: FloatFormat) -> bool:
    """The wide format needs 2p+2 bits of precision, and 2p bits below the narrow unit for products that underflow."""
    return (
        wide.precision >= 2 * narrow.precision + 2
        and wide.lowest_bit <= narrow.lowest_bit - 2 * narrow.precision
        and narrow.has_infinity
    )
