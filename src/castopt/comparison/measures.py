"""How far a program's outputs moved, and whether that is a fault."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from castopt.comparison.facts import Fault, OutputChange
from castopt.comparison.program import Array, Program, is_integer

_F32_NOISE = 1e-6  # a back end may add in another order
_ONE_ROUNDING = 2.0**-8  # to bf16
_SHARE_WITHOUT_REFERENCE = 0.3  # of the tolerance, which the outputs themselves may then change by
_STANDARD_ERRORS = 2.5  # that chance may move an error by
# Growth by this factor is never put down to chance. An index that flips may land anywhere, so integers get more.
_SURE_GROWTH, _SURE_INTEGER_GROWTH = 2, 10
# The errors within one sample go up or down together: from one sentence to the next, by a factor of two either way.
FEWEST_SAMPLES, _SURE_GROWTH_IN_FEWER = 4, 4
_GROSS_GROWTH, _SURE_GROSS_GROWTH = 10, 100


class Measures(NamedTuple):
    outputs: list[OutputChange]
    error_before: float | None
    error_after: float | None
    faults: list[Fault]
    doubts: Sequence[Fault] = ()  # errors that grew, but no more than chance can explain


class _Norms(NamedTuple):
    """Of the reference, and of the distance from it before and after."""

    reference: float
    before: float
    after: float
    spread: float  # the standard error of `after**2 - before**2`, taken over the elements or the draws

    @property
    def errors(self) -> tuple[float, float]:
        scale = self.reference or 1.0
        return _finite(self.before / scale), _finite(self.after / scale)

    def may_be_chance(self, sure_growth: float) -> bool:
        """Other roundings give each element another error, so the sum of a few goes up as readily as down."""
        gain = (self.after - self.before) * (self.after + self.before)
        return self.after < sure_growth * self.before and gain < _STANDARD_ERRORS * self.spread


def measure(
    program: Program,
    before: Sequence[Array],
    after: Sequence[Array],
    reference: Sequence[Array] | None,
    tolerance: float | None,
    counts: Sequence[Sequence[int]] = (),
    only_gross: bool = False,
) -> Measures:
    """With no tolerance, every bit must be kept. With no reference, errors are measured against `before`.

    `counts` has, for each output, the number of its elements from each draw of inputs.
    """
    names = program.output_names
    if reshaped := [name for name, old, new in zip(names, before, after) if old.shape != new.shape]:
        return Measures([], None, None, [Fault("shape", f"{name} has another shape", name) for name in reshaped])
    with np.errstate(all="ignore"):
        norms = [_norms(*parts) for parts in zip(before, after, reference or before, counts or repeat(()))]
        outputs = [
            _change(name, type_.text, old, new, part.errors if reference else (None, None))
            for name, type_, old, new, part in zip(names, program.outputs, before, after, norms)
        ]
    was, now = _together(program, norms).errors if reference else (None, None)
    if tolerance is None:
        return Measures(outputs, was, now, _not_finite(outputs) + _bits(outputs))
    if only_gross:
        grown = _gross_growth(program, norms, tolerance) if reference else []
        return Measures(outputs, was, now, _mostly_broken(names, before, after) + grown)
    is_too_few = has_integer_inputs(program) and bool(counts) and len(counts[0]) < FEWEST_SAMPLES
    norms = [part._replace(spread=math.inf) for part in norms] if is_too_few else norms
    sure_growth = _SURE_GROWTH_IN_FEWER if is_too_few else _SURE_GROWTH
    faults, doubts = _growth(program, norms, tolerance, bool(reference), sure_growth)
    return Measures(outputs, was, now, _not_finite(outputs) + faults, doubts)


def has_integer_inputs(program: Program) -> bool:
    return any(is_integer(type_.dtype) and type_.shape != () for type_ in program.arguments)


def error_of(program: Program, outputs: Sequence[Array], reference: Sequence[Array]) -> float:
    """Of all outputs together. Infinite if one has a NaN or an infinity where the reference has a number."""
    if any(count_not_finite(*pair) for pair in zip(outputs, reference)):
        return math.inf
    with np.errstate(all="ignore"):
        return _together(program, [_norms(new, new, right) for new, right in zip(outputs, reference)]).errors[1]


def worst_error(
    program: Program, outputs: Sequence[Array], reference: Sequence[Array], counts: Sequence[Sequence[int]]
) -> float:
    """Of one float output for one draw of inputs. `counts` has the elements of each output from each draw."""
    floats = (at for at, type_ in enumerate(program.outputs) if not is_integer(type_.dtype))
    pairs = (pair for at in floats for pair in zip(split(outputs[at], counts[at]), split(reference[at], counts[at])))
    with np.errstate(all="ignore"):
        return max((_norms(new, new, right).errors[1] for new, right in pairs), default=0.0)


def split(joined: Array, counts: Sequence[int]) -> list[Array]:
    return np.split(joined.ravel(), np.cumsum(counts)[:-1])


def count_not_finite(output: Array, reference: Array) -> int:
    return int((~np.isfinite(as_numbers(output)) & np.isfinite(as_numbers(reference))).sum())


def as_numbers(array: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64).ravel()


def count_nans(arrays: Sequence[Array]) -> int:
    return sum(int(np.isnan(as_numbers(array)).sum()) for array in arrays)


def _finite(value: float) -> float:
    """JSON has no infinity."""
    return float(value) if math.isfinite(value) else sys.float_info.max


def _norm(values: Array) -> float:
    largest = float(np.abs(values).max(initial=0))  # the squares of large doubles would overflow
    return largest * float(np.linalg.norm(values / largest)) if largest else 0.0


def _norms(before: Array, after: Array, reference: Array, counts: Sequence[int] = ()) -> _Norms:
    old, new, right = map(as_numbers, (before, after, reference))
    usable = np.isfinite(new) & np.isfinite(right)
    old, new, right = old[usable], new[usable], right[usable]
    now = np.abs(new - right)
    # An element that the passes cured of a NaN or an infinity was wholly wrong.
    was = np.where(np.isfinite(old), np.abs(old - right), np.maximum(np.abs(right), now))
    gains = (now - was) * (now + was)
    spread = _norm(gains)
    if len(counts) >= FEWEST_SAMPLES:
        of_draws = np.bincount(np.repeat(range(len(counts)), counts)[usable], gains, len(counts))
        spread = max(spread, math.sqrt(len(counts)) * float(of_draws.std(ddof=1)))
    return _Norms(_norm(right), _norm(was), _norm(now), spread)


def _together(program: Program, norms: Sequence[_Norms]) -> _Norms:
    """Of the floats, if there are any. Beside an index or a random key, their errors would not show."""
    floats = [part for type_, part in zip(program.outputs, norms) if not is_integer(type_.dtype)]
    return _Norms(*(math.hypot(*column) for column in zip(*(floats or norms))))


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


def _mostly_broken(names: Sequence[str], before: Sequence[Array], after: Sequence[Array]) -> list[Fault]:
    """Near the largest float, other roundings cure as many elements of an overflow as they break."""
    return [
        Fault("not-finite", f"{name} has a new NaN or infinity in {broken:,} of {new.size:,} elements", name)
        for name, old, new in zip(names, before, after)
        if (broken := count_not_finite(new, old)) > 2 * count_not_finite(old, new)
    ]


def _gross_growth(program: Program, norms: Sequence[_Norms], tolerance: float) -> list[Fault]:
    return [
        _grown(name, part)
        for name, type_, part in zip(program.output_names, program.outputs, norms)
        if part.errors[1] > max(_GROSS_GROWTH, 1 + tolerance) * part.errors[0] + _ONE_ROUNDING
        and not (is_integer(type_.dtype) or part.may_be_chance(_SURE_GROSS_GROWTH))
    ]


def _grown(name: str | None, part: _Norms) -> Fault:
    was, now = part.errors
    return Fault("error", f"the error of {name or 'the outputs'} grew from {was:.2e} to {now:.2e}", name, now - was)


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


def _growth(
    program: Program, norms: Sequence[_Norms], tolerance: float, has_reference: bool, sure_growth: float
) -> tuple[list[Fault], list[Fault]]:
    """Faults and doubts. Each output is judged alone, so that a large one cannot hide a small one, and then all."""
    faults: list[Fault] = []
    doubts: list[Fault] = []

    def judge(name: str | None, part: _Norms, factor: float, noise: float, sure_growth: float = sure_growth) -> None:
        (was, now), subject = part.errors, name or "the outputs"
        if has_reference and now > factor * was + noise:
            (doubts if part.may_be_chance(sure_growth) else faults).append(_grown(name, part))
        if not has_reference and now > _SHARE_WITHOUT_REFERENCE * tolerance + noise:
            faults.append(Fault("error", f"{subject} changed by {now:.1%}", name, now))

    floats = sum(not is_integer(type_.dtype) for type_ in program.outputs)
    for name, type_, part in zip(program.output_names, program.outputs, norms):
        if is_integer(type_.dtype):
            judge(name, part, 1 + tolerance, 0.0, _SURE_INTEGER_GROWTH)
        elif floats == 1:
            judge(name, part, 1 + tolerance, _F32_NOISE)
        else:  # among many outputs, the error of one or another will grow somewhat by chance
            judge(name, part, 2 * (1 + tolerance), _ONE_ROUNDING)
    if floats > 1 and not faults:
        judge(None, _together(program, norms), 1 + tolerance, _F32_NOISE)
    return faults, doubts
