"""Casts of constants and weights."""

from __future__ import annotations

from castopt.analysis.ops.casts import as_cast
from castopt.ir.core import Operation
from castopt.ir.reasons import Outcome
from castopt.ir.spec import Role
from castopt.passes.flow_options import MOVERS, allowed_flow
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import rule


@rule(Role.CAST, after=[Role.CONSTANT, *MOVERS])
def fold_constant_cast(op: Operation, rewriter: Rewriter) -> Outcome:
    """A cast of a constant is done now, with the cast's own rounding, unless the stored data would grow."""
    flow = allowed_flow(rewriter)
    if (cast := as_cast(op)) is None or (origin := flow.origin(cast.source)) is None or not flow.is_constant(origin):
        return None
    from castopt.passes.constants.folding import fold

    return fold(cast, rewriter)
