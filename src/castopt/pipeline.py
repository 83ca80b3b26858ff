"""The passes by name, the text that lists them, and running them in order."""

import re
import time
from collections.abc import Collection, Mapping
from importlib import import_module
from typing import Any, NamedTuple

from castopt.diagnostics import UsageError, unknown_name
from castopt.ir.core import Operation
from castopt.ir.spec import Role
from castopt.rewrite.driver import run_rules
from castopt.rewrite.ledger import Ledger
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import Options, Rule, Sweep
from castopt.syntax.parser import ParsedModule


class Option(NamedTuple):
    name: str
    field: str  # of `Options`
    values: dict[str, Any]
    summary: str


class Pass(NamedTuple):
    name: str
    summary: str
    rule_paths: tuple[str, ...]  # `module:rule` under castopt.passes, imported when the pass runs
    dialects: tuple[str, ...] = ()  # of the casts that it works on; none means all
    roles: tuple[Role, ...] = (Role.CAST, Role.SHAPE_CAST, Role.UNREALIZED_CAST)
    options: tuple[Option, ...] = ()

    def rules(self) -> list[Rule | Sweep]:
        paths = (path.split(":") for path in self.rule_paths)
        return [getattr(import_module(f"castopt.passes.{module}"), name) for module, name in paths]

    def selects(self, op: Operation) -> bool:
        return op.form.role in self.roles and (not self.dialects or op.form.spec.dialect in self.dialects)


_BOOLEANS: dict[str, Any] = {"false": False, "true": True, "0": False, "1": True}
_INDEX = (
    Option(
        "index-bitwidth", "index_widths", {"0": (32, 64), "32": (32,), "64": (64,)}, "the width of index; 0 is either"
    ),
)
_PRECISION = (
    Option("min-bits", "min_bits", {"16": 16, "8": 8, "6": 6, "4": 4, "32": 32}, "the narrowest float to drop"),
    Option("integers", "integers", _BOOLEANS, "also drop integer round trips, assuming that the values fit"),
    Option("widen-ops", "widen_ops", _BOOLEANS, "do narrow arithmetic in the wide type where that removes casts"),
)


def _paths(module: str, names: str) -> tuple[str, ...]:
    return tuple(f"{module}:{name}" for name in names.split())


_COMMON = _paths("repeats", "merge_repeated_casts remove_identity_cast")
_PAIRS = _paths("number_casts", "fold_cast_pair contract_round_trip")
_CONSTANTS = _paths("constants", "fold_constant_cast")
_SHAPES = _paths("shapes", "fold_cast_into_consumers merge_shape_casts fold_cast_into_producer")
_UNREALIZED = _paths("unrealized_casts", "erase_unused_unrealized_casts cancel_unrealized_casts")
_EXACT = (
    *(*_COMMON, *_PAIRS, *_paths("number_casts", "fold_casts_through_views"), *_CONSTANTS),
    *(*_SHAPES, *_paths("shapes", "allocate_in_cast_type_if_it_lowers"), *_UNREALIZED),
)
_ROUNDING = _paths(
    "precision", "drop_round_trip widen_round_trip widen_accumulator widen_sum forward_wide_value widen_arithmetic"
)

PASSES = {
    row.name: row
    for row in (
        Pass("canonicalize", "Every exact fold, in every dialect, through views and generics", _EXACT, options=_INDEX),
        Pass(
            "remove-redundant-casts",
            "canonicalize, then drop roundings that are undone at once; this changes results",
            _EXACT + _ROUNDING + _paths("number_casts", "narrow_monotone_ops"),
            options=_INDEX + _PRECISION,
        ),
        Pass(
            "arith-cast-canonicalize",
            "Chains of arith and llvm casts",
            _COMMON + _PAIRS,
            ("arith", "llvm"),
            options=_INDEX,
        ),
        Pass("tosa-cast-canonicalize", "Chains of tosa.cast", _COMMON + _PAIRS, ("tosa",)),
        Pass(
            "tensor-cast-canonicalize",
            "Chains of tensor.cast, and its consumers and producers",
            _COMMON + _SHAPES,
            ("tensor",),
        ),
        Pass("memref-cast-canonicalize", "Chains of memref.cast, and its consumers", _COMMON + _SHAPES, ("memref",)),
        Pass(
            "fold-casted-alloc",
            "Allocate a buffer in the type that it is cast to",
            _COMMON + _paths("shapes", "allocate_in_cast_type"),
            ("memref",),
        ),
        Pass(
            "reconcile-unrealized-casts",
            "Cancel chains of builtin.unrealized_conversion_cast",
            _COMMON + _UNREALIZED,
            roles=(Role.UNREALIZED_CAST,),
        ),
        Pass(
            "fold-constant-casts",
            "Casts of constants and weights",
            _COMMON + _CONSTANTS,
            roles=(Role.CAST,),
            options=_INDEX,
        ),
        Pass(
            "linalg-specialize-generic-ops",
            "linalg.generic to a named matmul, with the right cast",
            _paths("matmul", "specialize_matmul"),
            roles=(Role.GENERIC,),
            options=_INDEX,
        ),
    )
}
ALIASES = {"rock-remove-redundant-casts": "remove-redundant-casts"}


class Step(NamedTuple):
    """A pass with its options, and the ops that it is nested under, outermost first."""

    pass_: Pass
    options: Options
    anchors: tuple[str, ...] = ()
    disabled: frozenset[str] = frozenset()  # rules

    def selects(self, op: Operation) -> bool:
        return self.pass_.selects(op) and (not self.anchors or _is_under(op, self.anchors))


class StepResult(NamedTuple):
    step: Step
    changed: bool
    seconds: float
    applications: dict[str, int]


def all_rules() -> dict[str, Rule | Sweep]:
    return {rule.name: rule for row in PASSES.values() for rule in row.rules()}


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
    row = PASSES.get(ALIASES.get(name, name))
    if row is None:
        raise unknown_name("pass", name, [*PASSES, *ALIASES])
    options, known = Options(), {option.name: option for option in row.options}
    given = re.split(r"[\s,]+(?=[A-Za-z][\w-]*(?:=|\s|$))", settings.strip()) if settings.strip() else []
    for setting in (*(f"{key}={value}" for key, value in defaults.items() if key in known), *given):
        key, equals, value = setting.partition("=")
        if key not in known:
            raise unknown_name(f"option of {name}", key, known)
        option, value = known[key], value.strip().lower() if equals else "true"
        if value not in option.values:
            raise UsageError(f"option {key} of {name} is one of {', '.join(option.values)}, not '{value}'")
        options = options._replace(**{option.field: option.values[value]})
    return Step(row, options, anchors)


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
        self.ledger = Ledger(rewrite_limit)

    def apply(self, step: Step) -> StepResult:
        module, started, edits_before = self.module, time.perf_counter(), self.module.edit_count
        self.steps.append(step)
        self.ledger.applications.clear()
        rules = [rule for rule in step.pass_.rules() if rule.name not in step.disabled]
        run_rules(rules, step.pass_.roles, step.selects, Rewriter(module, step.options, self.ledger))
        changed = module.edit_count != edits_before
        return StepResult(step, changed, time.perf_counter() - started, dict(self.ledger.applications))
