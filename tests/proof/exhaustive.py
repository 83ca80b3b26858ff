"""Runs a chain on every value of a source of up to 19 bits. Floats are held as f64, integers as their bits."""

import numpy as np

from tests.proof.chains import is_float, width
from tests.proof.meaning import has_table, integer_range, ladder, meaning, values_by_bits


def counterexample(chain, folded, index_width, within=None):
    """The place of an input whose defined result differs, or None."""
    source = chain[0].source
    start = values_by_bits(source) if is_float(source) else np.arange(1 << width(source), dtype=np.uint64)
    if within:
        start = start[(start.astype(np.int64) - within[0]) % len(start) <= within[1] - within[0]]
    (before, was_poison), (after, is_poison) = (evaluate(steps, start, index_width) for steps in (chain, folded))
    same = before == after
    if is_float(chain[-1].target):
        same = (same & (np.signbit(before) == np.signbit(after))) | (np.isnan(before) & np.isnan(after))
    wrong = np.flatnonzero(~was_poison & (is_poison | ~same))
    return int(wrong[0]) if len(wrong) else None


def evaluate(chain, values, index_width=64):
    poison = np.zeros(len(values), dtype=bool)
    with np.errstate(all="ignore"):
        for step in chain:
            values, undefined = _apply(step, values, width(step.source, index_width), width(step.target, index_width))
            poison |= undefined
    return values, poison


def _apply(step, values, source_bits, target_bits):
    rules = meaning(step)
    if step.op == "arith.bitcast":
        return _bitcast(step, values)
    if rules.is_test:
        return (values != 0).astype(np.uint64), False
    if is_float(step.source):
        return _round(values, step) if is_float(step.target) else _to_integer(values, rules, target_bits)
    extended = _sign_extend(values, source_bits) if rules.signed_source else values
    if is_float(step.target):
        return _round(_to_double(extended, rules.signed_source, step.target), step)
    result = _low_bits(extended, target_bits)
    if "nsw" in step.flag:
        return result, _sign_extend(result, target_bits) != extended
    return result, (result != values) & ("nuw" in step.flag)


def _low_bits(values, bits):
    return values & np.uint64((1 << bits) - 1)


def _sign_extend(values, bits):
    shift = 64 - bits
    return ((values << np.uint64(shift)).view(np.int64) >> shift).view(np.uint64)


def _to_double(values, signed, target):
    """Exact, or else rounded to odd, which leaves a later rounding to fewer bits unharmed."""
    negative = signed & (values.view(np.int64) < 0)
    magnitude = np.where(negative, -values, values)
    if target != "f64":
        tail = np.where(magnitude >> np.uint64(53) != 0, magnitude & np.uint64(2047), np.uint64(0))
        magnitude = (magnitude - tail) | np.where(tail != 0, np.uint64(2048), np.uint64(0))
    return np.where(negative, -magnitude.astype(np.float64), magnitude.astype(np.float64))


def _round(values, step):
    if not has_table(step.target):
        return (values.astype(np.float32).astype(np.float64) if step.target == "f32" else values), False
    rungs, overflow, has_negative_zero = ladder(step.target)
    magnitude = np.abs(values)
    upper = np.clip(np.searchsorted(rungs, magnitude), 1, len(rungs) - 1)
    below, above = magnitude - rungs[upper - 1], rungs[upper] - magnitude
    if step.flag == "upward":
        goes_up = np.where(values > 0, below > 0, ((above <= 0) & (upper < len(rungs) - 1)) | np.isinf(values))
    else:
        goes_up = (above < below) | ((above == below) & (upper % 2 == 0))
    rung = upper - 1 + goes_up
    result = np.copysign(np.where(rung == len(rungs) - 1, overflow, rungs[rung]), values)
    if step.target == "f8E8M0FNU":
        result = np.where(values > 0, result, np.nan)
    result = result if has_negative_zero else result + 0.0
    return np.where(np.isnan(values), np.nan, result), np.isnan(values) & np.isfinite(overflow)


def _to_integer(values, rules, bits):
    low, high = integer_range(bits, rules.signed_target)
    whole = np.rint(values) if rules.to_integer == "nearest" else np.trunc(values)
    too_low, too_high = whole < float(low), whole >= float(high + 1)
    inside = np.where(too_low | too_high | np.isnan(whole), 0, whole)
    result = np.where(inside < 0, -(-inside).astype(np.uint64), np.abs(inside).astype(np.uint64))
    result = np.where(too_low, np.uint64(low % (1 << 64)), np.where(too_high, np.uint64(high), result))
    return _low_bits(result, bits), np.isnan(values) | ((too_low | too_high) & (rules.to_integer == "poison"))


def _bitcast(step, values):
    """A NaN's payload is not followed, so its bits count as undefined."""
    undefined = np.isnan(values) if is_float(step.source) else False
    if is_float(step.source) and has_table(step.source):
        keys = values_by_bits(step.source).view(np.uint64)
        order = np.argsort(keys)
        values = order[np.minimum(np.searchsorted(keys[order], values.view(np.uint64)), len(keys) - 1)].astype(
            np.uint64
        )
    elif is_float(step.source):
        values = (
            values.astype(np.float32).view(np.uint32).astype(np.uint64)
            if step.source == "f32"
            else values.view(np.uint64)
        )
    if has_table(step.target):
        values = values_by_bits(step.target)[values]
    elif is_float(step.target):
        values = (
            values.astype(np.uint32).view(np.float32).astype(np.float64)
            if step.target == "f32"
            else values.view(np.float64)
        )
    return values, undefined
