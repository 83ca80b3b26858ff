"""Every fold that castopt makes keeps the bits of every defined result. `--thorough` checks all; else a share."""

import random
from functools import cache

import pytest

from tests.proof.chains import Step, folds, pairs, random_chain, sources, width
from tests.proof.checker import TF32_BITS, counterexample

CASES = [(dialect, source) for dialect in ("arith", "tosa", "stablehlo") for source in sources(dialect)]


# The fewest folds that must be checked from narrow and from wide sources: in the quick proof, and in the whole one.
LEAST = {"arith": ((500, 25), (8000, 1600)), "tosa": ((150, 10), (270, 30)), "stablehlo": ((300, 15), (900, 60))}


@cache
def folds_to_check(dialect, source, thorough):
    generator = random.Random(f"{dialect} {source}")
    is_small = width(source) <= TF32_BITS
    longer = [
        random_chain(dialect, source, generator.choice((3, 4)), generator) for _ in range(300 if is_small else 30)
    ]
    chains = pairs(dialect, source) + longer
    found = list(folds(chains if thorough else generator.sample(chains, min(len(chains), 150))))
    return found if thorough else found[: 30 if is_small else 5]


@pytest.mark.long
@pytest.mark.parametrize(("dialect", "source"), CASES)
def test_folds_are_exact(dialect, source, thorough):
    checked = folds_to_check(dialect, source, thorough)
    assert all(len(folded) < len(chain) for chain, folded in checked)
    assert [(chain, folded) for chain, folded in checked if counterexample(chain, folded) is not None] == []


@pytest.mark.long
@pytest.mark.parametrize("dialect", LEAST)
def test_there_are_folds_to_check(dialect, thorough):
    counts = {source: len(folds_to_check(dialect, source, thorough)) for source in sources(dialect)}
    narrow = [count for source, count in counts.items() if width(source) <= TF32_BITS]
    least_narrow, least_wide = LEAST[dialect][thorough]
    assert min(narrow) >= 10
    assert sum(narrow) >= least_narrow
    assert sum(counts.values()) - sum(narrow) >= least_wide


@pytest.mark.parametrize("source", ["i8", "i16", "i32", "i64", "index"])
def test_folds_in_a_range_are_exact(source, thorough):
    generator, checked = random.Random(source), []
    plain = {chain for chain, _ in folds(pairs("arith", source))} if thorough else set()
    chains = [chain for chain in pairs("arith", source) if chain not in plain]
    ends = [(0, 7), (-8, 7), (-8, 8), (0, 127), (-100, -3), (0, 255), (0, 256), (-128, 127), (-1, 2048), (0, 2**31 - 1)]
    fitting = [(low, high) for low, high in ends if high - low < 1 << (width(source) - 1)]
    for within in fitting if thorough else generator.sample(fitting, 2):
        found = list(folds(generator.sample(chains, 300 if thorough else 40), within))
        checked += [
            (*fold, within) for fold in (found if width(source) <= TF32_BITS else found[: 40 if thorough else 2])
        ]
    assert len(checked) >= 4
    assert [fold for fold in checked if counterexample(*fold) is not None] == []


@pytest.mark.parametrize(
    ("chain", "fold", "fits", "too_wide"),
    [
        ("i32 trunci i8 extsi i32", "i32", (-128, 127), (0, 128)),
        ("i16 trunci i8 extui i16", "i16", (0, 255), (-1, 7)),
        ("i16 extsi i32 extui i64", "i16 extsi i64", (0, 1000), (-1, 1000)),
        ("i64 index_cast index index_cast i64", "i64", (0, 2**31 - 1), (0, 2**31)),
        ("i16 sitofp bf16 extf f32", "i16 sitofp f32", (-256, 256), (0, 257)),
    ],
)
def test_a_range_allows_a_fold_only_while_it_fits(chain, fold, fits, too_wide):
    chain, fold = chain_of(chain), chain_of(fold)
    assert list(folds([chain], fits)) == [(chain, fold)]
    assert counterexample(chain, fold, fits) is None
    assert list(folds([chain], too_wide)) == []
    assert counterexample(chain, fold, too_wide) is not None


def chain_of(text):
    """`f64 truncf f32 truncf f16`, with flags after a slash."""
    words = text.split()
    ops = [op if "." in op else f"arith.{op}" for op in words[1::2]]
    steps = zip(ops, words[::2], words[2::2], strict=False)
    return tuple(Step(op.partition("/")[0], source, target, op.partition("/")[2]) for op, source, target in steps)


@pytest.mark.parametrize(
    ("chain", "wrong"),
    [
        ("f64 truncf f32 truncf f16", "f64 truncf f16"),
        ("i64 sitofp f64 truncf f32", "i64 sitofp f32"),
        ("index index_cast i8 index_cast index", "index"),
        ("i64 index_cast index index_cast i64", "i64"),
        ("i32 trunci i8 extsi i32", "i32"),
        ("i32 trunci/overflow<nuw> i8 extsi i32", "i32"),
        ("f32 fptosi i32 trunci i8", "f32 fptosi i8"),
        ("f32 truncf f16 fptosi i32", "f32 fptosi i32"),
        ("f32 truncf f8E4M3FN extf f32", "f32"),
        ("i8 extsi i16 extui i32", "i8 extsi i32"),
        ("i16 sitofp f16 fptosi i12", "i16 trunci i12"),
        ("i8 sitofp f6E2M3FN fptosi i4", "i8 trunci i4"),
        ("f16 truncf f8E4M3FNUZ extf f16", "f16"),
        ("f4E2M1FN extf f8E4M3FNUZ truncf f4E2M1FN", "f4E2M1FN"),
        ("f16 extf f32 truncf/upward f8E5M2", "f16 truncf f8E5M2"),
        ("f16 bitcast i16 bitcast bf16", "f16 extf f32 truncf bf16"),
        ("i16 tosa.cast f32 tosa.cast i8", "i16 tosa.cast i8"),
        ("i16 tosa.cast i8 tosa.cast i1", "i16 tosa.cast i1"),
        ("i8 stablehlo.convert ui8 stablehlo.convert i32", "i8 stablehlo.convert i32"),
    ],
)
def test_the_checker_rejects_a_wrong_fold(chain, wrong):
    assert counterexample(chain_of(chain), chain_of(wrong)) is not None


@pytest.mark.parametrize(
    ("chain", "right"),
    [
        ("f16 extf f64 truncf f32", "f16 extf f32"),
        ("i32 sitofp f64 fptosi i32", "i32"),
        ("i32 sitofp f8E4M3FN fptosi i4", "i32 trunci i4"),
        ("i32 trunci/overflow<nsw> i8 extsi i32", "i32"),
    ],
)
def test_castopt_makes_and_the_checker_accepts_a_right_fold(chain, right):
    assert list(folds([chain_of(chain)])) == [(chain_of(chain), chain_of(right))]
    assert counterexample(chain_of(chain), chain_of(right)) is None
