"""How ranges are read, joined, counted and cast: every range of a few bits, and z3 on wide ones."""

import itertools
import random

import numpy as np
import pytest
import z3

from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.formats import format_named
from castopt.semantics.ranges import cast_range, counter_range, hull, not_negative, span, union
from tests.proof import exhaustive, symbolic
from tests.proof.chains import Step, width
from tests.proof.integer_ops import every_range, patterns, random_range
from tests.proof.meaning import meaning


def numbers(range_, signed):
    bits = range_[0]
    return [int(value) - (1 << bits) * bool(signed and value >> (bits - 1)) for value in patterns(range_)]


@pytest.mark.parametrize("bits", [1, 2, 3, 4])
def test_a_range_is_read_exactly(bits):
    for range_, signed in itertools.product(every_range(bits), (True, False)):
        held, made = numbers(range_, signed), span(*range_)
        assert made == span(bits, range_[1] + (3 << bits), range_[2] + (3 << bits))
        assert made.read(signed) == (min(held), max(held))
        assert [value for value in range(1 << bits) if made.holds(value)] == sorted(patterns(range_))
        for narrow in range(1, bits + 1):
            assert made.fits(narrow, signed) == (set(held) <= set(numbers(every_range(narrow)[0], signed)))


def test_a_union_holds_both(thorough):
    for first, second in itertools.product(every_range(4 if thorough else 3), repeat=2):
        assert {*patterns(first), *patterns(second)} <= set(patterns(union(span(*first), span(*second))))


def test_a_hull_holds_every_element():
    for count in range(1, 9):
        for elements in itertools.combinations(range(8), count):
            assert set(elements) <= set(patterns(hull(3, elements)))
    assert hull(8, [255, 0, 3]) == (8, -1, 3)


@pytest.mark.parametrize("signed", [True, False])
def test_a_counter_stays_in_its_range(signed, thorough):
    generator, ranges = random.Random(0), every_range(3)
    cases = itertools.product(ranges, repeat=3) if thorough else (generator.choices(ranges, k=3) for _ in range(1500))
    for case in cases:
        claimed = set(numbers(counter_range(*(span(*range_) for range_ in case), signed), signed))
        for start, end, step in itertools.product(*(numbers(range_, signed) for range_ in case)):
            assert step <= 0 or set(range(start, end, step)) <= claimed


def test_a_counter_stops_at_its_last_step():
    assert counter_range(*(span(32, end, end) for end in (0, 130, 5))) == (32, 0, 125)
    assert not_negative(32, below=40) == (32, 0, 39)
    assert not_negative(32, below=1 << 40) == not_negative(32) == (32, 0, 2**31 - 1)


def integer_casts(types):
    for source, target in itertools.permutations(types, 2):
        if "index" in (source, target):
            ops = ["arith.index_cast", "arith.index_castui"]
        else:
            ops = ["arith.extsi", "arith.extui"] if width(target) > width(source) else ["arith.trunci"]
            ops.append("tosa.cast")
            yield Step("stablehlo.convert", f"u{source}", target)
            yield Step("stablehlo.convert", source, f"u{target}")
        yield from (Step(op, source, target) for op in ops)


def conversion_of(step):
    rules = meaning(step)
    kind = Kind.NONZERO if rules.is_test else Kind.OPEN if step.op == "stablehlo.convert" else Kind.WRAP
    return Conversion(kind, format_named(step.source), format_named(step.target), *rules[:2])


def leaves(step, source, claimed, index_width):
    """Whether the cast can take a value of one range out of another."""
    bits, low, high = claimed
    if source[0] <= 4:
        results, _ = exhaustive.evaluate([step], patterns(source).astype(np.uint64), index_width)
        return any((int(result) - low) % (1 << bits) > high - low for result in results)
    start = z3.BitVec("x", source[0])
    result, _ = symbolic.evaluate([step], start, index_width)
    return symbolic.solve(symbolic.is_within(start, source), z3.Not(symbolic.is_within(result, claimed))) is not None


def test_a_cast_keeps_to_its_range(thorough):
    generator = random.Random(0)
    small = [
        (step, source, index_width)
        for step in integer_casts(["i1", "i2", "i4", "index"])
        for index_width in ((2, 4) if "index" in step else (64,))
        for source in every_range(width(step.source, index_width))
    ]
    wide = [
        (step, random_range(width(step.source, index_width), generator), index_width)
        for step in integer_casts(["i8", "i32", "i64", "index"])
        for index_width in (32, 64) * 10
    ]
    for step, source, index_width in small + (wide if thorough else generator.sample(wide, 30)):
        claimed = cast_range(conversion_of(step).at_index_width(index_width), span(*source))
        assert not leaves(step, source, claimed, index_width), (step, source)


def test_the_nneg_flag_cuts_the_range():
    extension = conversion_of(Step("arith.extui", "i8", "i32"))._replace(flags=frozenset({"nneg"}))
    assert cast_range(extension, span(8, -128, 127)) == (32, 0, 127)


@pytest.mark.parametrize(
    ("step", "source", "wrong"),
    [
        (Step("arith.extui", "i4", "i8"), (4, -1, 1), (8, -1, 1)),
        (Step("arith.extsi", "i8", "i32"), (8, 0, 128), (32, 0, 128)),
        (Step("arith.index_cast", "index", "i64"), (32, 0, 2**31), (64, 0, 2**31)),
        (Step("tosa.cast", "i8", "i1"), (8, 2, 2), (1, 0, 0)),
    ],
)
def test_the_checker_rejects_a_wrong_range_of_a_cast(step, source, wrong):
    assert leaves(step, source, wrong, index_width=32)
