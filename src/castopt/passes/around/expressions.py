"""Finds the narrow type in which the expression in front of a narrowing or a comparison might be done."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from castopt.analysis.cache import Analyses
from castopt.analysis.expressions import ExpressionFlow
from castopt.analysis.ops.casts import Cast, as_cast
from castopt.analysis.ops.computations import computation_of
from castopt.analysis.origins import MOVES
from castopt.analysis.ranges.derived import has_range
from castopt.ir.core import Operation, Value
from castopt.ir.reasons import Outcome
from castopt.ir.types import Type
from castopt.passes.around.attempts import first_that_edits
from castopt.passes.around.goal import ExpressionGoal
from castopt.retype import retype_web
from castopt.rewrite.options import NARROW_OPS
from castopt.rewrite.rewriter import Rewriter
from castopt.semantics.computations import OPERAND_COUNTS, ORDER_ONLY, ROUNDED_ONCE
from castopt.semantics.formats import FloatFormat, IntFormat, format_of


def narrow_up_to_cast(cast: Cast, rewriter: Rewriter) -> Outcome:
    if not _is_narrower(cast.result_type, cast.source_type, cast.op, rewriter) or not cast.changes_only_elements:
        return None
    # Where only views lead to the cast, the rules for chains and constants apply.
    if not _flow_of(cast.source, rewriter).is_computed(cast.source):
        return None
    goals = _goals(cast, cast.source, cast.result_type.scalar, rewriter)
    return _try_each(cast.op, [cast.source], goals, rewriter)


def narrow_up_to_comparison(compare: Operation, rewriter: Rewriter) -> Outcome:
    if (computation := computation_of(compare)) is None:
        return None
    wide = compare.operands[0]
    flow = _flow_of(wide, rewriter)
    origins = (flow.origin(compare.operands[index]) for index in computation.data)
    casts = [cast for origin in origins if origin and (cast := as_cast(origin.op))]
    widenings = [cast for cast in casts if _is_narrower(cast.source_type, wide.known_type, compare, rewriter)]
    goals = (goal for cast in widenings for goal in _goals(cast, wide, cast.source_type.scalar, rewriter))
    end = flow.taking((compare, 0))
    return _try_each(compare, end.targets if end else [wide], goals, rewriter)


def _try_each(op: Operation, starts: Sequence[Value], goals: Iterator[ExpressionGoal], rewriter: Rewriter) -> Outcome:
    attempts = ((goal.model, retype_web(op, goal, rewriter, starts, once_a_round=True)) for goal in goals)
    return first_that_edits(op, attempts, rewriter)


def _is_narrower(narrow: Type, wide: Type, op: Operation, rewriter: Rewriter) -> bool:
    """Whether it is another type that is no wider, at each width of index."""
    first, second = format_of(narrow), format_of(wide)
    if isinstance(first, IntFormat) and isinstance(second, IntFormat) and first != second:
        widths = rewriter.index_widths(op)
        return all(first.at_index_width(bits).width <= second.at_index_width(bits).width for bits in widths)
    if isinstance(first, FloatFormat) and isinstance(second, FloatFormat) and first != second:
        return first.values().fits(second.values())
    return False


def _goals(model: Cast, wide: Value, narrow: Type, rewriter: Rewriter) -> Iterator[ExpressionGoal]:
    flow, old = _flow_of(wide, rewriter), wide.known_type.scalar
    if isinstance(format_of(old), FloatFormat):
        from castopt.passes.around.floats import FloatGoal

        yield FloatGoal(model, flow, old, narrow, rewriter)
    elif has_range(wide):
        from castopt.passes.around.integers import IntegerGoal

        # New narrowings can cost more than the rest of a web gains, so it is first tried without any.
        for adds_narrowings in (False, True):
            yield IntegerGoal(model, flow, old, narrow, adds_narrowings, rewriter)


def _flow_of(value: Value, rewriter: Rewriter) -> ExpressionFlow:
    if not isinstance(format_of(value.type), FloatFormat):
        return rewriter.memo(_through_integer_ops)
    return rewriter.memo(_through_float_arithmetic if rewriter.option(NARROW_OPS) else _through_float_choices)


def _through_integer_ops(analyses: Analyses) -> ExpressionFlow:
    return ExpressionFlow(analyses, MOVES, OPERAND_COUNTS)


def _through_float_choices(analyses: Analyses) -> ExpressionFlow:
    return ExpressionFlow(analyses, MOVES, {*ORDER_ONLY, "compare"})


def _through_float_arithmetic(analyses: Analyses) -> ExpressionFlow:
    return ExpressionFlow(analyses, MOVES, {*ORDER_ONLY, *ROUNDED_ONCE, "compare"})
