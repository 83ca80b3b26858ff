"""Shape casts and unrealized casts in front of loops and branches."""

from __future__ import annotations

from castopt.ir.core import Operation
from castopt.ir.reasons import Outcome
from castopt.ir.spec import Role
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import rule

_HANDING_ON = (Role.CONTROL, Role.YIELD, Role.BRANCH, Role.CALL, Role.RETURN)


@rule(Role.SHAPE_CAST, Role.UNREALIZED_CAST)
def carry_uncast_type(op: Operation, rewriter: Rewriter) -> Outcome:
    """A loop or a branch that is only given casts from one type carries that type, if fewer casts are left."""
    if len(op.operands) != 1 or len(op.results) != 1 or not any(user.role in _HANDING_ON for user, _ in op.result.uses):
        return None
    from castopt.passes.type_goal import carry_source_type

    return carry_source_type(op, rewriter)
