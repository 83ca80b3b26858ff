"""A unified diff, made from the edits themselves: aligning two large models would take quadratic time."""

import os
import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from castopt.ir.form import Edit, edited

CONTEXT = 3


class _Change(NamedTuple):
    first: int  # the old lines from `first` to before `end` become `lines`
    end: int
    lines: list[str]


def patch_path(path: str) -> str:
    """The path for a diff's header. It is relative where possible, as `git apply` takes no `./` or symbolic link."""
    below = os.path.relpath(os.path.realpath(path))
    return path if below.startswith(os.pardir + os.sep) else below


def unified_diff(path: str, text: str, edits: Sequence[Edit]) -> str:
    old = _lines(text)
    hunks: list[list[_Change]] = []
    for change in _changes(text, old, edits):
        if not hunks or change.first - hunks[-1][-1].end > 2 * CONTEXT:
            hunks.append([])
        hunks[-1].append(change)
    name = _header_name(path)
    output, growth = [f"--- {name}\n+++ {name}\n"] if hunks else [], 0
    for hunk in hunks:
        first, end = max(hunk[0].first - CONTEXT, 0), min(hunk[-1].end + CONTEXT, len(old))
        body, position = [], first
        for change in hunk:
            body += _marked(" ", old[position : change.first]) + _marked("-", old[change.first : change.end])
            body += _marked("+", change.lines)
            position = change.end
        grown = sum(len(change.lines) - (change.end - change.first) for change in hunk)
        output.append(f"@@ -{_range(first, end - first)} +{_range(first + growth, end - first + grown)} @@\n")
        output += body + _marked(" ", old[position:end])
        growth += grown
    return "".join(output)


def _header_name(path: str) -> str:
    """A name as git writes it: one with spaces ends in a tab, and one with control characters is quoted."""
    escaped = re.sub(r'[\x00-\x1f"\\]', lambda found: f"\\{ord(found[0]):03o}", path)
    if escaped != path:
        return f'"{escaped}"'
    return f"{path}\t" if " " in path else path


def _changes(text: str, old: list[str], edits: Sequence[Edit]) -> list[_Change]:
    starts = [0, *accumulate(map(len, old))]
    groups: list[tuple[int, int, list[Edit]]] = []
    for edit in sorted(edits, key=lambda edit: edit[:2]):
        first, end = min(bisect_right(starts, edit[0]), len(old)) - 1, min(bisect_right(starts, edit[1]), len(old))
        earlier: list[Edit] = []
        if groups and first < groups[-1][1]:
            first, earlier_end, earlier = groups.pop()
            end = max(end, earlier_end)
        earlier.append(edit)
        groups.append((first, end, earlier))
    changes: list[_Change] = []
    for first, end, group in groups:
        base = starts[first]
        lines = _lines(edited(text[base : starts[end]], [(a - base, b - base, new) for a, b, new in group]))
        while lines and first < end and lines[-1] == old[end - 1]:
            end, _ = end - 1, lines.pop()
        if changes and changes[-1].end == first:
            changes[-1].lines.extend(lines)
            changes[-1] = changes[-1]._replace(end=end)
        elif lines or first < end:
            changes.append(_Change(first, end, lines))
    return changes


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _marked(mark: str, lines: list[str]) -> list[str]:
    return [mark + (line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n") for line in lines]


def _range(first: int, count: int) -> str:
    return f"{first + 1 if count else first},{count}"
