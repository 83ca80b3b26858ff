"""Does the ops between widenings and a narrowing, or a comparison, in the narrow type."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

from castopt.analysis.cache import Analyses
from castopt.analysis.expressions import Expressions
from castopt.analysis.ops.casts import Cast, as_cast
from castopt.analysis.ops.computations import computation_of
from castopt.analysis.origins import MOVES
from castopt.analysis.ranges.derived import has_range
from castopt.ir.core import Operation, Value
from castopt.ir.reasons import MatchFailure, Outcome
from castopt.ir.spec import Role
from castopt.ir.types import Type
from castopt.passes.narrowing.floats import FloatArithmetic
from castopt.passes.narrowing.integers import IntegerArithmetic
from castopt.passes.narrowing.policy import narrowing
from castopt.passes.policies import MOVERS, allowed_flow
from castopt.retype import retype, retype_operands
from castopt.retype.policy import Policy
from castopt.rewrite.options import NARROW_OPS
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import rule
from castopt.semantics.computations import OPERAND_COUNTS, ORDER_ONLY, ROUNDED_ONCE
from castopt.semantics.formats import FloatFormat, IntFormat, format_of

_ON_INTEGERS = frozenset(OPERAND_COUNTS)
_CHOICES = frozenset({*ORDER_ONLY, "compare"})
_ARITHMETIC = _CHOICES.union(ROUNDED_ONCE)


@rule(Role.CAST, after=[Role.COMMUTING, *MOVERS])
def narrow_monotone_ops(op: Operation, rewriter: Rewriter) -> Outcome:
    """An op that commutes with rounding, such as a maximum, is done narrow between a widening and a narrowing."""
    if (outer := as_cast(op)) is None or not (outer.conversion.is_float and outer.is_narrowing):
        return None
    flow = allowed_flow(rewriter, Role.COMMUTING)
    inner = flow.cast_upstream(outer)
    if inner is None or inner.conversion.source != outer.conversion.target or not inner.conversion.is_lossless:
        return None
    expressions = rewriter.memo(_all_expressions)(flow.roles, frozenset())
    if not expressions.is_computed(outer.source):
        return None  # Only views lead to it, so `fold-casts-through-views` handles it.
    return retype(op, _policy(inner, expressions, outer.source, outer.result_type, rewriter), rewriter)


@rule(Role.CAST, after=[Role.ARITHMETIC, Role.COMMUTING, Role.OTHER, *MOVERS])
def narrow_expression(op: Operation, rewriter: Rewriter) -> Outcome:
    """The ops between widenings and a narrowing are done in the narrow type, where that gives the same bits."""
    if (cast := as_cast(op)) is None or not (cast.conversion.is_float or cast.conversion.is_integer):
        return None
    if cast.conversion.is_float and not rewriter.option(NARROW_OPS):
        return _emulation(cast)
    if not _can_narrow(cast.source, cast.result_type, op, rewriter) or not cast.changes_only_elements:
        return None
    expressions = _expressions_of(cast.source, rewriter)
    if not expressions.is_computed(cast.source):
        return None  # Only views lead to it, so the rules for chains and constants handle it.
    return retype(op, _policy(cast, expressions, cast.source, cast.result_type, rewriter), rewriter, is_tried_once=True)


def _emulation(narrowing: Cast) -> Outcome:
    op = narrowing.source.op
    if narrowing.conversion.is_lossless or op is None or op.computes not in ROUNDED_ONCE:
        return None
    widenings = [as_cast(value.op) for value in op.operands if format_of(value.type) == narrowing.conversion.source]
    narrow = narrowing.conversion.target
    if not all(widening and widening.conversion.source == narrow for widening in widenings) or not computation_of(op):
        return None
    return MatchFailure("emulation", f"this is how a target without {narrow.name} arithmetic does '{op.name}'", op)


@rule(Role.COMPARE)
def narrow_comparison(op: Operation, rewriter: Rewriter) -> Outcome:
    """A comparison of widened values is made on the narrow ones, or is a constant if their ranges decide it."""
    if (computation := computation_of(op)) is None:
        return None
    wide = op.operands[0]
    expressions = _expressions_of(wide, rewriter)
    for index in computation.data:
        origin = expressions.flow.origin(op.operands[index])
        cast = as_cast(origin.op if origin else None)
        if cast and _can_narrow(wide, cast.source_type, op, rewriter) and (end := expressions.flow.taking((op, 0))):
            policy = _policy(cast, expressions, wide, cast.source_type, rewriter)
            if retype_operands(op, cast.op, [end], policy, rewriter):
                break
    return None


def _can_narrow(value: Value, narrow: Type, op: Operation, rewriter: Rewriter) -> bool:
    """Whether `narrow` is another type of the same kind, integer or float, and no wider at any width of index."""
    first, second = format_of(narrow), format_of(value.type)
    if isinstance(first, IntFormat) and isinstance(second, IntFormat) and first != second and has_range(value):
        widths = rewriter.index_widths(op)
        return all(first.at_index_width(bits).width <= second.at_index_width(bits).width for bits in widths)
    if isinstance(first, FloatFormat) and isinstance(second, FloatFormat) and first != second:
        return first.values().fits(second.values())
    return False


def _policy(model: Cast, expressions: Expressions, wide: Value, narrow: Type, rewriter: Rewriter) -> Policy:
    old, new = wide.known_type.scalar, narrow.scalar
    if isinstance(format_of(old), FloatFormat):
        return narrowing(
            model, expressions, old, new, FloatArithmetic(model, expressions, old, new, rewriter), rewriter
        )
    return narrowing(model, expressions, old, new, IntegerArithmetic(model.op, old, new, rewriter), rewriter)


def _expressions_of(value: Value, rewriter: Rewriter) -> Expressions:
    on_floats = _ARITHMETIC if rewriter.option(NARROW_OPS) else _CHOICES
    is_float = isinstance(format_of(value.type), FloatFormat)
    return rewriter.memo(_all_expressions)(MOVES, on_floats if is_float else _ON_INTEGERS)


def _all_expressions(analyses: Analyses) -> Callable[[frozenset[Role], frozenset[str]], Expressions]:
    return cache(partial(Expressions, analyses))
