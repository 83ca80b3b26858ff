"""What the rules did to each op, and why they did not."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from castopt.ir.core import Operation
from castopt.rewrite.rule import Kept, Rule, Sweep


class Rewrite(NamedTuple):
    rule: str
    start: int  # in the source, of the cast that the rule was applied to


class Ledger:
    def __init__(self, limit: int | None = None) -> None:
        self.limit = limit  # of rewrites
        self.rewrites: list[Rewrite] = []
        self.removed: dict[Operation, Rule | Sweep] = {}
        self.changed: dict[Operation, Rule | Sweep] = {}  # made or respelt
        self.kept: dict[Operation, Kept] = {}
        self.applications: Counter[str] = Counter()

    @property
    def is_full(self) -> bool:
        return self.limit is not None and len(self.rewrites) >= self.limit

    def record(self, rule: Rule | Sweep, op: Operation) -> None:
        self.applications[rule.name] += 1
        self.rewrites.append(Rewrite(rule.name, op.start))
