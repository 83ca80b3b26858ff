"""Compares what the passes made with the baseline, and finds the cast to blame for a fault."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

import numpy as np

from castopt.comparison.backends import BackendError
from castopt.comparison.baseline import Baseline, Progress, silent
from castopt.comparison.blame import find_blame, recurs
from castopt.comparison.blind_spots import blind_spots
from castopt.comparison.facts import Cost
from castopt.comparison.measures import Measures, as_numbers
from castopt.comparison.program import Array, Program, is_integer
from castopt.comparison.reference import SIXTEEN_BIT_FLOATS, Widening
from castopt.comparison.result import Comparison
from castopt.comparison.runner import Execution
from castopt.comparison.samples import ENOUGH_ELEMENTS, Sample
from castopt.diagnostics import CompareError
from castopt.pipeline import Run, all_rules
from castopt.semantics.formats import FLOATS, format_of
from castopt.syntax.printer import print_module

_INEXACT_PASS = "remove-redundant-casts"
_FAR_FROM_REFERENCE = 0.5
# A cost is worth a warning when it has grown both by this factor and by this much.
_NOTABLE_GROWTH = {"time": (1.5, 1e-4), "size": (1.02, 20_000), "memory": (1.5, 1 << 20)}


class _Trial(NamedTuple):
    sample: Sample
    reference: list[Array] | None
    measures: Measures
    after: Execution | None  # None if the new program does not run


def compare_run(baseline: Baseline, run: Run, tolerance: float, progress: Progress = silent) -> Comparison:
    """`run` has taken the module of the baseline through the passes."""
    program, allowed = _program_of(run, baseline), None if _promises_every_bit(run) else tolerance
    widening = _widening(run, baseline.program, program)
    sample, reference, measures, after = _telling_trial(baseline, program, widening, allowed, progress)

    def has_fault(other: Run) -> bool:
        faults = baseline.judge(_program_of(other, baseline), sample, reference, allowed)[0].faults
        return recurs(measures.faults, faults)

    warnings = [*baseline.refusals, *_limits(after, reference, measures, None if allowed is None else widening.wide)]
    warnings += [f"{doubt.message}, but on so few inputs that it may be chance" for doubt in measures.doubts]
    warnings += blind_spots(baseline.program, sample, run, compares_bits=allowed is None)
    progress("timing")
    cost_before, cost_after = _costs(baseline, program, sample, after, baseline.is_strict(allowed))
    return Comparison(
        backend=baseline.backend.name,
        entry=program.entry,
        inputs=sample.origin,
        rewrites=len(run.history.rewrites),
        outputs=measures.outputs,
        error_before=measures.error_before,
        error_after=measures.error_after,
        before=cost_before,
        after=cost_after,
        faults=measures.faults,
        blame=find_blame(run, has_fault, progress) if measures.faults else None,
        warnings=warnings + _dearer(cost_before, cost_after),
    )


def _telling_trial(
    baseline: Baseline, program: Program, widening: Widening, tolerance: float | None, progress: Progress
) -> _Trial:
    """The first that shows a fault; or else a doubt; or else a change; or else the first."""
    has_roundings = any(map(baseline.program.element_count, widening.narrow))

    def tried(sample: Sample) -> _Trial:
        progress(f"running the input in {widening.wide}")
        baseline.execution(sample, baseline.is_strict(tolerance))
        reference = baseline.reference(sample, widening)
        progress("running the new program")
        return _Trial(sample, reference, *baseline.judge(program, sample, reference, tolerance))

    trials = []
    for sample in baseline.samples[: 1 if program is baseline.program else None]:
        try:
            trial = tried(sample)
        except BackendError:  # the input itself need not run on extreme values
            if sample.is_extreme:
                continue
            raise
        elements = _elements_in_doubt(baseline.program, trial) if has_roundings else None
        if elements and (larger := sample.with_more_draws(elements)) is not sample:
            with suppress(BackendError):
                trial = tried(larger)
        if trial.measures.faults:
            return trial
        trials.append(trial)
    doubtful = (trial for trial in trials if trial.measures.doubts)
    changed = (trial for trial in trials if any(output.largest_absolute for output in trial.measures.outputs))
    return next(chain(doubtful, changed, trials))


def _elements_in_doubt(program: Program, trial: _Trial) -> int | None:
    """If more draws might change the verdict, the size in one draw of the smallest output whose error grew."""
    measures, sizes = trial.measures, []
    for fault in (*measures.faults, *measures.doubts):
        if fault.kind != "error" or trial.reference is None:
            return None
        if fault.output:
            index = program.output_names.index(fault.output)
            elements, error = measures.outputs[index].elements, measures.outputs[index].error_before
            is_erratic = is_integer(program.outputs[index].dtype) or bool(error and elements < ENOUGH_ELEMENTS)
        else:
            elements, error = min(output.elements for output in measures.outputs), measures.error_before
            is_erratic = bool(error and elements < ENOUGH_ELEMENTS)
        has_doubled = fault.growth >= (error or 0)
        if has_doubled and not is_erratic and fault in measures.faults:
            return None
        sizes.append(max(elements // len(trial.sample.draws), 1))
    return min(sizes, default=None)


def _program_of(run: Run, baseline: Baseline) -> Program:
    module = run.module
    return baseline.read(module.blobs.expand(print_module(module))) if module.edit_count else baseline.program


def _promises_every_bit(run: Run) -> bool:
    """An exact pass may still round less where the IR's own fast-math flags allow it."""
    rules = all_rules()
    is_exact = all(rules[rewrite.rule].is_exact for rewrite in run.history.rewrites)
    return is_exact and all(step.pass_.name != _INEXACT_PASS for step in run.steps)


def _widening(run: Run, old: Program, new: Program) -> Widening:
    """Narrower floats are quantisation, and part of the model, unless the passes were asked to drop them."""
    narrower = (name for name, number in FLOATS.items() if number.width < 16)
    narrow = [*SIXTEEN_BIT_FLOATS, *(name for name in narrower if old.element_count(name) > new.element_count(name))]
    # Where a double is no longer rounded, f32 would take the old value for the right one.
    dropped = (value.type for op, rule in run.history.removed.items() if not rule.is_exact for value in op.results)
    has_doubles = any(format_of(type_) == FLOATS["f64"] for type_ in dropped)
    return Widening([*narrow, "f32"], "f64") if has_doubles else Widening(narrow)


def _costs(
    baseline: Baseline, program: Program, sample: Sample, after: Execution | None, strict: bool
) -> tuple[Cost, Cost]:
    before = baseline.execution(sample, strict)
    if after is None:
        return Cost(None, before.size, before.memory), Cost()
    times: Sequence[float | None]
    try:
        programs = [baseline.program] if program is baseline.program else [baseline.program, program]
        times = baseline.runner.time(programs, sample.draws[0], strict=strict)
    except BackendError:  # each has run once, but repeating them may take more than the time limit
        times = [None]
    return Cost(times[0], before.size, before.memory), Cost(times[-1], after.size, after.memory)


def _dearer(before: Cost, after: Cost) -> list[str]:
    return [
        f"the new program has {new / old:.2f} times the {name}"
        for (name, (factor, amount)), old, new in zip(_NOTABLE_GROWTH.items(), before, after)
        if old and new and new > factor * old + amount
    ]


def _limits(
    after: Execution | None, reference: Sequence[Array] | None, measures: Measures, wide: str | None
) -> list[str]:
    """Warnings of what the comparison cannot show. Raises `CompareError` if that is everything.

    `wide` is the type of the reference's floats, or None if bits are compared.
    """
    if after is None or not measures.outputs:
        return []
    values, warnings = np.concatenate([as_numbers(array) for array in after.joined()]), []
    if not np.isfinite(values).any() and not measures.faults:
        advice = "give others with --input"
        raise CompareError(f"on these inputs, the input itself computes no finite number to compare; {advice}")
    if nans := int(np.isnan(values).sum()) - sum(output.new_nans for output in measures.outputs):
        warnings.append(f"the input itself computes NaN in {nans:,} of {values.size:,} elements, which show nothing")
    if reference is None and wide:
        warnings.append(f"the program does not run in {wide}, so the change in its outputs is judged, not their error")
    if min(measures.error_before or 0, measures.error_after or 0) > _FAR_FROM_REFERENCE and wide:
        warnings.append(f"the input itself is far from its {wide} version on this back end, so its error shows little")
    return warnings
