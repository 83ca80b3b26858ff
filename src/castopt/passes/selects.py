"""Selects whose conditions are known, between two casts."""

from __future__ import annotations

from castopt.analysis.cache import Analyses
from castopt.analysis.ops.casts import as_cast
from castopt.analysis.ops.computations import computation_of
from castopt.analysis.ranges.derived import Ranges, has_range
from castopt.ir.core import Operation, Value, producer
from castopt.ir.reasons import Outcome
from castopt.ir.spec import Role
from castopt.ir.types import Shaped
from castopt.passes.folds import fold_adjacent, ranged_fold
from castopt.retype.policy import GONE
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import rule


@rule(Role.CAST, after=[Role.VIEW])
def skip_decided_selects(op: Operation, rewriter: Rewriter) -> Outcome:
    """Two casts cancel across selects whose conditions are constant, as integer ranges show."""
    select = op.operands[0].op
    if select is None or select.computes != "select" or (outer := as_cast(op)) is None:
        return None
    chosen = _last_choice(outer.source, rewriter)
    inner = None if chosen is outer.source else as_cast(producer(chosen, outer.op))
    if inner is None or ranged_fold(inner, outer, rewriter) != GONE:
        return None
    return fold_adjacent(GONE, inner, outer, rewriter)


def _choices(_: Analyses) -> dict[Value, Value]:
    """Caches the value that each chain of decided selects gives, so that a long chain is walked once."""
    return {}


def _last_choice(value: Value, rewriter: Rewriter) -> Value:
    known, path = rewriter.memo(_choices), dict[Value, None]()
    while value not in path:
        path[value] = None
        shortcut = known.get(value, value)
        is_current = shortcut.type == value.type and bool(shortcut.uses)
        value = shortcut if shortcut is not value and is_current else _choice(value, rewriter)
    known.update(dict.fromkeys(path, value))
    return value


def _choice(value: Value, rewriter: Rewriter) -> Value:
    """The operand that a select always gives, or else the value itself."""
    op = value.op
    if op is None or op.computes != "select" or op.is_protected or value.opaque_use or computation_of(op) is None:
        return value
    condition, ranges = op.operands[0], rewriter.memo(Ranges)
    if not has_range(condition) or _may_broadcast(value):
        return value
    known = {ranges.of(condition, op, width) for width in rewriter.index_widths(op)}
    if len(known) > 1 or not (answer := known.pop()).is_constant:
        return value
    chosen = op.operands[2 if answer.holds(0) else 1]
    return chosen if chosen.type == value.type and producer(chosen, op) else value


def _may_broadcast(result: Value) -> bool:
    """Whether a select may broadcast: a dynamic size of the chosen operand may be 1, unlike that of the result."""
    return isinstance(result.type, Shaped) and not result.type.is_static
