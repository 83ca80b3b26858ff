"""Converts large weights with numpy, with the same results as `scalars`. It is imported only when it is needed."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.formats import FloatFormat, Format, IntFormat, storage_bytes

Array = NDArray[Any]

_NATIVE_FLOATS = {"f16": np.float16, "f32": np.float32, "f64": np.float64}
_WORD_WIDTHS = (8, 16, 32, 64)


def converts(conversion: Conversion) -> bool:
    fits_f64 = isinstance(conversion.target, FloatFormat) or conversion.target.width <= 32
    return conversion.kind is Kind.BITS or (_is_native(conversion.source) and _is_plain(conversion) and fits_f64)


def convert(data: bytes, conversion: Conversion) -> bytes | None:
    """Does a conversion that `converts` accepts. Returns None if a result is poison, unspecified or not encodable."""
    if conversion.kind is Kind.BITS:
        return data
    with np.errstate(all="ignore"):
        if isinstance(conversion.target, FloatFormat):
            return _round(data, conversion, conversion.target)
        return _to_integers(data, conversion)


def _is_native(number_format: Format) -> bool:
    """Whether f64 holds every value, and numpy can read the format."""
    if isinstance(number_format, IntFormat):
        return number_format.width in (8, 16, 32)
    return number_format.name in (*_NATIVE_FLOATS, "bf16")


def _is_plain(conversion: Conversion) -> bool:
    target = conversion.target
    simple = target.width in _WORD_WIDTHS or (isinstance(target, FloatFormat) and target.width < 8)
    is_scale = isinstance(target, FloatFormat) and target.is_scale
    return simple and not is_scale and conversion.is_plain


def read_floats(data: bytes, number: Format) -> Array:
    """The elements of an f16, bf16, f32 or f64 constant."""
    if number.name == "bf16":
        return (np.frombuffer(data, "<u2").astype(np.uint32) << 16).view(np.float32)
    return np.frombuffer(data, _NATIVE_FLOATS[number.name])


def _read(data: bytes, conversion: Conversion) -> Array:
    source = conversion.source
    if isinstance(source, FloatFormat):
        return read_floats(data, source)
    return np.frombuffer(data, f"<{'i' if conversion.signed_source else 'u'}{storage_bytes(source)}")


def _round(data: bytes, conversion: Conversion, target: FloatFormat) -> bytes | None:
    values = _read(data, conversion)
    if conversion.source.name != "f32" or not target.has_infinity:
        # ml_dtypes converts by way of f32. Rounding in f64 first leaves it nothing to round a second time.
        values = values.astype(np.float64)
        unit = np.maximum(np.frexp(values)[1] - target.precision, target.lowest_bit)
        values = np.ldexp(np.rint(np.ldexp(values, -unit)), unit)
    if not target.has_infinity:
        too_large = np.abs(values) > np.ldexp(float(target.largest), target.lowest_bit)
        if too_large.any() or (not target.has_nan and np.isnan(values).any()):
            return None
    if target.name == "bf16":
        return _high_halves(values.astype(np.float32, copy=False)).tobytes()
    return values.astype(_float_dtype(target)).tobytes()


def _high_halves(values: Array) -> Array:
    """A bf16 is the high half of an f32, rounded to nearest with ties to even."""
    words = values.view(np.uint32)
    rounded: Array = ((words + 0x7FFF + (words >> 16 & 1)) >> 16).astype("<u2")
    nans = np.isnan(values)
    rounded[nans] = words[nans] >> 16 & 0x8000 | 0x7FC0
    return rounded


def _float_dtype(number: FloatFormat) -> Any:
    if number.name in _NATIVE_FLOATS:
        return _NATIVE_FLOATS[number.name]
    import ml_dtypes  # only for 8 bits and fewer, as it takes five times as long to import as numpy

    return getattr(ml_dtypes, f"float{number.width}_{number.name[2:].lower()}")


def _to_integers(data: bytes, conversion: Conversion) -> bytes | None:
    values, allowed = _read(data, conversion).astype(np.float64), conversion.target_values()
    if conversion.kind is Kind.SATURATE:
        values = np.clip(np.rint(values), allowed.low, allowed.high)
    values = np.trunc(values)
    if conversion.kind is not Kind.WRAP and not ((values >= allowed.low) & (values <= allowed.high)).all():
        return None
    return values.astype(np.int64).astype(f"<u{storage_bytes(conversion.target)}").tobytes()
