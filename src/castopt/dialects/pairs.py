"""Reads the GPU instructions that narrow two floats into one vector."""

from __future__ import annotations

from typing import NamedTuple

from castopt.ir.attributes import words_attribute
from castopt.ir.core import Operation, Value


class Pair(NamedTuple):
    elements: list[Value]  # in the order of the vector
    rounds_to_nearest: bool


def as_pair(op: Operation | None) -> Pair | None:
    """Returns None too for a conversion that clamps its result, or rounds at random."""
    if op is None or not op.computes.startswith("pair") or len(op.operands) != 2:
        return None
    if not {*words_attribute(op, "relu"), *words_attribute(op, "sat")} <= {"false", "none"}:
        return None
    elements = op.operands[::-1] if op.computes == "pair-high-first" else op.operands.copy()
    return Pair(elements, words_attribute(op, "rnd") == ["rn"])
