"""Parses a list of passes, and runs them in order."""

import re
import time
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from castopt.diagnostics import UsageError, unknown_name
from castopt.ir.core import Operation
from castopt.registry import ALIASES, PASSES, Pass
from castopt.rewrite.driver import run_rules
from castopt.rewrite.history import History
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import AnyRule
from castopt.syntax.parser import ParsedModule


class Step(NamedTuple):
    """A pass with its options, and the ops that it is nested under, outermost first."""

    pass_: Pass
    options: Mapping[str, Any]
    anchors: tuple[str, ...] = ()
    disabled: frozenset[str] = frozenset()  # the names of rules that do not run

    def selects(self, op: Operation) -> bool:
        return self.pass_.selects(op) and (not self.anchors or _is_under(op, self.anchors))


class StepResult(NamedTuple):
    step: Step
    changed: bool
    seconds: float
    applications: dict[str, int]


def all_rules() -> dict[str, AnyRule]:
    return {rule.name: rule for pass_ in PASSES.values() for rule in pass_.rules()}


def check_rule_names(names: Collection[str]) -> None:
    for name in names:
        if name not in all_rules():
            raise unknown_name("rule", name, all_rules())


def parse_pipeline(text: str, defaults: Mapping[str, str] = {}) -> list[Step]:
    """Read `a,b{x=1 y=2}`, or the same nested as mlir-opt has it: `builtin.module(func.func(a,b))`.

    `defaults` sets options for the passes that have them, unless the text does.
    """
    steps: list[Step] = []
    anchors: list[str] = []
    for token in re.finditer(r"([\w.-]+)\s*(?:\{([^{}]*)\}|(\())?|[^\s,]", text):
        if token[3]:
            anchors.append(token[1])
        elif token[1]:
            nested = anchors[1:] if anchors[:1] == ["builtin.module"] else anchors
            steps.append(_step(token[1], token[2] or "", tuple(nested), defaults))
        elif token[0] == ")" and anchors:
            anchors.pop()
        else:
            raise UsageError(f"unexpected '{token[0]}' at column {token.start() + 1} of the passes '{text}'")
    if anchors:
        raise UsageError(f"'{anchors[-1]}(' is never closed in the passes '{text}'")
    return steps


def _step(name: str, settings: str, anchors: tuple[str, ...], defaults: Mapping[str, str]) -> Step:
    pass_ = PASSES.get(ALIASES.get(name, name))
    if pass_ is None:
        raise unknown_name("pass", name, [*PASSES, *ALIASES])
    options, known = dict[str, Any](), {option.name: option for option in pass_.options}
    given = re.split(r"[\s,]+(?=[A-Za-z][\w-]*(?:=|\s|$))", settings.strip()) if settings.strip() else []
    for setting in (*(f"{key}={value}" for key, value in defaults.items() if key in known), *given):
        key, equals, value = setting.partition("=")
        if key in pass_.ignored:
            continue
        if key not in known:
            raise unknown_name(f"option of {name}", key, known)
        option, value = known[key], value.strip().lower() if equals else "true"
        if value not in option.values:
            raise UsageError(f"option {key} of {name} is one of {', '.join(option.values)}, not '{value}'")
        options[key] = option.values[value]
    return Step(pass_, options, anchors)


def _is_under(op: Operation, anchors: tuple[str, ...]) -> bool:
    remaining, parent = list(anchors), op.parent
    while parent and remaining:
        if remaining[-1] in ("any", parent.name):
            remaining.pop()
        parent = parent.parent
    return not remaining


class Run:
    """A module, the steps that it has been through, and what they did."""

    def __init__(self, module: ParsedModule, rewrite_limit: int | None = None) -> None:
        self.module = module
        self.steps: list[Step] = []
        self.history = History(rewrite_limit)

    def apply(self, step: Step) -> StepResult:
        module, started, edits_before = self.module, time.perf_counter(), self.module.edit_count
        self.steps.append(step)
        rewrites_before = len(self.history.rewrites)
        for stage in step.pass_.stages(step.options):
            rules = [rule for rule in stage if rule.name not in step.disabled]
            run_rules(rules, step.pass_.roles, step.selects, Rewriter(module, step.options, self.history))
        changed = module.edit_count != edits_before
        applications = Counter(rewrite.rule for rewrite in self.history.rewrites[rewrites_before:])
        return StepResult(step, changed, time.perf_counter() - started, applications)
