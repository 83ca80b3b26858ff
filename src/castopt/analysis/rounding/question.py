"""A rounding that a rule wants to drop, and what the hazards need to know about it."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple, TypeGuard

from castopt.analysis.cache import Analyses
from castopt.analysis.memory.model import Contents
from castopt.analysis.ops.constants import leading_numbers, splat_of
from castopt.analysis.origins import MOVES
from castopt.analysis.rounding.dependence import Dependence, Graph, Link, Node
from castopt.analysis.rounding.domains import Domains
from castopt.analysis.rounding.loops import Loops
from castopt.analysis.rounding.measurements import Measurements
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
from castopt.ir.attributes import is_marked
from castopt.ir.core import Block, Operation, Use, Value
from castopt.ir.spec import Role, Trait
from castopt.ir.types import is_buffer
from castopt.semantics.formats import FloatFormat, IntFormat, format_of

_LEADING = 64  # A constant is identified by its first nonzero element among this many.


class Rounding(NamedTuple):
    """A rounding that a rule wants to drop."""

    uses: Collection[Use]  # the uses that would get the wide value
    rounding_ops: Collection[Operation]  # narrowings, and narrow sums and contractions
    # the values between those ops and uses; a buffer stands for all its contents
    carriers: Collection[Value | Contents]
    # true for the rounding of a narrow op such as `addf : f16`, for which the input has no cast
    is_implied: bool = False
    is_marked: bool = False  # whether `castopt.wide` asks for it to go
    erased: Collection[Use] = ()  # uses of the rounded value that go with the rounding


class Facts:
    """The facts that all questions of one iteration share."""

    def __init__(self, analyses: Analyses) -> None:
        self.analyses, self.program_order = analyses, analyses.memory.program_order
        self.graph = graph = Graph(analyses)
        self.is_sensitive = cache(Sensitivity(graph, analyses.edges).is_sensitive)
        self.meeting_places = Earliest(graph.after, Link.ANY, self._position_of_meeting_place)
        self.sensitive_ops = Earliest(graph.after, Link.ARITHMETIC, self._position_if(cache(self._may_cancel)))
        self.tests = Earliest(graph.after, Link.ANY, self._position_if(self._may_test_for_infinity))
        self.data = Earliest(graph.before, Link.UNKNOWN, lambda node: 0 if holds_data(node) else NEVER)

    @cached_property
    def loops(self) -> Loops:
        return Loops(self.analyses, self.graph)

    @cached_property
    def measurements(self) -> Measurements:
        return Measurements(self.analyses, self.graph, self.meeting_places, self.data, self.is_sensitive)

    def first_undefined_op(self, dependences: Iterable[Dependence], is_implied: bool) -> int:
        """The position of the first op downstream whose operand may be outside its domain, or `NEVER`.

        An implied rounding is not followed through a sum. Otherwise one logarithm in a loss would keep every rounding
        of a 16-bit model.
        """
        searches = self._undefined_ops
        return searches[Link.ARITHMETIC if is_implied else Link.ANY].after(dependences) if searches else NEVER

    @cached_property
    def _undefined_ops(self) -> dict[Link, Earliest]:
        domains = Domains(self.graph, self.analyses)
        ops = {op for op in self.program_order.ops if not op.erased and domains.may_be_undefined(op)}
        links = (Link.ARITHMETIC, Link.ANY) if ops else ()
        return {link: Earliest(self.graph.after, link, self._position_if(ops.__contains__)) for link in links}

    def constant_added_by(self, use: Use) -> float:
        """The constant that this operand adds to a sum: `-c` for the `c` in `x - c`. Zero if there is none.

        A constant with several numbers is identified by its first that is not zero.
        """
        op, index = use
        if use not in terms_of(op):
            return 0
        number = self.constant_upstream(op.operands[index], self._leading_number) or 0
        return -number if op.computes == "subtract" and index == 1 else number

    def constant_upstream(self, value: Value, read: Callable[[Value], float | None] = splat_of) -> float | None:
        flow = self.analyses.flow(MOVES | {Role.ALLOC, Role.CALL})
        origin, sign, seen = flow.origin(value), 1, set[Value]()
        while origin and origin.op and origin.op.computes == "negate" and origin not in seen:
            seen.add(origin)
            origin, sign = flow.origin(origin.op.operands[0]), -sign
        number = read(origin) if origin else None
        return number and sign * number

    def _leading_number(self, value: Value) -> float | None:
        return next(filter(None, leading_numbers(value, self.analyses.module, _LEADING)), None)

    def _may_cancel(self, op: Operation) -> bool:
        return self.is_sensitive(op) or any(map(self.constant_added_by, terms_of(op)))

    def _position_if(self, is_wanted: Callable[[Operation], bool]) -> Callable[[Node], int]:
        return lambda node: (
            self.program_order.position(node) if isinstance(node, Operation) and is_wanted(node) else NEVER
        )

    def _position_of_meeting_place(self, node: Node) -> int:
        """The position of a node's op. A return or a buffer has none, as two values do not interact there."""
        op = node.owner if isinstance(node, Value) else node if isinstance(node, Operation) else None
        return self.program_order.position(op) if op and op.role is not Role.RETURN else NEVER

    def _may_test_for_infinity(self, op: Operation) -> bool:
        """Whether an op may test for infinity, as `abs(x) < limit` does. The comparison in a maximum does not."""
        if op.role is Role.COMPARE:
            is_on_floats = not isinstance(format_of(op.operands[0].type), IntFormat)
            return is_on_floats and self.analyses.edges.taking((op, 0)) is None
        return op.has(Trait.CLASSIFIES) or reads_bits(op) or gives_truth_values(op) or self.is_zero_if_finite(op)

    def is_zero_if_finite(self, op: Operation) -> bool:
        """Whether an op may be `x * 0` or `x - x`, which is zero for a finite `x` and NaN for an infinite one."""
        if op.computes == "multiply":
            return any(self.constant_upstream(op.operands[index]) == 0 for index in op.data)
        try:
            return op.computes == "subtract" and not self._copy_sources(op, 0).isdisjoint(self._copy_sources(op, 1))
        except OutOfBudgetError:
            return True

    def _copy_sources(self, op: Operation, index: int) -> set[Node]:
        starts = [(Link.COPY, use, node) for _, use, node in self.graph.before(op) if use == (op, index)]
        arrivals = Walk(starts, self.graph.before, Link.COPY).arrivals(_is_moved)
        nodes = (node for node, _, _ in arrivals if holds_data(node))
        return {node for node in nodes if not (isinstance(node, Operation) and node.role is Role.FUNCTION)}


class Question:
    """One rounding, and the walks that its hazards share."""

    def __init__(self, rounding: Rounding, facts: Facts) -> None:
        self.uses, self.rounding_ops, self.carriers, self.is_implied, self._is_marked, self._erased = rounding
        self.facts, self.graph = facts, facts.graph
        self.wide = [dependence for use in self.uses for dependence in self.graph.through(use)]
        # The budget of each walk grows with the number of values and uses that the rule would change.
        self.size = len(self.carriers) + sum(1 + len(value.uses) for op, _ in self.uses for value in op.results)
        formats = [number for op, index in self.uses if (number := format_of(op.operands[index].type))]
        self._narrow_width = min((number.width for number in formats), default=0)
        held = [number.values() for number in formats if isinstance(number, FloatFormat)]
        self.largest_rounded_value = min((values.high >> -values.unit for values in held), default=math.inf)

    def copies(self, link: Link) -> list[Arrival]:
        """The nodes that get the wide value unchanged, and the casts and integer values at which that ends."""
        return list(Walk(self.wide, self.graph.after, link).arrivals(self._goes_on_wide, self.size))

    def _goes_on_wide(self, node: Node) -> bool:
        if isinstance(node, Operation):
            return node.role is not Role.CAST or self.holds_more_bits(node.result)
        return not (isinstance(node, Value) and isinstance(format_of(node.type), IntFormat))

    def holds_more_bits(self, value: Value) -> bool:
        """Whether `value` is a wider float than the rounded value. One of an unknown type is taken to be."""
        number = format_of(value.type)
        return number is None or (isinstance(number, FloatFormat) and number.width > self._narrow_width)

    @cached_property
    def plain_copies(self) -> dict[Node, Arrival]:
        return {arrival.node: arrival for arrival in self.copies(Link.COPY)}

    @cached_property
    def moved_copies(self) -> list[Arrival]:
        """Like `plain_copies`, but not past a maximum or a minimum, which may pick another value.

        The largest magnitude is an exception, since `is_finite(max(abs(w)))` is the usual test for an overflow.
        """

        def goes_on(node: Node) -> bool:
            source = node.operands[0].op if isinstance(node, Operation) and node.operands else None
            return self._goes_on_wide(node) and (_is_moved(node) or (source is not None and source.computes == "abs"))

        return list(Walk(self.wide, self.graph.after, Link.COPY).arrivals(goes_on, self.size))

    @cached_property
    def possible_copies(self) -> Iterable[Arrival]:
        """Like `plain_copies`, but also through unknown ops, which may copy the value."""
        return self.copies(Link.UNKNOWN)

    @cached_property
    def shows_only_in_differences(self) -> bool:
        """Whether only a subtraction can reveal this rounding, as `(a + b) - a` does in code of one type.

        The rounding error of a product shows only in a fused multiply-add.
        """
        ops = (op for node in self.plain_copies if isinstance(node, Value) for op, _ in node.uses)
        return self.is_implied and not any(op.computes == "multiply-add" for op in ops)

    @cached_property
    def sources(self) -> Sources:
        return sources_of(
            self.rounding_ops, self.uses, self.graph, Budget(self.size), not self.shows_only_in_differences
        )

    @cached_property
    def may_cancel_with_anything(self) -> bool:
        may_have_sources = any(op.role in (Role.CAST, Role.ARITHMETIC) for op in self.rounding_ops)
        return may_have_sources and self.facts.sensitive_ops.after(self.wide) != NEVER

    @cached_property
    def rounded_again(self) -> list[Operation]:
        """The narrowings of the wide value. `narrow(view(widen(r)))` gives `r` back, so it stays rounded."""
        changed = {*self.rounding_ops, *(op for op, _ in self.uses)}
        ends = (node for node in self.plain_copies if is_rounding(node) and not self._goes_on_wide(node))
        return [node for node in ends if isinstance(node, Operation) and node not in changed]

    @cached_property
    def stays_rounded(self) -> set[Node]:
        """The nodes at which the wide value becomes the rounded one again, so that walks end there."""
        return {*self.rounded_again, *self._final_values()}

    def _final_values(self) -> list[Value]:
        """The retyped results of loops, which are rounded after the loop. A loop with several is left out.

        With several, one result may be computed from the wide form of another.
        """
        values = (value for value in self.carriers if isinstance(value, Value))
        results = [value for value in values if value.op and (value.op.has(Trait.LOOP) or value.op.has(Trait.WHILE))]
        counts = Counter(value.op for value in results)
        return [value for value in results if counts[value.op] == 1]

    @cached_property
    def narrow(self) -> list[Dependence]:
        """The users that would keep the rounded value. If there are none, the rounding is dropped for all."""
        # If two equal ops are both promoted or both marked, neither rounding should be kept because of the other.
        others = () if self.is_implied else other_roundings(self.rounding_ops, self.graph, self.facts.data, self.size)
        staying = (op for op in others if not (self._is_marked and is_marked(op)))
        return [*self._narrow_readers(), *entering((*self.rounded_again, *staying))]

    def _narrow_readers(self) -> Iterator[Dependence]:
        graph, budget = self.graph, Budget(self.size)
        carriers = {graph.memory.group(node) if _is_buffer(node) else node for node in self.carriers}

        def carries(node: Node) -> bool:
            return node in carriers or (isinstance(node, Contents) and node.buffer in carriers)

        inside, seen = list[Node](self.rounding_ops), set[Node](self.rounding_ops)
        for carrier in inside:  # grows as carriers are found
            if isinstance(carrier, Contents) and graph.leaves_the_file(carrier):
                yield Link.COPY, None, carrier.seen_from_outside()
            for link, use, node in budget.spend(graph.after(carrier)):
                if use in self.uses or use in self._erased or isinstance(node, Block):
                    continue
                is_view = link is Link.COPY and isinstance(node, Operation)
                is_inside = any(carries(made) for _, _, made in graph.after(node)) if is_view else carries(node)
                if not is_inside:
                    yield link, use, node
                elif node not in seen:
                    seen.add(node)
                    inside.append(node)


def _is_moved(node: Node) -> bool:
    """Whether a node on a path of copies keeps the same elements. A maximum does not, so `x - max(x)` is not zero."""
    if not isinstance(node, Operation) or node.role is not Role.COMMUTING:
        return True
    is_unary = len(set(node.operands)) == 1 and node.operands[0].type == node.result.type
    return is_unary and not node.has(Trait.CONVERGENT)


def _is_buffer(node: Node) -> TypeGuard[Value]:
    return isinstance(node, Value) and is_buffer(node.type)
