"""What each cast does, and what each small float holds, for both checkers. The tables come from ml_dtypes."""

from functools import cache
from typing import NamedTuple

import ml_dtypes
import numpy as np

from tests.proof.chains import is_float, width


class Meaning(NamedTuple):
    signed_source: bool
    signed_target: bool
    to_integer: str  # of a float: "poison" out of range, "saturate" after truncating, or "nearest" and saturate
    is_test: bool  # the result is whether the operand differs from zero


def meaning(step):
    if step.op.startswith("arith"):
        is_signed = "ui" not in step.op
        return Meaning(is_signed, is_signed, "poison", is_test=False)
    signs = (type_ != "i1" and type_[0] != "u" for type_ in (step.source, step.target))
    return Meaning(*signs, "nearest" if step.op == "tosa.cast" else "saturate", step.target == "i1")


def integer_range(bits, signed):
    return (-(1 << bits - 1), (1 << bits - 1) - 1) if signed else (0, (1 << bits) - 1)


def has_table(type_):
    return is_float(type_) and width(type_) < 32


@cache
def values_by_bits(type_):
    """The value of each bit pattern, as f64."""
    patterns = np.arange(1 << width(type_), dtype=np.uint32)
    if type_ == "tf32":
        values = (patterns << 13).view(np.float32)
    elif width(type_) == 16:
        values = patterns.astype(np.uint16).view(np.float16 if type_ == "f16" else ml_dtypes.bfloat16)
    else:
        values = patterns.astype(np.uint8).view(getattr(ml_dtypes, f"float{type_[1]}_{type_[2:].lower()}"))
    with np.errstate(invalid="ignore"):
        return values.astype(np.float64)


class Ladder(NamedTuple):
    """The magnitudes of a format in order, then the one that would follow the largest. Even rungs are even."""

    rungs: np.ndarray
    overflow: float
    has_negative_zero: bool


@cache
def ladder(type_):
    values = values_by_bits(type_)
    rungs = np.unique(np.abs(values[np.isfinite(values)]))
    overflow = np.inf if np.isinf(values).any() else np.nan if np.isnan(values).any() else rungs[-1]
    has_negative_zero = bool((np.signbit(values) & (values == 0)).any())
    return Ladder(np.append(rungs, 2 * rungs[-1] - rungs[-2]), overflow, has_negative_zero)
