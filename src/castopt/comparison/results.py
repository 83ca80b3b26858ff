"""What a comparison and a diagnosis find, and how that reads at a terminal and in reports."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from castopt.diagnostics import Diagnostic, Location, printable
from castopt.report.remark import FileReport, Neighbour
from castopt.report.text import table

Message = Diagnostic | str  # a piece of text ends its line

_HEADINGS = ("", "type", "max change", "max relative", "new NaN", "new inf", "error before", "error after")
_MOST_FINDINGS_SHOWN, _MOST_CHOSEN_SHOWN, _MOST_NAMES_SHOWN, _MOST_PLACES_SHOWN = 10, 20, 50, 3
_ONLY_IN_PYTHON = ("text", "marked", "comparison", "is_repair", "what", "source_line", "cast")


class OutputChange(NamedTuple):
    """How one result changed. Errors are None without a reference."""

    name: str
    type: str
    elements: int
    changed: int  # elements whose bits differ
    largest_absolute: float
    largest_relative: float
    new_nans: int
    new_infinities: int
    error_before: float | None
    error_after: float | None


class Cost(NamedTuple):
    """The time of a call, and bytes. None where the back end does not tell."""

    seconds: float | None = None
    size: int | None = None
    memory: int | None = None


class Fault(NamedTuple):
    kind: str  # fails, shape, not-finite, error or bits
    message: str
    output: str | None = None  # its name; None for all together
    growth: float = 0.0  # of the error


class Blame(NamedTuple):
    """The rewrite with which the program first shows a fault."""

    number: int  # from 1, as --rewrite-limit counts
    rule: str
    cast: Diagnostic  # the one that the rule was applied to, with how to keep it
    other_casts: tuple[Diagnostic, ...]  # that the rewrite removed with it
    disable: tuple[str, ...]  # rules without which there is no fault; none if that was tried in vain

    @property
    def location(self) -> Location:
        return self.cast.location


class Comparison(NamedTuple):
    """A program before and after the passes, on one back end."""

    backend: str
    entry: str
    inputs: str  # where they came from
    rewrites: int
    outputs: list[OutputChange]
    error_before: float | None  # the largest of the outputs'
    error_after: float | None
    before: Cost
    after: Cost
    faults: list[Fault]
    blame: Blame | None
    warnings: list[str]  # of costs that grew, and of limits to what the comparison shows
    text: str = ""  # the new program; only `castopt.compare` fills it in
    reference: str | None = None  # what errors are measured against, in words
    reference_seconds: float | None = None
    device: str = "cpu"
    max_error: float | None = None  # the budget, if the passes demote the model

    @property
    def ok(self) -> bool:
        return not self.faults

    def __str__(self) -> str:
        return _as_text(Verdict(self).messages())


class Finding(NamedTuple):
    """An op at which a fault begins."""

    kind: str
    op: str
    location: Location
    what: str  # happens there
    origin: str | None  # the file and line that the op was exported from
    wide_ops: tuple[Neighbour, ...]  # that must be in f32 to fix it
    error_if_wide: float | None  # with only those in f32; None if that was not measured
    obstacle: str | None  # why it cannot be promoted
    source_line: str = ""
    names: tuple[str, ...] = ()  # the ONNX node, the JAX name stacks or the PyTorch modules that the op belongs to

    @property
    def message(self) -> str:
        inside = f" in {_listed(self.names, 1)}" if self.names else ""
        text = f"'{self.op}'{inside}{f' from {self.origin}' if self.origin else ''} {self.what}"
        if self.obstacle:
            return f"{text}; it cannot be promoted: {self.obstacle}"
        if self.error_if_wide is None:
            return text
        is_enough = math.isfinite(self.error_if_wide)
        outcome = f"the error would be {figure(self.error_if_wide)}" if is_enough else "other faults would remain"
        return f"{text}; with {counted(len(self.wide_ops), 'op')} here in f32 {outcome}"

    def diagnostic(self, severity: str) -> Diagnostic:
        return Diagnostic(severity, self.message, self.location, self.source_line)


class KeptWide(NamedTuple):
    """An op or a weight that demotion leaves as it was."""

    op: str
    location: Location
    names: tuple[str, ...]  # as in a `Finding`
    code: str  # a reason code, or the kind of a finding
    reason: str


class Diagnosis(NamedTuple):
    """A model against its budget. An error is infinite if an output is NaN or infinite."""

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
    comparison: Comparison | None = None  # of the input with the new program; only the API fills in this and the texts
    text: str = ""  # the new program
    marked: str = ""  # the input with `castopt.wide` on the `wide_ops`
    reference: str = ""  # what errors are measured against, in words
    overflows: int = 0  # ops whose values in the f32 run do not fit their type
    seconds: float | None = None  # of a call; None if a comparison follows, which has the times
    reference_seconds: float | None = None
    integers_differing: float = 0.0  # the largest share of an output of integers or booleans
    wide_names: Sequence[str] = ()  # the nodes, name stacks or modules that the `wide_ops` belong to
    unnamed_ops: int = 0  # how many of the `wide_ops` have no name, so that `wide_names` leaves them out
    device: str = "cpu"
    # If the passes demote the model, `error` is that of the plain demotion, and these describe the one that was chosen.
    demoted_to: str | None = None
    kept_wide: Sequence[KeptWide] = ()  # the `wide_ops` first
    weight_bytes: tuple[int, int] | None = None  # before and after

    @property
    def is_healthy(self) -> bool:
        return self.error <= self.max_error and not self.overflows

    @property
    def ok(self) -> bool:
        """Whether the model is healthy; for a repair, whether it is now."""
        is_sound = self.is_healthy or (self.is_repair and bool(self.wide_ops))
        if self.demoted_to and self.is_repair:
            is_sound = self.error_if_wide <= self.max_error
        return is_sound and (self.comparison is None or self.comparison.ok)

    def __str__(self) -> str:
        return _as_text(Verdict(self.comparison, self).messages())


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
        found = _diagnosis_messages(self.diagnosis, prefix) if self.diagnosis else []
        return found + (_comparison_messages(self.comparison, prefix) if self.comparison else [])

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
            findings = _findings(self.diagnosis)
            if _has_failed(self.diagnosis):
                findings.append(Diagnostic("error", _failure(self.diagnosis), top))
        return report._replace(harm=tuple(harm), findings=tuple(findings))


def figure(number: float) -> str:
    """`1.4e5`"""
    digits, exponent = f"{number:.1e}".split("e")
    return f"{digits}e{int(exponent)}" if number else "0"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _listed(names: Sequence[str], most: int) -> str:
    shown = ", ".join(name or "the model's own forward" for name in names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def _as_text(messages: Sequence[Message]) -> str:
    return "\n".join(str(message).rstrip("\n") for message in messages)


def _lines(prefix: str, *texts: str) -> list[Message]:
    return [f"{printable(prefix + text)}\n" for text in texts]


def _heading(found: Comparison | Diagnosis) -> str:
    device = "" if found.device == "cpu" else f" ({found.device})"
    return f"@{found.entry} on {found.backend}{device}, {found.inputs}"


def _comparison_messages(comparison: Comparison, prefix: str) -> list[Message]:
    lines = _lines(prefix, f"{_heading(comparison)}, {counted(comparison.rewrites, 'rewrite')}:")
    if comparison.outputs:
        total = ("largest", "", "", "", "", "", _cell(comparison.error_before), _cell(comparison.error_after))
        lines.append(table([_HEADINGS, *map(_row, comparison.outputs), *[total][: len(comparison.outputs) - 1]]))
        lines += _lines("  ", f"errors are against {comparison.reference}") if comparison.reference else []
    spellings: dict[str, Callable[[float], str]] = {"time": _seconds, "size": _bytes, "memory": _bytes}
    for (name, spell), old, new in zip(spellings.items(), comparison.before, comparison.after):
        seconds = comparison.reference_seconds if name == "time" else None
        beside = f"; the reference takes {spell(seconds)}" if seconds else ""
        lines += _lines("  ", f"{name:7}{spell(old)} -> {spell(new)} ({new / old:.2f}x){beside}") if old and new else []
    lines += _lines(f"{prefix}warning: ", *comparison.warnings)
    lines += _lines(f"{prefix}error: ", *(fault.message for fault in comparison.faults))
    if comparison.blame:
        return [*lines, comparison.blame.cast, *comparison.blame.other_casts]
    if comparison.max_error is not None:
        budget = f"the budget of {figure(comparison.max_error)}"
        if not comparison.ok:
            return lines + _lines(prefix, f"note: --repair leaves wide the ops that {budget} needs")
        if (comparison.error_after or 0) <= comparison.max_error:
            return lines + _lines("  ", f"the error is within {budget}")
    if not comparison.ok:
        return lines + _lines(prefix, "note: no cast is to blame: the fault is there with --rewrite-limit=0")
    is_same = not any(output.changed for output in comparison.outputs)
    return lines + _lines("  ", "every bit is the same" if is_same else "the outputs are no worse")


def _row(output: OutputChange) -> tuple[str, ...]:
    changes = _cell(output.largest_absolute), _cell(output.largest_relative)
    counts = f"{output.new_nans:,}", f"{output.new_infinities:,}"
    return output.name, printable(output.type), *changes, *counts, _cell(output.error_before), _cell(output.error_after)


def _cell(value: float | None) -> str:
    return "-" if value is None else f"{value:.2e}" if value else "0"


def _seconds(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def _bytes(count: float) -> str:
    return f"{count:,} bytes"


def _diagnosis_messages(diagnosis: Diagnosis, prefix: str) -> list[Message]:
    times = f", {_seconds(diagnosis.seconds)} a call" if diagnosis.seconds else ""
    times += f" (the reference takes {_seconds(diagnosis.reference_seconds)})" if diagnosis.reference_seconds else ""
    demoted = f"after a plain demotion to {diagnosis.demoted_to}, " if diagnosis.demoted_to else ""
    lines = _lines(prefix, f"{_heading(diagnosis)}{times}: {demoted}{_state(diagnosis)}")
    if diagnosis.demoted_to and diagnosis.is_repair and diagnosis.ok:
        return lines + _lines(f"{prefix}warning: ", *diagnosis.warnings) + _demotion_messages(diagnosis, prefix)
    lines += _findings(diagnosis)[:_MOST_FINDINGS_SHOWN]
    lines += _lines(f"{prefix}warning: ", *diagnosis.warnings)
    if (hidden := len(diagnosis.findings) - _MOST_FINDINGS_SHOWN) > 0:
        lines += _lines(prefix, f"note: and {hidden} more, which --report lists")
    if diagnosis.wide_names:
        rest = f"; also {counted(diagnosis.unnamed_ops, 'op')} with no name" if diagnosis.unnamed_ops else ""
        lines += _lines(prefix, f"keep in f32: {_listed(diagnosis.wide_names, _MOST_NAMES_SHOWN)}{rest}")
    if diagnosis.wide_ops:
        share = f"{len(diagnosis.wide_ops):,} of {counted(diagnosis.candidates, 'narrow op')}"
        advice = "" if diagnosis.is_repair else "; --repair does that"
        may_differ = diagnosis.integers_differing and not diagnosis.error_if_wide
        outcome = "within the budget" if may_differ else figure(diagnosis.error_if_wide)
        lines += _lines(prefix, f"with {share} in f32 the error is {outcome}{advice}")
    elif _has_failed(diagnosis):
        lines += _lines(prefix, f"error: {_failure(diagnosis)}")
    return lines


def _demotion_messages(diagnosis: Diagnosis, prefix: str) -> list[Message]:
    """The first ops that the samples keep wide get a line each. The others share a line for each reason."""
    chosen, groups = len(diagnosis.wide_ops), dict[tuple[str, str], list[KeptWide]]()
    alone = diagnosis.kept_wide[: min(chosen, _MOST_CHOSEN_SHOWN)]
    for kept in diagnosis.kept_wide[len(alone) :]:
        groups.setdefault((kept.op, kept.reason), []).append(kept)
    lines = _lines(prefix, "these stay wide:") if diagnosis.kept_wide else []
    for group in (*([kept] for kept in alone), *groups.values()):
        places = list(dict.fromkeys(_listed(kept.names, 1) or f"line {kept.location.line}" for kept in group))
        count = f"{len(group):,} x " if len(group) > 1 else ""
        lines += _lines("  ", f"{count}'{group[0].op}' in {_listed(places, _MOST_PLACES_SHOWN)}: {group[0].reason}")
    share = f"{chosen:,} of {counted(diagnosis.candidates, 'op')} wide for the samples"
    lines += _lines(prefix, f"with {share}, the error is {figure(diagnosis.error_if_wide)}")
    before, after = diagnosis.weight_bytes or (0, 0)
    return lines + (
        _lines("  ", f"weights {_bytes(before)} -> {_bytes(after)} ({after / before:.2f}x)") if before else []
    )


def _has_failed(diagnosis: Diagnosis) -> bool:
    """Whether no choice of ops is enough."""
    if diagnosis.demoted_to and diagnosis.is_repair:
        return diagnosis.error_if_wide > diagnosis.max_error
    return not (diagnosis.is_healthy or diagnosis.wide_ops)


def _findings(diagnosis: Diagnosis) -> list[Diagnostic]:
    return [finding.diagnostic("remark" if diagnosis.ok else "warning") for finding in diagnosis.findings]


def _state(diagnosis: Diagnosis) -> str:
    if diagnosis.not_finite:
        broken = f"the outputs are NaN or infinite in {counted(diagnosis.not_finite, 'element')}"
        return f"{broken}; errors are against {diagnosis.reference}"
    share, budget = diagnosis.integers_differing, figure(diagnosis.max_error)
    facts = [f"{round(100 * share, 1) or 'under 0.1'}% of an integer output differs"] if share else []
    if diagnosis.error or not share:
        facts.append(f"the error is {figure(diagnosis.error)}")
    error = f"against {diagnosis.reference}, {' and '.join(facts)}"
    if diagnosis.error > diagnosis.max_error:
        return f"{error}, past the budget of {budget}"
    if diagnosis.overflows:
        return f"{error}, but values overflow in {counted(diagnosis.overflows, 'op')}, which this run did not show"
    return (
        f"{error}, within the budget of {budget}"
        if diagnosis.error or not share
        else f"{error}, which near ties explain"
    )


def _failure(diagnosis: Diagnosis) -> str:
    least = diagnosis.error_if_wide
    if diagnosis.demoted_to:
        best = f"the least error found is {figure(least)}" if math.isfinite(least) else "none gives values that fit"
        return f"no demotion to {diagnosis.demoted_to} is within the budget of {figure(diagnosis.max_error)}: {best}"
    outcome = "an output is still not finite" if math.isinf(least) else f"the error is {figure(least)}"
    return (
        f"no choice of ops in f32 is enough: at best {'a value overflows' if least <= diagnosis.max_error else outcome}"
    )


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
