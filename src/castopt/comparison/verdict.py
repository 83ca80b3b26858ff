"""Compares what the passes made with the program as it was, on one kind of inputs after another."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, product
from typing import NamedTuple

from castopt.comparison.backends import BackendError
from castopt.comparison.baseline import Baseline, Reference
from castopt.comparison.blame import find_blame, recurs
from castopt.comparison.errors import FEWEST_SAMPLES, count_finite, count_nans, model_error
from castopt.comparison.measures import Measures, Outputs, has_integer_inputs, measure
from castopt.comparison.program import Program, functions_of, is_integer, reached_from
from castopt.comparison.reference import SIXTEEN_BIT_FLOATS, Widening
from castopt.comparison.results.comparison import Comparison, Cost, Fault
from castopt.comparison.results.wording import figure
from castopt.comparison.samples import ENOUGH_ELEMENTS, Dataset, harder_datasets
from castopt.diagnostics import CompareError, printable
from castopt.ir.attributes import integer_attribute
from castopt.ir.core import Operation
from castopt.ir.items import words
from castopt.pipeline import Run, all_rules
from castopt.semantics.formats import FLOATS, format_of

_INEXACT_PASS = "remove-redundant-casts"
_FAR_FROM_REFERENCE = 0.5
_RUNS_OF_A_FAULT = (
    5  # of each program on a GPU. By chance, all of one are worse than all of the other once in 252 times.
)
_REORDERING_NOISE = 1e-4  # Adding in another order moves an f32 result by less, and one rounding to f16 by more.
# A cost is worth a warning when it has grown both by this factor and by this much.
_NOTABLE_GROWTH = {"time": (1.5, 1e-4), "size": (1.02, 20_000), "memory": (1.5, 1 << 20)}


class _Trial(NamedTuple):
    """What one dataset showed. It holds no outputs, since they may be large."""

    origin: str
    measures: Measures
    has_reference: bool
    before: Cost
    after: Cost | None  # None if the new program does not run
    nans: int = 0  # that the new program computes
    finite: int = 0  # likewise

    @property
    def interest(self) -> tuple[bool, ...]:
        has_changed = any(output.largest_absolute for output in self.measures.outputs)
        return bool(self.measures.faults), bool(self.measures.inconclusive), has_changed


class _Judge(NamedTuple):
    baseline: Baseline
    reference: Reference | None
    tolerance: float
    budget: float  # an error within it may have grown by any factor
    is_exact: bool  # whether the passes promise to keep every bit

    @property
    def compares_bits(self) -> bool:
        """On a GPU two versions of a program may get other kernels, which add in another order."""
        return self.is_exact and not self.baseline.device.is_gpu

    @property
    def is_strict(self) -> bool:
        """Exact passes are held to their promise only if the back end does the arithmetic as it is written."""
        return self.is_exact and (self.baseline.backend.skips_roundings or self.baseline.device.is_gpu)

    def trial(self, program: Program, dataset: Dataset) -> _Trial:
        """Raises `BackendError` if the program as it was does not run on the dataset."""
        baseline, expected = self.baseline, None
        before = baseline.run(baseline.program, dataset, self.is_strict)
        cost = Cost(None, before.size, before.memory)
        with suppress(BackendError):
            expected = baseline.expected(self.reference, dataset) if self.reference else None
        try:
            after = baseline.run(program, dataset, self.is_strict)
        except BackendError as error:
            fault = Fault("fails", f"the new program does not run: {baseline.placed(error, '<new program>')}")
            return _Trial(dataset.origin, Measures([], None, None, [fault]), False, cost, None)
        found = self._measure(dataset, before.outputs, after.outputs, expected)
        if found.faults and baseline.device.is_gpu:
            # Atomics make results vary from run to run, so an error must grow between any two runs.
            # A NaN in even one run is harm, unless a run of the input has it too.
            olds, news = self._runs(baseline.program, dataset, before.outputs), list[Outputs]([after.outputs])
            if all(fault.kind == "error" for fault in found.faults):
                news = self._runs(program, dataset, after.outputs)
            others = (self._measure(dataset, old, new, expected) for old, new in islice(product(olds, news), 1, None))
            found = next((other for other in others if not other.faults), found)
        counts = count_nans(after.outputs), count_finite(after.outputs)
        return _Trial(dataset.origin, found, bool(expected), cost, Cost(None, after.size, after.memory), *counts)

    def _runs(self, program: Program, dataset: Dataset, first: Outputs) -> list[Outputs]:
        """The distinct outputs of several runs."""
        runs = {_digest(first): first}
        with suppress(BackendError):
            for _ in range(_RUNS_OF_A_FAULT - 1):
                outputs = self.baseline.run_anew(program, dataset, self.is_strict).outputs
                runs.setdefault(_digest(outputs), outputs)
        return list(runs.values())

    def _measure(self, dataset: Dataset, before: Outputs, after: Outputs, expected: Outputs | None) -> Measures:
        program, tolerance = self.baseline.program, None if self.compares_bits else self.tolerance
        found = measure(program, before, after, expected, tolerance, dataset.is_extreme)
        if expected and tolerance is not None and found.outputs:
            # Larger datasets may hide the harm to one file in the error of all.
            for file, *samples in zip(dataset.files, before, after, expected):
                old, new, right = ([sample] for sample in samples)
                if faults := measure(program, old, new, right, tolerance, only_gross=True).faults:
                    found.faults.extend(fault._replace(message=f"on {file}, {fault.message}") for fault in faults)
                    break
            if self.budget and model_error(after, expected) <= self.budget:
                found = found._replace(
                    faults=[fault for fault in found.faults if fault.kind != "error"], inconclusive=()
                )
        return found._replace(
            faults=self._beyond_noise(found.faults), inconclusive=self._beyond_noise(found.inconclusive)
        )

    def _beyond_noise(self, faults: Sequence[Fault]) -> list[Fault]:
        """Leaves out the growth in the error of floats that other kernels on a GPU explain."""
        program = self.baseline.program
        integers = {name for name, type_ in zip(program.output_names, program.outputs) if is_integer(type_.dtype)}
        noise = _REORDERING_NOISE if self.baseline.device.is_gpu else 0.0
        return [fault for fault in faults if fault.kind != "error" or fault.output in integers or fault.growth >= noise]


def _digest(outputs: Outputs) -> int:
    return hash(tuple(hash(array.tobytes()) for sample in outputs for array in sample))


def compare_run(
    baseline: Baseline, run: Run, tolerance: float, budget: float = 0.0, narrows: bool = False
) -> Comparison:
    """`run` has taken the module of the baseline through the passes. `budget` is that of a repair or a demotion.

    If the passes narrow the model, extreme inputs are bound to overflow, and no single cast is to blame for an error.
    """
    program, reference = baseline.program_of(run.module), None
    widening = _widening(run, baseline.program, program)
    with suppress(BackendError):
        reference = baseline.reference(widening)
    judge = _Judge(baseline, reference, tolerance, budget, _promises_every_bit(run) and not narrows)
    has_roundings = any(baseline.program.element_counts[name] for name in widening.narrow)
    trial, faulty = _telling_trial(judge, program, has_roundings and not narrows, tries_harder=not narrows)
    measures, reference = trial.measures, reference if trial.has_reference else None
    is_demoted = narrows and program is not baseline.program
    if is_demoted and reference and all(fault.kind == "error" for fault in measures.faults):
        # The budget holds for each sample, so the fault gives the worst error, and not its growth over all of them.
        measures = measures._replace(faults=_past_budget(baseline, program, reference, budget) or measures.faults)
    warnings = [*_limits(trial, judge, widening.wide), *_blind_spots(baseline, run, judge.is_exact)]
    times = baseline.times(program, reference, judge.is_strict) if trial.after else None
    before = trial.before._replace(seconds=times.before if times else None)
    after = trial.after._replace(seconds=times.after) if trial.after and times else Cost()

    def has_fault(other: Run) -> bool:
        return bool(
            faulty and recurs(measures.faults, judge.trial(baseline.program_of(other.module), faulty).measures.faults)
        )

    return Comparison(
        backend=baseline.backend.name,
        device=str(baseline.device),
        entry=program.entry,
        inputs=trial.origin,
        rewrites=len(run.history.rewrites),
        outputs=measures.outputs,
        error_before=measures.error_before,
        error_after=measures.error_after,
        before=before,
        after=after,
        faults=measures.faults,
        blame=find_blame(run, has_fault, baseline.progress) if faulty and not narrows else None,
        warnings=[*baseline.warnings, *warnings, *_more_expensive(before, after), *(times.warnings() if times else ())],
        reference=reference.words if reference else None,
        reference_seconds=times.reference if times else None,
        max_error=budget if narrows else None,
    )


def _past_budget(baseline: Baseline, program: Program, reference: Reference, budget: float) -> list[Fault]:
    """A demotion may miss its budget though its error did not grow, or only on hardware that does every rounding."""
    with suppress(BackendError):
        for strict in (False, True) if baseline.hides_roundings else (False,):
            outputs = baseline.run(program, baseline.dataset, strict).outputs
            error = model_error(outputs, baseline.expected(reference, baseline.dataset))
            hidden = f"{baseline.backend.name} skips roundings, but if it does them all, " if strict else ""
            if math.isinf(error) and strict:
                return [Fault("not-finite", f"{hidden}the outputs are NaN or infinite")]
            if budget < error < math.inf:
                return [Fault("error", f"{hidden}the error reaches {figure(error)}, past the budget", growth=error)]
    return []


def _telling_trial(
    judge: _Judge, program: Program, has_roundings: bool, tries_harder: bool
) -> tuple[_Trial, Dataset | None]:
    """The first trial with a fault, and its dataset. Without one, the first that shows the most."""
    baseline, trials = judge.baseline, []
    others = (
        harder_datasets(baseline.dataset, baseline.module) if tries_harder and program is not baseline.program else ()
    )
    # Saved outputs are those of the given inputs alone.
    can_sample_more = has_roundings and not (judge.reference and isinstance(judge.reference.source, list))
    for dataset in chain([baseline.dataset], others):
        baseline.progress(f"comparing on {dataset.origin}")
        try:
            trial = judge.trial(program, dataset)
        except BackendError as error:
            if dataset is baseline.dataset:
                raise CompareError(f"the input itself does not run: {baseline.placed(error)}") from None
            continue  # the input need not run on harder values
        elements = _inconclusive_elements(baseline.program, trial, len(dataset.samples)) if can_sample_more else None
        outputs = sum(output.elements for output in trial.measures.outputs) // len(dataset.samples)
        if elements and (larger := dataset.with_more_samples(elements, outputs)) is not dataset:
            baseline.forget(dataset)
            with suppress(BackendError):
                trial, dataset = judge.trial(program, larger), larger
        if trial.measures.faults:
            return trial, dataset
        trials.append(trial)
        baseline.forget(dataset)
    return max(trials, key=lambda trial: trial.interest), None


def _inconclusive_elements(program: Program, trial: _Trial, samples: int) -> int | None:
    """If more samples might change the verdict, the size in one sample of the smallest output whose error grew."""
    measures, sizes = trial.measures, []
    for fault in (*measures.faults, *measures.inconclusive):
        if fault.kind != "error" or not trial.has_reference:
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
        sizes.append(max(elements // samples, 1))
    return min(sizes, default=None)


def _promises_every_bit(run: Run) -> bool:
    """An exact pass may still round less where the IR's own fast-math flags allow it."""
    rules = all_rules()
    is_exact = all(rules[rewrite.rule].is_exact for rewrite in run.history.rewrites)
    return is_exact and all(step.pass_.name != _INEXACT_PASS for step in run.steps)


def _widening(run: Run, old: Program, new: Program) -> Widening:
    """Narrower floats are quantisation, and part of the model, unless the passes were asked to drop them."""
    narrower = (name for name, number in FLOATS.items() if number.width < 16)
    fewer = (name for name in narrower if old.element_counts[name] > new.element_counts[name])
    narrow = frozenset((*SIXTEEN_BIT_FLOATS, *fewer))
    # Where a double is no longer rounded, f32 would take the old value for the right one.
    dropped = (value.type for op, rule in run.history.removed.items() if not rule.is_exact for value in op.results)
    has_doubles = any(format_of(type_) == FLOATS["f64"] for type_ in dropped)
    return Widening(narrow | {"f32"}, "f64") if has_doubles else Widening(narrow)


def _more_expensive(before: Cost, after: Cost) -> list[str]:
    return [
        f"the new program has {new / old:.2f} times the {name}"
        for (name, (factor, amount)), old, new in zip(_NOTABLE_GROWTH.items(), before, after)
        if old and new and new > factor * old + amount
    ]


def _limits(trial: _Trial, judge: _Judge, wide: str) -> Iterator[str]:
    """Warnings of what the outputs cannot show. Raises `CompareError` if that is everything."""
    measures = trial.measures
    if not measures.outputs:
        return
    if not trial.finite and not measures.faults:
        advice = "give others with --input"
        raise CompareError(f"on these inputs, the input itself computes no finite number to compare; {advice}")
    if nans := trial.nans - sum(output.new_nans for output in measures.outputs):
        elements = sum(output.elements for output in measures.outputs)
        yield f"the input itself computes NaN in {nans:,} of {elements:,} elements, which show nothing; see --diagnose"
    if not judge.compares_bits and not trial.has_reference:
        yield f"the program does not run in {wide}, so the change in its outputs is judged, not their error"
    if not judge.compares_bits and min(measures.error_before or 0, measures.error_after or 0) > _FAR_FROM_REFERENCE:
        yield "the input itself is far from its reference on this back end, so its error shows little"
    yield from (f"{fault.message}, but on so few inputs that it may be chance" for fault in measures.inconclusive)


def _blind_spots(baseline: Baseline, run: Run, is_exact: bool) -> Iterator[str]:
    """Warnings of what a comparison cannot show of a program, whatever its outputs are."""
    program, dataset = baseline.program, baseline.dataset
    if (
        dataset.recipe is None
        and len(dataset.samples) < FEWEST_SAMPLES
        and has_integer_inputs(program)
        and not is_exact
    ):
        count = "one sample of integers settles" if len(dataset.samples) == 1 else "so few samples of integers settle"
        yield f"{count} little; give --input a folder of {FEWEST_SAMPLES} or more"
    if any(map(_is_sharded, {op.form: op for op in run.module.ops()}.values())):
        yield "the program is sharded, and was run on one device; what passes between devices does not show"
    if "quant.qcast" in program.op_names:
        yield "MLIR's lowering drops a quant.qcast with its quant.dcast, so that quantisation does not show"
    functions = functions_of(run.module)
    reached = reached_from(program.entry, functions)
    if unseen := [name for name, op in functions.items() if op not in reached and _is_rewritten(op, run)]:
        yield printable(f"changed, but not run by @{program.entry}: @{', @'.join(unseen)}; see --entry")


def _is_sharded(op: Operation) -> bool:
    devices = (integer_attribute(op, name) or 1 for name in ("mhlo.num_partitions", "mhlo.num_replicas"))
    # Flax declares a mesh with no axes even for one device.
    sizes = (part.head for item in op.form.items for part in item.resolved().walk() if part.head.isdecimal())
    has_axes = op.name == "sdy.mesh" and any(int(size) > 1 for size in sizes)
    return has_axes or max(devices) > 1 or any(word.startswith("{devices") for word in words(op.form.items))


def _is_rewritten(function: Operation, run: Run) -> bool:
    start, end = function.spans[0][0], function.spans[-1][1]
    return any(start <= rewrite.start < end for rewrite in run.history.rewrites)
