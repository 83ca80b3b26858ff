"""Why a cast stays."""

from __future__ import annotations

from typing import NamedTuple

from castopt.ir.core import Operation, Value


class Kept(NamedTuple):
    code: str  # stable, for programs; docs/reasons.md lists them
    reason: str
    blocker: Operation | None = None

    def blaming(self, op: Operation) -> Kept:
        """The same reason, about `op` unless it is about another already."""
        return self if self.blocker else self._replace(blocker=op)


# A rule that made an edit, or found nothing of its kind, answers None. So does a check that finds no obstacle.
Outcome = Kept | None


def isolated(user: Operation) -> Kept:
    return Kept("isolated", "a use is in a region that may be isolated from the values around it", user.fence.op)


def gets_no_new_use(value: Value, blocker: Operation) -> Kept:
    reason = f"{value.name} is used before it is defined, or by an op that may define it"
    return Kept("pinned", f"{reason}, so it gets no new use", blocker)


def protected(op: Operation) -> Kept:
    return Kept("protected", "castopt.keep protects it", op)
