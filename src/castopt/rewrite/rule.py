"""Rules: named functions that edit, or say why they do not."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import NamedTuple

from castopt.ir.core import Operation
from castopt.ir.reasons import Outcome
from castopt.ir.spec import Role
from castopt.rewrite.history import NamedRule
from castopt.rewrite.rewriter import Rewriter


class Rule(NamedTuple):
    name: str
    summary: str
    roles: tuple[Role, ...]
    apply: Callable[[Operation, Rewriter], Outcome]
    is_exact: bool
    after: Collection[Role | None] | None  # the roles that may define its first operand; None in it is a block argument


class ModuleRule(NamedTuple):
    """A rule that looks at all the ops of a pass at once."""

    name: str
    summary: str
    apply: Callable[[list[Operation], Rewriter], None]
    is_exact: bool = True
    narrows: bool = False  # whether a rule that is not exact loses precision, where most gain it


AnyRule = Rule | ModuleRule


def rule(
    *roles: Role, after: Collection[Role | None] | None = None, exact: bool = True
) -> Callable[[Callable[[Operation, Rewriter], Outcome]], Rule]:
    """Make a rule of a function: its name is the rule's, and the first line of its docstring the summary."""
    return lambda function: Rule(*_described(function), roles, function, exact, after)


def effect_of(rule: NamedRule) -> str:
    """What a rule does to the results, in the words of reports."""
    if rule.is_exact:
        return "exact"
    return "loses bits" if isinstance(rule, ModuleRule) and rule.narrows else "rounds less"


def module_rule(
    *, exact: bool = True, narrows: bool = False
) -> Callable[[Callable[[list[Operation], Rewriter], None]], ModuleRule]:
    return lambda function: ModuleRule(*_described(function), function, exact, narrows)


def _described(function: Callable[..., object]) -> tuple[str, str]:
    return function.__name__.replace("_", "-"), (function.__doc__ or "").partition("\n")[0]
