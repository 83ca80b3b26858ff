"""Rules, what they answer, and the options that they read."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, NamedTuple

from castopt.ir.core import Operation
from castopt.ir.spec import Role

if TYPE_CHECKING:
    from castopt.rewrite.rewriter import Rewriter


class Kept(NamedTuple):
    """Why a rule left a cast alone."""

    reason: str
    blocker: Operation | None = None


# A rule that made an edit, or found nothing of its kind, answers None.
Outcome = Kept | None


class Options(NamedTuple):
    index_widths: tuple[int, ...] = (32, 64)
    min_bits: int = 16
    integers: bool = False
    widen_ops: bool = False


class Rule(NamedTuple):
    name: str
    summary: str
    roles: tuple[Role, ...]
    apply: Callable[[Operation, Rewriter], Outcome]
    is_exact: bool
    after: Collection[Role | None] | None  # the roles that may make its first operand; None in it is an argument


class Sweep(NamedTuple):
    """A rule that looks at all the ops of a pass at once."""

    name: str
    summary: str
    apply: Callable[[list[Operation], Rewriter], None]
    is_exact: bool = True


def rule(
    *roles: Role, after: Collection[Role | None] | None = None, exact: bool = True
) -> Callable[[Callable[[Operation, Rewriter], Outcome]], Rule]:
    """Make a rule of a function: its name is the rule's, and the first line of its docstring the summary."""
    return lambda function: Rule(*_described(function), roles, function, exact, after)


def sweep(function: Callable[[list[Operation], Rewriter], None]) -> Sweep:
    return Sweep(*_described(function), function)


def _described(function: Callable[..., object]) -> tuple[str, str]:
    return function.__name__.replace("_", "-"), (function.__doc__ or "").partition("\n")[0]


def isolated(user: Operation) -> Kept:
    return Kept("a use is in a region that may be isolated from the values around it", user.fence.op)


def protected(op: Operation) -> Kept:
    return Kept("castopt.keep protects it", op)
