"""Reports for a person at a terminal."""

from __future__ import annotations

from collections.abc import Sequence

from castopt.analysis.cost import GUESS
from castopt.diagnostics import printable
from castopt.pipeline import StepResult
from castopt.report.ranking import cast_count, ranking
from castopt.report.remark import FileReport, Tally, total


def table(rows: Sequence[Sequence[str]]) -> str:
    """Rows as text, with the first column aligned left and the others right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in rows)
    return "".join(f"  {'  '.join(line)}\n" for line in lines)


def summary(report: FileReport, is_complete: bool = True) -> str:
    """The tallies as text. They are not complete if some input was refused."""
    rows: list[tuple[str, ...]] = [("kind", "before", "after", "bytes before", "bytes after")]
    whole = total("total", report.tallies)
    rows += map(_row, (*report.tallies, whole))
    text = f"casts in {report.path}:\n{table(rows)}"
    if not is_complete:
        text += "input that was refused is not counted\n"
    if whole.uncounted_before or whole.uncounted_after:
        counts = f"{cast_count(whole.uncounted_before)} before and {whole.uncounted_after:,} after"
        text += f"~ takes {GUESS} for each size and trip count that is not static, in {counts}\n"
    if report.unknown_ops:
        text += "ops that were not understood:\n"
        text += "".join(f"  {entry.op} x{entry.occurrences}, first at {entry.first}\n" for entry in report.unknown_ops)
    elif is_complete:
        text += "every op was understood\n"
    text += "".join(f"{printable(change.message)}, not {printable(change.before)}\n" for change in report.arguments)
    return text + ranking(report.survivors)


def _row(tally: Tally) -> tuple[str, ...]:
    before = f"{'~' if tally.uncounted_before else ''}{tally.bytes_before + tally.estimated_before:,}"
    after = f"{'~' if tally.uncounted_after else ''}{tally.bytes_after + tally.estimated_after:,}"
    return tally.kind, f"{tally.before:,}", f"{tally.after:,}", before, after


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
