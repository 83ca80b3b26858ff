"""The work on one file, in this process or in another."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from castopt.api import steps_of
from castopt.artifact import as_text, is_artifact
from castopt.cli.chunks import SPLIT_MARKER, split_at
from castopt.cli.settings import Settings
from castopt.cli.streams import opened
from castopt.cli.terminal import Message, status_line
from castopt.diagnostics import CompareError, Diagnostic, InputError, Location, Source, printable
from castopt.dialects import Dialects
from castopt.files import replacing
from castopt.ir.form import Edit, edited
from castopt.pipeline import Run, Step, StepResult
from castopt.report.remark import FileReport, merge
from castopt.syntax.blobs import Blobs, read_source
from castopt.syntax.parser import ParsedModule, parse_module
from castopt.syntax.printer import print_module

if TYPE_CHECKING:
    from castopt.comparison.facts import Comparison, Request

Output = TypeVar("Output")


class Job:
    def __init__(self, path: str, settings: Settings, is_alone: bool = False) -> None:
        self.name = "<stdin>" if path == "-" else path
        self.messages: list[Message] = []  # for stderr
        self.failed = False
        self.changed = False
        self.is_counted = False  # whether the report has the casts of the whole file
        self.diff = b""
        self.reports: list[FileReport] = []
        self.comparison: Comparison | None = None
        self._path, self._settings = path, settings
        self._is_alone = is_alone  # and so may use the terminal
        self._has_refused_chunks = False
        self._times: dict[str, float] = {}
        self._results: list[StepResult] = []

    def run(self, write: Callable[[Iterable[bytes]], None] | None = None) -> Job:
        """Print the IR with `write`, unless the settings say where it goes."""
        place = self.name
        try:
            with opened(self._path) as file:
                if self._settings.edits_text and is_artifact(file):
                    raise Source(self.name, "").error(0, "a portable artifact has no text to edit; write text with -o")
                source, blobs = read_source(as_text(file, self.name), self.name)
                text = self._process(source, blobs)
                self.is_counted = not self._has_refused_chunks
                place = self._path if self._settings.in_place else self._settings.output or "<stdout>"
                if not self.is_harmed:
                    self._deliver(text, blobs, write)
        except InputError as error:
            self._fail([error.diagnostic])
        except CompareError as error:
            self._fail_whole(f"{printable(self.name)}: {error}")
        except BrokenPipeError:
            raise
        except OSError as error:
            self._fail_whole(f"{place}: {error.strerror or error}")
        except MemoryError:
            self._fail_whole(f"{place}: out of memory")
        except Exception as error:  # a fault of castopt's in one file must not stop the others
            self._fail_whole(f"{place}: internal error: {error!r}")
        self._add_instrumentation()
        self._results.clear()
        return self

    def _fail(self, errors: list[Diagnostic]) -> None:
        self.failed |= bool(errors)
        self.messages += errors
        self.reports.append(FileReport(self.name, [], [], [], errors))

    def _fail_whole(self, message: str) -> None:
        self.failed = True
        self.messages.append(f"castopt: error: {message}\n")
        self.reports.append(
            FileReport(self.name, [], [], [], [Diagnostic("error", message, Location(self.name, 1, 1))])
        )

    @property
    def is_harmed(self) -> bool:
        return self.comparison is not None and not self.comparison.ok

    @property
    def report(self) -> FileReport:
        return merge(self.name, self.reports)

    def _process(self, source: Source, blobs: Blobs) -> str:
        settings = self._settings
        chunks, markers = split_at(source, settings.split_marker)
        if not settings.edits_files:
            texts = [self._optimized(chunk, blobs, self._printed) or "" for chunk in chunks]
            joints = markers if settings.keep_layout else [f"{SPLIT_MARKER}\n"] * len(markers)
            return "".join(text + joint for text, joint in zip(texts, [*joints, ""], strict=True))
        edits: list[Edit] = []
        offset = 0
        for chunk, marker in zip(chunks, [*markers, ""], strict=True):
            own = self._optimized(chunk, blobs, _edits_of) or []
            edits += [(start + offset, end + offset, new) for start, end, new in own]
            offset += len(chunk.text) + len(marker)
        self.changed = bool(edits)
        if settings.diff:
            from castopt.report.diff import patch_path, unified_diff

            return unified_diff(self.name if self._path == "-" else patch_path(self._path), source.text, edits)
        return edited(source.text, edits)

    def _deliver(self, text: str, blobs: Blobs, write: Callable[[Iterable[bytes]], None] | None) -> None:
        settings = self._settings
        target = self._path if settings.in_place and self.changed else settings.output
        if settings.diff:
            self.diff = b"".join(blobs.encode(text))
        elif target and target != "-":
            if not self.failed:
                with replacing(target) as file:
                    file.writelines(blobs.encode(text))
        elif write and not settings.edits_files:
            write(blobs.encode(text))

    def _printed(self, module: ParsedModule) -> str:
        with self._timed("Output"):
            return print_module(module, self._settings.keep_layout, self._settings.local_scope)

    def _optimized(self, chunk: Source, blobs: Blobs, render: Callable[[ParsedModule], Output]) -> Output | None:
        """None for a chunk that is refused."""
        diagnostics: list[Diagnostic] = []
        try:
            output = self._run_steps(chunk, blobs, render, diagnostics)
        except InputError as error:
            output, diagnostics = None, [error.diagnostic]
        self._has_refused_chunks |= output is None
        if self._settings.verify_diagnostics:
            from castopt.report.expectations import mismatches

            diagnostics = mismatches(
                chunk, diagnostics, only_expected=self._settings.verify_diagnostics == "only-expected"
            )
        self.messages += [diagnostic for diagnostic in diagnostics if diagnostic.severity != "error"]
        self._fail([diagnostic for diagnostic in diagnostics if diagnostic.severity == "error"])
        return output

    def _run_steps(
        self, chunk: Source, blobs: Blobs, render: Callable[[ParsedModule], Output], diagnostics: list[Diagnostic]
    ) -> Output | None:
        settings = self._settings
        with self._timed("Parser"):
            run = Run(parse_module(chunk, blobs, settings.dialects), rewrite_limit=settings.rewrite_limit)
        if settings.verify_roundtrip:
            _verify_round_trip(run.module, settings.dialects)
        if settings.strict:
            from castopt.report.collect import unknown_neighbours

            if errors := unknown_neighbours(run.module):
                diagnostics += errors
                return None
        diagnostics += run.module.misread_remarks()
        collector = None
        if settings.explain or settings.summary or settings.reports:
            from castopt.report.collect import Collector

            collector = Collector(run.module, explains=settings.explain or bool(settings.reports))
        if settings.compare:
            self._apply_and_compare(run, settings.compare)
        else:
            self._apply(run, settings.steps)
        diagnostics += _last_rewrite(run, settings.rewrite_limit)
        output = render(run.module)
        if collector:
            self.reports.append(collector.report(run))
            diagnostics += [remark.diagnostic() for remark in self.reports[-1].remarks if settings.explain]
        return output

    def _apply(self, run: Run, steps: list[Step]) -> None:
        settings = self._settings
        for step in steps:
            name = step.pass_.name
            if settings.print_before:
                self._dump(f"Before {name}", run)
            with self._timed(name):
                self._results.append(result := run.apply(step))
            if result.changed if settings.print_changes else settings.print_after:
                self._dump(f"After {name}", run)

    def _apply_and_compare(self, run: Run, request: Request) -> None:
        from castopt.comparison import describe
        from castopt.comparison.baseline import open_baseline
        from castopt.comparison.verdict import compare_run

        settings = self._settings
        with (
            status_line(self._is_alone) as show,
            open_baseline(run.module, settings.dialects, request, show) as baseline,
        ):
            show("optimising")
            self._apply(run, steps_of(settings.passes, settings.disabled, baseline.backend.target))
            self.comparison = compare_run(baseline, run, request.tolerance, show)
        self.messages += describe.messages(self.comparison, f"{self.name}: ")

    def _dump(self, when: str, run: Run) -> None:
        text = run.module.blobs.expand(print_module(run.module, local_scope=self._settings.local_scope))
        self.messages.append(f"// -----// IR Dump {when} //----- //\n{text}\n")

    @contextmanager
    def _timed(self, name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._times[name] = self._times.get(name, 0) + time.perf_counter() - started

    def _add_instrumentation(self) -> None:
        if self._settings.statistics or self._settings.timing:
            from castopt.report import text

            self.messages += [text.statistics(self._results)] if self._settings.statistics else []
            self.messages += [text.timing(list(self._times.items()))] if self._settings.timing else []


def _verify_round_trip(module: ParsedModule, dialects: Dialects) -> None:
    printed = print_module(module)
    again = parse_module(Source(f"{module.source.name} as printed", printed), module.blobs, dialects)
    if print_module(again) != printed:
        raise module.source.error(0, "printed and read again, this prints differently (--verify-roundtrip)")


def _last_rewrite(run: Run, limit: int | None) -> list[Diagnostic]:
    """What someone who bisects by hand needs to know."""
    if limit is None or not run.history.rewrites:
        return []
    count, last = len(run.history.rewrites), run.history.rewrites[-1]
    which = "the last that --rewrite-limit allows" if count == limit else "the last that there is"
    return [run.module.source.diagnostic("remark", last.start, f"rewrite {count}, by {last.rule}, is {which}")]


def _edits_of(module: ParsedModule) -> list[Edit]:
    from castopt.syntax.layout import layout_edits

    return layout_edits(module) if module.edit_count else []
