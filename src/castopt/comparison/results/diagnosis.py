"""A model against its budget, with the ops to blame, and the lines that say so."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from castopt.comparison.results.comparison import Comparison
from castopt.comparison.results.wording import (
    Message,
    as_text,
    byte_count,
    counted,
    duration,
    figure,
    heading,
    lines_of,
    listed,
)
from castopt.diagnostics import Diagnostic, Location
from castopt.report.remark import Neighbour

_MOST_FINDINGS_SHOWN, _MOST_CHOSEN_SHOWN, _MOST_NAMES_SHOWN, _MOST_PLACES_SHOWN = 10, 20, 50, 3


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
        inside = f" in {listed(self.names, 1)}" if self.names else ""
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
        return as_text(diagnosis_messages(self, "")) + (f"\n{self.comparison}" if self.comparison else "")


def diagnosis_messages(diagnosis: Diagnosis, prefix: str) -> list[Message]:
    times = f", {duration(diagnosis.seconds)} a call" if diagnosis.seconds else ""
    times += f" (the reference takes {duration(diagnosis.reference_seconds)})" if diagnosis.reference_seconds else ""
    demoted = f"after a plain demotion to {diagnosis.demoted_to}, " if diagnosis.demoted_to else ""
    subject = heading(diagnosis.entry, diagnosis.backend, diagnosis.device, diagnosis.inputs)
    lines = lines_of(prefix, f"{subject}{times}: {demoted}{_state(diagnosis)}")
    if diagnosis.demoted_to and diagnosis.is_repair and diagnosis.ok:
        return lines + lines_of(f"{prefix}warning: ", *diagnosis.warnings) + _demotion_messages(diagnosis, prefix)
    lines += finding_diagnostics(diagnosis)[:_MOST_FINDINGS_SHOWN]
    lines += lines_of(f"{prefix}warning: ", *diagnosis.warnings)
    if (hidden := len(diagnosis.findings) - _MOST_FINDINGS_SHOWN) > 0:
        lines += lines_of(prefix, f"note: and {hidden} more, which --report lists")
    if diagnosis.wide_names:
        rest = f"; also {counted(diagnosis.unnamed_ops, 'op')} with no name" if diagnosis.unnamed_ops else ""
        lines += lines_of(prefix, f"keep in f32: {listed(diagnosis.wide_names, _MOST_NAMES_SHOWN)}{rest}")
    if diagnosis.wide_ops:
        share = f"{len(diagnosis.wide_ops):,} of {counted(diagnosis.candidates, 'narrow op')}"
        advice = "" if diagnosis.is_repair else "; --repair does that"
        may_differ = diagnosis.integers_differing and not diagnosis.error_if_wide
        outcome = "within the budget" if may_differ else figure(diagnosis.error_if_wide)
        lines += lines_of(prefix, f"with {share} in f32 the error is {outcome}{advice}")
    elif has_failed(diagnosis):
        lines += lines_of(prefix, f"error: {failure_of(diagnosis)}")
    return lines


def _demotion_messages(diagnosis: Diagnosis, prefix: str) -> list[Message]:
    """The first ops that the samples keep wide get a line each. The others share a line for each reason."""
    chosen, groups = len(diagnosis.wide_ops), dict[tuple[str, str], list[KeptWide]]()
    alone = diagnosis.kept_wide[: min(chosen, _MOST_CHOSEN_SHOWN)]
    for kept in diagnosis.kept_wide[len(alone) :]:
        groups.setdefault((kept.op, kept.reason), []).append(kept)
    lines = lines_of(prefix, "these stay wide:") if diagnosis.kept_wide else []
    for group in (*([kept] for kept in alone), *groups.values()):
        places = list(dict.fromkeys(listed(kept.names, 1) or f"line {kept.location.line}" for kept in group))
        count = f"{len(group):,} x " if len(group) > 1 else ""
        lines += lines_of("  ", f"{count}'{group[0].op}' in {listed(places, _MOST_PLACES_SHOWN)}: {group[0].reason}")
    share = f"{chosen:,} of {counted(diagnosis.candidates, 'op')} wide for the samples"
    lines += lines_of(prefix, f"with {share}, the error is {figure(diagnosis.error_if_wide)}")
    before, after = diagnosis.weight_bytes or (0, 0)
    return lines + (
        lines_of("  ", f"weights {byte_count(before)} -> {byte_count(after)} ({after / before:.2f}x)") if before else []
    )


def has_failed(diagnosis: Diagnosis) -> bool:
    """Whether no choice of ops is enough."""
    if diagnosis.demoted_to and diagnosis.is_repair:
        return diagnosis.error_if_wide > diagnosis.max_error
    return not (diagnosis.is_healthy or diagnosis.wide_ops)


def finding_diagnostics(diagnosis: Diagnosis) -> list[Diagnostic]:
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


def failure_of(diagnosis: Diagnosis) -> str:
    least = diagnosis.error_if_wide
    if diagnosis.demoted_to:
        best = f"the least error found is {figure(least)}" if math.isfinite(least) else "none gives values that fit"
        return f"no demotion to {diagnosis.demoted_to} is within the budget of {figure(diagnosis.max_error)}: {best}"
    outcome = "an output is still not finite" if math.isinf(least) else f"the error is {figure(least)}"
    return (
        f"no choice of ops in f32 is enough: at best {'a value overflows' if least <= diagnosis.max_error else outcome}"
    )
