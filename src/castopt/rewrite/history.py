"""What the rules did to each op, and why they did not."""

from __future__ import annotations

from typing import NamedTuple, Protocol

from castopt.ir.core import Operation
from castopt.ir.reasons import Kept


class NamedRule(Protocol):
    """What is recorded of the rule that made an edit."""

    @property
    def name(self) -> str: ...

    @property
    def is_exact(self) -> bool: ...


class Rewrite(NamedTuple):
    rule: str
    start: int  # in the source, of the cast that the rule was applied to


class History:
    def __init__(self, limit: int | None = None) -> None:
        self.limit = limit  # of rewrites
        self.rewrites: list[Rewrite] = []
        self.removed: dict[Operation, NamedRule] = {}
        self.changed: dict[Operation, NamedRule] = {}  # made or respelt
        self.kept: dict[Operation, Kept] = {}

    @property
    def is_full(self) -> bool:
        return self.limit is not None and len(self.rewrites) >= self.limit

    def record(self, rule: NamedRule, op: Operation) -> None:
        self.rewrites.append(Rewrite(rule.name, op.start))
