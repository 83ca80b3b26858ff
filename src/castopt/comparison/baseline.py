"""The measuring loop: runs versions of a program on one back end, beside the program as it was and its reference."""

from __future__ import annotations

import gc
import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from castopt.comparison.backends import BackendError, CallingError, NoDeviceError, Setup
from castopt.comparison.backends.choice import Backend, backend_named, backends_for, check_format
from castopt.comparison.device import Device, device_named
from castopt.comparison.input_files import given_reference
from castopt.comparison.program import Array, Program, read_program, reordered, text_of
from castopt.comparison.reference import Widening, widened
from castopt.comparison.request import Request
from castopt.comparison.runner import Execution, Runner
from castopt.comparison.samples import Dataset, given_dataset, seeded_dataset
from castopt.diagnostics import CompareError, InputError, printable
from castopt.pipeline import Run, Step
from castopt.syntax.foreign import foreign_model
from castopt.syntax.parser import ParsedModule

Progress = Callable[[str], None]

AS_GIVEN = "the model as it was given"

# The narrow model is worth a warning when it takes this factor longer than its reference, and these seconds more.
_NOTABLY_SLOWER = 1.25, 1e-4
_LARGE_TEXT = 50_000  # characters. For less, a collection in a process that has loaded torch costs more than it frees.


class Reference(NamedTuple):
    """What errors are measured against: a program, or the outputs that one gave for each sample."""

    words: str
    source: Program | list[list[Array]]


class Times(NamedTuple):
    """The seconds of a call. None where that could not be measured."""

    before: float | None = None
    after: float | None = None
    reference: float | None = None

    def warnings(self) -> list[str]:
        factor, seconds = _NOTABLY_SLOWER
        if self.after and self.reference and self.after > factor * self.reference + seconds:
            ratio = self.after / self.reference
            return [f"16 bits are slower on this back end: the model takes {ratio:.1f} times as long as its reference"]
        return []


class Baseline:
    """Its methods raise `BackendError` for a program that does not compile or run."""

    dataset: Dataset  # the given inputs, or the ordinary seeded ones

    def __init__(
        self,
        module: ParsedModule,
        program: Program,
        backend: Backend,
        device: Device,
        runner: Runner,
        progress: Progress,
    ) -> None:
        self.module, self.program = module, program
        self.backend, self.runner, self.progress = backend, runner, progress
        self.device, self.target = device, backend.target_on(device)
        self.given_reference: Reference | None = None
        self.warnings: list[str] = []
        self._known: dict[tuple[str, str, bool], Execution] = {}
        self._widened: dict[Widening, Program] = {}  # kept, since a second copy would hold the weights again

    @property
    def hides_roundings(self) -> bool:
        """Whether only a strict run shows what hardware with 16-bit arithmetic would compute."""
        return self.backend.skips_roundings and not self.device.is_gpu

    def program_of(self, module: ParsedModule) -> Program:
        """`module` is the input after some passes."""
        return self.read(text_of(module)) if module.edit_count else self.program

    def widened(self, text: str, widening: Widening) -> Program:
        """A version of the program in which these floats are wide, its arguments included."""
        wide = widened(text, widening, self.module.forms.dialects, foreign_model(self.module))
        if wide == self.program.text:
            return self.program
        if "memref.view" in self.program.op_names or "!llvm.ptr" in self.program.element_counts:
            raise BackendError("it addresses memory by the byte")
        return self.read(wide)

    def read(self, text: str) -> Program:
        if len(text) > _LARGE_TEXT:
            gc.collect()  # Earlier versions hold their weights in cycles, and the command turns the collector off.
        try:
            return read_program(text, self.program.entry, self.module.forms.dialects, foreign_model(self.module))
        except InputError as error:
            raise BackendError(error.diagnostic.message) from None

    def reference(self, widening: Widening) -> Reference:
        """The truth if there is one, and otherwise the nearest to it that the file holds."""
        if self.given_reference:
            return self.given_reference
        if widening not in self._widened:
            self._widened[widening] = self.widened(self.program.text, widening)
        if (program := self._widened[widening]) is self.program:
            return Reference(AS_GIVEN, program)
        words = f"the model widened to {widening.wide}, whose weights and constants are rounded already"
        return Reference(words, program)

    def expected(self, reference: Reference, dataset: Dataset) -> list[list[Array]]:
        """The outputs of the reference for each sample."""
        source, before = reference.source, self.run(self.program, dataset).outputs
        # A GPU computes in true f32 only if it is told to be strict.
        outputs = (
            self.run(source, dataset, self.device.is_gpu, keep=True).outputs if isinstance(source, Program) else source
        )
        for found, wanted in zip(before, outputs):
            for name, one, other in zip(self.program.output_names, found, wanted):
                if one.shape != other.shape:
                    raise BackendError(f"its {name} has the shape {list(other.shape)}, and not {list(one.shape)}")
        return outputs

    def run(self, program: Program, dataset: Dataset, strict: bool = False, keep: bool = False) -> Execution:
        """The outputs of the program as it was are kept for the dataset, and with `keep` those of another too."""
        key = program.text, dataset.origin, strict
        if key in self._known:
            return self._known[key]
        execution = self.run_anew(program, dataset, strict)
        if keep or program is self.program:
            self._known[key] = execution
        return execution

    def run_anew(self, program: Program, dataset: Dataset, strict: bool) -> Execution:
        execution = self.runner.run(program, dataset.samples_for(program), strict=strict, hurried=dataset.is_extreme)
        return execution._replace(outputs=[reordered(sample, program.output_order) for sample in execution.outputs])

    def forget(self, dataset: Dataset) -> None:
        self._known = {key: execution for key, execution in self._known.items() if key[1] != dataset.origin}

    def times(self, new: Program, reference: Reference | None, strict: bool = False) -> Times:
        self.progress("timing")
        strict = strict and not self.device.is_gpu  # The time to beat is that under the defaults, with TF32.
        wide = reference.source if reference and isinstance(reference.source, Program) else None
        programs = {program.text: program for program in (self.program, new, wide) if program}
        first = self.dataset._replace(samples=self.dataset.samples[:1])
        # The reference rounds nothing, so it is timed as it has been compiled already.
        calls = [(one, first.samples_for(one)[0], strict and one in (self.program, new)) for one in programs.values()]
        with suppress(BackendError):  # each has run once, but repeating them may take more than the time limit
            seconds = dict(zip(programs, self.runner.time(calls)))
            is_apart = wide is not None and wide is not self.program
            return Times(
                seconds[self.program.text], seconds[new.text], seconds[wide.text] if wide and is_apart else None
            )
        return Times()

    def placed(self, error: BackendError, name: str | None = None) -> str:
        """Back ends are given the text, and do not know the name of its file."""
        return re.sub(
            r"(?<!\S)(?:<stdin>|-)(?=:\d+:\d+)", lambda _: printable(name or self.module.source.name), str(error)
        )


def through_passes(
    module: ParsedModule, steps: Sequence[Step], limit: int | None = None, disabled: Collection[str] = ()
) -> Run:
    run = Run(module, rewrite_limit=limit)
    for step in steps:
        run.apply(step._replace(disabled=step.disabled.union(disabled)))
    return run


@contextmanager
def open_baseline(module: ParsedModule, request: Request, progress: Progress) -> Iterator[Baseline]:
    """Run a module that no pass has changed, on the first back end that can. Raises `CompareError` if none can."""
    dialects, warnings = module.forms.dialects, list[str]()
    program = read_program(text_of(module), request.entry, dialects, foreign_model(module))
    if not program.outputs:
        raise CompareError(f"@{program.entry} has no results and no buffer arguments, so there is nothing to compare")
    # The original of a model gets float32 inputs as they are, and the model gets them rounded.
    keeps_f32 = request.reference is not None
    given = None if request.inputs is None else given_dataset(program, request.inputs, keeps_f32, warnings)
    reference = None
    if request.reference is not None:
        files = given.files if given else None
        reference = Reference(*given_reference(program, request.reference, files, dialects, warnings))
    setup, refusals = _setup(request, program, reference), list[str]()
    name = request.backend or ("iree" if request.parameters else None)
    backends = [backend_named(name, setup.device)] if name else backends_for(program, setup.device)
    for version in (program, reference.source if reference else None):
        if isinstance(version, Program):
            check_format(backends[0], version)
    for backend in backends[:1] if request.compile_flags else backends:  # flags are for one compiler
        progress(f"running the input on {backend.name}")
        with Runner(backend.name, request.time_limit, setup) as runner:
            baseline = Baseline(module, program, backend, setup.device, runner, progress)
            try:
                baseline.dataset = given or seeded_dataset(program, module, request.seed, _outputs_on(baseline))
                baseline.run(program, baseline.dataset)
            except NoDeviceError as error:
                needs = backend.gpus.get(setup.device.kind, "to be installed again")
                refusals.append(printable(f"{backend.name} cannot use {setup.device}: {error}; it needs {needs}"))
                continue
            except CallingError as error:
                refusals.append(f"castopt cannot call @{program.entry} on {backend.name}: {error}")
                continue
            except BackendError as error:
                refusals.append(f"the input itself does not run on {backend.name}: {baseline.placed(error)}")
                continue
            baseline.given_reference, baseline.warnings = reference, [*refusals, *dict.fromkeys(warnings)]
            if reference:
                _check_reference(baseline, reference)
            yield baseline
            return
    raise CompareError("\n".join(refusals))


def _outputs_on(baseline: Baseline) -> Callable[[Dataset], list[list[Array]]]:
    return lambda dataset: baseline.run(baseline.program, dataset).outputs


def _check_reference(baseline: Baseline, reference: Reference) -> None:
    baseline.progress("running the reference")
    try:
        baseline.expected(reference, baseline.dataset)
    except BackendError as error:
        raise CompareError(f"{reference.words} cannot be used: {baseline.placed(error, '<reference>')}") from None


def _setup(request: Request, program: Program, reference: Reference | None) -> Setup:
    """Raises `CompareError` unless there are files of weights for every scope."""
    files = [
        (scope, path)
        for scope, _, path in (
            entry.partition("=") if "=" in entry else ("", "", entry) for entry in request.parameters
        )
    ]
    if absent := next((path for _, path in files if not os.path.isfile(path)), None):
        raise CompareError(f"{printable(absent)}: there is no such file of weights")
    of_reference = reference.source.parameters if reference and isinstance(reference.source, Program) else {}
    if shared := next(
        (key for key, weight in of_reference.items() if program.parameters.get(key, weight) != weight), None
    ):
        advice = "give the reference's weights another scope, or give its outputs as the reference"
        raise CompareError(printable(f"the model and its reference have other types for '{shared[1]}'; {advice}"))
    parameters = program.parameters | of_reference
    if missing := sorted({scope for scope, _ in parameters} - {scope for scope, _ in files}):
        flag = f"--parameters={missing[0]}=FILE" if missing[0] else "--parameters=FILE"
        raise CompareError(f"its weights are in another file; give that with {printable(flag)}")
    return Setup(request.compile_flags, files, parameters, device_named(request.device))
