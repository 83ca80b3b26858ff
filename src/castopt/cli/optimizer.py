"""Runs the parser and the passes, and collects the dumps, timings and reports that the command line asks for."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from castopt.api import steps_of
from castopt.cli.settings import Settings
from castopt.cli.streams import Message, status_line
from castopt.diagnostics import Diagnostic, Source
from castopt.dialects import Dialects
from castopt.pipeline import Run, Step, StepResult
from castopt.report import text
from castopt.report.collect import Collector
from castopt.report.demotion import demotion_warnings
from castopt.report.remark import FileReport
from castopt.report.unknown import misread_diagnostics, unknown_neighbours
from castopt.syntax.blobs import Blobs
from castopt.syntax.foreign import parse_input
from castopt.syntax.parser import ParsedModule, parse_module
from castopt.syntax.printer import print_module

if TYPE_CHECKING:
    from castopt.comparison.request import Request
    from castopt.comparison.results.verdict import Verdict

Output = TypeVar("Output")


class Optimizer:
    """Optimizes the chunks of one file. It appends to the lists `messages` and `reports` that it is given."""

    def __init__(
        self, name: str, settings: Settings, is_alone: bool, messages: list[Message], reports: list[FileReport]
    ) -> None:
        self.measured: Verdict | None = None
        self._name, self._settings = name, settings
        self._is_alone = is_alone  # only the job of a single file may show its progress on the terminal
        self._messages, self._reports = messages, reports
        self._times: dict[str, float] = {}
        self._results: list[StepResult] = []

    def printed(self, module: ParsedModule) -> str:
        with self._timed("Output"):
            return print_module(module, self._settings.keep_layout, self._settings.local_scope)

    def run(
        self, chunk: Source, blobs: Blobs, render: Callable[[ParsedModule], Output], diagnostics: list[Diagnostic]
    ) -> Output | None:
        """Parse a chunk, run the passes and call `render`. Returns None if `--strict` refuses the chunk.

        Remarks are appended to `diagnostics`. Raises `InputError` for bad IR.
        """
        settings = self._settings
        with self._timed("Parser"):
            run = Run(parse_input(chunk, blobs, settings.dialects), rewrite_limit=settings.rewrite_limit)
        if settings.verify_roundtrip:
            _verify_round_trip(run.module, settings.dialects)
        if settings.strict and (errors := unknown_neighbours(run.module)):
            diagnostics += errors
            return None
        diagnostics += misread_diagnostics(run.module)
        collector = None
        if settings.explain or settings.summary or settings.reports:
            collector = Collector(run.module)
        if settings.compare:
            self._apply_measured(run, settings.compare)
        else:
            for step in settings.steps:
                self._apply(run, step)
                diagnostics += demotion_warnings(run, self._results[-1])
        diagnostics += _last_rewrite(run, settings.rewrite_limit)
        output = render(run.module)
        if collector:
            self._reports.append(collector.report(run))
            diagnostics += [remark.diagnostic() for remark in self._reports[-1].remarks if settings.explain]
        return output

    def _apply(self, run: Run, step: Step) -> None:
        settings, name = self._settings, step.pass_.name
        if settings.print_before:
            self._dump(f"Before {name}", run)
        with self._timed(name):
            self._results.append(result := run.apply(step))
        if result.changed if settings.print_changes else settings.print_after:
            self._dump(f"After {name}", run)

    def _apply_measured(self, run: Run, request: Request) -> None:
        from castopt.comparison.driver import run_measured

        steps_for = partial(steps_of, self._settings.passes, self._settings.disabled)
        with status_line(self._is_alone) as show:
            self.measured = run_measured(run, request, steps_for, partial(self._apply, run), show)
        self._messages += self.measured.messages(f"{self._name}: ")

    def _dump(self, when: str, run: Run) -> None:
        text = run.module.blobs.expand(print_module(run.module, local_scope=self._settings.local_scope))
        self._messages.append(f"// -----// IR Dump {when} //----- //\n{text}\n")

    @contextmanager
    def _timed(self, name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._times[name] = self._times.get(name, 0) + time.perf_counter() - started

    def add_instrumentation(self) -> None:
        if self._settings.statistics or self._settings.timing:
            self._messages += [text.statistics(self._results)] if self._settings.statistics else []
            self._messages += [text.timing(list(self._times.items()))] if self._settings.timing else []
        self._results.clear()


def _verify_round_trip(module: ParsedModule, dialects: Dialects) -> None:
    printed = print_module(module)
    again = parse_module(Source(f"{module.source.name} as printed", printed), module.blobs, dialects)
    if print_module(again) != printed:
        raise module.source.error(0, "printed and read again, this prints differently (--verify-roundtrip)")


def _last_rewrite(run: Run, limit: int | None) -> list[Diagnostic]:
    """A remark that names the last rewrite under `--rewrite-limit`, for a user who bisects by hand."""
    if limit is None or not run.history.rewrites:
        return []
    count, last = len(run.history.rewrites), run.history.rewrites[-1]
    which = "the last that --rewrite-limit allows" if count == limit else "the last that there is"
    return [run.module.source.diagnostic("remark", last.start, f"rewrite {count}, by {last.rule}, is {which}")]
