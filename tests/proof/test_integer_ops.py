"""Ranges of results, narrow ops and narrow comparisons: every range of a few bits, and z3 on wide ones."""

import itertools
import random

import pytest

from castopt.semantics.comparisons import Comparison, known_answer, narrow_comparisons
from castopt.semantics.narrowing import narrow_integer_ops
from castopt.semantics.ranges import span
from castopt.semantics.result_ranges import may_overflow, result_range
from tests.proof.integer_ops import COMPARISONS, OPS, differs, escapes, every_range, operand_widths, parts, random_range

FLAGGED = [f"{op}/{flag}" for op in ("add", "subtract", "multiply") for flag in ("nsw", "nuw")]
TOTAL_SHIFTS = [f"{op}/total" for op in OPS if op.startswith("shift")]


def small_cases(op, thorough):
    """Every choice of ranges up to a width, and in the quick proof a share of those that are one bit wider."""
    widest = (4 if thorough else 2) - (thorough and op.startswith("clamp"))
    for width in range(1, widest + 1):
        yield from itertools.product(*map(every_range, operand_widths(op, width)))
    generator = random.Random(op)
    for width in range(widest + 1, 5):
        choices = list(map(every_range, operand_widths(op, width)))
        yield from (tuple(map(generator.choice, choices)) for _ in range(20_000 if thorough else 100))


def wide_cases(op):
    generator = random.Random(op)
    while True:
        width = generator.choice((16, 32, 64))
        ranges = [random_range(bits, generator) for bits in operand_widths(op, width)]
        if op.startswith("shift") and generator.random() < 0.8:
            ranges[1] = (width, *sorted(generator.choices(range(width // 2 + 2), k=2)))
        yield tuple(ranges)


def proved(claims, op, thorough):
    """The claims about all the small cases, and the first few about wide ones."""
    small = [claim for ranges in small_cases(op, thorough) for claim in claims(ranges)]
    tried = itertools.islice(wide_cases(op), 20_000)
    wanted = 60 if thorough else 1
    wide = list(itertools.islice((claim for ranges in tried for claim in claims(ranges)), wanted))
    assert len(small) >= 20
    assert len(wide) == wanted
    return small + wide


def spans(ranges):
    return [span(*range_) for range_ in ranges]


def narrower_widths(width):
    return range(1, width + 1) if width <= 4 else [bits for bits in (8, 16, 32) if bits < width]


def comparison_of(op):
    return Comparison(*parts(op)[:2])


@pytest.mark.parametrize("op", OPS + FLAGGED + TOTAL_SHIFTS)
def test_every_result_is_in_its_range(op, thorough):
    computes, _, flag = op.partition("/")

    def claims(ranges):
        claimed = result_range(computes, spans(ranges), flags=frozenset([flag]))
        return [(ranges, claimed)] if claimed.size < 1 << claimed.width else []

    assert [claim for claim in proved(claims, op, thorough) if escapes(op, *claim)] == []


@pytest.mark.parametrize("op", OPS)
def test_a_narrow_op_gives_the_low_bits(op, thorough):
    def claims(ranges):
        widths = narrower_widths(ranges[-1][0])
        return [(ranges, name, bits) for bits in widths for name in narrow_integer_ops(op, spans(ranges), bits)]

    assert [claim for claim in proved(claims, op, thorough) if differs(op, *claim)] == []


@pytest.mark.parametrize("op", FLAGGED)
def test_an_op_that_cannot_overflow_may_have_overflow_flags(op, thorough):
    name, signed, _ = parts(op)

    def claims(ranges):
        widths = narrower_widths(ranges[-1][0])
        return [(ranges, op, bits) for bits in widths if not may_overflow(name, spans(ranges), bits, signed)]

    assert [claim for claim in proved(claims, op, thorough) if differs(name, *claim)] == []


@pytest.mark.parametrize("op", COMPARISONS)
def test_a_known_answer_is_the_only_one(op, thorough):
    def claims(ranges):
        answer = known_answer(comparison_of(op), *spans(ranges))
        return [] if answer is None else [(ranges, (1, int(answer), int(answer)))]

    assert [claim for claim in proved(claims, op, thorough) if escapes(op, *claim)] == []


@pytest.mark.parametrize("op", COMPARISONS)
def test_a_narrow_comparison_gives_the_same_answer(op, thorough):
    def claims(ranges):
        return [
            (ranges, f"{narrow.relation}-{'signed' if narrow.signed else 'unsigned'}", bits)
            for bits in narrower_widths(ranges[0][0])
            for narrow in narrow_comparisons(comparison_of(op), *spans(ranges), bits)
        ]

    assert [claim for claim in proved(claims, op, thorough) if differs(op, *claim)] == []


@pytest.mark.parametrize("op", [op for op in OPS if op.endswith("signed")])
def test_an_op_with_no_sign_takes_that_of_its_type(op):
    name, signed, _ = parts(op)
    for ranges in map(spans, itertools.islice(wide_cases(op), 50)):
        assert narrow_integer_ops(name, ranges, 8, signed) == narrow_integer_ops(op, ranges, 8, not signed)
        by_type = result_range(name, ranges, signed)
        if ranges[1].holds(0) and name.endswith(("divide", "remainder")):
            assert by_type.size == 1 << by_type.width
        else:
            assert by_type == result_range(op, ranges, not signed)


@pytest.mark.parametrize(
    ("op", "ranges", "right", "wrong"),
    [
        ("add", [(4, 0, 7), (4, 1, 1)], (1, 8), (0, 7)),
        ("add/nsw", [(64, 0, 2**63 - 1), (64, 1, 1)], (1, 2**63 - 1), (2, 2**63 - 1)),
        ("multiply", [(32, 0, 15), (32, -3, 15)], (-45, 225), (0, 225)),
        ("multiply", [(64, 0, 2**63 - 1), (64, 4, 4)], (-(2**63), 2**63 - 1), (0, 2**63 - 1)),
        ("multiply/nsw", [(64, 0, 2**63 - 1), (64, -1, 4)], (1 - 2**63, 2**63 - 1), (0, 2**63 - 1)),
        ("or", [(32, 0, 4), (32, 0, 3)], (0, 7), (0, 4)),
        ("and", [(4, -8, 7), (4, 5, 5)], (0, 5), (0, 4)),
        ("divide-signed", [(32, -128, 127), (32, -128, 127)], (-128, 128), (-128, 127)),
        ("remainder-signed", [(32, -100, 100), (32, 8, 8)], (-7, 7), (0, 7)),
        ("floor-divide-signed", [(4, -7, 7), (4, 2, 2)], (-4, 3), (-3, 3)),
        ("shift-right-unsigned", [(32, -1, 1), (32, 28, 28)], (0, 15), (0, 7)),
        ("minimum-unsigned", [(16, -1, 1), (16, 9, 9)], (0, 9), (-1, 1)),
        ("abs", [(16, -128, 127)], (0, 128), (0, 127)),
    ],
)
def test_the_checker_rejects_a_wrong_range(op, ranges, right, wrong):
    width, (computes, _, flag) = ranges[0][0], op.partition("/")
    assert result_range(computes, spans(ranges), flags=frozenset([flag])) == span(width, *right)
    assert not escapes(op, ranges, (width, *right))
    assert escapes(op, ranges, (width, *wrong))


@pytest.mark.parametrize(
    ("op", "ranges", "wrong", "width"),
    [
        ("divide-signed", [(32, -128, 127), (32, -128, 127)], "divide-signed", 8),
        ("remainder-signed", [(4, -2, 1), (4, -2, 1)], "remainder-signed", 2),
        ("divide-signed", [(32, 0, 255), (32, 3, 3)], "divide-signed", 8),
        ("divide-unsigned", [(32, -128, 127), (32, 11, 11)], "divide-unsigned", 8),
        ("minimum-signed", [(32, -128, 127), (32, 200, 200)], "minimum-signed", 8),
        ("maximum-signed", [(4, 0, 3), (4, 0, 3)], "maximum-signed", 2),
        ("shift-left", [(32, 0, 255), (32, 0, 8)], "shift-left", 8),
        ("shift-right-unsigned", [(32, -128, 127), (32, 1, 1)], "shift-right-unsigned", 8),
        ("shift-right-signed", [(32, 0, 511), (32, 1, 1)], "shift-right-unsigned", 8),
        ("abs", [(32, 0, 255)], "abs", 8),
        ("add", [(32, -128, 127), (32, -128, 127)], "add/nsw", 8),
        ("multiply", [(64, 0, 2**16), (64, 0, 2**16)], "multiply/nuw", 32),
        ("gt-signed", [(32, 0, 255), (32, 200, 200)], "gt-signed", 8),
        ("eq-signed", [(32, 0, 255), (32, -128, 127)], "eq-signed", 8),
        ("lt-signed", [(4, -2, 1), (4, -2, 1)], "lt-unsigned", 2),
    ],
)
def test_the_checker_rejects_a_wrong_narrowing(op, ranges, wrong, width):
    assert differs(op, ranges, wrong, width)


@pytest.mark.parametrize(
    ("op", "ranges", "wrong"),
    [("lt-signed", [(32, 0, 255), (32, 255, 255)], 1), ("ge-unsigned", [(4, -1, 1), (4, 5, 5)], 0)],
)
def test_the_checker_rejects_a_wrong_answer(op, ranges, wrong):
    assert known_answer(comparison_of(op), *spans(ranges)) is None
    assert escapes(op, ranges, (1, wrong, wrong))


@pytest.mark.parametrize(
    ("flagged", "fitting", "wrapping"), [("multiply/nsw", (-8, 7), (-8, 8)), ("multiply/nuw", (0, 15), (0, 16))]
)
def test_the_checker_rejects_a_product_that_wraps(flagged, fitting, wrapping):
    assert not differs("multiply", [(32, *fitting), (32, 16, 16)], flagged, 8)
    assert differs("multiply", [(32, *wrapping), (32, 16, 16)], flagged, 8)
