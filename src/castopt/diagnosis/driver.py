"""Takes a module through the passes while a back end watches: the one way for the command and the API."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from castopt.comparison import result as comparisons
from castopt.comparison.baseline import Progress, open_baseline, silent
from castopt.comparison.facts import Request
from castopt.comparison.result import Comparison
from castopt.comparison.verdict import compare_run
from castopt.diagnosis import result as diagnoses
from castopt.diagnosis.budget import diagnose
from castopt.diagnosis.marks import mark
from castopt.diagnosis.result import Diagnosis
from castopt.diagnosis.trials import promotion
from castopt.diagnostics import Diagnostic
from castopt.pipeline import Run, Step
from castopt.report.remark import FileReport


class Measured(NamedTuple):
    comparison: Comparison | None = None
    diagnosis: Diagnosis | None = None
    marks: frozenset[int] = frozenset()  # the offsets of the ops that a repair marks

    @property
    def ok(self) -> bool:
        return all(found.ok for found in (self.comparison, self.diagnosis) if found)

    def messages(self, prefix: str) -> list[Diagnostic | str]:
        return [
            *(diagnoses.messages(self.diagnosis, prefix) if self.diagnosis else ()),
            *(comparisons.messages(self.comparison, prefix) if self.comparison else ()),
        ]

    def as_json(self) -> dict[str, object]:
        return {
            "comparison": self.comparison and comparisons.as_json(self.comparison),
            "diagnosis": self.diagnosis and diagnoses.as_json(self.diagnosis),
        }

    def added_to(self, report: FileReport) -> FileReport:
        return report._replace(
            harm=comparisons.harm(self.comparison, report.path) if self.comparison else (),
            findings=diagnoses.diagnostics(self.diagnosis, report.path) if self.diagnosis else (),
        )


def run_measured(
    run: Run,
    request: Request,
    steps_for: Callable[[str], list[Step]],
    apply: Callable[[Step], object],
    progress: Progress = silent,
) -> Measured:
    """`steps_for` gives the passes for a target, and `apply` runs one on `run`, which no pass has changed yet."""
    with open_baseline(run.module, run.module.forms.dialects, request, progress) as baseline:
        steps, measured = steps_for(baseline.backend.target), Measured()
        if request.task != "compare":
            measured = Measured(None, *diagnose(baseline, run.module, steps, request, progress))
        if not measured.ok:
            return measured
        mark(run.module, measured.marks)
        if request.task == "mark":
            return measured
        progress("optimising")
        for step in (*steps, *(promotion(baseline.backend.target) if measured.marks else ())):
            apply(step)
        if measured.diagnosis and not run.module.edit_count:
            return measured
        return measured._replace(comparison=compare_run(baseline, run, request.tolerance, progress))
