"""Decides when dequantising and then quantising with the same parameters gives every stored integer back."""

from collections.abc import Hashable
from fractions import Fraction
from typing import NamedTuple

from castopt.semantics.formats import FloatFormat
from castopt.semantics.ranges import Bounds

_SPARE_BITS = 3  # allows for the rounding of the product, the quotient and the sum with the zero point
_LEAST_PRECISION = 11  # that of f16; back ends do not compute in an expressed type with less


class Quantization(NamedTuple):
    width: int  # of a code, which is a stored integer
    codes: Bounds
    expressed: FloatFormat
    parameters: tuple[tuple[float, int], ...]  # a scale and a zero point for each channel or block
    channels: Hashable = None  # which elements each pair applies to; None if one pair applies to all


def tells_codes_apart(quantization: Quantization) -> bool:
    _, codes, expressed, parameters, _ = quantization
    if expressed.precision < _LEAST_PRECISION:
        return False
    unit = Fraction(2) ** expressed.lowest_bit
    least_normal, largest = unit * 2 ** (expressed.precision - 1), unit * expressed.largest
    for scale, zero_point in parameters:
        numbers = (*codes, zero_point, codes.low - zero_point, codes.high - zero_point)
        steps = max(map(abs, numbers))
        if steps.bit_length() + _SPARE_BITS > expressed.precision:
            return False
        if not least_normal <= scale <= largest / (steps + 1):
            return False
    return True
