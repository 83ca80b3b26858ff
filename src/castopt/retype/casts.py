"""The casts at the edges of a web: what holds whatever the goal is, and then what the goal says."""

from __future__ import annotations

from castopt.analysis.flow.sums import why_contraction_needs
from castopt.analysis.ops.casts import as_cast
from castopt.ir.core import Operation
from castopt.ir.reasons import Kept, Outcome
from castopt.retype.goal import Goal
from castopt.retype.plan import GONE, Fold


def why_not_skip(op: Operation, goal: Goal) -> Outcome:
    """Why the operand of a cast at the start of the web cannot stand for its result."""
    if (cast := as_cast(op)) is None:  # a shape, unrealized or quantising cast, of which only the types matter
        source = goal.flow.type_of(op.operands[0])
        if source == goal.new:
            return None
        return Kept("other-cast", f"another value is cast from {source}, not {goal.new}", op)
    if not cast.changes_only_elements:
        return Kept("cast-does-more", "an earlier cast changes more than the elements", op)
    return goal.why_not_skip(cast)


def fold(op: Operation, goal: Goal) -> Fold | Kept:
    """What becomes of a cast at the end of the web, once it is given the new type."""
    if (cast := as_cast(op)) is None:
        is_undone = goal.flow.type_of(op.result) == goal.new
        return GONE if is_undone else Kept("other-cast", "the value is cast to another type", op)
    does_more = Kept("cast-does-more", "a cast of the elements does more, or less, than convert them", op)
    if cast.source_type == cast.result_type:
        return does_more
    if cast.conversion.is_lossless and (kept := why_contraction_needs(cast, goal.flow.transfers)):
        return kept
    folded = goal.fold(cast)
    # A cast that also changes strides or sizes stays to do that.
    return does_more if folded == GONE and not cast.changes_only_elements else folded
