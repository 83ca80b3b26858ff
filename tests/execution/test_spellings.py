"""A rounding that is kept stays kept, however the program is spelt."""

from functools import cache

import pytest

import castopt
from tests.support import mlir
from tests.support.roundings import RoundingProgram

PROGRAMS = 30
PASSES = ["remove-redundant-casts", "remove-redundant-casts{calls=true}"]
SEPARATOR = "// -----\n"


def verdict(text, seed):
    module = castopt.parse(text)
    module.run(PASSES[seed % 2])
    remarks = module.remarks()
    if any(remark.exact is False for remark in remarks):
        return "dropped"
    if any(remark.code == "contraction-input" for remark in remarks):
        return "kept for its spelling"  # which back ends match; no result relies on it
    return "kept" if "arith.truncf" in module.text() else "unused"


def programs(seed, padding_share=0.0):
    return [RoundingProgram(seed * PROGRAMS + index, padding_share).text() for index in range(PROGRAMS)]


def lowered(texts):
    return mlir.verify(SEPARATOR.join(texts), "--split-input-file", "--convert-scf-to-cf").split(SEPARATOR)


@cache
def plain_verdicts(seed):
    return [verdict(text, seed) for text in programs(seed)]


def assert_kept_stays_kept(texts, seed):
    changes = [(plain, verdict(text, seed)) for plain, text in zip(plain_verdicts(seed), texts, strict=True)]
    assert [text for text, change in zip(texts, changes, strict=True) if change == ("kept", "dropped")] == []
    # Keeping every rounding would pass that, and so would dropping every one.
    assert changes.count(("kept", "kept")) >= PROGRAMS // 10
    assert changes.count(("dropped", "dropped")) >= PROGRAMS // 10


def test_padding_drops_no_kept_rounding(seed):
    assert_kept_stays_kept(programs(seed, padding_share=0.3), seed)


@pytest.mark.needs("mlir-opt-22")
@pytest.mark.parametrize("padding_share", [0.0, 0.15])
def test_lowering_to_branches_drops_no_kept_rounding(seed, padding_share):
    assert_kept_stays_kept(lowered(programs(seed, padding_share)), seed)
