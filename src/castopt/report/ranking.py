"""The groups of kept casts that cost most, each with what would remove it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence

from castopt.diagnostics import printable
from castopt.report.hints import PROMOTION
from castopt.report.remark import Remark, Survivor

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


def remedy_for(remark: Remark, goes_with_promotion: bool) -> str:
    if remark.hint:
        return f"--pass='{remark.hint}'"
    if remark.code in _REMEDIES:
        return _REMEDIES[remark.code]
    if goes_with_promotion:
        return f"--pass='{PROMOTION}', which adds casts of its own"
    return f"a model with one type on both sides{f', at {remark.blocker.op}' if remark.blocker else ''}"


def ranking(survivors: Sequence[Survivor]) -> str:
    whole = sum(survivor.remark.bytes for survivor in survivors)
    lines = ["kept casts that cost most, by reason:"] if whole else []
    for group in _dearest(survivors, _reason_of, _REASONS_SHOWN):
        kind, remark, remedy = max(group, key=lambda survivor: survivor.remark.bytes)
        lines += [f"{_cost(group, whole)}: {kind}, as at {remark.location}", f"       why: {remark.reason}"]
        lines.append(f"       removed by: {remedy}")
    for title, place_of in _PLACES.items():
        groups = _dearest(survivors, place_of, _PLACES_SHOWN)
        lines += [f"by {title}:"] if groups else []
        for group in groups:
            (most,) = _dearest(group, lambda survivor: survivor.remedy, 1)
            share = "removed" if len(most) == len(group) else f"{len(most)} removed"
            lines += [f"{_cost(group, whole)}: {place_of(group[0])}", f"       {share} by: {most[0].remedy}"]
    return "".join(f"{printable(line)}\n" for line in lines)


_PLACES: dict[str, Callable[[Survivor], str | None]] = {
    "layer": lambda survivor: survivor.remark.layer,
    "Python line": lambda survivor: survivor.remark.python_line,
}


def _reason_of(survivor: Survivor) -> Hashable:
    kind, remark, remedy = survivor
    return kind, remark.code, remark.blocker and remark.blocker.op, remedy


def _dearest(survivors: Sequence[Survivor], key_of: Callable[[Survivor], Hashable], count: int) -> list[list[Survivor]]:
    groups: dict[Hashable, list[Survivor]] = {}
    for survivor in survivors:
        if survivor.remark.bytes and (key := key_of(survivor)):
            groups.setdefault(key, []).append(survivor)
    return sorted(groups.values(), key=_bytes, reverse=True)[:count]


def _bytes(group: Sequence[Survivor]) -> int:
    return sum(survivor.remark.bytes for survivor in group)


def _cost(group: Sequence[Survivor], whole: int) -> str:
    return f"  {_bytes(group) / whole:4.0%} {_bytes(group):,} bytes in {cast_count(len(group))}"


def cast_count(count: int) -> str:
    return "1 cast" if count == 1 else f"{count:,} casts"
