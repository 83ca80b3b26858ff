"""Runs versions of a model in which chosen ops are wide. Each costs a compilation, so none is run twice."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from castopt.analysis.cost import element_count
from castopt.analysis.ops.constants import leading_numbers, splat_of
from castopt.analysis.rounding.dependence import Node
from castopt.comparison.backends import BackendError, TimeLimitError
from castopt.comparison.baseline import Baseline, through_passes
from castopt.comparison.errors import count_broken, count_finite, count_lost, differing_share, model_error, pieces
from castopt.comparison.program import Array, Program, is_integer, text_of
from castopt.comparison.recording import add_probes
from castopt.comparison.reference import Widening
from castopt.comparison.results import counted
from castopt.comparison.runner import Recorded, joined
from castopt.comparison.search import Suspects
from castopt.comparison.sites import Sites
from castopt.comparison.symptoms import Symptoms
from castopt.diagnostics import CompareError, InputError, Source
from castopt.ir.core import Operation
from castopt.ir.spec import Role
from castopt.passes.promotion.choice import is_narrow
from castopt.pipeline import Run, Step, parse_pipeline
from castopt.rewrite.marks import mark
from castopt.syntax.parser import ParsedModule, parse_module
from castopt.syntax.printer import print_module

_MOST_ELEMENTS = 1 << 28  # that one call of a model with probes returns
_LEADING = 16  # elements of a constant, among which those of a causal mask show


class Trials:
    """The oracle of a search."""

    def __init__(self, baseline: Baseline, sites: Sites, steps: Sequence[Step]) -> None:
        """`steps` are the passes that the model goes through before anything is promoted."""
        self.baseline, self.sites, self._steps = baseline, sites, steps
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
        self._least = self._least_numbers()
        is_widened = baseline.given_reference is None and self.reference.source is not baseline.program
        if is_widened and _has_minus_infinity(self.expected) and not self._infinities_are_masks():
            # The widened model has lost the same constants, so it cannot vouch for these elements.
            self.expected = [[_without_minus_infinity(array) for array in sample] for sample in self.expected]
        self.program = baseline.program_of(self.promoted(()).module)
        self._measure_unchanged()
        self.symptoms = Symptoms(
            sites, self.record([op for op in sites.all if op not in sites.weight_casts], None), self._least
        )
        self.overflows = self.overflows_left(())

    def _least_numbers(self) -> dict[Node, float]:
        """The number that may be a mask in each constant and argument. A finite one in an argument must repeat."""
        least: dict[Node, float] = {}
        for op in (op for op in self.sites.ops if op.results and not op.operands):
            least[op] = min(leading_numbers(op.result, self.baseline.module, _LEADING), default=0)
        for sample in self.baseline.dataset.samples:
            for argument, array in zip(self.sites.arguments, sample):
                for (piece,) in pieces(array) if array.dtype.kind != "c" else ():
                    if (number := piece.min()) == -math.inf or (piece == number).sum() > 1:
                        least[argument] = min(least.get(argument, 0), number)
        return least

    @cached_property
    def wide_values(self) -> dict[Operation, Recorded]:
        """The values of all ops in the f32 run, and not only those of the sites."""
        return self.record([op for op in self.sites.ops if op.operands], None)

    def _infinities_are_masks(self) -> bool:
        """Whether the infinities in the outputs of the f32 run were all given to the model, and no op made any."""
        results = self.sites.results
        is_given = self._is_given_infinity(results) or -math.inf in map(self._least.get, results)
        return is_given and not self.origins_of_infinities()

    def origins_of_infinities(self) -> list[Operation]:
        """The ops that make an infinity from finite operands in the f32 run, and may pass it on to the outputs."""
        reaching = set(self.sites.walk_upstream(self.sites.results, self._may_be_infinite))
        return [op for op in self.wide_values if op in reaching and not self._is_given_infinity([op])]

    def _may_be_infinite(self, op: Operation) -> bool:
        return op not in self.wide_values or bool(self.wide_values[op].infinities)

    def _is_given_infinity(self, nodes: Sequence[Node]) -> bool:
        """Whether an infinity may reach the nodes. A constant that is no splat may hold one past its first elements."""
        return any(
            node in self.wide_values or self._least.get(node) == -math.inf or _is_dense_constant(node)
            for node in self.sites.walk_upstream(nodes, self._may_be_infinite)
        )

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

    def set_strict(self, is_strict: bool) -> None:
        self.is_strict = is_strict
        self._measure_unchanged()

    def promoted(self, ops: Collection[Operation]) -> Run:
        """The model after the passes, with these ops wide."""
        return self._promoted(self._marked(ops), bool(ops))

    def overflows_left(self, wide: Collection[Operation]) -> list[Operation]:
        """The ops whose values overflow, and which are still rounded after the passes with these ops wide."""
        if not self.symptoms.overflows:
            return []
        module, successors = self._marked(wide), dict[int, list[Operation]]()
        originals = {op.start: op for op in module.ops()}
        for op in self._promoted(module, bool(wide)).module.ops():
            successors.setdefault(op.start, []).append(op)  # a new op has the offset of the one that it stands for
        return [
            site
            for site in self.symptoms.overflows
            if any(
                map(
                    _is_rounded,
                    successors.get(site.start, ()) if originals[site.start].erased else [originals[site.start]],
                )
            )
        ]

    def error(self, wide: frozenset[Operation]) -> float:
        """Infinite for a NaN, or if that version does not run."""
        if wide not in self.errors:
            self.baseline.progress(f"trial {len(self.errors)}: {counted(len(wide), 'op')} in f32")
            try:
                self.errors[wide] = self._error_of(self.baseline.program_of(self.promoted(wide).module), self.is_strict)
            except TimeLimitError as error:
                raise CompareError(f"with {counted(len(wide), 'op')} in f32, the model gave {error}") from None
            except BackendError as error:
                self.errors[wide], self.failure = math.inf, self.baseline.placed(error, "<new program>")
        return self.errors[wide]

    def least_error(self) -> float:
        """The error with all ops in f32, which comes from what was rounded before the file was written."""
        baseline = self.baseline
        if baseline.given_reference is None:
            return math.inf if count_broken(self.expected, self.expected) else 0.0
        baseline.progress("running the model widened to f32")
        try:
            return self._error_of(baseline.widened(baseline.program.text, Widening()))
        except BackendError:
            return 0.0

    def _error_of(self, program: Program, strict: bool = False) -> float:
        return model_error(self.baseline.run(program, self.baseline.dataset, strict).outputs, self.expected)

    def suspects(self, wide: frozenset[Operation]) -> Suspects[Operation]:
        return self.symptoms.suspects(self.record(self.symptoms.recorded, wide), wide, self.error(wide))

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
            program = baseline.read(text_of(self._promoted(module, bool(wide)).module))
        samples, is_true_f32 = baseline.dataset.samples_for(program), wide is None and baseline.device.is_gpu
        recorded = baseline.runner.record(program, samples, len(baseline.program.results), is_true_f32)
        return list(zip((probe.start for probe in probes), recorded))

    def _marked(self, ops: Collection[Operation]) -> ParsedModule:
        module = self.baseline.module.as_read()
        mark(module, {op.start for op in ops})
        return module

    def _promoted(self, module: ParsedModule, is_marked: bool) -> Run:
        return through_passes(module, [*self._steps, *(promotion(self.baseline) if is_marked else ())])


def _has_minus_infinity(samples: Sequence[Sequence[Array]]) -> bool:
    return any((array == -math.inf).any() for sample in samples for array in sample if not is_integer(array.dtype))


def _without_minus_infinity(array: Array) -> Array:
    return array if is_integer(array.dtype) else np.where(array == -math.inf, math.nan, array)


def _is_dense_constant(node: Node) -> bool:
    if not isinstance(node, Operation) or node.role not in (Role.CONSTANT, Role.GET_GLOBAL):
        return False
    return splat_of(node.result) is None


def _is_rounded(op: Operation) -> bool:
    """Whether the result of an op is narrow, or is only moved on its way to a cast that narrows it."""
    waiting = op.results[:1]
    for value in waiting:  # the list grows
        if is_narrow(value) and value.uses:
            return True
        waiting += (user.result for user in value.users() if user.results and user.role in (Role.CAST, Role.VIEW))
    return False


def promotion(baseline: Baseline) -> list[Step]:
    return parse_pipeline("promote-floats{ops=marked}", {"target": baseline.target})
