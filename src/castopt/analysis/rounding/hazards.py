"""One function for each way in which a program can rely on a rounding."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from castopt.analysis.ops.casts import as_cast
from castopt.analysis.ops.constants import splat_of
from castopt.analysis.rounding.dependence import Edge, Link, Node, is_unknown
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
from castopt.dialects.predicates import is_ordering
from castopt.ir.core import Operation, Use, Value
from castopt.ir.reasons import Kept
from castopt.ir.spec import Role, Trait

Hazard = Callable[[Question], Conflict | None]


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
    return Conflict(Kept("loop-condition", reason, loop))


def is_set_against_its_source(question: Question) -> Conflict | None:
    """`x - widen(narrow(x))`, and `b - (widen(narrow(a + b)) - a)`, are what the rounding lost."""
    if not question.is_set_against_anything:
        return None
    sources, copies = question.sources, question.plain_copies
    # In a loop the wide value is a term of the next sum. That is no other version of itself, but it is of the
    # sum's other widenings, as in Kahan's `(after - before) - term`.
    later = [edge for edge in question.wide if edge[1] not in sources.carried]
    found = _sets_against(question.wide, [node for node in sources.nodes if node not in copies], question)
    return found or _sets_against(later, [node for node in sources.nodes if node in copies], question)


def _sets_against(wide: list[Edge], sources: list[Node], question: Question) -> Conflict | None:
    facts, after = question.facts, question.graph.after
    data = [node for node in sources if not isinstance(node, Operation) and facts.data.of(node) != NEVER]
    data += [again for node in data if isinstance(node, Value) for again in recomputations(node)]
    ends: set[Use | Node] = {*question.uses, *question.makers, *question.sources.own_terms}
    walks = Walk(wide, after, Link.ARITHMETIC), Walk(entering(data), after, Link.ARITHMETIC, ends)
    found = meeting(walks, facts.sensitive_ops, partial(_may_measure, question), question.size)
    return _conflict(found, "relies on the rounding, as it sets the value against what it was made from")


def _may_measure(question: Question, wide: Use | None, source: Use | None) -> bool:
    """Whether the op at which the wide value meets one of its sources can show what the rounding lost."""
    if wide and source and wide[0].operands[wide[1]] is source[0].operands[source[1]]:
        return False
    op = use[0] if (use := wide or source) else None
    if op is None or op.computes not in ("multiply", "divide"):
        return True
    # `e / (e + 1)` says nothing of how the sum was rounded. In `s = narrow(k * s + x)`, `k * s` makes the next value.
    return not (question.shows_only_in_differences or (op.computes == "multiply" and op in question.sources.nodes))


def loses_a_constant_again(question: Question) -> Conflict | None:
    """`widen(narrow(x + c)) - c` rounds `x` to a grid, whichever constant op each `c` is."""
    facts, terms = question.facts, question.sources.terms if question.is_set_against_anything else ()
    if not (added := {number for use in terms if (number := facts.constant_added_by(use))}):
        return None

    def takes_away(op: Node) -> bool:
        if not isinstance(op, Operation):
            return False
        uses = [use for use in terms_of(op) if use not in question.sources.own_terms]
        numbers = [number for use in uses if (number := facts.constant_added_by(use))]
        # `c - w` and `-w + c` take `c` away too.
        return any(-number in added or (number in added and facts.is_sensitive(op)) for number in numbers)

    walk = Walk(question.wide, question.graph.after, Link.ARITHMETIC)
    arrivals = walk.arrivals(lambda node: facts.sensitive_ops.of(node) != NEVER, question.size)
    found = next((arrival for arrival in arrivals if takes_away(arrival.node)), None)
    return _conflict(found, "relies on the rounding, as it takes away a constant that was added before it")


def has_its_bits_read(question: Question) -> Conflict | None:
    """A widened bf16 ends in 16 bits of zero, and code that packs two into one word relies on that."""

    def reinterprets(node: Node) -> bool:
        if isinstance(node, Value):  # stored as f32, and loaded as i32 or bf16
            return node.op is not None and node.op.has(Trait.ACCESSES) and not question.holds_more_bits(node)
        return isinstance(node, Operation) and reads_bits(node)

    found = next((arrival for arrival in question.possible_copies if reinterprets(arrival.node)), None)
    return _conflict(found, "relies on the rounding, as it reads the bits of the value")


def is_matched_with_a_narrow_value(question: Question) -> Conflict | None:
    """`widen(narrow(score)) == widen(saved_maximum)` holds for the largest score only if that is rounded too."""
    for node, _, start in question.possible_copies:
        for op, index in node.uses if isinstance(node, Value) else ():
            is_test = op.role is Role.COMPARE or (is_unknown(op) and gives_truth_values(op))
            if is_test and not question.facts.analyses.transfers.taking((op, index)) and _may_match(op, question):
                return _conflict(
                    Arrival(op, None, start), "relies on the rounding, as it may compare two rounded values"
                )
    return None


def _may_match(test: Operation, question: Question) -> bool:
    """Whether an operand is another widened value. In a test for equality, any other number may be one."""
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


def versions_meet(question: Question) -> Conflict | None:
    """`|a|² - 2 a·b + |b|²` cancels only if the norms and the dot see the same numbers."""
    if not question.narrow:
        return None
    after, ends = question.graph.after, set[Node]((*question.rounded_again, *_final_values(question)))
    walks = Walk(question.wide, after, Link.ANY, ends), Walk(question.narrow, after, Link.ANY)
    found = meeting(walks, question.facts.meeting_places, lambda *_: True, question.size)
    return _conflict(found, "relies on the rounding, as it also depends on a use that would keep the rounded value")


def _final_values(question: Question) -> list[Value]:
    """What a loop ends with is rounded once, and no iteration has seen it wide, unless for another such result."""
    results = [value for value in question.carriers if isinstance(value, Value) and value.op and _is_loop(value.op)]
    counts = Counter(value.op for value in results)
    return [value for value in results if counts[value.op] == 1]


def _is_loop(op: Operation) -> bool:
    return op.has(Trait.LOOP) or op.has(Trait.WHILE)


def hides_an_overflow(question: Question) -> Conflict | None:
    """`is_finite(widen(r))` must see the infinity that the other users of `r` get."""
    time = question.facts.tests.after(question.wide) if question.narrow else NEVER
    found = None if time == NEVER else Arrival(question.facts.clock.ops[time], None, None)
    return _conflict(found, "relies on the rounding, as it may test for an overflow that other uses would still see")


def _conflict(found: Arrival | None, reason: str) -> Conflict | None:
    op = found and (found.node.owner if isinstance(found.node, Value) else found.node)
    if found is None or not isinstance(op, Operation):
        return None
    return Conflict(Kept("relied-on", f"'{op.name}' {reason}", op), found.start)


AGAINST_SOURCE = (is_set_against_its_source, loses_a_constant_again)
# The cheapest questions come first.
HAZARDS = (
    ends_a_loop,
    has_its_bits_read,
    versions_meet,
    *AGAINST_SOURCE,
    hides_an_overflow,
    is_matched_with_a_narrow_value,
)
