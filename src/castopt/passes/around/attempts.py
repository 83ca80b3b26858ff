"""Tries several goals at one op."""

from __future__ import annotations

from collections.abc import Iterable

from castopt.ir.core import Operation
from castopt.ir.reasons import Outcome
from castopt.ir.spec import Role
from castopt.retype import retype_web
from castopt.retype.goal import NumberGoal
from castopt.rewrite.rewriter import Rewriter


def first_that_edits(op: Operation, goals: Iterable[NumberGoal], rewriter: Rewriter) -> Outcome:
    """If none does, the first reason. That of an op which is no cast goes to the cast that the goal is about."""
    edits_before, reason = rewriter.module.edit_count, None
    for goal in goals:
        kept = retype_web(op, goal, rewriter)
        if rewriter.module.edit_count != edits_before:
            rewriter.worklist.append(op)
            return None
        if kept and op.role is not Role.CAST:
            rewriter.history.kept.setdefault(goal.model.op, kept)
        reason = reason or kept
    return reason if op.role is Role.CAST else None
