"""What dropping a rounding could break: a program that relies on it, or a back end."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from castopt.analysis.origins import Flow
from castopt.analysis.rounding.hazards import AGAINST_SOURCE, HAZARDS, Hazard, verdict_on
from castopt.analysis.rounding.question import Facts, Rounding
from castopt.analysis.rounding.search import Conflict, Safe
from castopt.analysis.targets import Targets
from castopt.ir.core import Operation, Use
from castopt.ir.reasons import Kept
from castopt.ir.spec import Role
from castopt.retype.plan import Plan
from castopt.rewrite.options import TARGET
from castopt.rewrite.rewriter import Rewriter
from castopt.semantics.conversion import Conversion
from castopt.semantics.formats import format_of

_ROUNDING = (Role.CONTRACTION, Role.SUM, Role.ARITHMETIC)


def objection(rounding: Rounding, rewriter: Rewriter, hazards: Sequence[Hazard] = HAZARDS) -> Conflict | None:
    """For floats. With `integers`, the user has promised that every value fits."""
    wide = [op.operands[0] for op in rounding.makers if op.role is Role.CAST]
    if kept := rewriter.memo(Targets).why_keep_narrowing(wide, rewriter.option(TARGET)):
        return Conflict(kept)
    verdict = verdict_on(rounding, rewriter.memo(Facts), hazards)
    if isinstance(verdict, Safe | Conflict):
        return verdict if isinstance(verdict, Conflict) else None
    return Conflict(Kept("too-many-versions", "the value leads too far to be sure that no op relies on the rounding"))


def objections_to(
    plan: Plan, flow: Flow, widening: Conversion, rewriter: Rewriter, is_implied: bool = False
) -> dict[Operation, Kept]:
    """The casts of a plan that must stay. See `Rounding` for `is_implied`."""
    objections = (
        objection(rounding._replace(is_implied=is_implied), rewriter, hazards)
        for rounding, hazards in _roundings(plan, flow, widening)
    )
    if not widening.is_float or (found := next(filter(None, objections), None)) is None:
        return {}
    blamed = [sink.cast for sink in plan.sinks if (sink.cast, 0) == found.start]
    return dict.fromkeys(blamed or plan.casts, found.kept)


def _roundings(plan: Plan, flow: Flow, widening: Conversion) -> Iterator[tuple[Rounding, Sequence[Hazard]]]:
    transfers = [node.transfer for node in plan.actions if node.transfer]
    transfers += [found for node in plan.actions if node.buffer for _, found in flow.writes(node.buffer) if found]
    computing = [transfer for transfer in transfers if transfer.role in _ROUNDING]
    makers = dict.fromkeys((*(node.cast for node in plan.actions if node.cast), *(found.op for found in computing)))
    carriers = {value for node in plan.actions for value in node.values}
    operands = [(op, at) for found in computing for op, at in found.sources if flow.node(op.operands[at]) in carriers]
    # A widening to less than the new type becomes a narrowing, and no longer agrees with the others.
    by_width: dict[int, list[Use]] = {widening.target.width: operands}
    for sink in plan.sinks:
        width = (format_of(sink.cast.result.type) or widening.target).width
        by_width.setdefault(min(width, widening.target.width), []).append((sink.cast, 0))
    yield from (
        (Rounding(dict.fromkeys(uses), makers, carriers), HAZARDS) for uses in by_width.values() if uses and makers
    )
    # Narrow arithmetic rounds its result, as a narrowing of the wide result would.
    for op in (found.op for found in computing if found.role is Role.ARITHMETIC):
        yield Rounding(op.result.uses, [op], ()), AGAINST_SOURCE
