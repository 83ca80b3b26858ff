"""Casts around the ops that compute. The goals are imported when a rule first has something to try."""

from __future__ import annotations

from castopt.analysis.ops.casts import Cast, as_cast
from castopt.dialects.counting import COUNTING
from castopt.ir.core import Operation
from castopt.ir.reasons import Kept, Outcome
from castopt.ir.spec import Role, Trait
from castopt.passes.flow_options import MOVERS, allowed_flow
from castopt.rewrite.options import NARROW_OPS
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import rule
from castopt.semantics.computations import ROUNDED_ONCE
from castopt.semantics.formats import format_of


@rule(Role.CAST, after=[Role.ARITHMETIC, Role.COMMUTING, Role.OTHER, *MOVERS])
def narrow_expression(op: Operation, rewriter: Rewriter) -> Outcome:
    """The ops between widenings and a narrowing are done in the narrow type, where that gives the same bits."""
    if (cast := as_cast(op)) is None:
        return None
    if cast.conversion.is_float and not rewriter.option(NARROW_OPS):
        return _emulation(cast)
    if not (cast.conversion.is_float or cast.conversion.is_integer):
        return None
    from castopt.passes.around.expressions import narrow_up_to_cast

    return narrow_up_to_cast(cast, rewriter)


def _emulation(narrowing: Cast) -> Outcome:
    op = narrowing.source.op
    if narrowing.conversion.is_lossless or op is None or op.computes not in ROUNDED_ONCE:
        return None
    widenings = [as_cast(value.op) for value in op.operands if format_of(value.type) == narrowing.conversion.source]
    narrow = narrowing.conversion.target
    if not all(widening and widening.conversion.source == narrow for widening in widenings):
        return None
    from castopt.analysis.ops.computations import computation_of

    if computation_of(op) is None:
        return None
    return Kept("emulation", f"this is how a target without {narrow.name} arithmetic does '{op.name}'", op)


@rule(Role.COMPARE)
def narrow_comparison(op: Operation, rewriter: Rewriter) -> Outcome:
    """A comparison of widened values is made on the narrow ones, or is a constant if their ranges decide it."""
    from castopt.passes.around.expressions import narrow_up_to_comparison

    return narrow_up_to_comparison(op, rewriter)


@rule(Role.CAST, after=[Role.VIEW])
def skip_decided_selects(op: Operation, rewriter: Rewriter) -> Outcome:
    """Two casts cancel across selects whose conditions the ranges decide."""
    maker = op.operands[0].op
    if maker is None or maker.computes != "select" or (cast := as_cast(op)) is None:
        return None
    from castopt.passes.around.selects import fold_across_selects

    return fold_across_selects(cast, rewriter)


@rule(Role.CONTRACTION)
def narrow_contraction_inputs(op: Operation, rewriter: Rewriter) -> Outcome:
    """A widening in front of a matmul or a convolution goes, if that op converts its inputs in the same way."""
    if not op.has(Trait.WIDENS_INPUTS):
        return None
    origins = (allowed_flow(rewriter).origin(value) for value in op.operands[:2])
    casts = (as_cast(origin.op) for origin in origins if origin)
    if not (widenings := [cast for cast in casts if cast and cast.conversion.is_lossless]):
        return None
    from castopt.passes.around.absorbed import narrow_inputs

    return narrow_inputs(op, widenings, rewriter)


@rule(Role.CAST, after=[Role.OTHER, *MOVERS])
def retype_iota(op: Operation, rewriter: Rewriter) -> Outcome:
    """An iota or an argmax that is cast gives that type itself, if every value fits."""
    if (cast := as_cast(op)) is None:
        return None
    origin = allowed_flow(rewriter).origin(cast.source)
    if origin is None or origin.op is None or origin.op.computes not in COUNTING:
        return None
    from castopt.passes.around.absorbed import count_in_cast_type

    return count_in_cast_type(cast, rewriter)
