"""Match failures, which say why a rule left a cast in place."""

from __future__ import annotations

from typing import NamedTuple

from castopt.ir.core import Operation, Value


class MatchFailure(NamedTuple):
    code: str  # stable, for programs; docs/reasons.md lists them
    reason: str
    blocker: Operation | None = None

    def blaming(self, op: Operation) -> MatchFailure:
        """Returns this failure with `op` as its blocker, unless it already has one."""
        return self if self.blocker else self._replace(blocker=op)


# A rule returns None if it made an edit or does not apply. A check returns None if it finds no obstacle.
Outcome = MatchFailure | None


def isolated(user: Operation) -> MatchFailure:
    return MatchFailure(
        "isolated", "a use is in a region that may be isolated from the values around it", user.isolated_region.op
    )


def gets_no_new_use(value: Value, blocker: Operation) -> MatchFailure:
    reason = f"{value.name} is used before it is defined, or by an op that may define it"
    return MatchFailure("pinned", f"{reason}, so it gets no new use", blocker)


def protected(op: Operation) -> MatchFailure:
    return MatchFailure("protected", "castopt.keep protects it", op)
