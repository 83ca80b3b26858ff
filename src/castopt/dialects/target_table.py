"""Reads `target_table.txt`, in which `make targets` has written down what each back end ran."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import NamedTuple

PATH = Path(__file__).with_suffix(".txt")
RIGHT, MISREADS_NAN, COMPILES, WRONG, FAILS, UNTRIED = "+", "n", "c", "x", "-", "."


class Section(NamedTuple):
    """What one back end did with one suite of dialects."""

    version: str
    types: tuple[str, ...]
    rows: dict[str, str]  # such as `view` or `cast f16`, with one mark for each of the types

    def mark(self, row: str, type_: str) -> str:
        return self.rows[row][self.types.index(type_)] if row in self.rows and type_ in self.types else UNTRIED

    def mark_counts(self, row: str, type_: str) -> bool:
        """Whether this back end's mark counts. It does not if it lacks the type or the op, and so cannot run the input.

        Its marks for arithmetic always count, since a GPU's own passes may add support for the casts alone.
        """
        if self.mark(row, type_) == UNTRIED:
            return False
        if row.removeprefix("scalar ") in ("order", "arithmetic", "compare"):
            return True
        lacks_op = row.startswith("torch.") and set(self.rows[row]) <= {FAILS, UNTRIED}
        return not (lacks_op or self.lacks(type_) or self.lacks(row.rpartition(" ")[2]))

    def lacks(self, type_: str) -> bool:
        """Whether the back end converts a type neither to nor from f32."""
        for cast in ("cast", "tt.fp_to_fp"):
            both_ways = {self.mark(f"{cast} {type_}", "f32"), self.mark(f"{cast} f32", type_)}
            if both_ways != {UNTRIED}:
                return both_ways == {FAILS}
        return False


def marks(suite: str, row: str, type_: str) -> dict[str, str]:
    """The marks of a cell, from each back end whose mark counts."""
    sections = read().get(suite, {}).items()
    return {backend: section.mark(row, type_) for backend, section in sections if section.mark_counts(row, type_)}


@cache
def read() -> dict[str, dict[str, Section]]:
    """Returns the sections by suite, and then by back end."""
    table: dict[str, dict[str, Section]] = {}
    for text in PATH.read_text().split("\n[")[1:]:
        title, types, *rows = text.splitlines()
        names, _, version = title.partition("] ")
        suite, backend = names.split()
        marks = {row: marks for marks, _, row in (line.partition(" ") for line in rows if line)}
        table.setdefault(suite, {})[backend] = Section(version, tuple(types.split()), marks)
    return table
