"""Casts of constants and weights."""

from __future__ import annotations

from castopt.analysis.ops.casts import as_cast
from castopt.ir.core import Operation
from castopt.ir.reasons import Outcome
from castopt.ir.spec import Role, Trait
from castopt.passes.flow_options import MOVERS, allowed_flow
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import rule


@rule(Role.CAST, after=[Role.CONSTANT, Role.OTHER, *MOVERS])
def fold_constant_cast(op: Operation, rewriter: Rewriter) -> Outcome:
    """A cast of a constant is done now, with the cast's own rounding, unless the stored data would grow."""
    flow = allowed_flow(rewriter)
    if (cast := as_cast(op)) is None or (origin := flow.origin(cast.source)) is None or origin.op is None:
        return None
    is_global = origin.op.has(Trait.LOADS_GLOBAL)
    if not (is_global or flow.is_constant(origin)):
        return None
    from castopt.passes.constants.folding import fold, fold_global

    return fold_global(cast, rewriter) if is_global else fold(cast, rewriter)
