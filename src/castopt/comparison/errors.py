"""The one definition of error: the Euclidean distance of an output from its reference, relative to the reference.

Large values must not hide small ones. So each output is measured alone, and an output that holds masks is measured
again without them. The largest of those errors counts.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from castopt.comparison.program import Array, is_integer

FEWEST_SAMPLES = 4  # from which the spread among samples can be estimated
_NEAR_TIES = 0.1  # the share of an integer output that may differ, as an index flips at any near tie

_PIECE = 1 << 18  # elements that are converted to doubles at a time
_MASKED = -50  # A logit below this has no weight in a softmax.
_SENTINEL = 2.0**13  # Masks and fill values are often 1e4, or the largest float.
_LOWEST_F16, _WIDE_MASK = -65504, -5e8
_ENOUGH_ALONE = 32  # elements in one sample of an output. Fewer may all be near zero by chance.
_ENOUGH_IF_RUINED, _RUINED = 4, 0.5  # Chance does not explain an error as large as this.
_F32_NOISE, _NOISE_GROWTH = 2.0**-16, 100  # The noise of 16 bits is thousands of times that of f32.


class Norms(NamedTuple):
    """The norm of some elements of the reference, and the distance of two versions from them."""

    reference: float
    before: float
    after: float
    spread: float  # the standard error of `after**2 - before**2`, taken over the elements or the samples

    @property
    def errors(self) -> tuple[float, float]:
        scale = self.reference or 1.0
        return finite(self.before / scale), finite(self.after / scale)


def model_error(outputs: Sequence[Sequence[Array]], reference: Sequence[Sequence[Array]], flips: int = 0) -> float:
    """The largest error of any output, over all samples together and in each alone. Infinite if an element is broken.

    Both arguments have the outputs of each sample. In an output of integers, `flips` elements may always differ.
    """
    if count_broken(outputs, reference):
        return math.inf
    # The data may decide a shape, as for the boxes that a detector finds. An output of another shape is wholly wrong.
    is_reshaped = not all(map(_have_same_shapes, outputs, reference))
    errors = [1.0 if is_reshaped or count_lost(outputs, reference) else 0.0]
    integers = (pair for pair in _columns(outputs, reference) if is_integer(pair[0][0].dtype))
    errors += (_integer_error(*pair) for pair in integers if sum(map(_count_differing, *pair)) > flips)
    floats = [(found, wanted) for found, wanted in _columns(outputs, reference) if not is_integer(found[0].dtype)]
    sizes = [_typical_size(wanted) for _, wanted in floats] if len(floats) > 1 else [0.0] * len(floats)
    for (found, wanted), size in zip(floats, sizes):
        error = _output_error(found, wanted)
        if error > _NOISE_GROWTH and 0 < size < _F32_NOISE * max(sizes):
            # The output is zero but for rounding noise, as the gradient of a key's bias is. It has no scale of its own.
            error *= size / min(other for other in sizes if other >= _F32_NOISE * max(sizes))
        errors.append(error)
    return max(errors)


def _output_error(found: Sequence[Array], wanted: Sequence[Array]) -> float:
    errors = [worst(norms_of(found, found, wanted))[1]]
    for one, right in zip(found, wanted) if len(found) > 1 else ():
        error = worst(norms_of([one], [one], [right]))[1]
        if one.size >= (_ENOUGH_IF_RUINED if error > _RUINED else _ENOUGH_ALONE):
            errors.append(error)
    return max(errors)


def _integer_error(found: Sequence[Array], wanted: Sequence[Array]) -> float:
    """The share of the elements that differ, or 0 if near ties explain it."""
    share = _share(found, wanted)
    alone = (_share([one], [right]) for one, right in zip(found, wanted) if one.size >= _ENOUGH_IF_RUINED)
    return max([share if share > _NEAR_TIES else 0.0, *(share for share in alone if share > _RUINED)])


def differing_share(outputs: Sequence[Sequence[Array]], reference: Sequence[Sequence[Array]]) -> float:
    """The largest share of any output of integers or booleans that differs from the reference."""
    return max((_share(*pair) for pair in _columns(outputs, reference) if is_integer(pair[0][0].dtype)), default=0.0)


def _share(found: Sequence[Array], wanted: Sequence[Array]) -> float:
    return sum(map(_count_differing, found, wanted)) / max(sum(array.size for array in found), 1)


def _count_differing(found: Array, wanted: Array) -> int:
    if found.itemsize == 1 and found.dtype.kind != "b":  # Quantised data may round to the next step.
        return sum(int((np.abs(one - other) > 1).sum()) for one, other in pieces(found, wanted))
    return int((found != wanted).sum())


def _columns(
    outputs: Sequence[Sequence[Array]], reference: Sequence[Sequence[Array]]
) -> Iterator[tuple[Sequence[Array], Sequence[Array]]]:
    """Each output that has the shape of its reference, with that reference, as an array for each sample."""
    return (pair for pair in zip(zip(*outputs), zip(*reference)) if _have_same_shapes(*pair))


def _have_same_shapes(found: Sequence[Array], wanted: Sequence[Array]) -> bool:
    return all(one.shape == right.shape for one, right in zip(found, wanted))


def worst(parts: Sequence[Norms]) -> tuple[float, float]:
    """The error before and after."""
    return max(part.errors[0] for part in parts), max(part.errors[1] for part in parts)


def norms_of(before: Sequence[Array], after: Sequence[Array], reference: Sequence[Array]) -> list[Norms]:
    """The norms of one output, which has an array for each sample. A second entry leaves out any masks."""
    bounds = _unmasked_range(reference)
    return [_norms_between(*pair, before, after, reference) for pair in dict.fromkeys([(-math.inf, math.inf), bounds])]


def count_broken(outputs: Sequence[Sequence[Array]], reference: Sequence[Sequence[Array]]) -> int:
    """How many elements are NaN or infinite. A minus infinity that the reference has too is a mask, and is sound."""
    pairs = _all_pieces(outputs, reference)
    return sum(int((~np.isfinite(found) & ~((found == -math.inf) & (found == right))).sum()) for found, right in pairs)


def count_lost(outputs: Sequence[Sequence[Array]], reference: Sequence[Sequence[Array]]) -> int:
    """How many elements are ordinary numbers where the reference is NaN or infinite."""
    pairs = _all_pieces(outputs, reference)
    return sum(
        int((np.isfinite(found) & ~np.isfinite(right) & ~_same_mask(found, right)).sum()) for found, right in pairs
    )


def _all_pieces(outputs: Sequence[Sequence[Array]], reference: Sequence[Sequence[Array]]) -> Iterator[list[Array]]:
    return (piece for column in _columns(outputs, reference) for pair in zip(*column) for piece in pieces(*pair))


def _same_mask(found: Array, right: Array) -> Array:
    """Where a mask of the reference, such as -1e9 or minus infinity, was replaced by one that fits the narrow type."""
    did_not_fit = (right.real == -math.inf) | ((right.real <= _WIDE_MASK) & (found.real >= _LOWEST_F16))
    return np.asarray(did_not_fit & (found.real <= -_SENTINEL))


def pieces(*arrays: Array) -> Iterator[list[Array]]:
    """The elements of arrays of one size as doubles, a few at a time, so that large outputs need little memory."""
    flat = [array.reshape(-1) for array in arrays]
    for start in range(0, flat[0].size, _PIECE):
        yield [as_numbers(array[start : start + _PIECE]) for array in flat]


def as_numbers(array: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)


def count_nans(samples: Sequence[Sequence[Array]]) -> int:
    return sum(int(np.isnan(piece).sum()) for arrays in samples for array in arrays for (piece,) in pieces(array))


def count_finite(samples: Sequence[Sequence[Array]]) -> int:
    return sum(int(np.isfinite(piece).sum()) for arrays in samples for array in arrays for (piece,) in pieces(array))


def finite(value: float) -> float:
    """JSON has no infinity."""
    return float(value) if math.isfinite(value) else sys.float_info.max


def _finite_pieces(arrays: Sequence[Array]) -> Iterator[Array]:
    return (piece[np.isfinite(piece)] for array in arrays for (piece,) in pieces(array))


def _unmasked_range(reference: Sequence[Array]) -> tuple[float, float]:
    """The elements outside it may be masks: those that are very negative, and a huge greatest value."""
    least = greatest = 0.0
    for piece in _finite_pieces(reference) if not is_integer(reference[0].dtype) else ():
        least, greatest = piece.real.min(initial=least), piece.real.max(initial=greatest)
    return _MASKED if least <= _MASKED else -math.inf, 0.99 * greatest if greatest >= _SENTINEL else math.inf


def _typical_size(reference: Sequence[Array]) -> float:
    """The root mean square of the elements that are not masks."""
    (low, high), norm, count = _unmasked_range(reference), 0.0, 0
    for piece in _finite_pieces(reference):
        unmasked = piece[(piece.real > low) & (piece.real < high)]
        norm, count = math.hypot(norm, _norm(unmasked)), count + unmasked.size
    return norm / math.sqrt(count or 1)


def _norms_between(
    low: float, high: float, before: Sequence[Array], after: Sequence[Array], reference: Sequence[Array]
) -> Norms:
    totals, gains_by_sample, count = np.zeros(4), np.zeros(len(reference)), 0
    with np.errstate(all="ignore"):
        for sample, arrays in enumerate(zip(before, after, reference)):
            for old, new, right in pieces(*arrays):
                usable = np.isfinite(new) & np.isfinite(right) & (right.real > low) & (right.real < high)
                old, new, right = old[usable], new[usable], right[usable]
                right = np.where(_same_mask(new, right), new, right)
                now, count = np.abs(new - right), count + right.size
                # An element that the passes cured of a NaN or an infinity was wholly wrong.
                was = np.where(np.isfinite(old), np.abs(old - right), np.maximum(np.abs(right), now))
                gains = (now - was) * (now + was)
                totals = np.hypot(totals, [_norm(part) for part in (right, was, now, gains)])
                gains_by_sample[sample] += gains.sum()
        if len(reference) >= FEWEST_SAMPLES:
            totals[3] = max(totals[3], math.sqrt(len(reference)) * gains_by_sample.std(ddof=1))
    if math.isfinite(low) or math.isfinite(high):
        # A softmax feels the absolute error of its logits, so those that happen to be near zero count as being 1.
        totals[0] = max(totals[0], math.sqrt(count))
    return Norms(*totals.tolist())


def _norm(values: Array) -> float:
    largest = float(np.abs(values).max(initial=0))  # the squares of large doubles would overflow
    return largest * math.sqrt(np.square(np.abs(values) / largest).sum()) if largest else 0.0
