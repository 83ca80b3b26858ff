"""Tries several goals at one op."""

from __future__ import annotations

from collections.abc import Iterator

from castopt.analysis.ops.casts import Cast
from castopt.ir.core import Operation
from castopt.ir.reasons import Outcome
from castopt.ir.spec import Role
from castopt.rewrite.rewriter import Rewriter


def first_that_edits(op: Operation, attempts: Iterator[tuple[Cast, Outcome]], rewriter: Rewriter) -> Outcome:
    """Draws on `attempts` until one has edited. If none has, the first reason.

    Reports are about casts, so the reasons of a comparison or a contraction go to the cast that each attempt names.
    """
    edits_before, reason = rewriter.module.edit_count, None
    for cast, kept in attempts:
        if rewriter.module.edit_count != edits_before:
            rewriter.worklist.append(op)
            return None
        if kept and op.role is not Role.CAST:
            rewriter.history.kept.setdefault(cast.op, kept)
        reason = reason or kept
    return reason if op.role is Role.CAST else None
