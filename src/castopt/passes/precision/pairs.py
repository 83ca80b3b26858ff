"""Drops the rounding of a GPU instruction that narrows two floats into one vector."""

from __future__ import annotations

from functools import partial

from castopt.analysis.cache import Analyses
from castopt.analysis.flow.edges import Edge, across
from castopt.analysis.ops.constants import splat_of
from castopt.analysis.origins import ExtraEdges
from castopt.dialects.pairs import as_pair
from castopt.ir.core import Operation, Use, Value
from castopt.ir.reasons import MatchFailure
from castopt.rewrite import build
from castopt.rewrite.rewriter import Prepared, Rewriter


def pair_edges(_: Analyses) -> ExtraEdges:
    """The elements of a pair start at its result, as its operands have the wide type already."""

    def edge(place: Value | Use) -> Edge | None:
        op = place.op if isinstance(place, Value) else None
        return across(op, (), op.results) if op and as_pair(op) else None

    return edge


def unpacked(rewriter: Rewriter, edge: Edge) -> Prepared | MatchFailure | None:
    """The edit that puts the wide operands of a pair in its place, or why its rounding stays."""
    op = edge.op
    if (pair := as_pair(op)) is None:
        return None
    if not pair.rounds_to_nearest:
        return MatchFailure("rounding-mode", f"'{op.name}' does not round to nearest", op)
    if any(splat_of(value) for value in pair.elements):
        return MatchFailure("rounded-constant", "the narrowing rounds a constant, and that rounding is kept", op)
    # Folding a cast may give the op other operands, so they are read when the edit is made.
    return rewriter.why_not_replace(op.result) or partial(_unpack, op, rewriter)


def _unpack(op: Operation, rewriter: Rewriter) -> None:
    pair = as_pair(op)
    assert pair is not None
    build.replace_by_vector(op, pair.elements, rewriter)
