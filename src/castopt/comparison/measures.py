"""How far a program's outputs moved, and whether that is a fault."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from castopt.comparison.errors import FEWEST_SAMPLES, Norms, finite, norms_of, pieces, worst
from castopt.comparison.program import Array, Program, is_integer
from castopt.comparison.results.comparison import Fault, OutputChange

Outputs = Sequence[Sequence[Array]]  # the outputs for each sample of inputs

_F32_NOISE = 1e-6  # a back end may add in another order
_ONE_ROUNDING = 2.0**-8  # to bf16
_SHARE_WITHOUT_REFERENCE = 0.3  # of the tolerance, which the outputs themselves may then change by
_STANDARD_ERRORS = 2.5  # that chance may move an error by
# Growth by this factor is never put down to chance. An index that flips may land anywhere, so integers get more.
_SURE_GROWTH, _SURE_INTEGER_GROWTH = 2, 10
# The errors within one sample go up or down together: from one sentence to the next, by a factor of two either way.
_SURE_GROWTH_IN_FEW_SAMPLES = 4
_GROSS_GROWTH, _SURE_GROSS_GROWTH = 10, 100


class Measures(NamedTuple):
    outputs: list[OutputChange]
    error_before: float | None
    error_after: float | None
    faults: list[Fault]
    inconclusive: Sequence[Fault] = ()  # errors that grew, but no more than chance can explain


class _Output(NamedTuple):
    change: OutputChange
    parts: list[Norms]
    is_integer: bool
    cured: int  # elements that were NaN or infinite, and are no longer


def measure(
    program: Program,
    before: Outputs,
    after: Outputs,
    reference: Outputs | None,
    tolerance: float | None,
    only_gross: bool = False,
) -> Measures:
    """With no tolerance, every bit must be kept. With no reference, errors are measured against `before`."""
    columns = list(zip(program.output_names, program.outputs, zip(*before), zip(*after), zip(*(reference or before))))
    if reshaped := [name for name, _, old, new, _ in columns if [a.shape for a in old] != [a.shape for a in new]]:
        return Measures([], None, None, [Fault("shape", f"{name} has another shape", name) for name in reshaped])
    outputs = []
    for name, type_, old, new, right in columns:
        parts = norms_of(old, new, right)
        change, cured = _change(name, type_.text, old, new, worst(parts) if reference else (None, None))
        outputs.append(_Output(change, parts, is_integer(type_.dtype), cured))
    changes = [output.change for output in outputs]
    # The error of an index or of a random key says little beside those of floats.
    counted = [output for output in outputs if not output.is_integer] or outputs
    was, now = worst([part for output in counted for part in output.parts]) if reference else (None, None)
    if tolerance is None:
        return Measures(changes, was, now, [*_not_finite(changes), *_changed_bits(changes)])
    if only_gross:
        return Measures(changes, was, now, [*_mostly_broken(outputs), *_gross(outputs if reference else [], tolerance)])
    if not reference:
        return Measures(changes, was, now, [*_not_finite(changes), *_moved(outputs, tolerance)])
    faults, inconclusive = _growth(outputs, tolerance, has_integer_inputs(program) and len(before) < FEWEST_SAMPLES)
    return Measures(changes, was, now, [*_not_finite(changes), *faults], inconclusive)


def has_integer_inputs(program: Program) -> bool:
    return any(is_integer(type_.dtype) and type_.shape != () for type_ in program.arguments)


def _change(
    name: str, type_: str, before: Sequence[Array], after: Sequence[Array], errors: tuple[float | None, float | None]
) -> tuple[OutputChange, int]:
    changed = nans = infinities = cured = 0
    absolute = relative = 0.0
    for old_array, new_array in zip(before, after):
        if is_integer(old_array.dtype):  # doubles do not hold every integer
            changed += int((old_array != new_array).sum())
        for old, new in pieces(old_array, new_array):
            if not is_integer(old_array.dtype):
                differs = (old.view(np.uint64) != new.view(np.uint64)).reshape(old.size, -1).any(axis=1)
                changed += int((differs & ~(np.isnan(old) & np.isnan(new))).sum())  # no format fixes a NaN's bits
            nans += int((np.isnan(new) & ~np.isnan(old)).sum())
            infinities += int((np.isinf(new) & np.isfinite(old)).sum())
            cured += int((np.isfinite(new) & ~np.isfinite(old)).sum())
            moved = np.isfinite(old) & np.isfinite(new) & (old != new)
            with np.errstate(all="ignore"):
                distance = np.abs(new[moved] - old[moved])
                absolute = max(absolute, distance.max(initial=0))
                relative = max(relative, (distance / np.maximum(np.abs(old), np.abs(new))[moved]).max(initial=0))
    elements = sum(array.size for array in before)
    figures = changed, finite(absolute), finite(relative), nans, infinities
    return OutputChange(name, type_, elements, *figures, *errors), cured


def _not_finite(outputs: Sequence[OutputChange]) -> Iterator[Fault]:
    for output in outputs:
        for what, count in (("NaN", output.new_nans), ("infinity", output.new_infinities)):
            message = f"{output.name} has a new {what} in {count:,} of {output.elements:,} elements"
            yield from [Fault("not-finite", message, output.name)] if count else []


def _changed_bits(outputs: Sequence[OutputChange]) -> Iterator[Fault]:
    for output in outputs:
        message = f"an exact pass changed {output.changed:,} of {output.elements:,} elements of {output.name}"
        yield from [Fault("bits", message, output.name)] if output.changed else []


def _mostly_broken(outputs: Sequence[_Output]) -> Iterator[Fault]:
    """Near the largest float, other roundings cure as many elements of an overflow as they break."""
    for change, _, _, cured in outputs:
        if (broken := change.new_nans + change.new_infinities) > 2 * cured:
            message = f"{change.name} has a new NaN or infinity in {broken:,} of {change.elements:,} elements"
            yield Fault("not-finite", message, change.name)


def _moved(outputs: Sequence[_Output], tolerance: float) -> Iterator[Fault]:
    for change, parts, _, _ in outputs:
        if (distance := worst(parts)[1]) > _SHARE_WITHOUT_REFERENCE * tolerance + _F32_NOISE:
            yield Fault("error", f"{change.name} changed by {distance:.1%}", change.name, distance)


def _gross(outputs: Sequence[_Output], tolerance: float) -> Iterator[Fault]:
    for output in (output for output in outputs if not output.is_integer):
        grown = (part for part in output.parts if _has_grown(part, max(_GROSS_GROWTH, 1 + tolerance), _ONE_ROUNDING))
        if part := next((part for part in grown if not _may_be_chance(part, _SURE_GROSS_GROWTH)), None):
            yield _growth_fault(output.change.name, part)


def _growth(outputs: Sequence[_Output], tolerance: float, has_few_samples: bool) -> tuple[list[Fault], list[Fault]]:
    """The faults, and the growth that is inconclusive. Each output is judged alone, and then their mean."""
    faults: list[Fault] = []
    inconclusive: list[Fault] = []
    sure_growth = _SURE_GROWTH_IN_FEW_SAMPLES if has_few_samples else _SURE_GROWTH

    def judge(name: str | None, parts: Sequence[Norms], factor: float, noise: float, sure_growth: float) -> None:
        grown = [part for part in parts if _has_grown(part, factor, noise)]
        grown = [part._replace(spread=math.inf) for part in grown] if has_few_samples else grown
        if sure := [part for part in grown if not _may_be_chance(part, sure_growth)]:
            faults.append(_growth_fault(name, sure[0]))
        elif grown:
            inconclusive.append(_growth_fault(name, grown[0]))

    floats = [output for output in outputs if not output.is_integer]
    for output in outputs:
        if output.is_integer:
            judge(output.change.name, output.parts, 1 + tolerance, 0.0, _SURE_INTEGER_GROWTH)
        elif len(floats) == 1:
            judge(output.change.name, output.parts, 1 + tolerance, _F32_NOISE, sure_growth)
        else:  # among many outputs, the error of one or another will grow somewhat by chance
            judge(output.change.name, output.parts, 2 * (1 + tolerance), _ONE_ROUNDING, sure_growth)
    if len(floats) > 1 and not faults:
        judge(
            None, [_mean([part for output in floats for part in output.parts])], 1 + tolerance, _F32_NOISE, sure_growth
        )
    return faults, inconclusive


def _mean(parts: Sequence[Norms]) -> Norms:
    """The root mean square of the errors, in which each part weighs the same however large its elements are."""
    before, after = (math.hypot(*errors) for errors in zip(*(part.errors for part in parts)))
    spread = math.hypot(*(part.spread / (part.reference or 1.0) / (part.reference or 1.0) for part in parts))
    return Norms(math.sqrt(len(parts)), before, after, spread)


def _has_grown(part: Norms, factor: float, noise: float) -> bool:
    was, now = part.errors
    return now > factor * was + noise


def _may_be_chance(part: Norms, sure_growth: float) -> bool:
    """Other roundings give each element another error, so the sum of a few goes up as readily as down."""
    gain = (part.after - part.before) * (part.after + part.before)
    return part.after < sure_growth * part.before and gain < _STANDARD_ERRORS * part.spread


def _growth_fault(name: str | None, part: Norms) -> Fault:
    (was, now), subject = part.errors, f"error of {name}" if name else "mean error of the outputs"
    return Fault("error", f"the {subject} grew from {was:.2e} to {now:.2e}", name, now - was)
