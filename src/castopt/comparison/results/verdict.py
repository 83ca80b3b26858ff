"""All that was measured of one file, as messages, as JSON and as part of a report."""

from __future__ import annotations

import math
from typing import NamedTuple

from castopt.comparison.results.comparison import Comparison, comparison_messages
from castopt.comparison.results.diagnosis import (
    Diagnosis,
    diagnosis_messages,
    failure_of,
    finding_diagnostics,
    has_failed,
)
from castopt.comparison.results.wording import (
    Message,
)
from castopt.diagnostics import Diagnostic, Location
from castopt.report.remark import FileReport, Neighbour

_ONLY_IN_PYTHON = ("text", "marked", "comparison", "is_repair", "what", "source_line", "cast")


class Verdict(NamedTuple):
    """All that was measured of one file."""

    comparison: Comparison | None = None
    diagnosis: Diagnosis | None = None
    marks: frozenset[int] = frozenset()  # the offsets of the ops that a repair marks

    @property
    def ok(self) -> bool:
        return all(found.ok for found in (self.comparison, self.diagnosis) if found)

    def messages(self, prefix: str = "") -> list[Message]:
        """`prefix` starts each heading and each complaint."""
        found = diagnosis_messages(self.diagnosis, prefix) if self.diagnosis else []
        return found + (comparison_messages(self.comparison, prefix) if self.comparison else [])

    def as_json(self) -> dict[str, object]:
        return {"comparison": _as_json(self.comparison), "diagnosis": _as_json(self.diagnosis)}

    def added_to(self, report: FileReport) -> FileReport:
        """Each fault is placed at the cast to blame, if there is one."""
        top, harm, findings = Location(report.path, 1, 1), [], []
        if self.comparison:
            cast = self.comparison.blame.cast if self.comparison.blame else None
            place, advice = (cast.location, f"; {cast.message}") if cast else (top, "")
            harm = [Diagnostic("error", fault.message + advice, place) for fault in self.comparison.faults]
        if self.diagnosis:
            findings = finding_diagnostics(self.diagnosis)
            if has_failed(self.diagnosis):
                findings.append(Diagnostic("error", failure_of(self.diagnosis), top))
        return report._replace(harm=tuple(harm), findings=tuple(findings))


def _as_json(value: object) -> object:
    """A result has the same fields as in Python, with a line and a column for its location."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, Diagnostic):
        return {"line": value.location.line, "column": value.location.column}
    if isinstance(value, Neighbour):
        return {"op": value[0], "line": value.location.line, "column": value.location.column}
    if not isinstance(value, list | tuple):
        return value
    if not (own := getattr(value, "_fields", ())):
        return [_as_json(item) for item in value]
    names = [name for name in (*own, "ok", "message") if name not in (*_ONLY_IN_PYTHON, "location")]
    fields = {name: _as_json(getattr(value, name)) for name in names if hasattr(value, name)}
    place = getattr(value, "location", None)
    return fields | ({"line": place.line, "column": place.column} if place else {})
