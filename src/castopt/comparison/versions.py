"""Runs versions of a model in which chosen ops are wide. Each costs a compilation, so none is run twice."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence

from castopt.analysis.cost import element_count
from castopt.comparison.backends import BackendError, TimeLimitError
from castopt.comparison.baseline import Baseline, through_passes
from castopt.comparison.errors import count_broken, count_finite, count_lost, differing_share, model_error
from castopt.comparison.program import Program, text_of
from castopt.comparison.recording import add_probes
from castopt.comparison.reference import Widening
from castopt.comparison.results.wording import counted
from castopt.comparison.runner import Recorded, joined
from castopt.diagnostics import CompareError, InputError, Source
from castopt.ir.core import Operation
from castopt.pipeline import Run, Step
from castopt.rewrite.marks import mark
from castopt.syntax.parser import ParsedModule, parse_module
from castopt.syntax.printer import print_module

_MOST_ELEMENTS = 1 << 28  # that one call of a model with probes returns


class Versions:
    def __init__(self, baseline: Baseline, steps: Sequence[Step]) -> None:
        """`steps` are the passes that each version goes through, with its wide ops marked."""
        self.baseline, self._steps = baseline, steps
        self.program = baseline.program  # the version with no wide ops, once it is measured
        self.errors: dict[frozenset[Operation], float] = {}
        self.failure: str | None = None  # of the last version that the back end refused
        self.warnings: list[str] = []
        self.is_strict = False  # whether XLA must do every rounding
        if baseline.given_reference is None:  # a given one has run already
            baseline.progress("running the model widened to f32")
        try:
            self.reference = baseline.reference(Widening())
            self.expected = baseline.expected(self.reference, baseline.dataset)
        except BackendError as error:
            reason = f"{baseline.placed(error)}\ngive the original or its outputs with --reference"
            raise CompareError(f"errors are measured against the model in f32, which does not run: {reason}") from None

    def _measure_unchanged(self) -> None:
        try:
            outputs = self.baseline.run(self.program, self.baseline.dataset, self.is_strict).outputs
        except BackendError as error:
            reason = self.baseline.placed(error, "<new program>")
            raise CompareError(f"after the passes, the model does not run: {reason}") from None
        self.not_finite = count_broken(outputs, self.expected)
        if not self.not_finite and not count_finite(self.expected):
            raise CompareError("on these inputs the reference has no finite number to measure against; see --input")
        if lost := count_lost(outputs, self.expected):
            self.warnings.append(
                f"the reference is NaN or infinite in {counted(lost, 'element')}, and the model is not"
            )
        self.differing = differing_share(outputs, self.expected)
        self.errors = {frozenset(): model_error(outputs, self.expected)}
        self.error_but_for_a_flip = model_error(outputs, self.expected, flips=1) if self.differing else math.inf

    def set_strict(self, is_strict: bool) -> None:
        self.is_strict = is_strict
        self._measure_unchanged()

    def with_wide(self, ops: Collection[Operation]) -> Run:
        """The model after the passes, with these ops wide."""
        return self._through_passes(self._marked(ops), bool(ops))

    def error(self, wide: frozenset[Operation]) -> float:
        """Infinite for a NaN, or if that version does not run."""
        if wide not in self.errors:
            self.baseline.progress(f"trial {len(self.errors)}: {counted(len(wide), 'op')} in f32")
            try:
                self.errors[wide] = self._error_of(
                    self.baseline.program_of(self.with_wide(wide).module), self.is_strict
                )
            except TimeLimitError as error:
                raise CompareError(f"with {counted(len(wide), 'op')} in f32, the model gave {error}") from None
            except BackendError as error:
                self.errors[wide], self.failure = math.inf, self.baseline.placed(error, "<new program>")
        return self.errors[wide]

    def _error_of(self, program: Program, strict: bool = False) -> float:
        return model_error(self.baseline.run(program, self.baseline.dataset, strict).outputs, self.expected)

    def record(self, ops: Collection[Operation], wide: Collection[Operation] | None) -> dict[Operation, Recorded]:
        """The results of those ops that can be shown, in the order in which they run.

        The `wide` ops are in f32. With None, the whole model is.
        """
        by_start, parts = {op.start: op for op in ops}, dict[Operation, list[Recorded]]()
        try:
            for batch in self._batches(by_start):
                self.baseline.progress(f"recording the values of the model{' in f32' if wide is None else ''}")
                for start, recorded in self._recorded(batch, wide):
                    parts.setdefault(by_start[start], []).append(recorded)
        except TimeLimitError as error:
            raise CompareError(f"while its values were recorded, the model gave {error}") from None
        except (BackendError, InputError) as error:
            reason = str(error).partition("\n")[0]
            self.warnings.append(f"the values inside the model could not be recorded, so they are unchecked: {reason}")
        return {op: joined(recorded) for op, recorded in parts.items()}

    def _batches(self, starts: Collection[int]) -> list[set[int]]:
        sizes: dict[int, int] = {}
        for start, value in add_probes(self.baseline.module.as_read(), self.baseline.program.entry, starts):
            sizes[start] = sizes.get(start, 0) + element_count(value).number
        batches: list[set[int]] = []
        room = 0
        for start, size in sizes.items():
            if size > room or not batches:
                batches.append(set())
                room = _MOST_ELEMENTS
            batches[-1].add(start)
            room -= size
        return batches

    def _recorded(self, starts: Collection[int], wide: Collection[Operation] | None) -> list[tuple[int, Recorded]]:
        baseline, module = self.baseline, self._marked(wide or ())
        probes = add_probes(module, baseline.program.entry, starts)
        if wide is None:
            program = baseline.widened(text_of(module), Widening())
        else:
            module = parse_module(Source("<probes>", print_module(module)), module.blobs, module.forms.dialects)
            program = baseline.read(text_of(self._through_passes(module, bool(wide)).module))
        samples, is_true_f32 = baseline.dataset.samples_for(program), wide is None and baseline.device.is_gpu
        recorded = baseline.runner.record(program, samples, len(baseline.program.results), is_true_f32)
        return list(zip((probe.start for probe in probes), recorded))

    def _marked(self, ops: Collection[Operation]) -> ParsedModule:
        module = self.baseline.module.as_read()
        mark(module, {op.start for op in ops})
        return module

    def _through_passes(self, module: ParsedModule, is_marked: bool) -> Run:
        return through_passes(module, self._steps)
