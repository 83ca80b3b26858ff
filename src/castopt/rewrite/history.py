"""Records what the rules did to each op, and why they declined."""

from __future__ import annotations

from typing import NamedTuple, Protocol

from castopt.ir.core import Operation
from castopt.ir.reasons import MatchFailure


class NamedRule(Protocol):
    """What is recorded of the rule that made an edit."""

    @property
    def name(self) -> str: ...

    @property
    def is_exact(self) -> bool: ...


class Rewrite(NamedTuple):
    rule: str
    start: int  # the source offset of the op that the rule was applied to


class History:
    def __init__(self, limit: int | None = None) -> None:
        self.limit = limit  # the most rewrites that may be made
        self.rewrites: list[Rewrite] = []
        self.removed: dict[Operation, NamedRule] = {}
        self.changed: dict[Operation, NamedRule] = {}  # ops that were created or got a new text
        self.failures: dict[Operation, MatchFailure] = {}
        self.kept_wide: dict[Operation, MatchFailure] = {}  # the ops and weights that demotion left as they were

    @property
    def is_full(self) -> bool:
        return self.limit is not None and len(self.rewrites) >= self.limit

    def record(self, rule: NamedRule, op: Operation) -> None:
        self.rewrites.append(Rewrite(rule.name, op.start))
