"""What a command line asks for."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from castopt.dialects import Dialects
from castopt.pipeline import Step

if TYPE_CHECKING:
    from castopt.comparison.request import Request

SPLIT_MARKER = "// -----"


class Settings(NamedTuple):
    steps: list[Step]
    dialects: Dialects
    passes: tuple[str, ...]
    output: str | None = None
    keep_layout: bool = False
    in_place: bool = False
    diff: bool = False
    check: bool = False
    explain: bool = False
    summary: bool = False
    reports: tuple[str, ...] = ()
    strict: bool = False
    split_marker: str | None = None
    verify_diagnostics: str | None = None  # all or only-expected
    verify_roundtrip: bool = False
    local_scope: bool = False
    print_before: bool = False
    print_after: bool = False
    print_changes: bool = False
    timing: bool = False
    statistics: bool = False
    disabled: frozenset[str] = frozenset()
    rewrite_limit: int | None = None
    compare: Request | None = None

    @property
    def edits_text(self) -> bool:
        return self.in_place or self.diff

    @property
    def edits_files(self) -> bool:
        return self.in_place or self.diff or self.check
