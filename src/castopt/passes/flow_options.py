"""The flow that the options of a pass allow between two casts, and quick tests for whether an op is on one."""

from __future__ import annotations

from castopt.analysis.origins import MOVES, Flow
from castopt.ir.spec import Role
from castopt.rewrite.options import CALLS
from castopt.rewrite.rewriter import Rewriter

# What may define a value that a flow leads to. None stands for a block argument.
MOVERS = (Role.VIEW, Role.SHAPE_CAST, Role.GENERIC, Role.CONTROL, Role.CALL, None)
# What may forward its operands to a region, a block or a function, or out of one.
CONTROL_FLOW_USERS = (Role.CONTROL, Role.YIELD, Role.BRANCH, Role.CALL, Role.RETURN)

_WITH_CALLS = MOVES | {Role.CALL}


def allowed_flow(rewriter: Rewriter, *roles: Role) -> Flow:
    """Through views, generics and control flow, and through ops of these roles. Role.ALLOC stands for local buffers."""
    moves = _WITH_CALLS if rewriter.option(CALLS) else MOVES
    return rewriter.analyses.flow(moves.union(roles) if roles else moves)
