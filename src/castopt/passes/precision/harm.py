"""What dropping a rounding could break: an op that relies on it, the end of a loop, or a back end."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from castopt.analysis.origins import Flow
from castopt.analysis.rounding.steering import Steering
from castopt.analysis.rounding.versions import Change, Patience, Versions
from castopt.analysis.targets import Targets
from castopt.ir.core import Operation, Use, Value
from castopt.ir.reasons import Kept
from castopt.ir.spec import Role
from castopt.ir.types import Type
from castopt.retype.plan import Plan
from castopt.rewrite.options import TARGET
from castopt.rewrite.rewriter import Rewriter
from castopt.semantics.conversion import Conversion
from castopt.semantics.formats import format_of

_ROUNDING = (Role.CONTRACTION, Role.SUM, Role.ARITHMETIC)


class Objection(NamedTuple):
    kept: Kept
    uses: Collection[Use]  # of the change


def objection(change: Change, narrow: Sequence[Value], widening: Conversion, rewriter: Rewriter) -> Objection | None:
    """`narrow` are the values that the change widens or skips. With `integers`, the user has promised that all fit."""
    if not widening.is_float or not (change.wide or change.rounded):
        return None
    steering = rewriter.memo(Steering)
    for value in (*narrow, *(value for op, _ in change.uses for value in op.results)):
        if loop := steering.loop_steered_by(value):
            kind = "recursion" if loop.role is Role.CALL else "loop"
            reason = f"the condition of '{loop.name}' depends on the rounding, and the {kind} may need it to end"
            return Objection(Kept("loop-condition", reason, loop), change.uses)
    if kept := rewriter.memo(Targets).why_keep_narrowing(change.wide, rewriter.option(TARGET)):
        return Objection(kept, change.uses)
    if (conflict := rewriter.memo(Versions).conflict(change, rewriter.lasting(Patience))) is None:
        return None
    if conflict.op is None:
        reason = "the value has too many other versions to be sure that no op relies on the rounding"
        return Objection(Kept("too-many-versions", reason), conflict.uses)
    reason = f"'{conflict.op.name}' relies on the rounding, as it also sees another version of the value"
    return Objection(Kept("relied-on", reason, conflict.op), conflict.uses)


def objections_to(plan: Plan, flow: Flow, widening: Conversion, rewriter: Rewriter) -> dict[Operation, Kept]:
    uses = {(sink.cast, 0) for sink in plan.sinks}
    wide = [node.cast.operands[0] for node in plan.actions if node.cast]
    rounded: list[Value] = []
    for node in plan.actions:
        transfers = [node.transfer] if node.buffer is None else [found for _, found in flow.writes(node.buffer)]
        if any(transfer and transfer.role in _ROUNDING for transfer in transfers):
            rounded += node.values
        if node.transfer and node.transfer.role is Role.ARITHMETIC:
            uses.update(link.use for link in node.inputs if link.node in plan.actions)
    narrow = [value for node in plan.actions for value in node.values]
    changes = [Change(uses, wide, rounded), *_own_roundings(plan, uses), *_other_widths(plan, widening)]
    objections = (objection(change, narrow if change is changes[0] else (), widening, rewriter) for change in changes)
    if (found := next(filter(None, objections), None)) is None:
        return {}
    blamed = [sink.cast for sink in plan.sinks if (sink.cast, 0) in found.uses]
    return dict.fromkeys(blamed or plan.casts, found.kept)


def _other_widths(plan: Plan, widening: Conversion) -> Iterator[Change]:
    """A widening to less than the new type becomes a narrowing, which no longer agrees with the others."""
    by_type: dict[Type, list[Operation]] = {}
    for sink in plan.sinks:
        by_type.setdefault(sink.cast.result.known_type.scalar, []).append(sink.cast)
    for type_, casts in by_type.items():
        others = {(cast, 0) for other, listed in by_type.items() if other != type_ for cast in listed}
        target = format_of(type_)
        if others and target and target.width < widening.target.width:
            yield Change(others, (), [cast.result for cast in casts])


def _own_roundings(plan: Plan, widened: set[Use]) -> Iterator[Change]:
    """A narrow addition rounds its sum, as a narrowing of the wide sum would."""
    for node in plan.actions:
        if node.transfer and node.transfer.op.computes in ("add", "subtract"):
            uses = [use for use in node.values[0].uses if use in widened]
            yield from [Change(uses, node.values)] if uses else []
