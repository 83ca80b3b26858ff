"""Whether a narrower type holds the elements of a constant. It needs numpy, so only demotion imports it."""

from __future__ import annotations

import math
from collections.abc import Iterable
from enum import Enum, auto

import numpy as np

from castopt.semantics.arrays import Array, read_floats
from castopt.semantics.formats import FloatFormat, Format


class Misfit(Enum):
    HUGE = auto()  # an element overflows
    TINY = auto()  # even the largest element is subnormal
    FAINT = auto()  # most elements lose over half of their bits to underflow
    WHOLE = auto()  # all are whole numbers, and some of them would change


def misfit_of(chunks: Iterable[bytes], stored: Format, narrow: FloatFormat) -> tuple[Misfit, float] | None:
    """How the elements do not fit, with the finite one of the largest magnitude."""
    return _misfit((read_floats(chunk, stored) for chunk in chunks), narrow)


def misfit_of_number(number: float, narrow: FloatFormat) -> tuple[Misfit, float] | None:
    return _misfit([np.array([number], np.float64)], narrow)


def _misfit(pieces: Iterable[Array], narrow: FloatFormat) -> tuple[Misfit, float] | None:
    half_gone = math.ldexp(1, narrow.lowest_bit + narrow.precision // 2)
    peak, nonzero, faint, are_whole, are_held = 0.0, 0, 0, True, True
    for piece in pieces:
        sizes = np.abs(piece)
        if not np.isfinite(sizes.max(initial=0)):
            piece, sizes = piece[np.isfinite(piece)], sizes[np.isfinite(piece)]
        peak = max(peak, float(piece[sizes.argmax()]) if piece.size else 0.0, key=abs)
        zeros = int(np.count_nonzero(sizes == 0))
        nonzero, faint = nonzero + piece.size - zeros, faint + int(np.count_nonzero(sizes < half_gone)) - zeros
        if are_whole := are_whole and bool((piece == np.rint(piece)).all()):
            significands = np.ldexp(np.frexp(piece)[0], narrow.precision)
            are_held = are_held and bool((significands == np.rint(significands)).all())
    if abs(peak) > math.ldexp(narrow.largest, narrow.lowest_bit):
        return Misfit.HUGE, peak
    if 0 < abs(peak) < math.ldexp(1, 1 - narrow.bias):
        return Misfit.TINY, peak
    if 2 * faint > nonzero:
        return Misfit.FAINT, peak
    return (Misfit.WHOLE, peak) if are_whole and not are_held else None


def integer_outside(chunks: Iterable[bytes], width: int, is_signed: bool) -> int | None:
    """One of these 64-bit integers that does not fit in `width` bits."""
    low, high = (-(1 << width - 1), (1 << width - 1) - 1) if is_signed else (0, (1 << width) - 1)
    for chunk in chunks:
        numbers = np.frombuffer(chunk, "<i8" if is_signed else "<u8")
        for number in int(numbers.min(initial=0)), int(numbers.max(initial=0)):
            if not low <= number <= high:
                return number
    return None
