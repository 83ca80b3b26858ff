"""A rounding that a rule wants to drop, and what the hazards need to know about it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple, TypeGuard

from castopt.analysis.cache import Analyses
from castopt.analysis.memory.model import Contents
from castopt.analysis.ops.constants import splat_of
from castopt.analysis.origins import MOVES
from castopt.analysis.rounding.dependence import Edge, Graph, Link, Node
from castopt.analysis.rounding.loops import Loops
from castopt.analysis.rounding.recomputed import other_roundings
from castopt.analysis.rounding.search import (
    NEVER,
    Arrival,
    Budget,
    Earliest,
    OutOfBudgetError,
    Walk,
    entering,
)
from castopt.analysis.rounding.sensitivity import Sensitivity, gives_truth_values, reads_bits
from castopt.analysis.rounding.sources import Sources, holds_data, is_rounding, sources_of, terms_of
from castopt.ir.core import Block, Operation, Use, Value
from castopt.ir.spec import Role, Trait
from castopt.ir.types import is_buffer
from castopt.semantics.formats import FloatFormat, IntFormat, format_of


class Rounding(NamedTuple):
    """What a rule wants to drop."""

    uses: Collection[Use]  # the changed uses, which would get the wide value
    makers: Collection[Operation]  # that round: narrowings, and narrow sums and contractions
    carriers: Collection[Value | Contents]  # between the two; a buffer stands for all its contents
    is_implied: bool = False  # the program wrote no cast: it is the rounding of a narrow op, such as `addf : f16`


class Facts:
    """What the questions of one round share."""

    def __init__(self, analyses: Analyses) -> None:
        self.analyses, self.clock = analyses, analyses.memory.clock
        self.graph = graph = Graph(analyses)
        self.is_sensitive = cache(Sensitivity(graph, analyses.transfers).is_sensitive)
        self.meeting_places = Earliest(graph.after, Link.ANY, self._time_of_meeting_place)
        self.sensitive_ops = Earliest(graph.after, Link.ARITHMETIC, self._time_if(cache(self._may_cancel)))
        self.tests = Earliest(graph.after, Link.ANY, self._time_if(self._may_test_for_infinity))
        self.data = Earliest(graph.before, Link.UNKNOWN, lambda node: 0 if holds_data(node) else NEVER)

    @cached_property
    def loops(self) -> Loops:
        return Loops(self.analyses, self.graph)

    def constant_added_by(self, use: Use) -> float:
        """What an operand of an addition or a subtraction adds to its result, if that is one number. Or else zero."""
        op, index = use
        if use not in terms_of(op):
            return 0
        number = self._splat_behind(op.operands[index]) or 0
        return -number if op.computes == "subtract" and index == 1 else number

    def _splat_behind(self, value: Value) -> float | None:
        flow = self.analyses.flow(MOVES | {Role.ALLOC, Role.CALL})
        origin, sign, seen = flow.origin(value), 1, set[Value]()
        while origin and origin.op and origin.op.computes == "negate" and origin not in seen:
            seen.add(origin)
            origin, sign = flow.origin(origin.op.operands[0]), -sign
        number = splat_of(origin) if origin else None
        return number and sign * number

    def _may_cancel(self, op: Operation) -> bool:
        return self.is_sensitive(op) or any(map(self.constant_added_by, terms_of(op)))

    def _time_if(self, is_wanted: Callable[[Operation], bool]) -> Callable[[Node], int]:
        return lambda node: self.clock.time(node) if isinstance(node, Operation) and is_wanted(node) else NEVER

    def _time_of_meeting_place(self, node: Node) -> int:
        """Returning both versions, or storing both in a buffer, is no meeting."""
        op = node.owner if isinstance(node, Value) else node if isinstance(node, Operation) else None
        return self.clock.time(op) if op and op.role is not Role.RETURN else NEVER

    def _may_test_for_infinity(self, op: Operation) -> bool:
        """Any truth value may be such a test, as `abs(x) < limit` is, unless it only picks the larger of two."""
        if op.role is Role.COMPARE:
            is_on_floats = not isinstance(format_of(op.operands[0].type), IntFormat)
            return is_on_floats and self.analyses.transfers.taking((op, 0)) is None
        return op.has(Trait.CLASSIFIES) or reads_bits(op) or gives_truth_values(op) or self._is_zero_if_finite(op)

    def _is_zero_if_finite(self, op: Operation) -> bool:
        """`x * 0` and `x - x` are NaN otherwise."""
        if op.computes == "multiply":
            return any(self._splat_behind(op.operands[index]) == 0 for index in op.data)
        try:
            return op.computes == "subtract" and not self._copy_sources(op, 0).isdisjoint(self._copy_sources(op, 1))
        except OutOfBudgetError:
            return True

    def _copy_sources(self, op: Operation, index: int) -> set[Node]:
        starts = [(Link.COPY, use, node) for _, use, node in self.graph.before(op) if use == (op, index)]
        arrivals = Walk(starts, self.graph.before, Link.COPY).arrivals(_is_copy)
        nodes = (node for node, _, _ in arrivals if holds_data(node))
        return {node for node in nodes if not (isinstance(node, Operation) and node.role is Role.FUNCTION)}


class Question:
    """One rounding, and the walks that its hazards share."""

    def __init__(self, rounding: Rounding, facts: Facts) -> None:
        self.uses, self.makers, self.carriers, self._is_implied = rounding
        self.facts, self.graph = facts, facts.graph
        self.wide = [edge for use in self.uses for edge in self.graph.through(use)]
        # A walk may look at as much again as the rule itself has.
        self.size = len(self.carriers) + sum(1 + len(value.uses) for op, _ in self.uses for value in op.results)
        formats = (format_of(op.operands[index].type) for op, index in self.uses)
        self._narrow_width = min((number.width for number in formats if number), default=0)

    def copies(self, link: Link) -> list[Arrival]:
        """Where the wide value arrives unchanged, with the ops that end that."""
        return list(Walk(self.wide, self.graph.after, link).arrivals(self._goes_on_wide, self.size))

    def _goes_on_wide(self, node: Node) -> bool:
        if isinstance(node, Operation):
            return node.role is not Role.CAST or self.holds_more_bits(node.result)
        return not (isinstance(node, Value) and isinstance(format_of(node.type), IntFormat))

    def holds_more_bits(self, value: Value) -> bool:
        """Than the rounded value has. What is not a number may."""
        number = format_of(value.type)
        return number is None or (isinstance(number, FloatFormat) and number.width > self._narrow_width)

    @cached_property
    def plain_copies(self) -> dict[Node, Arrival]:
        return {arrival.node: arrival for arrival in self.copies(Link.COPY)}

    @cached_property
    def possible_copies(self) -> Iterable[Arrival]:
        """Also through the ops that are not known."""
        return self.copies(Link.UNKNOWN)

    @cached_property
    def shows_only_in_differences(self) -> bool:
        """Code in one type measures the rounding of a sum as `(a + b) - a`. That of a product takes a fused op."""
        ops = (op for node in self.plain_copies if isinstance(node, Value) for op, _ in node.uses)
        return self._is_implied and not any(op.computes == "multiply-add" for op in ops)

    @cached_property
    def sources(self) -> Sources:
        return sources_of(self.makers, self.uses, self.graph, Budget(self.size), not self.shows_only_in_differences)

    @cached_property
    def is_set_against_anything(self) -> bool:
        may_have_sources = any(op.role in (Role.CAST, Role.ARITHMETIC) for op in self.makers)
        return may_have_sources and self.facts.sensitive_ops.after(self.wide) != NEVER

    @cached_property
    def rounded_again(self) -> list[Operation]:
        """`narrow(view(widen(r)))` gives `r` back, and would stay rounded."""
        changed = {*self.makers, *(op for op, _ in self.uses)}
        ends = (node for node in self.plain_copies if is_rounding(node) and not self._goes_on_wide(node))
        return [node for node in ends if isinstance(node, Operation) and node not in changed]

    @cached_property
    def narrow(self) -> list[Edge]:
        """The readers that would keep the rounded value. With none, the rounding goes for all its users."""
        # Where an op is written twice and promoted twice, neither rounding is to wait for the other to go.
        others = () if self._is_implied else other_roundings(self.makers, self.graph, self.facts.data, self.size)
        return [*self._narrow_readers(), *entering((*self.rounded_again, *others))]

    def _narrow_readers(self) -> Iterator[Edge]:
        graph, budget = self.graph, Budget(self.size)
        carriers = {graph.memory.group(node) if _is_buffer(node) else node for node in self.carriers}

        def carries(node: Node) -> bool:
            return node in carriers or (isinstance(node, Contents) and node.buffer in carriers)

        inside, seen = list[Node](self.makers), set[Node](self.makers)
        for edge in (edge for node in inside for edge in budget.spend(graph.after(node))):  # the list grows
            link, use, node = edge
            is_view = link is Link.COPY and isinstance(node, Operation)
            if use in self.uses or isinstance(node, Block):
                continue
            if not (any(carries(made) for _, _, made in graph.after(node)) if is_view else carries(node)):
                yield edge
            elif node not in seen:
                seen.add(node)
                inside.append(node)


def _is_copy(node: Node) -> bool:
    """Of what lies before it. A maximum is none: `x - max(x)` is a step of a softmax, and no test."""
    if not isinstance(node, Operation) or node.role is not Role.COMMUTING:
        return True
    return len(set(node.operands)) == 1 and node.operands[0].type == node.result.type


def _is_buffer(node: Node) -> TypeGuard[Value]:
    return isinstance(node, Value) and is_buffer(node.type)
