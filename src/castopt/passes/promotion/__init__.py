"""Does 16-bit float ops in f32.

Each chosen op first gets casts of its own. The roundings between promoted ops are then dropped like any others, or kept
for the same reasons.
"""

from __future__ import annotations

from functools import partial

from castopt.analysis.flow.edges import Edge, across, with_body
from castopt.analysis.ops.casts import Cast, as_cast
from castopt.analysis.origins import Flow
from castopt.ir.attributes import is_marked
from castopt.ir.core import Operation, Use, Value
from castopt.ir.reasons import MatchFailure, Outcome
from castopt.ir.spec import Role
from castopt.ir.types import is_buffer
from castopt.passes.constants import into_constants
from castopt.passes.policies import allowed_flow
from castopt.passes.precision.policy import widening
from castopt.passes.precision.round_trips import as_widening, why_keep_narrowing, why_keep_widening
from castopt.passes.precision.vetoes import objections_to
from castopt.passes.promotion.choice import F32, Chooser, has_own_body, is_narrow, narrow_flow
from castopt.retype import retype
from castopt.retype.cost import AT_ANY_COST
from castopt.retype.policy import Constants, Policy
from castopt.retype.solve import Plan
from castopt.rewrite.casts import Caster, caster_like
from castopt.rewrite.marks import copy_mark
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import module_rule, rule
from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.formats import FLOATS, format_of


@module_rule(exact=False)
def promote_float_ops(ops: list[Operation], rewriter: Rewriter) -> None:
    """A chosen op on 16-bit floats gets widened operands, and its result is narrowed."""
    chooser = Chooser(rewriter)
    for op in ops:
        if op.erased or rewriter.history.is_full:
            continue
        if _is_identity_in_the_way(op, chooser, rewriter):
            rewriter.replace(op, op.operands[:1])
            rewriter.history.record(rewriter.rule, op)
        if op.erased or not chooser.chooses(op):
            continue
        if failure := _promote(op, chooser.keeps_inputs_narrow(op), rewriter):
            rewriter.history.failures[op] = failure
        else:
            rewriter.history.record(rewriter.rule, op)


def _is_identity_in_the_way(op: Operation, chooser: Chooser, rewriter: Rewriter) -> bool:
    """Converters turn a model's casts to f32 into casts from f16 to f16. One would keep the ops beside it apart."""
    cast = as_cast(op)
    if cast is None or cast.source.type != op.result.type or not is_narrow(op.result) or op.is_protected:
        return False
    source = cast.source.op
    is_wanted = (
        is_marked(op) or (source and _is_promoted(source, rewriter)) or any(map(chooser.chooses, op.result.users()))
    )
    return bool(is_wanted) and not rewriter.why_not_replace(op.result, cast.source)


def _promote(op: Operation, keeps_inputs_narrow: bool, rewriter: Rewriter) -> Outcome:
    narrow = [value for value in (*op.results, *op.operands) if is_narrow(value)]
    if any(is_buffer(value.type) for value in narrow):
        return MatchFailure("buffer-fixed", f"'{op.name}' works on buffers, whose type is fixed", op)
    operands = [index for index, value in enumerate(op.operands) if is_narrow(value)]
    if keeps_inputs_narrow:
        operands = [index for index in operands if index == op.destination]
    edge, old = across(op, operands, list(filter(is_narrow, op.results))), narrow[0].known_type.scalar
    if has_own_body(op):
        edge = with_body(edge, is_narrow)

    def only_edge(place: Value | Use) -> Edge | None:
        return edge if place in edge.targets or place in edge.sources else None

    policy = Policy(
        old,
        F32,
        Flow(rewriter.analyses.edges, rewriter.analyses.buffers, frozenset(), only_edge),
        AT_ANY_COST,
        constants=Constants(Conversion(Kind.ROUND, format_of(old) or FLOATS["f16"], FLOATS["f32"])),
        to_new=lambda *_: Caster(op, F32, rewriter),
        to_old=lambda _: Caster(op, old, rewriter),
        clones=(),
    )
    return retype(op, policy, rewriter, [edge])


@rule(Role.CAST, exact=False)
def join_promoted_ops(op: Operation, rewriter: Rewriter) -> Outcome:
    """A rounding is dropped if it lies between promoted ops, only feeds them, or follows one and is widened again."""
    if (outer := as_widening(op)) is None or not is_narrow(outer.source) or outer.result_type.scalar != F32:
        return None
    flow = narrow_flow(rewriter)
    origin = flow.origin(outer.source)
    if origin is None or flow.is_constant(origin):
        is_own_cast = origin is not None and _is_promoted(op, rewriter)
        return retype(op, into_constants(outer, allowed_flow(rewriter)), rewriter) if is_own_cast else None
    inner = as_cast(origin.op)
    if inner is None or inner.conversion.is_lossless or not _is_at_promoted_op(inner, outer, rewriter):
        return None
    if failure := why_keep_widening(outer, rewriter) or why_keep_narrowing(inner, rewriter):
        return failure
    if inner.source_type.scalar != F32:
        return _round_from_f32(inner, rewriter)
    policy = widening(outer, F32, inner.op, flow, rewriter)._replace(
        objective=AT_ANY_COST,
        to_new=lambda use, edge: Caster(op, F32, rewriter) if _may_widen_operand(use, edge) else None,
        to_old=lambda _: Caster(op, outer.source_type.scalar, rewriter),
    )
    return retype(op, policy, rewriter, veto=partial(_objections, policy, rewriter))


def _may_widen_operand(use: Use, edge: Edge) -> bool:
    """Whether a widening may be added for an operand. For a view, that could widen a whole KV cache to add a row."""
    return edge.role not in (Role.VIEW, Role.GENERIC) or edge.op.computes == "select" or use in edge.entries


def _objections(policy: Policy, rewriter: Rewriter, plan: Plan) -> dict[Operation, MatchFailure]:
    narrowings = [node.cast for node in plan.nodes if node.cast]
    is_implied = all(_is_promoted(cast, rewriter) for cast in narrowings)
    users = (user for sink in plan.sinks for user in sink.cast.result.users())
    is_asked_for = any(map(is_marked, (*narrowings, *(cast.operands[0].op for cast in narrowings), *users)))
    return objections_to(plan, policy, rewriter, is_implied=is_implied, is_marked=is_asked_for)


def _round_from_f32(cast: Cast, rewriter: Rewriter) -> Outcome:
    """Splits a cast such as i32 to bf16 into two through f32, so that the second rounding can be dropped."""
    op, back = cast.op, Caster(cast.op, cast.result_type.scalar, rewriter)
    if failure := rewriter.why_not_replace(cast.result):
        return failure
    if not cast.changes_only_elements:
        return MatchFailure("cast-does-more", "an earlier cast changes more than the elements", op)
    forth = caster_like(cast, [cast.conversion._replace(target=FLOATS["f32"])], F32, rewriter)
    if forth is None and op.spec.conversion.startswith("convert"):  # Such a dialect has one op for every pair of types.
        forth = Caster(op, F32, rewriter)
    wide = Value(cast.result.name, cast.result_type.with_scalar(F32))
    if forth is None or not forth.can_cast(cast.source) or not back.can_cast(wide):
        return MatchFailure("no-single-cast", f"'{op.name}' cannot be made to give {F32}", op)
    rounded = back.cast(forth.cast(cast.source, op), op)
    copy_mark(op, rounded, rewriter)
    rewriter.replace(op, [rounded])
    return None


def _is_at_promoted_op(narrowing: Cast, widening: Cast, rewriter: Rewriter) -> bool:
    near = (narrowing.op, widening.op, *(user for user, _ in widening.result.uses))
    return is_marked(narrowing.op) or any(_is_promoted(op, rewriter) for op in near)


def _is_promoted(op: Operation, rewriter: Rewriter) -> bool:
    """Whether an op was promoted, or is one of the casts that such an op got."""
    return rewriter.history.changed.get(op) is promote_float_ops
