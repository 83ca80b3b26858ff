"""Shape casts and unrealized casts in front of loops and branches."""

from __future__ import annotations

from castopt.ir.core import Operation
from castopt.ir.reasons import Outcome
from castopt.ir.spec import Role
from castopt.passes.flow_options import CONTROL_FLOW_USERS
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import rule


@rule(Role.SHAPE_CAST, Role.UNREALIZED_CAST)
def carry_uncast_type(op: Operation, rewriter: Rewriter) -> Outcome:
    """A loop or a branch that is only given casts from one type carries that type, if fewer casts are left."""
    if (
        len(op.operands) != 1
        or len(op.results) != 1
        or not any(user.role in CONTROL_FLOW_USERS for user, _ in op.result.uses)
    ):
        return None
    from castopt.passes.type_goal import carry_source_type

    return carry_source_type(op, rewriter)
