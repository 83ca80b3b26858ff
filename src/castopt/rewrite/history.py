"""What the rules did to each op, and why they did not."""

from __future__ import annotations

from typing import NamedTuple

from castopt.ir.core import Operation
from castopt.ir.reasons import Kept
from castopt.rewrite.rule import AnyRule


class Rewrite(NamedTuple):
    rule: str
    start: int  # in the source, of the cast that the rule was applied to


class History:
    def __init__(self, limit: int | None = None) -> None:
        self.limit = limit  # of rewrites
        self.rewrites: list[Rewrite] = []
        self.removed: dict[Operation, AnyRule] = {}
        self.changed: dict[Operation, AnyRule] = {}  # made or respelt
        self.kept: dict[Operation, Kept] = {}

    @property
    def is_full(self) -> bool:
        return self.limit is not None and len(self.rewrites) >= self.limit

    def record(self, rule: AnyRule, op: Operation) -> None:
        self.rewrites.append(Rewrite(rule.name, op.start))
