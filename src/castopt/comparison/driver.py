"""Takes a module through the passes while a back end watches: the one way for the command and the API."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from castopt.comparison.baseline import AS_GIVEN, Baseline, Progress, Reference, Times, open_baseline
from castopt.comparison.demotion import demoted_type
from castopt.comparison.demotion_verdict import diagnose_demotion
from castopt.comparison.findings import Findings, diagnosis_of
from castopt.comparison.request import Request
from castopt.comparison.results.diagnosis import Finding
from castopt.comparison.results.verdict import Verdict
from castopt.comparison.results.wording import counted, figure
from castopt.comparison.search import most_trials_for, search
from castopt.comparison.sites import Sites, narrow_type
from castopt.comparison.trials import Trials, promotion
from castopt.comparison.verdict import compare_run
from castopt.diagnostics import CompareError, UsageError
from castopt.dialects.targets import ANY
from castopt.ir.core import Operation
from castopt.pipeline import Run, Step
from castopt.report.names import Names
from castopt.rewrite.marks import mark
from castopt.syntax.foreign import foreign_model

_BUDGETS = {"f16": 2e-3, "bf16": 1.6e-2, "f32": 1e-5}  # four units of roundoff, or for f32 those of a long sum
_RUINED = 0.1  # an error that rounding alone does not explain


def run_measured(
    run: Run,
    request: Request,
    steps_for: Callable[[str], list[Step]],
    apply: Callable[[Step], object],
    progress: Progress = lambda _: None,
) -> Verdict:
    """`steps_for` gives the passes for a target, and `apply` runs one on `run`, which no pass has changed yet."""
    if request.task == "compare" and request.max_error is not None and not demoted_type(steps_for(ANY)):
        raise UsageError("a comparison takes a largest error only if its passes include demote-floats")
    with open_baseline(run.module, request, progress) as baseline:
        steps = steps_for(baseline.target)
        if narrow := demoted_type(steps):
            return _run_demotion(baseline, run, request, steps, apply, narrow)
        verdict = Verdict() if request.task == "compare" else _diagnose(baseline, steps, request)
        if not verdict.ok:
            return verdict
        mark(run.module, verdict.marks)
        if request.task == "mark":
            return verdict
        for step in (*steps, *(promotion(baseline) if verdict.marks else ())):
            apply(step)
        if verdict.diagnosis and not run.module.edit_count:
            return verdict
        budget = verdict.diagnosis.max_error if verdict.diagnosis and request.task == "repair" else 0.0
        return verdict._replace(comparison=compare_run(baseline, run, request.tolerance, budget))


def _run_demotion(
    baseline: Baseline, run: Run, request: Request, steps: Sequence[Step], apply: Callable[[Step], object], narrow: str
) -> Verdict:
    """Demotion is meant to raise the error, so even a plain comparison holds it to a budget."""
    baseline.given_reference = baseline.given_reference or Reference(AS_GIVEN, baseline.program)
    budget = request.max_error or _BUDGETS[narrow]
    verdict = (
        Verdict() if request.task == "compare" else diagnose_demotion(baseline, steps, narrow, budget, request.task)
    )
    if not verdict.ok or request.task == "diagnose":
        return verdict
    mark(run.module, verdict.marks)
    if request.task == "mark":
        return verdict
    for step in steps:
        apply(step)
    return verdict._replace(comparison=compare_run(baseline, run, request.tolerance, budget, narrows=True))


def _diagnose(baseline: Baseline, steps: Sequence[Step], request: Request) -> Verdict:
    """Measures a model against its budget, and if it is not healthy, searches for the cause."""
    sites, is_repair = Sites(baseline.module, baseline.program.entry), request.task != "diagnose"
    budget = request.max_error or max((_BUDGETS[narrow_type(op)] for op in sites.all), default=_BUDGETS["f16"])
    trials = Trials(baseline, sites, steps)
    if not sites.all and any(baseline.program.element_counts[name] for name in ("f32", "f64")):
        trials.warnings.append("no op computes in 16 bits; to make the model a 16-bit one, add --pass=demote-floats")
    if sites.all and (model := foreign_model(baseline.module)) and model.has_functions:
        trials.warnings.append("an overflow inside a function cannot be seen; inline the functions with onnx.inliner")
    trials.allow_near_tie(budget)
    if baseline.backend.skips_roundings and trials.error(frozenset()) <= budget and not trials.overflows:
        _check_skipped_roundings(trials, budget)
    error, overflows = trials.error(frozenset()), len(trials.overflows)
    chosen, findings, least = frozenset[Operation](), list[Finding](), error
    if error > budget or overflows:
        chosen, findings, least = _find_cause(trials, budget, measures_each=not is_repair)
    will_change = (is_repair and chosen) or (
        error <= budget and not overflows and trials.program is not baseline.program
    )
    is_compared_next = will_change and request.task != "mark"
    times = Times() if is_compared_next else baseline.times(trials.program, trials.reference, trials.is_strict)
    trials.warnings += times.warnings()
    diagnosis = diagnosis_of(trials, Names(sites.analyses), chosen, budget, least)._replace(
        candidates=len(sites.all) - len(sites.weight_casts - chosen),
        findings=findings,
        is_repair=is_repair,
        overflows=overflows,
        seconds=times.after,
        reference_seconds=times.reference,
    )
    return Verdict(None, diagnosis, frozenset(op.start for op in chosen))


def _check_skipped_roundings(trials: Trials, budget: float) -> None:
    """The outputs may be right only because the back end did in f32 what the model does in 16 bits."""
    unrecorded = trials.symptoms.unrecorded
    if unrecorded or trials.symptoms.may_lose_values:
        trials.baseline.progress("running the model with every rounding")
        trials.set_strict(True)
        if trials.error(frozenset()) > max(budget, _RUINED):
            trials.warnings.append("the back end hid this fault by skipping roundings, so it was told to do them all")
        else:
            trials.set_strict(False)
    if trials.symptoms.recorded and unrecorded:
        place = trials.baseline.module.source.locate(unrecorded[0].start)
        subject = f"the values of {counted(len(unrecorded), 'op')} (the first is in line {place.line})"
        trials.warnings.append(f"{subject} cannot be recorded, so this back end may hide an overflow there")


def _find_cause(
    trials: Trials, budget: float, measures_each: bool
) -> tuple[frozenset[Operation], list[Finding], float]:
    """The ops to make wide, the findings, and the error with those ops wide. There are no ops if none are enough."""
    findings, needed = Findings(trials), trials.symptoms.needed(trials.overflows)
    least = trials.least_error() if trials.error(needed) > budget else 0.0
    if math.isinf(least):
        return frozenset(), findings.of_broken_outputs(), least
    if least > budget and trials.error(frozenset()) > budget:
        cause = "its weights, constants or inputs lost too much when they were rounded; start from the f32 model"
        trials.warnings.append(f"even widened to f32 the model has an error of {figure(least)}, so {cause}")
        return frozenset(), findings.of_overflows(), least
    chosen = search(trials, needed, budget, most_trials_for(len(trials.sites.ops)))
    if trials.error(chosen) <= budget and not trials.overflows_left(chosen):
        return chosen, findings.of_choice(chosen, measures_each), trials.error(chosen)
    if trials.failure:
        raise CompareError(f"with some of its ops in f32, the model does not run: {trials.failure}")
    return frozenset(), findings.of_failure(chosen), min(trials.errors.values())
