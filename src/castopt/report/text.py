"""Reports for a person at a terminal."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence

from castopt.analysis.cost import GUESS
from castopt.diagnostics import printable
from castopt.pipeline import StepResult
from castopt.report.remark import FileReport, Remark, Survivor, Tally, UnknownOp, from_origin, total

_REASONS_SHOWN, _PLACES_SHOWN = 5, 3

_RELIED_ON = "nothing should: the model relies on the rounding"
_STORED_ELSEWHERE = "converting the weights where they are stored"
_REMEDIES = {
    "protected": "taking castopt.keep away",
    "public": "making it private",
    "weights-would-grow": "storing the wider type, which takes more bytes",
    "unused": "dead code elimination",
    "target": "target=any, if your back end runs what that makes",
    **dict.fromkeys(("relied-on", "loop-condition", "rounding-mode"), _RELIED_ON),
    **dict.fromkeys(("resource-missing", "constant-not-read"), _STORED_ELSEWHERE),
}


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
        counts = f"{_cast_count(whole.uncounted_before)} before and {whole.uncounted_after:,} after"
        text += f"~ takes {GUESS} for each size and trip count that is not static, in {counts}\n"
    if report.unknown_ops:
        text += "ops that were not understood:\n"
        text += "".join(f"  {printable(_unknown_op(entry))}\n" for entry in report.unknown_ops)
    elif is_complete:
        text += "every op was understood\n"
    text += "".join(f"{printable(change.message)}, not {printable(change.before)}\n" for change in report.arguments)
    return text + _ranking(report.survivors)


def _unknown_op(entry: UnknownOp) -> str:
    line = f"{entry.op} x{entry.occurrences}, first at {entry.first}: {entry.reason}"
    if not entry.possible_casts:
        return line
    return f"{line}; possibly {_cast_count(entry.possible_casts)}, which the table does not count"


def _row(tally: Tally) -> tuple[str, ...]:
    before = f"{'~' if tally.uncounted_before else ''}{tally.bytes_before + tally.estimated_before:,}"
    after = f"{'~' if tally.uncounted_after else ''}{tally.bytes_after + tally.estimated_after:,}"
    return tally.kind, f"{tally.before:,}", f"{tally.after:,}", before, after


def _remedy(remark: Remark) -> str:
    if remark.hint:
        return f"--pass='{remark.hint}'"
    if remark.code in _REMEDIES:
        return _REMEDIES[remark.code]
    return f"a model with one type on both sides{f', at {remark.blocker.op}' if remark.blocker else ''}"


def _ranking(survivors: Sequence[Survivor]) -> str:
    """The groups of kept casts that cost most, each with what would remove it."""
    whole = sum(survivor.remark.bytes for survivor in survivors)
    lines = ["kept casts that cost most, by reason:"] if whole else []
    for group in _costliest(survivors, _reason_of, _REASONS_SHOWN):
        kind, remark = max(group, key=lambda survivor: survivor.remark.bytes)
        lines.append(
            f"{_cost(group, whole)}: {kind}, as at {remark.location}{from_origin(remark.origin, remark.layer)}"
        )
        lines += [f"       why: {remark.reason}", f"       removed by: {_remedy(remark)}"]
    for title, place_of in _PLACES.items():
        groups = _costliest(survivors, place_of, _PLACES_SHOWN)
        lines += [f"by {title}:"] if groups else []
        for group in groups:
            (most,) = _costliest(group, lambda survivor: _remedy(survivor.remark), 1)
            share = "removed" if len(most) == len(group) else f"{len(most)} removed"
            lines += [f"{_cost(group, whole)}: {place_of(group[0])}", f"       {share} by: {_remedy(most[0].remark)}"]
    return "".join(f"{printable(line)}\n" for line in lines)


_PLACES: dict[str, Callable[[Survivor], str | None]] = {
    "layer": lambda survivor: survivor.remark.layer,
    "Python line": lambda survivor: survivor.remark.python_line,
}


def _reason_of(survivor: Survivor) -> Hashable:
    kind, remark = survivor
    return kind, remark.code, remark.blocker and remark.blocker.op, _remedy(remark)


def _costliest(
    survivors: Sequence[Survivor], key_of: Callable[[Survivor], Hashable], count: int
) -> list[list[Survivor]]:
    groups: dict[Hashable, list[Survivor]] = {}
    for survivor in survivors:
        if survivor.remark.bytes and (key := key_of(survivor)):
            groups.setdefault(key, []).append(survivor)
    return sorted(groups.values(), key=_bytes, reverse=True)[:count]


def _bytes(group: Sequence[Survivor]) -> int:
    return sum(survivor.remark.bytes for survivor in group)


def _cost(group: Sequence[Survivor], whole: int) -> str:
    return f"  {_bytes(group) / whole:4.0%} {_bytes(group):,} bytes in {_cast_count(len(group))}"


def _cast_count(count: int) -> str:
    return "1 cast" if count == 1 else f"{count:,} casts"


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
