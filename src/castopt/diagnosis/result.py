"""The result of a diagnosis, and how it reads at a terminal and in the JSON report."""

from __future__ import annotations

import math
from typing import NamedTuple

from castopt.comparison.result import Comparison
from castopt.diagnosis.symptoms import figure
from castopt.diagnostics import Diagnostic, Location, printable
from castopt.report.remark import Neighbour

_MOST_SHOWN = 10


class Finding(NamedTuple):
    """An op at which a fault begins."""

    kind: str
    op: str
    location: Location
    what: str  # happens there
    origin: str | None  # the file and line that the op was exported from
    wide_ops: tuple[Neighbour, ...]  # that must be in f32 to mend it
    error_if_wide: float | None  # with only those in f32; None if that was not measured
    obstacle: str | None  # why it cannot be promoted
    source_line: str = ""

    @property
    def message(self) -> str:
        text = f"'{self.op}'{f' from {self.origin}' if self.origin else ''} {self.what}"
        if self.obstacle:
            return f"{text}; it cannot be promoted: {self.obstacle}"
        if self.error_if_wide is None:
            return text
        is_alone = math.isfinite(self.error_if_wide)
        outcome = f"the error would be {_error(self.error_if_wide)}" if is_alone else "other faults would remain"
        return f"{text}; with {_counted(len(self.wide_ops))} here in f32 {outcome}"

    def diagnostic(self, severity: str) -> Diagnostic:
        return Diagnostic(severity, self.message, self.location, self.source_line)


class Diagnosis(NamedTuple):
    """A model against its budget. An error is infinite if an output is NaN or infinite, and is not so in f32."""

    backend: str
    entry: str
    inputs: str  # where they came from
    max_error: float
    error: float
    not_finite: int  # elements of the outputs
    error_if_wide: float  # with the `wide_ops` in f32; the least that was reached, if no choice is enough
    wide_ops: list[Neighbour]  # none if no choice is enough
    candidates: int  # the ops that compute in 16 bits, or round to that
    findings: list[Finding]  # worst first
    trials: int
    warnings: list[str]
    is_repair: bool
    comparison: Comparison | None = None  # of the input with the new program; only the API fills in this and the rest
    text: str = ""  # the new program
    marked: str = ""  # the input with `castopt.wide` on the `wide_ops`

    @property
    def is_healthy(self) -> bool:
        return self.error <= self.max_error

    @property
    def ok(self) -> bool:
        """Whether the model is within its budget; for a repair, whether it is now."""
        is_within = (self.error_if_wide if self.is_repair else self.error) <= self.max_error
        return is_within and (self.comparison is None or self.comparison.ok)

    def __str__(self) -> str:
        return "\n".join(str(message).rstrip("\n") for message in (*messages(self), self.comparison) if message)


def messages(diagnosis: Diagnosis, prefix: str = "") -> list[Diagnostic | str]:
    """Each piece of text ends its line, and starts with `prefix`."""
    heading = f"@{diagnosis.entry} on {diagnosis.backend}, {diagnosis.inputs}"
    lines: list[Diagnostic | str] = [f"{printable(f'{prefix}{heading}: {_state(diagnosis)}')}\n"]
    lines += [finding.diagnostic(_severity(diagnosis)) for finding in diagnosis.findings[:_MOST_SHOWN]]
    endings = [f"warning: {warning}" for warning in diagnosis.warnings]
    if (hidden := len(diagnosis.findings) - _MOST_SHOWN) > 0:
        endings.append(f"note: and {hidden} more, which --report lists")
    if not diagnosis.is_healthy:
        endings.append(_conclusion(diagnosis))
    return lines + [f"{printable(prefix + ending)}\n" for ending in endings]


def diagnostics(diagnosis: Diagnosis, path: str) -> tuple[Diagnostic, ...]:
    """Each finding, and an error if there is no repair."""
    found = [finding.diagnostic(_severity(diagnosis)) for finding in diagnosis.findings]
    if diagnosis.error_if_wide > diagnosis.max_error:
        found.append(Diagnostic("error", _conclusion(diagnosis).removeprefix("error: "), Location(path, 1, 1)))
    return tuple(found)


def _severity(diagnosis: Diagnosis) -> str:
    return "remark" if diagnosis.ok else "warning"


def _conclusion(diagnosis: Diagnosis) -> str:
    outcome = _outcome(diagnosis.error_if_wide)
    if diagnosis.error_if_wide > diagnosis.max_error:
        return f"error: no choice of ops in f32 is enough: at best {outcome}"
    share = f"{len(diagnosis.wide_ops):,} of {_counted(diagnosis.candidates, 'narrow op')}"
    return f"with {share} in f32 {outcome}{'' if diagnosis.is_repair else '; --repair does that'}"


def _state(diagnosis: Diagnosis) -> str:
    if diagnosis.not_finite:
        return f"the outputs are NaN or infinite in {_counted(diagnosis.not_finite, 'element')}, and are not so in f32"
    side = "within" if diagnosis.is_healthy else "past"
    return f"{_outcome(diagnosis.error)}, {side} the budget of {figure(diagnosis.max_error)}"


def _outcome(error: float) -> str:
    return "an output is still not finite" if math.isinf(error) else f"the error is {_error(error)}"


def _error(error: float) -> str:
    return figure(error) if error else "0"


def _counted(count: int, noun: str = "op") -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def as_json(diagnosis: Diagnosis) -> dict[str, object]:
    plain = ("ok", "backend", "entry", "inputs", "max_error", "not_finite", "candidates", "trials", "warnings")
    return {
        **{name: getattr(diagnosis, name) for name in plain},
        "error": _number(diagnosis.error),
        "error_if_wide": _number(diagnosis.error_if_wide),
        "wide_ops": [_place(*op) for op in diagnosis.wide_ops],
        "findings": [
            {
                **_place(finding.op, finding.location),
                **{name: getattr(finding, name) for name in ("kind", "message", "origin", "obstacle")},
                "wide_ops": [_place(*op) for op in finding.wide_ops],
                "error_if_wide": _number(finding.error_if_wide),
            }
            for finding in diagnosis.findings
        ],
    }


def _place(op: str, location: Location) -> dict[str, object]:
    return {"op": op, "line": location.line, "column": location.column}


def _number(error: float | None) -> float | None:
    """JSON has no infinity."""
    return None if error is None or math.isinf(error) else error
