"""A float op between a widening and the narrowing back: every pair of toy floats, and z3 on real ones."""

import bisect
import itertools
import math
import operator
import random
from fractions import Fraction
from functools import cache

import ml_dtypes
import numpy as np
import pytest
import z3

from castopt.semantics.formats import FLOATS, FloatFormat
from castopt.semantics.narrowing import is_narrow_float_op_exact
from tests.proof import symbolic

ARITHMETIC = {"add": operator.add, "subtract": operator.sub, "multiply": operator.mul, "divide": operator.truediv}
ROUNDED = [*ARITHMETIC, "sqrt"]


def toy(exponent_bits, precision):
    bias = (1 << (exponent_bits - 1)) - 1
    return FloatFormat("toy", exponent_bits + precision, exponent_bits, precision, bias, "ieee")


@cache
def magnitudes(number):
    """In order, and last the one that stands for infinity. Those at even places are even."""
    steps, exponents = 1 << (number.precision - 1), range(1 - number.bias, number.bias + 1)
    subnormal = [Fraction(step, steps) * Fraction(2) ** exponents[0] for step in range(steps)]
    normal = [(1 + Fraction(step, steps)) * Fraction(2) ** exponent for exponent in exponents for step in range(steps)]
    return [*subnormal, *normal, Fraction(2) ** (number.bias + 1)]


def rounded(value, number):
    """Infinity of a wide format is past that of a narrow one, so it can be rounded again."""
    rungs = magnitudes(number)
    upper = min(max(bisect.bisect_left(rungs, value), 1), len(rungs) - 1)
    middle = (rungs[upper - 1] + rungs[upper]) / 2
    return rungs[upper if value > middle or (value == middle and upper % 2 == 0) else upper - 1]


def exact_results(name, narrow):
    """Rounding is symmetric, so magnitudes will do. A root is taken to so many bits that none is left near a tie."""
    finite = magnitudes(narrow)[:-1]
    if name == "sqrt":
        return {Fraction(math.isqrt(int(value * 4**100)), 2**100) for value in finite}
    return {abs(ARITHMETIC[name](a, b)) for a in finite for b in finite[1:]}


def is_harmed(name, narrow, wide):
    return any(rounded(rounded(value, wide), narrow) != rounded(value, narrow) for value in exact_results(name, narrow))


@pytest.mark.parametrize("name", ROUNDED)
def test_the_rule_holds_on_every_pair_of_toy_floats(name, thorough):
    shapes = itertools.product((2, 3, 4), (2, 3, 4, 5)) if thorough else [(3, 2), (2, 3)]
    pairs = [
        (toy(exponent_bits, precision), toy(exponent_bits + more_range, precision + more_bits))
        for exponent_bits, precision in shapes
        for more_range, more_bits in itertools.product((0, 1), range(1, 2 * precision + 1))
    ]
    allowed = [pair for pair in pairs if is_narrow_float_op_exact(name, *pair)]
    assert len(allowed) >= 4
    assert [pair for pair in allowed if is_harmed(name, *pair)] == []


@pytest.mark.parametrize(
    ("name", "narrow", "wide"),
    [
        ("add", toy(4, 3), toy(5, 6)),
        ("multiply", toy(3, 4), toy(4, 6)),
        ("divide", toy(3, 4), toy(4, 7)),
        ("sqrt", toy(3, 3), toy(4, 7)),
    ],
)
def test_the_checker_rejects_too_few_bits(name, narrow, wide):
    assert not is_narrow_float_op_exact(name, narrow, wide)
    assert is_harmed(name, narrow, wide)


def in_z3(name, a, b, c):
    mode = z3.RNE()
    return {
        "add": lambda: z3.fpAdd(mode, a, b),
        "multiply": lambda: z3.fpMul(mode, a, b),
        "multiply-add": lambda: z3.fpFMA(mode, a, b, c),
        "sqrt": lambda: z3.fpSqrt(mode, a),
        "negate": lambda: z3.fpNeg(a),
        "abs": lambda: z3.fpAbs(a),
        "maximum": lambda: z3.If(z3.Or(z3.fpIsNaN(a), a > b), a, b),
        "minimum": lambda: z3.If(z3.Or(z3.fpIsNaN(a), a < b), a, b),
        "compare": lambda: z3.Concat(*(z3.If(test, z3.BitVecVal(1, 1), 0) for test in (a < b, z3.fpEQ(a, b), a > b))),
    }[name]()


def has_counterexample(name, narrow, wide, witness=()):
    """z3 takes minutes to find the operands of a product itself."""
    operands = z3.FPs("a b c", symbolic.sort_of(narrow))
    for at, value in enumerate(witness):
        operands[at] = z3.fpFPToFP(z3.RNE(), z3.FPVal(value, z3.Float64()), symbolic.sort_of(narrow))
    result = in_z3(name, *(z3.fpFPToFP(z3.RNE(), operand, symbolic.sort_of(wide)) for operand in operands))
    result = z3.fpFPToFP(z3.RNE(), result, symbolic.sort_of(narrow)) if z3.is_fp(result) else result
    return symbolic.solve(result != in_z3(name, *operands)) is not None


@pytest.mark.parametrize("name", ["compare", "negate", "abs", "maximum", "minimum"])
def test_an_op_that_rounds_nothing_is_exact(name, thorough):
    pairs = itertools.permutations(["f16", "bf16", "tf32", "f32", "f64", "f80", "f128"], 2)
    allowed = [pair for pair in pairs if is_narrow_float_op_exact(name, FLOATS[pair[0]], FLOATS[pair[1]])]
    assert len(allowed) == 20
    checked = allowed if thorough else random.Random(name).sample(allowed[:4], 1)
    assert [pair for pair in checked if has_counterexample(name, *pair)] == []


@pytest.mark.parametrize("name", ROUNDED)
@pytest.mark.parametrize(("narrow", "dtype"), [("f16", np.float16), ("bf16", ml_dtypes.bfloat16)])
def test_sixteen_bits_in_f32(name, narrow, dtype, thorough):
    """No result in f32 is a tie of the narrow format unless it is one in f64 too, which has 29 more bits."""
    assert is_narrow_float_op_exact(name, FLOATS[narrow], FLOATS["f32"])
    values = np.arange(1 << 15, dtype=np.uint16).view(dtype).astype(np.float32)
    values = values[np.isfinite(values)]
    ties = (values[:-1].astype(np.float64) + values[1:]) / 2
    ties = np.append(ties, 2 * ties[-1] - ties[-2])
    # The bits that a tie has clear pick out the few results that need a closer look.
    clear = np.uint32((1 << (23 - FLOATS[narrow].precision)) - 1)
    apply = (lambda a, _: np.sqrt(a)) if name == "sqrt" else ARITHMETIC[name]
    seconds = values[:1] if name == "sqrt" else values if thorough else random.Random(name).choices(values, k=8)
    with np.errstate(all="ignore"):
        for second in seconds:
            single = np.abs(apply(values, second))
            close = np.flatnonzero(single.view(np.uint32) & clear == 0)
            inexact = single[close][single[close] != np.abs(apply(values[close].astype(np.float64), float(second)))]
            assert not (ties[np.minimum(np.searchsorted(ties, inexact), len(ties) - 1)] == inexact).any()


@pytest.mark.parametrize(
    ("name", "narrow", "wide", "witness"),
    [
        ("multiply-add", "f16", "f32", (3.0, 683.0, 2.0**-24)),
        ("multiply", "tf32", "f32", (1141 * 2.0**-79, 1838 * 2.0**-79)),
        ("add", "bf16", "tf32", (1.0, 2.0**-8 + 2.0**-15)),
        ("add", "f64", "f80", (1.0, 2.0**-53 + 2.0**-78)),
        ("compare", "bf16", "f16", ()),
    ],
)
def test_z3_rejects_a_wrong_narrowing(name, narrow, wide, witness):
    assert not is_narrow_float_op_exact(name, FLOATS[narrow], FLOATS[wide])
    assert has_counterexample(name, narrow, wide, witness)
