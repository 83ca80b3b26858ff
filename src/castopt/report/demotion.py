"""The warnings of a pass that demotes."""

from __future__ import annotations

from castopt.diagnostics import Diagnostic
from castopt.ir.spec import Role
from castopt.pipeline import Run, StepResult

_HOLDING = (Role.CONSTANT, Role.GLOBAL, Role.GET_GLOBAL, Role.OTHER)  # the last loads a global
# The reasons for which the stored elements of a weight cannot be changed.
_NOT_REWRITTEN = ("resource-missing", "constant-not-read", "public", "escapes")


def has_demoted(result: StepResult) -> bool:
    """The rules of the prelude only tidy up casts, so they do not count."""
    return bool(result.applications.keys() - {rule.name for rules in result.step.pass_.prelude for rule in rules()})


def demotion_warnings(run: Run, result: StepResult) -> list[Diagnostic]:
    name, source = result.step.pass_.name, run.module.source
    if not result.step.pass_.demotes or run.history.is_full:
        return []
    kept = ((op, failure) for op, failure in run.history.kept_wide.items() if not op.erased)
    weights = [(op, why) for op, why in kept if why.code in _NOT_REWRITTEN and op.role in _HOLDING]
    if not has_demoted(result):
        advice = "; --explain says why" if run.history.kept_wide else ""
        return [source.diagnostic("warning", 0, f"{name} found nothing to demote{advice}")._replace(source_line="")]
    if not weights:
        return []
    (op, why), others = weights[0], f", as are {len(weights) - 1:,} more" if len(weights) > 1 else ""
    message = f"this weight cannot be rewritten, so it is cast where it is loaded{others}: {why.reason}"
    return [source.diagnostic("warning", op.start, message)]
