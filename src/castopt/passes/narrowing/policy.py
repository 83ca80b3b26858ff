"""The policy of doing an expression in a narrower type. Each value becomes what narrowing it would give."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Protocol

from castopt.analysis.expressions import Expressions
from castopt.analysis.flow.edges import Edge
from castopt.analysis.ops.casts import Cast
from castopt.analysis.ops.computations import Computation
from castopt.dialects.casts import CastSpelling
from castopt.ir.core import Operation, Use, Value
from castopt.ir.reasons import MatchFailure
from castopt.ir.types import INDEX, Type, is_tensor
from castopt.passes.folds import spell
from castopt.retype.policy import GONE, Constants, Fold, Policy
from castopt.rewrite.casts import Caster, caster_like
from castopt.rewrite.rewriter import Prepared, Rewriter
from castopt.semantics.algebra import Composition, compose
from castopt.semantics.conversion import Conversion


class Arithmetic(Protocol):
    """What is true of integers, or of floats, when they go from one type to a narrower one."""

    constants: Constants
    narrowings: Sequence[Conversion]  # the conversions that may narrow an operand that stays wide

    def narrowed(self, computation: Computation) -> Prepared | MatchFailure | None:
        """The edit that an op needs to be right in the narrow type, None if it needs none, or why it cannot be."""

    def widenings(self, value: Value, user: Operation) -> Sequence[Conversion]:
        """The conversions, any of which would recover a value from its narrow form."""

    def shortcuts(self, cast: Cast) -> Sequence[Conversion]:
        """When i32 becomes i16: the conversions from i8 to i16 that can replace `extsi %a : i8 to i32`."""

    def remainder(self, cast: Cast) -> Composition | None:
        """What is left of a cast once its operand is narrow. None if the cast needs the wide value."""


def narrowing(
    model: Cast, expressions: Expressions, old: Type, new: Type, arithmetic: Arithmetic, rewriter: Rewriter
) -> Policy:
    """The policy of narrowing an expression from `old` to `new`. New casts are written like `model`."""

    def source(cast: Cast) -> Fold | None:
        shortcuts = arithmetic.shortcuts(cast)
        if not shortcuts or cast.source_type.scalar == old or not cast.changes_only_elements:
            return None
        if cast.source_type.scalar == new:
            return GONE
        caster = caster_like(cast, shortcuts, new, rewriter)
        return Fold(caster.spelling) if caster and caster.spelling else None

    def needs_generic(value: Value) -> bool:
        return is_tensor(value.type) and not is_tensor(model.source_type)

    def constraint(edge: Edge) -> Prepared | MatchFailure | None:
        if new == INDEX and any(map(needs_generic, edge.targets[-1:])):
            return MatchFailure(
                "type-not-taken", "the elements would be stored as index, whose size is not fixed", edge.op
            )
        computation = expressions.computation(edge.op)
        return arithmetic.narrowed(computation) if computation else None

    # Removing one cast is not worth adding a generic.
    def to_new(use: Use, edge: Edge) -> Caster | None:
        is_possible = expressions.computation(edge.op) and not needs_generic(use[0].operands[use[1]])
        return caster_like(model, arithmetic.narrowings, new, rewriter) if is_possible else None

    def to_old(value: Value) -> Caster | None:
        if needs_generic(value) or not value.uses:
            return None
        return caster_like(model, arithmetic.widenings(value, value.op or next(iter(value.uses))[0]), old, rewriter)

    return Policy(
        old,
        new,
        expressions.flow,
        source=source,
        sink=partial(_fold_sink, model, new, arithmetic, rewriter),
        constraint=constraint,
        constants=arithmetic.constants,
        to_new=to_new,
        to_old=to_old,
        key=(model.op.spec.dialect, rewriter.index_widths(model.op)),
    )


def _fold_sink(
    model: Cast, new: Type, arithmetic: Arithmetic, rewriter: Rewriter, cast: Cast
) -> Fold | MatchFailure | None:
    narrow = cast.source_type.with_scalar(new)
    if remainder := arithmetic.remainder(cast):
        return spell(remainder, CastSpelling(model.op.spec, cast.conversion), cast, narrow, rewriter)
    # The cast needs the wide value, so it is composed with a widening that would give that value back.
    for widening in arithmetic.widenings(cast.source, cast.op):
        if composition := compose(widening, cast.conversion, (), rewriter.index_widths(model.op)):
            fold = spell(composition, CastSpelling(model.op.spec, widening), cast, narrow, rewriter)
            if isinstance(fold, Fold):
                return fold
    return None
