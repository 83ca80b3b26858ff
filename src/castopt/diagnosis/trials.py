"""Runs versions of a model in which chosen ops are wide. Each costs a compilation, so none is run twice."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from castopt.analysis.cost import element_count
from castopt.comparison.backends import BackendError, TimeLimitError
from castopt.comparison.baseline import Baseline, Progress, placed
from castopt.comparison.measures import as_numbers, count_nans, count_not_finite, error_of, worst_error
from castopt.comparison.program import Array
from castopt.comparison.reference import Widening, widened
from castopt.diagnosis.marks import mark
from castopt.diagnosis.probes import add_probes
from castopt.diagnostics import CompareError, InputError, Source
from castopt.ir.core import Operation
from castopt.pipeline import Run, Step, parse_pipeline
from castopt.syntax.parser import ParsedModule, parse_module
from castopt.syntax.printer import print_module

_MOST_ELEMENTS = 1 << 26  # that one run with probes returns
_FAR_PAST = 10  # times the budget
_KEPT_ELEMENTS = 4096  # of each value


class Seen(NamedTuple):
    """The result of one op in one run."""

    peak: float  # the largest finite size
    not_finite: int  # elements
    elements: Array  # some of them, from the same places in every run


class Trials:
    def __init__(
        self, baseline: Baseline, module: ParsedModule, steps: Sequence[Step], budget: float, progress: Progress
    ) -> None:
        """`steps` are the passes that the model goes through before anything is promoted."""
        self._baseline, self._module, self._steps, self._progress = baseline, module, steps, progress
        self.sample, self._budget = baseline.samples[0], budget
        self.errors: dict[frozenset[Operation], float] = {}
        self.failure: str | None = None  # of the last version that the back end refused
        self.warnings: list[str] = []
        self.reference = self._reference()
        outputs = self._outputs_after_passes()
        self.not_finite = sum(map(count_not_finite, outputs, self.reference))
        self.errors[frozenset()] = self._error_of(outputs)

    def _error_of(self, outputs: Sequence[Array]) -> float:
        """Of all together, unless that hides a small output, or a small sample, which is far past the budget."""
        program, counts = self._baseline.program, self._baseline.execution(self.sample).counts()
        # A few seeded elements may be near zero by chance, so the draws count as one.
        counts = counts if self.sample.files else [[sum(sizes)] for sizes in counts]
        together = error_of(program, outputs, self.reference)
        worst = worst_error(program, outputs, self.reference, counts)
        return max(together, worst) if worst > _FAR_PAST * self._budget else together

    def _reference(self) -> list[Array]:
        self._progress("running the model in f32")
        try:
            reference = self._baseline.required_reference(self.sample, Widening())
        except BackendError as error:
            reason = placed(error, self._module.source.name)
            raise CompareError(f"errors are measured against the model in f32, which does not run: {reason}") from None
        if not any(np.isfinite(as_numbers(array)).any() for array in reference):
            raise CompareError("on these inputs the model computes no finite number, even in f32; see --input")
        if nans := count_nans(reference):
            cause = "perhaps a constant, such as an epsilon, became zero as the model was converted"
            self.warnings.append(f"{nans:,} elements of the outputs are NaN even in f32, and are left out; {cause}")
        return reference

    def _outputs_after_passes(self) -> list[Array]:
        run = self.promoted(())
        if not run.module.edit_count:
            return self._baseline.execution(self.sample).joined()
        self._progress("running the model after the passes")
        try:
            return self._run(run.module)
        except BackendError as error:
            raise CompareError(f"after the passes, the model does not run: {placed(error, '<new program>')}") from None

    def promoted(self, ops: Collection[Operation]) -> Run:
        """The model after the passes, with these ops wide."""
        return self._through_passes(self._marked(ops), is_marked=bool(ops))

    def error(self, ops: Iterable[Operation]) -> float:
        """With these ops wide. Infinite for a NaN, or if that version does not run."""
        chosen = frozenset(ops)
        if chosen not in self.errors:
            self._progress(f"trial {len(self.errors)}: {len(chosen)} of its ops in f32")
            try:
                outputs = self._run(self.promoted(chosen).module)
                self.errors[chosen] = self._error_of(outputs)
            except TimeLimitError as error:
                raise CompareError(f"with {len(chosen)} of its ops in f32, the model gave {error}") from None
            except BackendError as error:
                self.errors[chosen], self.failure = math.inf, placed(error, "<new program>")
        return self.errors[chosen]

    def observe(self, sites: Collection[Operation], wide: Collection[Operation] | None) -> dict[Operation, Seen]:
        """The results of those sites that can be shown, with the `wide` ops in f32; with None, all of them."""
        self._progress(f"recording the values of the model{' in f32' if wide is None else ''}")
        by_start, parts = {op.start: op for op in sites}, dict[Operation, list[Seen]]()
        try:
            for batch in self._batches(by_start):
                for start, array in self._probed(batch, wide):
                    parts.setdefault(by_start[start], []).append(_summary(array))
        except TimeLimitError as error:
            raise CompareError(f"while its values were recorded, the model gave {error}") from None
        except (BackendError, InputError) as error:
            reason = str(error).partition("\n")[0]
            self.warnings.append(f"the values inside the model could not be recorded, so figures are missing: {reason}")
        return {op: _joined(seen) for op, seen in parts.items()}

    def _batches(self, starts: Collection[int]) -> list[set[int]]:
        sizes: dict[int, int] = {}
        for start, value in add_probes(self._module.as_read(), self._baseline.program.entry, starts):
            sizes[start] = sizes.get(start, 0) + element_count(value).number * len(self.sample.draws)
        batches: list[set[int]] = []
        room = 0
        for start, size in sizes.items():
            if size > room or not batches:
                batches.append(set())
                room = _MOST_ELEMENTS
            batches[-1].add(start)
            room -= size
        return batches

    def _probed(self, starts: Collection[int], wide: Collection[Operation] | None) -> Iterator[tuple[int, Array]]:
        module = self._marked(wide or ())
        probes = add_probes(module, self._baseline.program.entry, starts)
        text = print_module(module)
        if wide is None:
            outputs = self._baseline.run_widened(widened(module.blobs.expand(text), Widening()), self.sample)
        else:
            module = parse_module(Source("<probes>", text), module.blobs, self._baseline.dialects)
            outputs = self._run(self._through_passes(module, is_marked=bool(wide)).module)
        return zip((probe.start for probe in probes), outputs)

    def _marked(self, ops: Collection[Operation]) -> ParsedModule:
        module = self._module.as_read()
        mark(module, {op.start for op in ops})
        return module

    def _through_passes(self, module: ParsedModule, is_marked: bool) -> Run:
        run = Run(module)
        for step in (*self._steps, *(promotion(self._baseline.backend.target) if is_marked else ())):
            run.apply(step)
        return run

    def _run(self, module: ParsedModule) -> list[Array]:
        program = self._baseline.read(module.blobs.expand(print_module(module)))
        return self._baseline.runner.run(program, self.sample.draws).joined()


def promotion(target: str) -> list[Step]:
    return parse_pipeline("promote-floats{ops=marked}", {"target": target})


def _summary(array: Array) -> Seen:
    values = as_numbers(array)
    finite = values[np.isfinite(values)]
    if values.size > _KEPT_ELEMENTS:
        kept = values[np.random.default_rng(0).integers(values.size, size=_KEPT_ELEMENTS)]
    else:
        kept = values
    return Seen(float(np.abs(finite).max(initial=0)), values.size - finite.size, kept)


def _joined(parts: Sequence[Seen]) -> Seen:
    """An op in a function has a result for each call."""
    peaks, counts, elements = zip(*parts)
    return Seen(max(peaks), sum(counts), np.concatenate(elements))
