"""What dropping a rounding could break: a program that relies on it, or a back end."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from castopt.analysis.origins import Flow
from castopt.analysis.rounding.hazards import CANCELLATIONS, HAZARDS, OF_MARKED_OPS, Hazard, verdict_on
from castopt.analysis.rounding.question import Facts, Rounding
from castopt.analysis.rounding.search import Conflict, Unknown
from castopt.analysis.targets import Targets
from castopt.ir.core import Operation, Use
from castopt.ir.reasons import MatchFailure
from castopt.ir.spec import Role
from castopt.retype.policy import Policy
from castopt.retype.solve import Plan
from castopt.rewrite.options import TARGET
from castopt.rewrite.rewriter import Rewriter
from castopt.semantics.formats import FloatFormat, format_of

_ROUNDING = (Role.CAST, Role.CONTRACTION, Role.SUM, Role.ARITHMETIC)


def objection(rounding: Rounding, rewriter: Rewriter, hazards: Sequence[Hazard] = HAZARDS) -> Conflict | None:
    """Why a float rounding must stay. Integers are not checked, as `integers=true` asserts that every value fits."""
    wide = [op.operands[0] for op in rounding.rounding_ops if op.role is Role.CAST]
    if failure := rewriter.memo(Targets).why_keep_narrowing(wide, rewriter.option(TARGET)):
        return Conflict(failure)
    verdict = verdict_on(rounding, rewriter.memo(Facts), hazards)
    if isinstance(verdict, Unknown):
        reason = "the value leads too far to be sure that no op relies on the rounding"
        return Conflict(MatchFailure("too-many-versions", reason))
    return verdict if isinstance(verdict, Conflict) else None


def objections_to(
    plan: Plan, policy: Policy, rewriter: Rewriter, *, is_implied: bool = False, is_marked: bool = False
) -> dict[Operation, MatchFailure]:
    """The casts of a plan that must stay. See `Rounding` for the two flags."""
    if not isinstance(wide := format_of(policy.new), FloatFormat):
        return {}
    objections = (
        objection(rounding._replace(is_implied=is_implied, is_marked=is_marked), rewriter, asked)
        for rounding, asked in _roundings(plan, policy.flow, wide, OF_MARKED_OPS if is_marked else HAZARDS)
    )
    if (found := next(filter(None, objections), None)) is None:
        return {}
    blamed = [sink.cast for sink in plan.sinks if (sink.cast, 0) == found.start]
    return dict.fromkeys(blamed or plan.targets, found.failure)


def _roundings(
    plan: Plan, flow: Flow, wide: FloatFormat, hazards: Sequence[Hazard]
) -> Iterator[tuple[Rounding, Sequence[Hazard]]]:
    edges = [node.edge for node in plan.nodes if node.edge]
    edges += [found for node in plan.nodes if node.buffer for _, found in flow.writes(node.buffer) if found]
    computing = [edge for edge in edges if edge.role in _ROUNDING]
    rounding_ops = dict.fromkeys((*(node.cast for node in plan.nodes if node.cast), *(found.op for found in computing)))
    carriers = {value for node in plan.nodes for value in node.values}
    operands = [(op, at) for found in computing for op, at in found.sources if flow.node(op.operands[at]) in carriers]
    # A widening to a type below the new one becomes a narrowing, so each width is checked as a rounding of its own.
    by_width: dict[int, list[Use]] = {wide.width: operands}
    for sink in plan.sinks:
        width = (format_of(sink.cast.result.type) or wide).width
        by_width.setdefault(min(width, wide.width), []).append((sink.cast, 0))
    yield from (
        (Rounding(dict.fromkeys(uses), rounding_ops, carriers), hazards)
        for uses in by_width.values()
        if uses and rounding_ops
    )
    # Narrow arithmetic rounds its result, as a narrowing of the wide result would.
    for op in (found.op for found in computing if found.role is Role.ARITHMETIC):
        yield Rounding(op.result.uses, [op], ()), CANCELLATIONS
