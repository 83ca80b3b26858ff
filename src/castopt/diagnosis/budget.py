"""Measures a model against its budget, and if it is past that, searches for the cause."""

from __future__ import annotations

from collections.abc import Sequence

from castopt.comparison.baseline import Baseline, Progress
from castopt.comparison.facts import Request
from castopt.diagnosis.findings import Findings, neighbour
from castopt.diagnosis.result import Diagnosis
from castopt.diagnosis.search import Search
from castopt.diagnosis.sites import Sites
from castopt.diagnosis.symptoms import narrow_type
from castopt.diagnosis.trials import Trials
from castopt.diagnostics import CompareError
from castopt.pipeline import Step
from castopt.syntax.parser import ParsedModule

_BUDGETS = {"f16": 2e-3, "bf16": 1.6e-2}  # four units of roundoff
_FEWEST_TRIALS, _MOST_TRIALS = 6, 40
_SITES_IN_ALL_TRIALS = 2000  # the time to compile grows with the model, so a larger one gets fewer trials


def diagnose(
    baseline: Baseline,
    module: ParsedModule,
    steps: Sequence[Step],
    request: Request,
    progress: Progress,
) -> tuple[Diagnosis, frozenset[int]]:
    """`module` is as it was read, and stays so. Also gives the offsets of the ops to mark."""
    entry, is_repair = baseline.program.entry, request.task != "diagnose"
    sites = Sites(module, entry)
    budget = request.max_error or max((_BUDGETS[narrow_type(op)] for op in sites.all), default=_BUDGETS["f16"])
    trials = Trials(baseline, module, steps, budget, progress)
    error, findings, chosen = trials.error(()), [], []
    if error > budget:
        most_trials = min(max(_SITES_IN_ALL_TRIALS // max(len(sites.all), 1), _FEWEST_TRIALS), _MOST_TRIALS)
        search = Search(sites, trials, budget, most_trials)
        if search.run():
            chosen = sorted(search.chosen, key=lambda op: op.start)
            findings = Findings(module, sites, trials, search).of_choice(measures_each=not is_repair)
        elif trials.failure:
            raise CompareError(f"with some of its ops in f32, the model does not run: {trials.failure}")
        else:
            findings = Findings(module, sites, trials, search).of_failure()
    diagnosis = Diagnosis(
        backend=baseline.backend.name,
        entry=entry,
        inputs=trials.sample.origin,
        max_error=budget,
        error=error,
        not_finite=trials.not_finite,
        error_if_wide=trials.error(chosen) if chosen else min(trials.errors.values()),
        wide_ops=[neighbour(op, module) for op in chosen],
        candidates=len(sites.all),
        findings=findings,
        trials=len(trials.errors) - 1,
        warnings=list(dict.fromkeys([*baseline.refusals, *trials.warnings])),
        is_repair=is_repair,
    )
    return diagnosis, frozenset(op.start for op in chosen)
