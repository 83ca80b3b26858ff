"""The ways that elements can take between two casts, for the options of a pass."""

from __future__ import annotations

from castopt.analysis.origins import MOVES, Flow
from castopt.ir.spec import Role
from castopt.rewrite.options import CALLS
from castopt.rewrite.rewriter import Rewriter

# What may have made a value that elements flow into; None is an argument.
MOVERS = (Role.VIEW, Role.SHAPE_CAST, Role.GENERIC, Role.CONTROL, Role.CALL, None)

_WITH_CALLS = MOVES | {Role.CALL}


def allowed_flow(rewriter: Rewriter, *roles: Role) -> Flow:
    """Through views, generics and control flow, and through ops of these roles. Role.ALLOC stands for local buffers."""
    moves = _WITH_CALLS if rewriter.option(CALLS) else MOVES
    return rewriter.analyses.flow(moves.union(roles) if roles else moves)
