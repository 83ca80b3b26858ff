"""Diagnoses a demotion: whether it is within the budget, and if not, which ops must stay wide and why."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from castopt.analysis.cache import Analyses
from castopt.comparison.baseline import Baseline, Times
from castopt.comparison.demotion import Demotions, weight_bytes
from castopt.comparison.errors import count_broken
from castopt.comparison.findings import diagnosis_of, located
from castopt.comparison.program import Array
from castopt.comparison.results.diagnosis import KeptWide
from castopt.comparison.results.verdict import Verdict
from castopt.comparison.results.wording import counted
from castopt.comparison.search import MARGIN, most_trials_for, pruned, search
from castopt.comparison.symptoms import KINDS, Symptom
from castopt.diagnostics import CompareError
from castopt.ir.core import Operation
from castopt.pipeline import Run, Step
from castopt.report.names import Names

_FOR_THE_BUDGET = Symptom("rounding", "it was chosen to meet the budget")
_TRIALS_OF_STAGES = 2 + 4 + 8  # each half, quarter and eighth


def diagnose_demotion(baseline: Baseline, steps: Sequence[Step], narrow: str, budget: float, task: str) -> Verdict:
    trials = Demotions(baseline, steps, narrow)
    if not trials.sites.all and not trials.has_demoted(frozenset()):
        advice = "--explain without --repair or --diagnose says why"
        raise CompareError(f"there is nothing to demote: no op or weight of this model can be made {narrow}; {advice}")
    trials.measure()
    needed = trials.needed()
    if count_broken(trials.expected, trials.expected):
        chosen, least = frozenset[Operation](), math.inf
        trials.warnings.append("the model gives NaN or infinity before it is demoted; see --diagnose without the pass")
    else:
        chosen, least = _choose(trials, needed, budget)
    symptoms = {op: trials.symptoms.get(op, _FOR_THE_BUDGET) for op in sorted(chosen, key=lambda op: op.start)}
    is_enough, names = least <= budget, Names(trials.sites.analyses)
    run = trials.with_wide(chosen) if is_enough else None
    times = baseline.times(trials.program, None) if task == "diagnose" else Times()
    trials.warnings += _limits(trials, chosen)
    causes = sorted((symptoms if is_enough else trials.symptoms).items(), key=lambda pair: KINDS.index(pair[1].kind))
    diagnosis = diagnosis_of(trials, names, chosen, budget, least)._replace(
        candidates=len(trials.sites.all),
        findings=[located(kind, op, f"must stay wide: {text}", baseline.module, names) for op, (kind, text) in causes],
        is_repair=task != "diagnose",
        overflows=sum(symptom.kind == "overflow" for symptom in trials.symptoms.values()),
        seconds=times.after,
        reference_seconds=times.before,
        demoted_to=narrow,
        kept_wide=_kept_wide(run, symptoms) if run else [],
        weight_bytes=(weight_bytes(trials.sites.analyses), weight_bytes(Analyses(run.module))) if run else None,
    )
    return Verdict(None, diagnosis, frozenset(op.start for op in symptoms))


def _choose(trials: Demotions, needed: frozenset[Operation], budget: float) -> tuple[frozenset[Operation], float]:
    """The ops to leave wide, and the error then. If no choice that demotes anything is enough, the least error."""
    aim = MARGIN * budget  # Even a plain demotion must leave room for other inputs, if it can.
    chosen = search(trials, needed, aim, most_trials_for(len(trials.sites.ops)), margin=1)
    if trials.error(chosen) <= aim and not trials.has_demoted(chosen):
        # The ranking did not help. Halving the ops in program order finds the stages of the model that bear rounding.
        chosen = pruned(trials, chosen, [[op for op in trials.sites.all if op not in needed]], aim, _TRIALS_OF_STAGES)
    if trials.error(chosen) <= aim and trials.has_demoted(chosen):
        return chosen, trials.error(chosen)
    errors = {wide: error for wide, error in trials.errors.items() if wide >= needed and trials.has_demoted(wide)}
    if enough := [wide for wide, error in errors.items() if error <= budget]:
        return (fewest := min(enough, key=len)), errors[fewest]
    if trials.failure:
        raise CompareError(f"with some of its ops demoted, the model does not run: {trials.failure}")
    return frozenset(), min(errors.values(), default=math.inf)


def _limits(trials: Demotions, wide: frozenset[Operation]) -> list[str]:
    baseline, limits = trials.baseline, []
    if baseline.dataset.recipe:
        limits.append("seeded inputs say little of the ranges that real ones reach; give samples with --input")
    elif all(map(_is_constant, baseline.dataset.samples)):
        limits.append("each array of the samples repeats one number, which says little of real inputs")
    if unchecked := trials.unchecked(wide):
        line = baseline.module.source.locate(unchecked[0].start).line
        subject = f"the inputs of {counted(len(unchecked), 'narrow op')} (the first is in line {line})"
        limits.append(f"{subject} cannot be recorded, so it is not known how near they are to an overflow")
    if "onnx.Variable" in baseline.program.op_names:
        limits.append("initializers that are also inputs keep their types; take them off the inputs to demote them")
    if baseline.backend.reads_onnx and not baseline.device.is_gpu:
        limits.append("onnxruntime's CPU provider does most narrow ops in f32, so a GPU may show a larger error")
    return limits


def _is_constant(sample: Sequence[Array]) -> bool:
    arrays = [array for array in sample if array.size > 1]
    return bool(arrays) and all((array == array.flat[0]).all() for array in arrays)


def _kept_wide(run: Run, symptoms: Mapping[Operation, Symptom]) -> list[KeptWide]:
    """Every op and weight that stays wide. For a mark that the search has made, the reason is the search's."""
    by_start, names = {op.start: symptom for op, symptom in symptoms.items()}, Names(Analyses(run.module))
    reasons = {op: by_start[op.start] for op in run.module.ops() if op.start in by_start and op.spans}
    for op, (code, reason, blocker) in run.history.kept_wide.items():
        if code == "marked" and blocker and blocker.start in by_start:
            code, reason = by_start[blocker.start].kind, "an op that stays wide reads it"
        if not op.erased:
            reasons.setdefault(op, Symptom(code, reason))
    return [
        KeptWide(op.name, run.module.source.locate(op.start), names.of(op), *symptom)
        for op, symptom in sorted(reasons.items(), key=lambda pair: (pair[0].start not in by_start, pair[0].start))
    ]
