"""The result of a comparison, and how it reads at a terminal and in the JSON report."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from castopt.comparison.facts import Blame, Cost, Fault, OutputChange
from castopt.diagnostics import Diagnostic, Location, printable
from castopt.report.text import table

_HEADINGS = ("", "type", "max change", "max relative", "new NaN", "new inf", "error before", "error after")


class Comparison(NamedTuple):
    """A program before and after the passes, on one back end."""

    backend: str
    entry: str
    inputs: str  # where they came from
    rewrites: int
    outputs: list[OutputChange]
    error_before: float | None  # of all outputs together
    error_after: float | None
    before: Cost
    after: Cost
    faults: list[Fault]
    blame: Blame | None
    warnings: list[str]  # of costs that grew, and of limits to what the comparison shows
    text: str = ""  # the new program; only `castopt.compare` fills it in

    @property
    def ok(self) -> bool:
        return not self.faults

    def __str__(self) -> str:
        return "\n".join(str(message).rstrip("\n") for message in messages(self))


def messages(comparison: Comparison, prefix: str = "") -> list[Diagnostic | str]:
    """Each piece of text ends its line. `prefix` starts the heading and each complaint."""
    rewrites = f"{comparison.rewrites} rewrite{'' if comparison.rewrites == 1 else 's'}"
    heading = f"@{comparison.entry} on {comparison.backend}, {comparison.inputs}, {rewrites}"
    lines: list[Diagnostic | str] = [f"{printable(prefix + heading)}:\n"]
    if comparison.outputs:
        lines.append(table([_HEADINGS, *map(_row, comparison.outputs), *_total_row(comparison)]))
    lines += _costs(comparison.before, comparison.after)
    lines += [f"{printable(prefix)}warning: {warning}\n" for warning in comparison.warnings]
    lines += [f"{printable(prefix)}error: {fault.message}\n" for fault in comparison.faults]
    if comparison.blame:
        lines += [comparison.blame.cast, *comparison.blame.other_casts]
    elif not comparison.ok:
        lines.append(f"{printable(prefix)}note: no cast is to blame: the fault is there with --rewrite-limit=0\n")
    else:
        is_same = not any(output.changed for output in comparison.outputs)
        lines.append("  every bit is the same\n" if is_same else "  the outputs are no worse\n")
    return lines


def harm(comparison: Comparison, path: str) -> tuple[Diagnostic, ...]:
    """Each fault, at the cast to blame if there is one."""
    cast = comparison.blame.cast if comparison.blame else None
    place, advice = (cast.location, f"; {cast.message}") if cast else (Location(path, 1, 1), "")
    return tuple(Diagnostic("error", fault.message + advice, place) for fault in comparison.faults)


def _row(output: OutputChange) -> tuple[str, ...]:
    changes = _number(output.largest_absolute), _number(output.largest_relative)
    counts = f"{output.new_nans:,}", f"{output.new_infinities:,}"
    errors = _number(output.error_before), _number(output.error_after)
    return output.name, printable(output.type), *changes, *counts, *errors


def _total_row(comparison: Comparison) -> list[tuple[str, ...]]:
    errors = _number(comparison.error_before), _number(comparison.error_after)
    return [("all", "", "", "", "", "", *errors)] if len(comparison.outputs) > 1 else []


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.2e}" if value else "0"


def _costs(before: Cost, after: Cost) -> list[str]:
    spellings: dict[str, Callable[[float], str]] = {"time": _seconds, "size": _bytes, "memory": _bytes}
    return [
        f"  {name:7}{spell(old)} -> {spell(new)} ({new / old:.2f}x)\n"
        for (name, spell), old, new in zip(spellings.items(), before, after)
        if old and new
    ]


def _seconds(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def _bytes(count: float) -> str:
    return f"{count:,} bytes"


def as_json(comparison: Comparison) -> dict[str, object]:
    return {
        **{name: value for name, value in comparison._asdict().items() if name != "text"},
        "ok": comparison.ok,
        "outputs": [output._asdict() for output in comparison.outputs],
        "before": comparison.before._asdict(),
        "after": comparison.after._asdict(),
        "faults": [fault._asdict() for fault in comparison.faults],
        "blame": comparison.blame and _blame_as_json(comparison.blame),
    }


def _blame_as_json(blame: Blame) -> dict[str, object]:
    place, *others = (
        {"line": cast.location.line, "column": cast.location.column} for cast in (blame.cast, *blame.other_casts)
    )
    return {**place, "number": blame.number, "rule": blame.rule, "other_casts": others, "disable": blame.disable}
