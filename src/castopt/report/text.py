"""Reports for a person at a terminal."""

from __future__ import annotations

from collections.abc import Sequence

from castopt.pipeline import StepResult
from castopt.report.remark import FileReport, total


def table(rows: Sequence[Sequence[str]]) -> str:
    """Rows as text, with the first column aligned left and the others right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in rows)
    return "".join(f"  {'  '.join(line)}\n" for line in lines)


def summary(report: FileReport, is_complete: bool = True) -> str:
    """The tallies as text. They are not complete if some input was refused."""
    rows: list[tuple[str, ...]] = [("kind", "before", "after", "bytes before", "bytes after")]
    rows += [
        (tally.kind, *(f"{count:,}" for count in tally[1:5]))
        for tally in (*report.tallies, total("total", report.tallies))
    ]
    text = f"casts in {report.path}:\n{table(rows)}"
    if not is_complete:
        text += "input that was refused is not counted\n"
    whole = total("total", report.tallies)
    if whole.uncounted_before or whole.uncounted_after:
        counts = f"{whole.uncounted_before:,} before and {whole.uncounted_after:,} after"
        text += f"casts whose bytes are not counted, as a size or a trip count is not static: {counts}\n"
    if not report.unknown_ops:
        return f"{text}every op was understood\n" if is_complete else text
    unknown = "".join(f"  {entry.op} x{entry.occurrences}, first at {entry.first}\n" for entry in report.unknown_ops)
    return f"{text}ops that were not understood:\n{unknown}"


def _banner(title: str) -> str:
    rule = f"==={'-' * 73}===\n"
    return f"{rule}{f'... {title} ...'.center(79).rstrip()}\n{rule}"


def timing(parts: Sequence[tuple[str, float]]) -> str:
    whole = sum(seconds for _, seconds in parts) or 1.0
    lines = (f"  {seconds:8.4f} ({seconds / whole:6.1%})  {name}\n" for name, seconds in (*parts, ("Total", whole)))
    head = f"  Total Execution Time: {whole:.4f} seconds\n\n  ----Wall Time----  ----Name----\n"
    return _banner("Execution time report") + head + "".join(lines)


def statistics(results: Sequence[StepResult]) -> str:
    lines = [_banner("Pass statistics report")]
    for result in results:
        lines.append(f"{result.step.pass_.name}\n")
        lines += [f"  (S) {count} {rule}\n" for rule, count in sorted(result.applications.items())]
    return "".join(lines)
