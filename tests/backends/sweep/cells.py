"""Fills in the cells of the table."""

import numpy as np

from castopt.dialects.target_table import COMPILES, FAILS, MISREADS_NAN, RIGHT, UNTRIED, WRONG
from tests.backends.sweep import values
from tests.backends.sweep.gpu import Gpu
from tests.backends.sweep.probes import FLOATS
from tests.backends.sweep.stablehlo import StableHlo
from tests.backends.sweep.torch import Torch
from tests.backends.sweep.triton import Triton
from tests.backends.sweep.upstream import Tosa, Upstream

SUITES = {
    "upstream": Upstream(),
    "stablehlo": StableHlo(),
    "tosa": Tosa(),
    "torch": Torch(),
    "triton": Triton(),
    "gpu": Gpu(),
}
_WORST_FIRST = (FAILS, WRONG, COMPILES, RIGHT)


def judge_cells(cells, suite, backend, with_nans=True):
    """The mark of each (row, column). All are tried in one module, which is cut up for as long as it fails."""
    with np.errstate(all="ignore"):
        probes = {
            cell: [probe if with_nans else probe.without_nans() for probe in suite.probes(*cell)] for cell in cells
        }
        tried = {cell: own for cell, own in probes.items() if own}
        return dict.fromkeys(cells, UNTRIED) | _judge(tried, suite, backend)


def _judge(probes, suite, backend):
    if len(probes) == 1 or (probes and backend.takes_many):
        marks = backend.judge([probe for own in probes.values() for probe in own], suite)
        if len(probes) == 1 or FAILS not in marks:
            each = iter(marks)
            return {cell: min([next(each) for _ in own], key=_WORST_FIRST.index) for cell, own in probes.items()}
    found = {}
    for group in _groups(list(probes)) if probes else ():
        found |= _judge({cell: probes[cell] for cell in group}, suite, backend)
    return found


def _groups(cells):
    """Types of one kind tend to fail together, so a module is cut between kinds, and a kind into its cells."""
    kinds = {}
    for row, column in cells:
        kinds.setdefault((values.is_float(column), values.width(column) <= 8), []).append((row, column))
    return list(kinds.values()) if len(kinds) > 1 else [[cell] for cell in cells]


def sweep_rows(section, suite, backend, name):
    """Yields each row that a section lacks, with its marks.

    A type that the back end converts neither to nor from f32 is taken to fail in every cast and contraction.
    """
    rows = {row: columns for row, columns in suite.rows(name).items() if row not in section.rows}
    lacking = _lacking(section, suite, backend) if backend.takes_many and rows else set()
    for row, columns in rows.items():
        family, _, source = row.partition(" ")
        is_pair = family in ("cast", "product")
        hopeless = {column for column in columns if is_pair and lacking & {source, column}}
        marks = judge_cells([(row, column) for column in columns if column not in hopeless], suite, backend)
        if family == "cast":
            marks |= _without_misread_nans(marks, suite, backend)
        yield row, "".join(FAILS if type_ in hopeless else marks.get((row, type_), UNTRIED) for type_ in suite.types)


def _without_misread_nans(marks, suite, backend):
    """If no cast from a type to an ordinary float is right, the input to a fold misread its NaNs too."""
    to_floats = {cell: mark for cell, mark in marks.items() if cell[1] in FLOATS}
    wrong = [] if RIGHT in to_floats.values() else [cell for cell, mark in to_floats.items() if mark == WRONG]
    again = judge_cells(wrong, suite, backend, with_nans=False)
    return {cell: MISREADS_NAN for cell, mark in again.items() if mark == RIGHT}


def _lacking(section, suite, backend):
    def fails(source, target):
        row = f"cast {source}"
        if row in section.rows:
            return section.mark(row, target) == FAILS
        return FAILS in judge_cells([(row, target)], suite, backend).values()

    return {name for name in suite.types if name != "f32" and fails(name, "f32") and fails("f32", name)}
