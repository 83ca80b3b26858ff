"""A program before and after the passes, and the table that shows it."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from castopt.comparison.results.wording import (
    Message,
    as_text,
    byte_count,
    counted,
    duration,
    figure,
    heading,
    lines_of,
)
from castopt.diagnostics import Diagnostic, Location, printable
from castopt.report.text import table

_HEADINGS = ("", "type", "max change", "max relative", "new NaN", "new inf", "error before", "error after")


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
        return as_text(comparison_messages(self, ""))


def comparison_messages(comparison: Comparison, prefix: str) -> list[Message]:
    subject = heading(comparison.entry, comparison.backend, comparison.device, comparison.inputs)
    lines = lines_of(prefix, f"{subject}, {counted(comparison.rewrites, 'rewrite')}:")
    if comparison.outputs:
        total = ("largest", "", "", "", "", "", _cell(comparison.error_before), _cell(comparison.error_after))
        lines.append(table([_HEADINGS, *map(_row, comparison.outputs), *[total][: len(comparison.outputs) - 1]]))
        lines += lines_of("  ", f"errors are against {comparison.reference}") if comparison.reference else []
    spellings: dict[str, Callable[[float], str]] = {"time": duration, "size": byte_count, "memory": byte_count}
    for (name, spell), old, new in zip(spellings.items(), comparison.before, comparison.after):
        seconds = comparison.reference_seconds if name == "time" else None
        beside = f"; the reference takes {spell(seconds)}" if seconds else ""
        if old and new:
            lines += lines_of("  ", f"{name:7}{spell(old)} -> {spell(new)} ({new / old:.2f}x){beside}")
    lines += lines_of(f"{prefix}warning: ", *comparison.warnings)
    lines += lines_of(f"{prefix}error: ", *(fault.message for fault in comparison.faults))
    if comparison.blame:
        return [*lines, comparison.blame.cast, *comparison.blame.other_casts]
    if comparison.max_error is not None:
        budget = f"the budget of {figure(comparison.max_error)}"
        if any(fault.kind == "fails" for fault in comparison.faults):
            return lines
        if not comparison.ok:
            return lines + lines_of(prefix, f"note: --repair leaves wide the ops that {budget} needs")
        if (comparison.error_after or 0) <= comparison.max_error:
            return lines + lines_of("  ", f"the error is within {budget}")
    if not comparison.ok:
        return lines + lines_of(prefix, "note: no cast is to blame: the fault is there with --rewrite-limit=0")
    is_same = not any(output.changed for output in comparison.outputs)
    return lines + lines_of("  ", "every bit is the same" if is_same else "the outputs are no worse")


def _row(output: OutputChange) -> tuple[str, ...]:
    changes = _cell(output.largest_absolute), _cell(output.largest_relative)
    counts = f"{output.new_nans:,}", f"{output.new_infinities:,}"
    return output.name, printable(output.type), *changes, *counts, _cell(output.error_before), _cell(output.error_after)


def _cell(value: float | None) -> str:
    return "-" if value is None else f"{value:.2e}" if value else "0"
