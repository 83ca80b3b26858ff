"""What dropping a rounding could break: an op that relies on it, the end of a loop, or a back end."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from castopt.analysis.ops.casts import Cast
from castopt.analysis.rounding.steering import Steering
from castopt.analysis.rounding.versions import Change, Patience, Versions
from castopt.analysis.targets import Targets
from castopt.ir.core import Use, Value
from castopt.ir.reasons import Kept
from castopt.ir.spec import Role
from castopt.rewrite.options import TARGET
from castopt.rewrite.rewriter import Rewriter


class Objection(NamedTuple):
    kept: Kept
    uses: Collection[Use]  # of the change


def objection(change: Change, narrow: Sequence[Value], widening: Cast, rewriter: Rewriter) -> Objection | None:
    """`narrow` are the values that the change widens or skips. With `integers`, the user has promised that all fit."""
    if not widening.conversion.is_float or not (change.wide or change.rounded):
        return None
    steering = rewriter.memo(Steering)
    for value in (*narrow, *(value for op, _ in change.uses for value in op.results)):
        if loop := steering.loop_steered_by(value):
            kind = "recursion" if loop.role is Role.CALL else "loop"
            reason = f"the condition of '{loop.name}' depends on the rounding, and the {kind} may need it to end"
            return Objection(Kept("loop-condition", reason, loop), change.uses)
    if kept := rewriter.memo(Targets).why_keep_narrowing(change.wide, rewriter.option(TARGET)):
        return Objection(kept, change.uses)
    if (conflict := rewriter.memo(Versions).conflict(change, rewriter.lasting(Patience))) is None:
        return None
    if conflict.op is None:
        reason = "the value has too many other versions to be sure that no op relies on the rounding"
        return Objection(Kept("too-many-versions", reason), conflict.uses)
    reason = f"'{conflict.op.name}' relies on the rounding, as it also sees another version of the value"
    return Objection(Kept("relied-on", reason, conflict.op), conflict.uses)
