"""Asks z3 for an input on which two chains differ. A float that z3 lacks is held as an f32."""

from functools import cache
from itertools import pairwise

import numpy as np
import z3

from tests.proof.chains import is_float, width
from tests.proof.meaning import integer_range, ladder, meaning, values_by_bits

_IEEE = {
    "f8E3M4": (3, 5),
    "f8E4M3": (4, 4),
    "f8E5M2": (5, 3),
    "bf16": (8, 8),
    "f16": (5, 11),
    "tf32": (8, 11),
    "f32": (8, 24),
    "f64": (11, 53),
    "f80": (15, 64),
    "f128": (15, 113),
}
_SECONDS = 300


def counterexample(chain, folded, index_width, within=None):
    start = _variable(chain[0].source, index_width)
    (before, was_poison), (after, is_poison) = (evaluate(steps, start, index_width) for steps in (chain, folded))
    # Equality in SMT is what "exact" means: NaN is NaN, and -0 is not +0.
    limits = [is_within(start, (start.size(), *within))] if within else []
    model = solve(*limits, z3.Not(was_poison), z3.Or(is_poison, before != after))
    return None if model is None else model.eval(start, model_completion=True)


def is_within(value, range_):
    bits, low, high = range_
    return z3.ULE(value - low, min(high - low, (1 << bits) - 1))


def _variable(type_, index_width=64):
    return z3.FP("x", sort_of(type_)) if is_float(type_) else z3.BitVec("x", width(type_, index_width))


def solve(*facts):
    solver = z3.SolverFor("QF_FPBV")
    solver.set("timeout", 1000 * _SECONDS)
    solver.add(*facts)
    verdict = solver.check()
    assert verdict != z3.unknown, "z3 gave up"
    return solver.model() if verdict == z3.sat else None


@cache
def _keeps_the_number(step):
    """A lemma that many proofs share: after such a step, a conversion may as well start from before it."""
    if not is_float(step.target) or step.op == "arith.bitcast" or width(step.target) <= width(step.source):
        return False
    start, signed = _variable(step.source), meaning(step).signed_source
    rounded = _round(step, start, signed, [])
    return (
        solve(_convert(z3.RNE(), rounded, True, z3.Float128()) != _convert(z3.RNE(), start, signed, z3.Float128()))
        is None
    )


def sort_of(type_):
    return z3.FPSort(*_IEEE.get(type_, _IEEE["f32"]))


def evaluate(chain, value, index_width):
    poison, earlier = [z3.BoolVal(False)], None
    for step in chain:
        operand, rules = value, meaning(step)
        if earlier and step.op != "arith.bitcast" and (is_float(step.target) or z3.is_fp(earlier[0])):
            operand, rules = earlier[0], rules._replace(signed_source=earlier[1])
        earlier = (operand, rules.signed_source) if _keeps_the_number(step) else None
        value = _apply(step, rules, operand, width(step.target, index_width), poison)
    return value, z3.Or(poison)


def _apply(step, rules, value, bits, poison):
    if step.op == "arith.bitcast":
        return _bitcast(step, value, poison)
    if rules.is_test:
        return z3.If(
            z3.fpIsZero(value) if is_float(step.source) else value == 0, z3.BitVecVal(0, 1), z3.BitVecVal(1, 1)
        )
    if is_float(step.target):
        return _round(step, value, rules.signed_source, poison)
    if is_float(step.source):
        return _to_integer(value, rules, bits, poison)
    result = _resize(value, bits, rules.signed_source)
    if step.flag:
        poison.append(_resize(result, value.size(), "nsw" in step.flag) != value)
    return result


def _resize(value, bits, signed):
    if bits <= value.size():
        return z3.Extract(bits - 1, 0, value)
    return (z3.SignExt if signed else z3.ZeroExt)(bits - value.size(), value)


def _convert(mode, value, signed, sort):
    if z3.is_fp(value):
        return value if value.sort() == sort else z3.fpFPToFP(mode, value, sort)
    value = _resize(value, 66, signed)
    if sort.ebits() >= 8:
        return z3.fpSignedToFP(mode, value, sort)
    return z3.fpFPToFP(mode, _clamped(value), sort)


def _clamped(integer):
    """As an f32, for a format that overflows long before the limit."""
    limit = 1 << 20
    inside = z3.If(integer > limit, limit, z3.If(integer < -limit, -limit, integer))
    return z3.fpSignedToFP(z3.RNE(), z3.Extract(22, 0, inside), z3.Float32())


def _at_least_f32(value):
    return value if value.sort().sbits() >= 24 else z3.fpFPToFP(z3.RNE(), value, z3.Float32())


def _round(step, value, signed, poison):
    if step.target in _IEEE:
        return _convert(z3.RTP() if step.flag else z3.RNE(), value, signed, sort_of(step.target))
    if step.target == "f8E8M0FNU":
        exact = _convert(z3.RNE(), value, signed, z3.Float128())
    else:
        exact = _at_least_f32(value) if z3.is_fp(value) else _clamped(_resize(value, 66, signed))
    rungs, overflow, has_negative_zero = ladder(step.target)
    magnitude, result = z3.fpAbs(exact), _constant(overflow)
    for rung, (low, high) in reversed(list(enumerate(pairwise(rungs)))):
        middle = z3.simplify(_convert(z3.RNE(), _constant((low + high) / 2), True, exact.sort()))
        result = z3.If(magnitude <= middle if rung % 2 == 0 else magnitude < middle, _constant(low), result)
    keeps_sign = z3.And(z3.fpIsNegative(exact), z3.Or(has_negative_zero, z3.Not(z3.fpIsZero(result))))
    result = z3.If(keeps_sign, z3.fpNeg(result), result)
    poison.append(z3.And(z3.fpIsNaN(exact), bool(np.isfinite(overflow))))
    is_nan = z3.Not(exact > 0) if step.target == "f8E8M0FNU" else z3.fpIsNaN(exact)
    return z3.If(is_nan, z3.fpNaN(z3.Float32()), result)


def _constant(value):
    return z3.fpBVToFP(z3.BitVecVal(int(np.float32(value).view(np.uint32)), 32), z3.Float32())


def _to_integer(value, rules, bits, poison):
    low, high = integer_range(bits, rules.signed_target)
    exact = _at_least_f32(value)
    is_huge = z3.fpAbs(exact) >= _convert(z3.RNE(), _constant(2.0**bits), True, exact.sort())
    whole = z3.fpToSBV(z3.RNE() if rules.to_integer == "nearest" else z3.RTZ(), exact, z3.BitVecSort(bits + 2))
    too_low = z3.If(is_huge, z3.fpIsNegative(exact), whole < low)
    too_high = z3.If(is_huge, z3.fpIsPositive(exact), whole > high)
    poison += [z3.fpIsNaN(exact), z3.And(z3.Or(too_low, too_high), rules.to_integer == "poison")]
    return z3.If(
        too_low, z3.BitVecVal(low, bits), z3.If(too_high, z3.BitVecVal(high, bits), _resize(whole, bits, True))
    )


def _bitcast(step, value, poison):
    """A NaN's payload is not followed, so its bits count as undefined."""
    bits = width(step.source)
    if is_float(step.source):
        poison.append(z3.fpIsNaN(value))
        if step.source in _IEEE:
            value = z3.fpToIEEEBV(value)
        else:
            number, value = value, z3.BitVecVal(0, bits)
            for pattern, held in enumerate(values_by_bits(step.source)):
                value = z3.If(number == _constant(held), z3.BitVecVal(pattern, bits), value)
    if not is_float(step.target):
        return value
    if step.target in _IEEE:
        return z3.fpBVToFP(value, sort_of(step.target))
    result = z3.fpNaN(z3.Float32())
    for pattern, held in enumerate(values_by_bits(step.target)):
        result = z3.If(value == pattern, _constant(held), result)
    return result
