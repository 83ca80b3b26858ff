"""One function for each way in which a program can rely on a rounding."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence
from functools import partial

from castopt.analysis.flow.sums import is_sum
from castopt.analysis.ops.casts import as_cast
from castopt.analysis.ops.constants import splat_of
from castopt.analysis.rounding.dependence import Dependence, Link, Node, is_unknown
from castopt.analysis.rounding.question import Facts, Question, Rounding
from castopt.analysis.rounding.recomputed import recomputations
from castopt.analysis.rounding.search import (
    NEVER,
    Arrival,
    Conflict,
    OutOfBudgetError,
    Safe,
    Unknown,
    Verdict,
    Walk,
    entering,
    meeting,
)
from castopt.analysis.rounding.sensitivity import gives_truth_values, reads_bits
from castopt.analysis.rounding.sources import holds_data, terms_of
from castopt.dialects.functions import function_of
from castopt.dialects.predicates import is_ordering
from castopt.ir.core import Block, Operation, Use, Value
from castopt.ir.reasons import MatchFailure
from castopt.ir.spec import Role, Trait

Hazard = Callable[[Question], Conflict | None]
_FORWARDING = (Role.GENERIC, Role.CONTROL)


def verdict_on(rounding: Rounding, facts: Facts, hazards: Sequence[Hazard]) -> Verdict:
    facts.graph.memory.catch_up()
    question = Question(rounding, facts)
    try:
        return next(filter(None, (hazard(question) for hazard in hazards)), Safe())
    except OutOfBudgetError:
        return Unknown()


def ends_a_loop(question: Question) -> Conflict | None:
    """`while narrow(x + dx) != x` ends only because of the rounding."""
    if (loop := question.facts.loops.decided_by(question.wide)) is None:
        return None
    kind = "recursion" if loop.role is Role.CALL else "loop"
    reason = f"the condition of '{loop.name}' depends on the rounding, and the {kind} may need it to end"
    return Conflict(MatchFailure("loop-condition", reason, loop))


def cancels_with_its_source(question: Question) -> Conflict | None:
    """`x - widen(narrow(x))` and `b - (widen(narrow(a + b)) - a)` compute the rounding error, and would become 0."""
    if not question.may_cancel_with_anything:
        return None
    sources, copies = question.sources, question.plain_copies
    # In a loop, the wide value is a term of the next sum, which is no cancellation with itself. It may still cancel
    # with other widenings of that sum, as in Kahan's `(after - before) - term`.
    later = [dependence for dependence in question.wide if dependence[1] not in sources.carried]
    found = _cancellation(question.wide, [node for node in sources.nodes if node not in copies], question)
    return found or _cancellation(later, [node for node in sources.nodes if node in copies], question)


def _cancellation(wide: list[Dependence], sources: list[Node], question: Question) -> Conflict | None:
    facts, after = question.facts, question.graph.after
    data = [node for node in sources if not isinstance(node, Operation) and facts.data.of(node) != NEVER]
    data += [again for node in data if isinstance(node, Value) for again in recomputations(node)]
    ends: set[Use | Node] = {*question.uses, *question.rounding_ops, *question.sources.own_terms}
    walks = Walk(wide, after, Link.ARITHMETIC), Walk(entering(data), after, Link.ARITHMETIC, ends)
    found = meeting(walks, facts.sensitive_ops, partial(_may_reveal_error, question), question.size)
    return _conflict(found, "relies on the rounding, as the value may cancel with what it was computed from")


def _may_reveal_error(question: Question, wide: Use | None, source: Use | None) -> bool:
    """Whether the op that takes both the wide value and one of its sources can reveal the rounding error."""
    if wide and source and wide[0].operands[wide[1]] is source[0].operands[source[1]]:
        return False
    op = use[0] if (use := wide or source) else None
    if op is None or op.computes not in ("multiply", "divide"):
        return True
    # Neither `e / (e + 1)` nor the `k * s` in `s = narrow(k * s + x)` reveals how the sum was rounded.
    return not (question.shows_only_in_differences or (op.computes == "multiply" and op in question.sources.nodes))


def cancels_an_added_constant(question: Question) -> Conflict | None:
    """`widen(narrow(x + c)) - c` rounds `x` to a grid, even if the two `c` are separate constant ops."""
    facts, terms = question.facts, question.sources.terms if question.may_cancel_with_anything else ()
    if not (added := {number for use in terms if (number := facts.constant_added_by(use))}):
        return None

    def cancels_a_constant(op: Node) -> bool:
        if not isinstance(op, Operation):
            return False
        uses = [use for use in terms_of(op) if use not in question.sources.own_terms]
        numbers = [number for use in uses if (number := facts.constant_added_by(use))]
        # `c - w` and `-w + c` cancel `c` too.
        return any(-number in added or (number in added and facts.is_sensitive(op)) for number in numbers)

    walk = Walk(question.wide, question.graph.after, Link.ARITHMETIC)
    arrivals = walk.arrivals(lambda node: facts.sensitive_ops.of(node) != NEVER, question.size)
    found = next((arrival for arrival in arrivals if cancels_a_constant(arrival.node)), None)
    return _conflict(found, "relies on the rounding, as it takes away a constant that was added before it")


def has_its_bits_read(question: Question) -> Conflict | None:
    """A widened bf16 ends in 16 bits of zero, and code that packs two into one word relies on that."""

    def reinterprets(node: Node) -> bool:
        if isinstance(node, Value):  # The value may be stored as f32, and loaded as i32 or bf16.
            return node.op is not None and node.op.has(Trait.ACCESSES) and not question.holds_more_bits(node)
        return isinstance(node, Operation) and reads_bits(node)

    found = next((arrival for arrival in question.possible_copies if reinterprets(arrival.node)), None)
    return _conflict(found, "relies on the rounding, as it reads the bits of the value")


def is_matched_with_a_narrow_value(question: Question) -> Conflict | None:
    """`widen(narrow(score)) == widen(saved_maximum)` holds for the largest score only if that is rounded too."""
    for node, _, start in question.possible_copies:
        for op, index in node.uses if isinstance(node, Value) else ():
            is_test = op.role is Role.COMPARE or (is_unknown(op) and gives_truth_values(op))
            if is_test and not question.facts.analyses.edges.taking((op, index)) and _may_match(op, question):
                does = "may compare two rounded values" if len(op.operands) > 1 else "tests the rounded value"
                return _relying(op, f"relies on the rounding, as it {does}", start)
    return None


def _may_match(test: Operation, question: Question) -> bool:
    """Whether the other operand is also a widened value. For equality, any data or nonzero constant may be one."""
    is_equality = test.role is not Role.COMPARE or not is_ordering(test)
    starts = [(Link.COPY, use, node) for _, use, node in question.graph.before(test)]
    for node, _, _ in Walk(starts, question.graph.before, Link.UNKNOWN, question.uses).arrivals(size=question.size):
        cast = as_cast(node) if isinstance(node, Operation) and (node, 0) not in question.uses else None
        if cast and cast.conversion.is_float and cast.conversion.is_lossless:
            return True
        number = splat_of(node) if isinstance(node, Value) else None
        if is_equality and (holds_data(node) or (number and math.isfinite(number))):
            return True
    return False


def meets_the_rounded_value(question: Question) -> Conflict | None:
    """`|a|² - 2 a·b + |b|²` cancels only if the norms and the dot see the same numbers."""
    if not question.narrow:
        return None
    after = question.graph.after
    walks = Walk(question.wide, after, Link.ANY, question.stays_rounded), Walk(question.narrow, after, Link.ANY)
    found = meeting(walks, question.facts.meeting_places, lambda *_: True, question.size)
    return _conflict(found, "relies on the rounding, as it also depends on a use that would keep the rounded value")


def meets_the_rounded_value_outside(question: Question) -> Conflict | None:
    """After `return r, y - widen(r)` the caller adds the two, and gets `y` only if both had the same `r`."""
    if not question.narrow or not _leads_outside(question.narrow, (), question):
        return None
    found = _computed_for_outside(question.wide, question.stays_rounded, question)
    # The result of a contraction that is returned in the wide type is taken not to need its rounding.
    if found is None and any(op.role is not Role.CONTRACTION for op in question.rounding_ops):
        is_wide_outside = _leads_outside(question.wide, question.stays_rounded, question)
        found = _computed_for_outside(question.narrow, (), question) if is_wide_outside else None
    return _relying(found, "relies on the rounding, as the caller gets its result beside one made from the other type")


def _computed_for_outside(
    dependences: Sequence[Dependence], ends: Collection[Node], question: Question
) -> Operation | None:
    """Finds an op downstream that does more than move the elements, and whose result may be seen outside the file."""
    graph = question.graph

    def only_moves(node: Node) -> bool:
        if not isinstance(node, Operation):
            return not isinstance(node, Block)
        cast = as_cast(node)
        return cast.conversion.is_float if cast else node.role in (Role.VIEW, Role.SHAPE_CAST)

    for node, use, _ in Walk(dependences, graph.after, Link.ANY, ends).arrivals(only_moves, question.size):
        is_computed = use is not None and not only_moves(node) and not graph.leaves_the_file(node)
        if use and (is_computed or is_sum(use[0])) and _leads_outside(entering([node]), ends, question):
            return use[0]
    return None


def _leads_outside(dependences: Sequence[Dependence], ends: Collection[Node], question: Question) -> bool:
    graph = question.graph
    try:
        return any(
            graph.leaves_the_file(node) for node, _, _ in Walk(dependences, graph.after, Link.ANY, ends).arrivals()
        )
    except OutOfBudgetError:
        return True


def leaves_a_domain(question: Question) -> Conflict | None:
    """`log(1 - widen(narrow(sum(p))))` is a number only because the rounding brings a sum just over 1 back to 1."""
    position = question.facts.first_undefined_op(question.wide, question.is_implied)
    found = None if position == NEVER else question.facts.program_order.ops[position]
    return _relying(found, "is undefined for some values, and may rely on the rounding to stay in its domain")


def is_measured(question: Question) -> Conflict | None:
    """`dot(y, x) - dot(y, widen(narrow(x)))` is the error that the rounding causes."""
    found = question.facts.measurements.of(question.rounding_ops, question.uses, question.is_implied, question.size)
    return _relying(found, "relies on the rounding, as it compares results made with and without it")


def is_tested(question: Question) -> Conflict | None:
    """`is_finite(widen(narrow(x)))` asks whether `x` fits the narrow type, and `== 0` whether it underflows."""
    tests = (
        Arrival(op, use, start)
        for node, use, start in question.moved_copies
        for op in (node.users() if isinstance(node, Value) else ())
        if _tests_for_special_values(op, question)
    )
    return _conflict(next(tests, None), "relies on the rounding, as it tests the rounded value")


def _tests_for_special_values(op: Operation, question: Question) -> bool:
    facts = question.facts
    if op.role is Role.COMPARE and is_ordering(op):
        return any(abs(facts.constant_upstream(value) or 0) >= question.largest_rounded_value for value in op.operands)
    is_test = op.has(Trait.CLASSIFIES) or (op.role not in _FORWARDING and gives_truth_values(op))
    return is_test or facts.is_zero_if_finite(op)


def hides_an_overflow(question: Question) -> Conflict | None:
    """`is_finite(widen(r))` must see the infinity that the other users of `r` get."""
    position = question.facts.tests.after(question.wide) if question.narrow else NEVER
    found = None if position == NEVER else question.facts.program_order.ops[position]
    return _relying(found, "relies on the rounding, as it may test for an overflow that other uses would still see")


def _conflict(found: Arrival | None, reason: str) -> Conflict | None:
    op = found and (found.node.owner if isinstance(found.node, Value) else found.node)
    return _relying(op, reason, found.start) if found and isinstance(op, Operation) else None


def _relying(op: Operation | None, reason: str, start: Use | None = None) -> Conflict | None:
    if op is None:
        return None
    if is_unknown(op) and not (op.has(Trait.READS_BITS) or op.has(Trait.CLASSIFIES) or function_of(op)):
        reason = "is an unknown op, and may rely on the rounding"
    return Conflict(MatchFailure("relied-on", f"'{op.name}' {reason}", op), start)


CANCELLATIONS = (cancels_with_its_source, cancels_an_added_constant)
# These hazards keep a rounding even where the user has marked an op to be wide. The cheapest to check come first.
OF_MARKED_OPS = (
    ends_a_loop,
    has_its_bits_read,
    meets_the_rounded_value,
    *CANCELLATIONS,
    hides_an_overflow,
    is_matched_with_a_narrow_value,
)
HAZARDS = (*OF_MARKED_OPS, is_tested, leaves_a_domain, meets_the_rounded_value_outside, is_measured)
