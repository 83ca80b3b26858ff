"""The passes, each with its rules in the order in which they are tried, and its options.

A rule's module is imported when a pass that has it runs.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from castopt.ir.core import Operation
from castopt.ir.spec import CAST_ROLES, Role
from castopt.rewrite.options import CALLS, INDEX_WIDTHS, INTEGERS, MIN_BITS, NARROW_OPS, SUMS, TARGET, WIDEN_OPS, Option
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

    def rules(self) -> list[AnyRule]:
        return [rule for listed in self.rule_lists for rule in listed()]

    def selects(self, op: Operation) -> bool:
        return op.role in self.roles and (not self.dialects or op.spec.dialect in self.dialects)


def _repeats() -> list[AnyRule]:
    from castopt.passes import repeats

    return [repeats.merge_repeated_casts, repeats.remove_identity_cast]


def _pairs() -> list[AnyRule]:
    from castopt.passes import number_casts

    return [number_casts.fold_cast_pair, number_casts.contract_round_trip]


def _quantized() -> list[AnyRule]:
    from castopt.passes import quantized_casts

    return [quantized_casts.cancel_quantized_casts]


def _queries() -> list[AnyRule]:
    from castopt.passes import queries

    return [queries.query_cast_source]


def _webs() -> list[AnyRule]:
    from castopt.passes import number_casts

    return [number_casts.fold_casts_through_views, number_casts.narrow_monotone_ops]


def _around_ops() -> list[AnyRule]:
    from castopt.passes import around

    return [
        around.skip_decided_selects,
        around.narrow_expression,
        around.narrow_comparison,
        around.narrow_contraction_inputs,
        around.retype_iota,
    ]


def _joins() -> list[AnyRule]:
    from castopt.passes import number_casts

    return [number_casts.join_casts_of_arms]


def _placements() -> list[AnyRule]:
    from castopt.passes import placement

    return [placement.move_cast_behind_slice, placement.move_cast_before_broadcast]


def _constants() -> list[AnyRule]:
    from castopt.passes import constants

    return [constants.fold_constant_cast]


def _shapes() -> list[AnyRule]:
    from castopt.passes import shapes

    return [shapes.fold_cast_into_consumers, shapes.merge_shape_casts, shapes.fold_cast_into_producer]


def _carried_types() -> list[AnyRule]:
    from castopt.passes import carried_types

    return [carried_types.carry_uncast_type]


def _allocations() -> list[AnyRule]:
    from castopt.passes import shapes

    return [shapes.allocate_in_cast_type]


def _allocations_that_lower() -> list[AnyRule]:
    from castopt.passes import shapes

    return [shapes.allocate_in_cast_type_if_it_lowers]


def _unrealized() -> list[AnyRule]:
    from castopt.passes import unrealized_casts

    return [unrealized_casts.erase_unused_unrealized_casts, unrealized_casts.cancel_unrealized_casts]


def _roundings() -> list[AnyRule]:
    from castopt.passes import precision

    return [
        precision.drop_round_trip,
        precision.widen_round_trip,
        precision.slice_before_dot,
        precision.widen_accumulator,
        precision.widen_sum,
        precision.forward_wide_value,
        precision.widen_arithmetic,
    ]


def _matmuls() -> list[AnyRule]:
    from castopt.passes import matmul

    return [matmul.specialize_matmul]


_EXACT = (
    _repeats,
    _pairs,
    _quantized,
    _queries,
    _webs,
    _constants,
    _around_ops,
    _shapes,
    _allocations_that_lower,
    _unrealized,
    _carried_types,
    _joins,
)
_EXACT_ROLES = (*CAST_ROLES, Role.COMPARE, Role.CONTRACTION)
_EXACT_OPTIONS = (INDEX_WIDTHS, TARGET, CALLS, NARROW_OPS)
_OF_MLIR_OPT = (
    *("top-down", "region-simplify", "max-iterations", "max-num-rewrites", "test-convergence"),
    *("disable-patterns", "enable-patterns", "cse-between-iterations"),
)

PASSES = {
    row.name: row
    for row in (
        Pass(
            "canonicalize",
            "Every exact fold, in every dialect, through views, generics and control flow",
            (*_EXACT, _placements),
            roles=_EXACT_ROLES,
            options=_EXACT_OPTIONS,
            ignored=_OF_MLIR_OPT,
        ),
        Pass(
            "remove-redundant-casts",
            "canonicalize, then drop roundings that are undone at once; this changes results",
            (*_EXACT, _roundings, _placements),
            roles=_EXACT_ROLES,
            options=(*_EXACT_OPTIONS, MIN_BITS, INTEGERS, WIDEN_OPS, SUMS),
        ),
        Pass(
            "arith-cast-canonicalize",
            "Chains of arith and llvm casts",
            (_repeats, _pairs),
            ("arith", "llvm"),
            options=(INDEX_WIDTHS,),
        ),
        Pass("tosa-cast-canonicalize", "Chains of tosa.cast", (_repeats, _pairs), ("tosa",)),
        Pass(
            "tensor-cast-canonicalize",
            "Chains of tensor.cast, and its consumers and producers",
            (_repeats, _shapes, _carried_types),
            ("tensor",),
        ),
        Pass(
            "memref-cast-canonicalize",
            "Chains of memref.cast, and its consumers",
            (_repeats, _shapes, _carried_types),
            ("memref",),
        ),
        Pass(
            "fold-casted-alloc",
            "Allocate a buffer in the type that it is cast to",
            (_repeats, _allocations),
            ("memref",),
        ),
        Pass(
            "reconcile-unrealized-casts",
            "Cancel chains of builtin.unrealized_conversion_cast",
            (_repeats, _unrealized, _carried_types),
            roles=(Role.UNREALIZED_CAST,),
        ),
        Pass(
            "fold-constant-casts",
            "Casts of constants and weights",
            (_repeats, _constants),
            roles=(Role.CAST,),
            options=(INDEX_WIDTHS,),
        ),
        Pass(
            "linalg-specialize-generic-ops",
            "linalg.generic to a named matmul, with the right cast",
            (_matmuls,),
            roles=(Role.GENERIC,),
            options=(INDEX_WIDTHS,),
        ),
    )
}
ALIASES = {"rock-remove-redundant-casts": "remove-redundant-casts"}
