"""What the rules did to each op, and why they did not."""

from __future__ import annotations

from collections import Counter

from castopt.ir.core import Operation
from castopt.rewrite.rule import Kept, Rule, Sweep


class Ledger:
    def __init__(self) -> None:
        self.removed: dict[Operation, Rule | Sweep] = {}
        self.changed: dict[Operation, Rule | Sweep] = {}  # made or respelt
        self.kept: dict[Operation, Kept] = {}
        self.applications: Counter[str] = Counter()
