"""The table that `make targets` writes is whole, and a seeded sample of it holds on the installed back ends."""

import random

import pytest

from castopt.dialects import target_table
from castopt.dialects.target_table import FAILS, RIGHT
from castopt.dialects.targets import FAIL_ON_ORDINARY_TYPES, is_ordinary
from castopt.semantics.formats import format_named
from tests.backends.sweep.backends import open_backends
from tests.backends.sweep.cells import SUITES, judge_cells
from tests.support.command import castopt, environment

NEEDS = {"xla": ["xla"], "iree": ["iree"], "mlir": ["mlir-opt-22", "mlir-runner-22"]}
SECTIONS = [(suite, backend) for suite in SUITES for backend in SUITES[suite].backends]


def cells(suite, backend, mark):
    section = target_table.read()[suite][backend]
    return [(row, type_) for row in section.rows for type_ in section.types if section.mark(row, type_) == mark]


def is_usual(cell):
    names = [cell[0].rpartition(" ")[2], cell[1]]
    return all(is_ordinary(number) for number in map(format_named, names) if number)


@pytest.mark.parametrize(("suite", "backend"), SECTIONS)
def test_the_table_has_every_row_of_the_sweep(suite, backend):
    section = target_table.read()[suite][backend]
    assert section.types == SUITES[suite].types
    assert list(section.rows) == list(SUITES[suite].rows(backend))
    assert {len(marks) for marks in section.rows.values()} == {len(section.types)}


def test_ordinary_types_fail_only_where_the_table_is_read_for_them():
    failing = {suite for suite, backend in SECTIONS if any(map(is_usual, cells(suite, backend, FAILS)))}
    assert failing == set(FAIL_ON_ORDINARY_TYPES)


@pytest.mark.parametrize(
    ("suite", "backend"),
    [
        pytest.param(*section, marks=pytest.mark.needs(*NEEDS[section[1]]))
        for section in SECTIONS
        if section[1] in NEEDS
    ],
)
def test_what_the_table_allows_still_runs(suite, backend, runner, slow_seed):
    """A failure on a newer back end says that the table is out of date: run `make targets`."""
    allowed = cells(suite, backend, RIGHT)
    sample = random.Random(slow_seed).sample([cell for cell in allowed if not is_usual(cell)] or allowed, 2)
    assert judge_cells(sample, SUITES[suite], open_backends(runner)[backend]) == dict.fromkeys(sample, RIGHT)


class BackEndWithoutF16:
    """Fails on a whole module if any of its programs has an f16, as a compiler would."""

    takes_many = True

    def judge(self, probes, suite):
        return [FAILS if any("f16" in str(probe) for probe in probes) else RIGHT] * len(probes)


def test_the_sweep_sees_a_cast_that_does_not_compile_beside_one_that_does():
    marks = judge_cells([("cast f8E5M2", "f16"), ("cast f8E5M2", "f32")], SUITES["stablehlo"], BackEndWithoutF16())
    assert marks == {("cast f8E5M2", "f16"): FAILS, ("cast f8E5M2", "f32"): RIGHT}


@pytest.mark.parametrize(("source", "is_read"), [("i8", False), ("i4", True)])
def test_only_an_unusual_type_has_the_table_read(source, is_read):
    text = f"""func.func @f(%x: {source}) -> i64 {{
      %a = arith.extsi %x : {source} to i32
      %b = arith.extsi %a : i32 to i64
      return %b : i64
    }}"""
    done = castopt("--pass=canonicalize", text=text, env=environment(PYTHONPROFILEIMPORTTIME="1"))
    assert f"{source} to i64" in done.stdout
    assert ("target_table" in done.stderr) == is_read
