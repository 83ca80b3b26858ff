"""Does 16-bit float ops in f32. These are the only rules that add casts.

Each chosen op first gets casts of its own. The roundings between those then go as any other does, or stay for the
same reasons.
"""

from __future__ import annotations

from castopt.analysis.ops.casts import Cast, as_cast
from castopt.ir.core import Operation
from castopt.ir.reasons import Outcome
from castopt.ir.spec import Role
from castopt.passes.constants.folding import fold
from castopt.passes.precision.policy import as_widening, why_keep_narrowing, why_keep_widening
from castopt.passes.promotion.choice import F32, Chooser, is_marked, is_narrow, narrow_flow
from castopt.passes.promotion.goals import BetweenGoal, promote, round_from_f32
from castopt.retype import retype_web
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import module_rule, rule


@module_rule(exact=False)
def promote_float_ops(ops: list[Operation], rewriter: Rewriter) -> None:
    """A chosen op on 16-bit floats gets widened operands, and its result is narrowed."""
    chooser = Chooser(rewriter)
    for op in ops:
        if op.erased or rewriter.history.is_full or not chooser.chooses(op):
            continue
        if kept := promote(op, chooser.keeps_inputs_narrow(op), rewriter):
            rewriter.history.kept[op] = kept
        else:
            rewriter.history.record(rewriter.rule, op)


@rule(Role.CAST, exact=False)
def join_promoted_ops(op: Operation, rewriter: Rewriter) -> Outcome:
    """The rounding between promoted ops goes, and so does one that only feeds them or that is widened again."""
    if (outer := as_widening(op)) is None or not is_narrow(outer.source) or outer.result_type.scalar != F32:
        return None
    flow = narrow_flow(rewriter)
    origin = flow.origin(outer.source)
    if origin is None or flow.is_constant(origin):
        return fold(outer, rewriter) if origin and _is_promoted(op, rewriter) else None
    inner = as_cast(origin.op)
    if inner is None or inner.conversion.is_lossless or not _is_at_promoted_op(inner, outer, rewriter):
        return None
    if kept := why_keep_widening(outer, rewriter) or why_keep_narrowing(inner, rewriter):
        return kept
    if inner.source_type.scalar != F32:
        return round_from_f32(inner, rewriter)
    goal = BetweenGoal(flow, outer, inner.op, promote_float_ops, rewriter)
    return retype_web(op, goal, rewriter)


def _is_at_promoted_op(narrowing: Cast, widening: Cast, rewriter: Rewriter) -> bool:
    near = (narrowing.op, widening.op, *(user for user, _ in widening.result.uses))
    return is_marked(narrowing.op) or any(_is_promoted(op, rewriter) for op in near)


def _is_promoted(op: Operation, rewriter: Rewriter) -> bool:
    """Or is one of the casts that such an op got."""
    return rewriter.history.changed.get(op) is promote_float_ops
