"""The program as it was, running on a back end: what other versions of it are measured against."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from castopt.comparison.backends import BackendError, CallingError, Setup
from castopt.comparison.backends.choice import Backend, backend_named, backends_for
from castopt.comparison.facts import Fault, Request
from castopt.comparison.measures import Measures, measure, split
from castopt.comparison.parameters import parameter_files, parameters_in
from castopt.comparison.program import Array, Program, read_program
from castopt.comparison.reference import Widening, widened
from castopt.comparison.runner import Execution, Runner
from castopt.comparison.samples import Sample, given_sample, seeded_samples
from castopt.diagnostics import CompareError, InputError, printable
from castopt.dialects import Dialects
from castopt.syntax.parser import ParsedModule

Progress = Callable[[str], None]

_COUNTS_BYTES = ("memref.view ", '"memref.view"', "!llvm.ptr")  # sizes in bytes would not grow with the floats


class Baseline:
    def __init__(self, program: Program, backend: Backend, runner: Runner, dialects: Dialects) -> None:
        self.program, self.backend, self.runner = program, backend, runner
        self.samples: list[Sample] = []
        self.refusals: list[str] = []  # of the back ends that were tried first
        self.dialects = dialects
        self._known: dict[tuple[str, bool], Execution] = {}
        self._references: dict[tuple[str, ...], list[Array]] = {}

    def read(self, text: str) -> Program:
        return read_program(text, self.program.entry, self.dialects)

    def is_strict(self, tolerance: float | None) -> bool:
        """Bits can be compared only if the back end does every rounding."""
        return tolerance is None and self.backend.skips_roundings

    def execution(self, sample: Sample, strict: bool = False) -> Execution:
        """Of the program as it was."""
        key = sample.origin, strict
        if key not in self._known:
            self._known[key] = self.runner.run(self.program, sample.draws, strict=strict, hurried=sample.is_extreme)
        return self._known[key]

    def reference(self, sample: Sample, widening: Widening) -> list[Array] | None:
        """The outputs with these floats widened, or None if that program is not valid."""
        with suppress(BackendError):
            return self.required_reference(sample, widening)
        return None

    def required_reference(self, sample: Sample, widening: Widening) -> list[Array]:
        """The same, but raises `BackendError` to say why there is none."""
        key = sample.origin, *widening.narrow, widening.wide
        if key not in self._references:
            before = self.execution(sample).joined()
            text = widened(self.program.text, widening)
            outputs = before if text == self.program.text else self.run_widened(text, sample)
            if [array.shape for array in outputs] != [array.shape for array in before]:
                raise BackendError("its results have other shapes")
            self._references[key] = outputs
        return self._references[key]

    def run_widened(self, text: str, sample: Sample) -> list[Array]:
        """The outputs of a program whose floats, arguments included, have been widened. Raises `BackendError`."""
        if any(word in text for word in _COUNTS_BYTES):
            raise BackendError("it addresses memory by the byte")
        try:
            wide = self.read(text)
        except InputError as error:
            raise BackendError(error.diagnostic.message) from None
        draws = [[array.astype(type_.dtype) for array, type_ in zip(draw, wide.arguments)] for draw in sample.draws]
        return self.runner.run(wide, draws, hurried=sample.is_extreme).joined()

    def judge(
        self, program: Program, sample: Sample, reference: Sequence[Array] | None, tolerance: float | None
    ) -> tuple[Measures, Execution | None]:
        """With no tolerance, every bit must be kept."""
        strict = self.is_strict(tolerance)
        before = self.execution(sample, strict)
        try:
            after = self.runner.run(program, sample.draws, strict=strict, hurried=sample.is_extreme)
        except BackendError as error:
            fault = Fault("fails", f"the new program does not run: {placed(error, '<new program>')}")
            return Measures([], None, None, [fault]), None
        arrays = before.joined(), after.joined(), reference
        measures = measure(self.program, *arrays, tolerance, before.counts(), only_gross=sample.is_extreme)
        if sample.files and reference and tolerance is not None and measures.outputs:
            measures.faults.extend(self._in_one_file(sample.files, before, after, reference, tolerance))
        return measures, after

    def _in_one_file(
        self, files: Sequence[str], before: Execution, after: Execution, reference: Sequence[Array], tolerance: float
    ) -> list[Fault]:
        """The faults of the first sample that is grossly harmed. Larger samples may hide them in the error of all."""
        parts = map(split, reference, before.counts())
        for file, old, new, right in zip(files, before.outputs, after.outputs, zip(*parts)):
            if faults := measure(self.program, old, new, right, tolerance, only_gross=True).faults:
                return [fault._replace(message=f"on {file}, {fault.message}") for fault in faults]
        return []


def placed(error: BackendError, name: str) -> str:
    """Back ends are given the text, and do not know the name of its file."""
    return re.sub(r"(?<!\S)(?:<stdin>|-)(?=:\d+:\d+)", lambda _: printable(name), str(error))


def silent(_: str) -> None:
    """Shows no progress."""


@contextmanager
def open_baseline(
    module: ParsedModule, dialects: Dialects, request: Request, progress: Progress = silent
) -> Iterator[Baseline]:
    """Run a module that no pass has changed, on the first back end that can. Raises `CompareError` if none can."""
    program = read_program(module.blobs.expand(module.source.text), request.entry, dialects)
    if not program.outputs:
        raise CompareError(f"@{program.entry} has no results and no buffer arguments, so there is nothing to compare")
    given = None if request.inputs is None else given_sample(program, request.inputs)
    refusals: list[str] = []
    parameters = parameters_in(program.text)
    setup = Setup(request.compile_flags, parameter_files(request.parameters, parameters), parameters)
    name = request.backend or ("iree" if request.parameters else None)
    backends = [backend_named(name)] if name else backends_for(program)
    for backend in backends[:1] if request.compile_flags else backends:  # flags are for one compiler
        progress(f"running the input on {backend.name}")
        with Runner(backend.name, request.time_limit, setup) as runner:
            baseline = Baseline(program, backend, runner, dialects)
            try:
                baseline.samples = (
                    [given] if given else seeded_samples(program, module, request.seed, baseline.execution)
                )
                baseline.execution(baseline.samples[0])
            except CallingError as error:
                refusals.append(f"castopt cannot call @{program.entry} on {backend.name}: {error}")
                continue
            except BackendError as error:
                refusals.append(f"the input itself does not run on {backend.name}: {placed(error, module.source.name)}")
                continue
            baseline.refusals = refusals
            yield baseline
            return
    raise CompareError("\n".join(refusals))
