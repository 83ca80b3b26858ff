"""Casts that a contraction, an iota or a quantisation makes needless."""

import itertools
import random

import ml_dtypes
import numpy as np
import pytest

from castopt.semantics.absorption import contraction_absorbs, iota_absorbs
from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.formats import FLOATS, format_named
from castopt.semantics.quantization import Quantization, tells_codes_apart
from castopt.semantics.ranges import Bounds
from tests.proof import chains
from tests.proof.chains import Step, arith_steps, is_float, width
from tests.proof.checker import counterexample
from tests.proof.meaning import has_table, integer_range, meaning, values_by_bits

TYPES = ["i1", "i4", "i8", "i16", "i32", "i64", "f8E4M3FN", "f8E5M2", "bf16", "f16", "f32", "f64"]


def conversion_of(step):
    kind = Kind.ROUND if is_float(step.target) else Kind.TRUNCATE if is_float(step.source) else Kind.WRAP
    kind = Kind.BITS if step.op == "arith.bitcast" else kind
    return Conversion(kind, format_named(step.source), format_named(step.target), *meaning(step)[:2])


def own_cast(source, accumulator, signed):
    """What linalg puts in the body of a named op."""
    if source == accumulator:
        return ()
    if is_float(source):
        op = "extf" if width(accumulator) > width(source) else "truncf"
    elif is_float(accumulator):
        op = "sitofp" if signed else "uitofp"
    else:
        op = "trunci" if width(accumulator) < width(source) else "extsi" if signed else "extui"
    return (Step(f"arith.{op}", source, accumulator),)


def is_harmed(step, accumulator, signed):
    before = (step, *own_cast(step.target, accumulator, signed))
    return counterexample(before, own_cast(step.source, accumulator, signed)) is not None


def test_a_contraction_converts_as_the_widening_did(thorough):
    steps = [step for ends in itertools.permutations(TYPES, 2) for step in arith_steps(*ends) if not step.flag]
    cases = itertools.product(steps, TYPES, (True, False))
    absorbed = [case for case in cases if contraction_absorbs(conversion_of(case[0]), format_named(case[1]), case[2])]
    assert len(absorbed) >= 350
    quick = [case for case in absorbed if width(case[0].source) <= 8]
    assert [case for case in (absorbed if thorough else quick) if is_harmed(*case)] == []


@pytest.mark.parametrize(
    ("step", "accumulator", "signed"),
    [
        (Step("arith.extui", "i8", "i32"), "i32", True),
        (Step("arith.extsi", "i8", "i16"), "i32", False),
        (Step("arith.sitofp", "i16", "f16"), "f32", True),
        (Step("arith.uitofp", "i8", "f32"), "f32", True),
    ],
)
def test_the_checker_rejects_another_conversion(step, accumulator, signed):
    assert not contraction_absorbs(conversion_of(step), format_named(accumulator), signed)
    assert is_harmed(step, accumulator, signed)


def first_missing(type_):
    """The first count that a type does not hold."""
    if not is_float(type_):
        return integer_range(width(type_), signed=type_[0] != "u")[1] + 1
    held = set(values_by_bits(type_))
    return next(number for number in itertools.count() if number not in held)


@pytest.mark.parametrize("type_", ["i4", "i8", "ui8", "i16", *filter(has_table, chains.FLOATS)])
def test_an_iota_is_retyped_up_to_the_first_value_that_is_missing(type_):
    kind = Kind.ROUND if is_float(type_) else Kind.OPEN
    to = Conversion(kind, format_named("i32"), format_named(type_), True, type_[0] != "u")
    back = Conversion(Kind.OPEN, to.target, to.source, to.signed_target, True)
    count = first_missing(type_)
    for conversion in (to, back):
        assert count == 0 or iota_absorbs(conversion, count)
        assert not iota_absorbs(conversion, count + 1)


DTYPES = {"bf16": ml_dtypes.bfloat16, "f16": np.float16, "f32": np.float32}


def loses_a_code(codes, type_, scale, zero_point):
    """With every step rounded to the expressed type, or only the real value."""
    stored, dtype = np.arange(codes.low, codes.high + 1), DTYPES[type_]
    with np.errstate(all="ignore"):
        for inner in (dtype, np.float64):
            real = ((stored.astype(inner) - inner(zero_point)) * inner(scale)).astype(dtype)
            again = real.astype(inner) / inner(scale) + inner(zero_point)
            if (np.rint(again.astype(np.float64)) != stored).any():
                return True
    return False


@pytest.mark.parametrize(("bits", "type_"), [(4, "f16"), (8, "f16"), (8, "f32"), (16, "f32")])
def test_every_code_comes_back(bits, type_, thorough):
    generator, cases = random.Random(f"{bits} {type_}"), []
    for _ in range(5000 if thorough else 40):
        codes = Bounds(*integer_range(bits, signed=generator.random() < 0.5))
        scale = 2 ** generator.uniform(*((-26, 16) if type_ == "f16" else (-150, 127)))
        cases.append((codes, scale, generator.choice((*codes, generator.randint(*codes)))))
    cancelled = [case for case in cases if tells_codes_apart(Quantization(16, case[0], FLOATS[type_], (case[1:],)))]
    assert len(cancelled) > len(cases) / 3
    assert [case for case in cancelled if loses_a_code(case[0], type_, *case[1:])] == []


@pytest.mark.parametrize(
    ("bits", "type_", "scale", "zero_point"),
    [(8, "bf16", 0.75, -128), (16, "f16", 0.5, 0), (8, "f16", 1000.0, 0), (8, "f16", 1e-8, 0)],
)
def test_the_checker_rejects_a_float_that_merges_codes(bits, type_, scale, zero_point):
    codes = Bounds(*integer_range(bits, signed=True))
    assert not tells_codes_apart(Quantization(16, codes, FLOATS[type_], ((1.0, 0), (scale, zero_point))))
    assert loses_a_code(codes, type_, scale, zero_point)
