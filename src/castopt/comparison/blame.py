"""Bisects the rewrites of a run, to name the cast with which a fault begins."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Collection, Sequence

from castopt.comparison.baseline import through_passes
from castopt.comparison.results.comparison import Blame, Fault
from castopt.diagnostics import Diagnostic
from castopt.ir.spec import CAST_ROLES
from castopt.pipeline import Run

_SHARE_OF_GROWTH = 0.25
_MOST_RULES_DISABLED = 4


def recurs(faults: Sequence[Fault], others: Sequence[Fault]) -> bool:
    """Whether the worst of some faults is among the others.

    A half-rewritten program can have slight faults of its own, as the back end drops other roundings in it.
    """
    worst = max(faults, key=lambda fault: (fault.kind != "error", fault.growth))
    return any(
        worst.output in (None, other.output) and other.growth >= _SHARE_OF_GROWTH * worst.growth
        for other in others
        if other.kind == worst.kind
    )


def find_blame(run: Run, has_fault: Callable[[Run], bool], progress: Callable[[str], None]) -> Blame | None:
    """`run` has the fault. None if it is there without any rewrite."""
    count = len(run.history.rewrites)

    def has_fault_after(rewrites: int) -> bool:
        progress(f"bisecting: trying {rewrites} of {count} rewrites")
        return has_fault(_replay(run, rewrites))

    bad = bisect_left(range(count), True, key=has_fault_after)
    if bad == 0:
        return None
    earlier, later = _replay(run, bad - 1), _replay(run, bad)
    rewrite, source = later.history.rewrites[-1], later.module.source
    progress("looking for rules to disable")
    disable = _cure(rewrite.rule, rewrite.start, lambda rules: _replay(run, run.history.limit, rules), has_fault)
    advice = "to keep it, give it the attribute {castopt.keep}"
    advice += f", or pass --disable-rule={','.join(disable)}" if disable else ""
    message = f"the fault begins when {rewrite.rule} rewrites this cast (rewrite {bad} of {count}); {advice}"
    others: list[Diagnostic] = [
        source.diagnostic("note", start, "the same rewrite removes this cast")
        for start in sorted(_casts(earlier) - _casts(later) - {rewrite.start})
    ]
    return Blame(bad, rewrite.rule, source.diagnostic("error", rewrite.start, message), tuple(others), disable)


def _replay(run: Run, limit: int | None, disabled: Collection[str] = ()) -> Run:
    """The same steps on the same input, with a limit on rewrites and without some rules."""
    return through_passes(run.module.as_read(), run.steps, limit, disabled)


def _casts(run: Run) -> set[int]:
    return {op.start for op in run.module.ops() if op.role in CAST_ROLES}


def _cure(
    rule: str, start: int, without: Callable[[Collection[str]], Run], has_fault: Callable[[Run], bool]
) -> tuple[str, ...]:
    """Rules without which the fault is gone. When one is disabled, another may do the same to the cast."""
    disabled = [rule]
    while has_fault(run := without(disabled)):
        successor = next((rewrite.rule for rewrite in run.history.rewrites if rewrite.start == start), None)
        if successor is None or len(disabled) == _MOST_RULES_DISABLED:
            return ()
        disabled.append(successor)
    return tuple(disabled)
