"""The passes, each with its rules in the order in which they are tried, and its options.

A rule's module is imported when a pass that has it runs.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

from castopt.ir.core import Operation
from castopt.ir.spec import CAST_ROLES, Role
from castopt.rewrite.options import (
    ARGUMENTS,
    ASSUME_FIT,
    CALLS,
    DEMOTED_OPS,
    DEMOTED_TO,
    INDEX_WIDTHS,
    INTEGERS,
    MIN_BITS,
    NARROW_OPS,
    PROMOTED_OPS,
    SIGNATURES,
    SUMS,
    TARGET,
    WIDEN_OPS,
    Option,
)
from castopt.rewrite.rule import AnyRule

Rules = Callable[[], list[AnyRule]]


class Pass(NamedTuple):
    name: str
    summary: str
    rule_lists: tuple[Rules, ...]
    dialects: tuple[str, ...] = ()  # of the casts that it works on; none means all
    roles: tuple[Role, ...] = (Role.CAST, Role.SHAPE_CAST, Role.UNREALIZED_CAST)
    options: tuple[Option[Any], ...] = ()
    ignored: tuple[str, ...] = ()  # options of mlir-opt's pass of this name, which change nothing here
    prelude: tuple[Rules, ...] = ()  # rules that run to a fixed point before the others start
    demotes: bool = False

    def rules(self) -> list[AnyRule]:
        return self.stages({ARGUMENTS.name: ARGUMENTS in self.options})[-1]

    def stages(self, options: Mapping[str, Any]) -> list[list[AnyRule]]:
        """The lists of rules to run in turn, each to a fixed point. Signatures change last, for the casts left."""
        rules = [rule for listed in self.rule_lists for rule in listed()]
        stages = [*(listed() for listed in self.prelude), rules]
        return [*stages, rules + _ARGUMENTS()] if options.get(ARGUMENTS.name) else stages

    def selects(self, op: Operation) -> bool:
        return op.role in self.roles and (not self.dialects or op.spec.dialect in self.dialects)


def _rules(module: str, *names: str) -> Rules:
    return partial(_import_rules, module, names)  # A lambda could not be pickled for the workers of a batch.


def _import_rules(module: str, names: tuple[str, ...]) -> list[AnyRule]:
    return [getattr(import_module(f"castopt.passes.{module}"), name) for name in names]


# Each line names a module of `passes`, and rules in it.
_REPEATS = _rules("repeats", "merge_repeated_casts", "remove_identity_cast")
_PAIRS = _rules("number_casts", "fold_cast_pair", "contract_round_trip")
_QUANTIZED = _rules("quantized_casts", "cancel_quantized_casts")
_PACKED = _rules("packed_casts", "pack_narrow_values")
_QUERIES = _rules("repeats", "query_cast_source")
_THROUGH_VIEWS = _rules("number_casts", "fold_casts_through_views")
_MONOTONE_OPS = _rules("narrowing", "narrow_monotone_ops")
_SELECTS = _rules("selects", "skip_decided_selects")
_EXPRESSIONS = _rules("narrowing", "narrow_expression", "narrow_comparison")
_ABSORBED = _rules("absorbed", "narrow_contraction_inputs", "retype_iota")
_JOINS = _rules("number_casts", "join_casts_of_arms")
_PLACEMENTS = _rules("placement", "move_cast_behind_slice", "move_cast_before_broadcast")
_CONSTANTS = _rules("constants", "fold_constant_cast")
_SHAPES = (
    _rules("shapes.consumers", "fold_cast_into_consumers"),
    _rules("shapes", "merge_shape_casts"),
    _rules("shapes.producers", "fold_cast_into_producer"),
)
_CARRIED_TYPES = _rules("carried_types", "carry_uncast_type")
_ALLOCATIONS = _rules("shapes.allocations", "allocate_in_cast_type")
_ALLOCATIONS_THAT_LOWER = _rules("shapes.allocations", "allocate_in_cast_type_if_it_lowers")
_UNREALIZED = _rules("unrealized_casts", "erase_unused_unrealized_casts", "cancel_unrealized_casts")
_ROUNDINGS = _rules(
    "precision",
    "drop_round_trip",
    "widen_round_trip",
    "widen_packed_pair",
    "slice_before_dot",
    "widen_accumulator",
    "widen_sum",
    "forward_wide_value",
    "widen_arithmetic",
)
_ARGUMENTS = _rules("arguments", "retype_argument")
_MATMULS = _rules("matmul", "specialize_matmul")

_EXACT = (
    _REPEATS,
    _PAIRS,
    _QUANTIZED,
    _PACKED,
    _QUERIES,
    _THROUGH_VIEWS,
    _MONOTONE_OPS,
    _CONSTANTS,
    _SELECTS,
    _EXPRESSIONS,
    _ABSORBED,
    *_SHAPES,
    _ALLOCATIONS_THAT_LOWER,
    _UNREALIZED,
    _CARRIED_TYPES,
    _JOINS,
)
_EXACT_ROLES = (*CAST_ROLES, Role.COMPARE, Role.CONTRACTION)
_EXACT_OPTIONS = (INDEX_WIDTHS, TARGET, CALLS, ARGUMENTS, NARROW_OPS)
_OF_MLIR_OPT = (
    *("top-down", "region-simplify", "max-iterations", "max-num-rewrites", "test-convergence"),
    *("disable-patterns", "enable-patterns", "cse-between-iterations"),
)

PASSES = {
    pass_.name: pass_
    for pass_ in (
        Pass(
            "canonicalize",
            "Every exact fold, in every dialect, through views, generics and control flow",
            (*_EXACT, _PLACEMENTS),
            roles=_EXACT_ROLES,
            options=_EXACT_OPTIONS,
            ignored=_OF_MLIR_OPT,
        ),
        Pass(
            "remove-redundant-casts",
            "canonicalize, then drop roundings that are undone at once; this changes results",
            (*_EXACT, _ROUNDINGS, _PLACEMENTS),
            roles=_EXACT_ROLES,
            options=(*_EXACT_OPTIONS, MIN_BITS, INTEGERS, WIDEN_OPS, SUMS),
        ),
        Pass(
            "promote-floats",
            "Do sums, marked ops or all arithmetic on 16-bit floats in f32; this adds casts and changes results",
            (
                _rules("repeats", "merge_repeated_casts"),
                _rules("promotion", "promote_float_ops", "join_promoted_ops"),
                _QUERIES,
            ),
            roles=(Role.CAST, Role.ARITHMETIC, Role.SUM, Role.CONTRACTION, Role.COMPARE, Role.OTHER),
            options=(PROMOTED_OPS, TARGET),
        ),
        Pass(
            "demote-floats",
            "Give weights, the inputs of contractions or all ops a narrower float; this adds casts and changes results",
            (_REPEATS, _rules("demotion.floats", "demote_float_ops")),
            roles=tuple(Role),
            options=(DEMOTED_TO, DEMOTED_OPS, SIGNATURES, TARGET),
            prelude=(_REPEATS,),
            demotes=True,
        ),
        Pass(
            "demote-integers",
            "Give 64-bit integers 32 bits where every value fits",
            (_REPEATS, _rules("demotion.integers", "demote_integer_ops", "demote_unproved_integer_ops")),
            roles=tuple(Role),
            options=(ASSUME_FIT, SIGNATURES, INDEX_WIDTHS, TARGET),
            prelude=(_REPEATS,),
            demotes=True,
        ),
        Pass(
            "arith-cast-canonicalize",
            "Chains of arith and llvm casts",
            (_REPEATS, _PAIRS),
            ("arith", "llvm"),
            options=(INDEX_WIDTHS, TARGET),
        ),
        Pass("tosa-cast-canonicalize", "Chains of tosa.cast", (_REPEATS, _PAIRS), ("tosa",), options=(TARGET,)),
        Pass(
            "tensor-cast-canonicalize",
            "Chains of tensor.cast, and its consumers and producers",
            (_REPEATS, *_SHAPES, _CARRIED_TYPES),
            ("tensor",),
        ),
        Pass(
            "memref-cast-canonicalize",
            "Chains of memref.cast, and its consumers",
            (_REPEATS, *_SHAPES, _CARRIED_TYPES),
            ("memref",),
        ),
        Pass(
            "fold-casted-alloc",
            "Allocate a buffer in the type that it is cast to",
            (_REPEATS, _ALLOCATIONS),
            ("memref",),
        ),
        Pass(
            "reconcile-unrealized-casts",
            "Cancel chains of builtin.unrealized_conversion_cast",
            (_REPEATS, _UNREALIZED, _CARRIED_TYPES),
            roles=(Role.UNREALIZED_CAST,),
        ),
        Pass(
            "fold-constant-casts",
            "Casts of constants and weights",
            (_REPEATS, _CONSTANTS),
            roles=(Role.CAST,),
            options=(INDEX_WIDTHS, TARGET),
        ),
        Pass(
            "linalg-specialize-generic-ops",
            "linalg.generic to a named matmul, with the right cast",
            (_MATMULS,),
            roles=(Role.GENERIC,),
            options=(INDEX_WIDTHS,),
        ),
    )
}
ALIASES = {"rock-remove-redundant-casts": "remove-redundant-casts"}
