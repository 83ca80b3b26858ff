"""How far a program's outputs moved, and whether that is a fault."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from castopt.comparison.facts import Fault, OutputChange
from castopt.comparison.program import Array, Program, is_integer

_F32_NOISE = 1e-6  # a back end may add in another order
_ONE_ROUNDING = 2.0**-8  # to bf16
_SHARE_WITHOUT_REFERENCE = 0.3  # of the tolerance, which the outputs themselves may then change by


class Measures(NamedTuple):
    outputs: list[OutputChange]
    error_before: float | None
    error_after: float | None
    faults: list[Fault]


class _Norms(NamedTuple):
    """Of the reference, and of the distance from it before and after."""

    reference: float
    before: float
    after: float

    @property
    def errors(self) -> tuple[float, float]:
        scale = self.reference or 1.0
        return _finite(self.before / scale), _finite(self.after / scale)


def measure(
    program: Program,
    before: Sequence[Array],
    after: Sequence[Array],
    reference: Sequence[Array] | None,
    tolerance: float | None,
) -> Measures:
    """With no tolerance, every bit must be kept. With no reference, errors are measured against `before`."""
    names = program.output_names
    if reshaped := [name for name, old, new in zip(names, before, after) if old.shape != new.shape]:
        return Measures([], None, None, [Fault("shape", f"{name} has another shape", name) for name in reshaped])
    with np.errstate(all="ignore"):
        norms = [_norms(*arrays) for arrays in zip(before, after, reference or before)]
        outputs = [
            _change(name, type_.text, old, new, part.errors if reference else (None, None))
            for name, type_, old, new, part in zip(names, program.outputs, before, after, norms)
        ]
    faults = _not_finite(outputs)
    faults += _bits(outputs) if tolerance is None else _growth(program, norms, tolerance, reference is not None)
    errors = _together(norms).errors if reference else (None, None)
    return Measures(outputs, errors[0], errors[1], faults)


def as_numbers(array: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64).ravel()


def _finite(value: float) -> float:
    """JSON has no infinity."""
    return float(value) if math.isfinite(value) else sys.float_info.max


def _norm(values: Array) -> float:
    largest = float(np.abs(values).max(initial=0))  # the squares of large doubles would overflow
    return largest * float(np.linalg.norm(values / largest)) if largest else 0.0


def _norms(before: Array, after: Array, reference: Array) -> _Norms:
    old, new, right = map(as_numbers, (before, after, reference))
    usable = np.isfinite(old) & np.isfinite(new) & np.isfinite(right)
    return _Norms(_norm(right[usable]), _norm((old - right)[usable]), _norm((new - right)[usable]))


def _together(norms: Sequence[_Norms]) -> _Norms:
    return _Norms(*(math.hypot(*column) for column in zip(*norms)))


def _change(
    name: str, type_: str, before: Array, after: Array, errors: tuple[float | None, float | None]
) -> OutputChange:
    old, new = as_numbers(before), as_numbers(after)
    old_bits, new_bits = (np.frombuffer(array.tobytes(), f"V{array.itemsize}") for array in (before, after))
    differs = (old_bits != new_bits) & ~(np.isnan(old) & np.isnan(new))  # no format fixes the bits of a NaN
    moved = differs & np.isfinite(old) & np.isfinite(new) & (old != new)
    distance = np.abs(new - old)[moved]
    relative = distance / np.maximum(np.abs(old), np.abs(new))[moved]
    return OutputChange(
        name,
        type_,
        old.size,
        int(differs.sum()),
        _finite(distance.max(initial=0)),
        _finite(relative.max(initial=0)),
        int((np.isnan(new) & ~np.isnan(old)).sum()),
        int((np.isinf(new) & np.isfinite(old)).sum()),
        *errors,
    )


def _not_finite(outputs: Sequence[OutputChange]) -> list[Fault]:
    return [
        Fault("not-finite", f"{output.name} has a new {what} in {count:,} of {output.elements:,} elements", output.name)
        for output in outputs
        for what, count in (("NaN", output.new_nans), ("infinity", output.new_infinities))
        if count
    ]


def _bits(outputs: Sequence[OutputChange]) -> list[Fault]:
    return [
        Fault(
            "bits",
            f"an exact pass changed {output.changed:,} of {output.elements:,} elements of {output.name}",
            output.name,
        )
        for output in outputs
        if output.changed
    ]


def _growth(program: Program, norms: Sequence[_Norms], tolerance: float, has_reference: bool) -> list[Fault]:
    """Each output is judged alone, so that a large one cannot hide a small one, and then all are judged together."""

    def judged(name: str | None, part: _Norms, factor: float, noise: float) -> list[Fault]:
        (was, now), subject = part.errors, name or "the outputs"
        if has_reference and now > factor * was + noise:
            return [Fault("error", f"the error of {subject} grew from {was:.2e} to {now:.2e}", name, now - was)]
        if not has_reference and now > _SHARE_WITHOUT_REFERENCE * tolerance + noise:
            return [Fault("error", f"{subject} changed by {now:.1%}", name, now)]
        return []

    faults = []
    for name, type_, part in zip(program.output_names, program.outputs, norms):
        if is_integer(type_.dtype):
            faults += judged(name, part, 1 + tolerance, 0.0)
        elif len(norms) == 1:
            faults += judged(name, part, 1 + tolerance, _F32_NOISE)
        else:  # among many outputs, the error of one or another will grow somewhat by chance
            faults += judged(name, part, 2 * (1 + tolerance), _ONE_ROUNDING)
    return faults or judged(None, _together(norms), 1 + tolerance, _F32_NOISE)
