"""Finds ops that measure a rounding: they compare a result of the rounded value with one of the unrounded value."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from functools import cache

from castopt.analysis.cache import Analyses
from castopt.analysis.flow.sums import is_sum
from castopt.analysis.flow.symbols import Symbol
from castopt.analysis.ops.casts import as_cast
from castopt.analysis.ops.constants import splat_of
from castopt.analysis.origins import MOVES
from castopt.analysis.rounding.dependence import Dependence, Graph, Link, Node
from castopt.analysis.rounding.recomputed import recomputations
from castopt.analysis.rounding.search import NEVER, Descendants, Earliest, Walk, entering
from castopt.dialects.legality import factor_positions
from castopt.ir.core import Operation, Use, Value, walk
from castopt.ir.spec import Role, Trait

_EFFORT = 100  # These walks get more budget, as a residual connection rejoins a whole layer later.
_MOVING = (Role.VIEW, Role.COMMUTING, Role.CAST, Role.CONSTANT, Role.RETURN)


class Measurements:
    """Treats each call as one node, so that the two calls in `norm(x) - norm(w)` are told apart."""

    def __init__(
        self,
        analyses: Analyses,
        graph: Graph,
        positions: Earliest,
        data: Earliest,
        is_sensitive: Callable[[Operation], bool],
    ) -> None:
        """`graph` and `positions` are those of `Facts`. They are made anew if the module has calls."""
        self._analyses, self._is_sensitive, self._program_order = analyses, is_sensitive, analyses.memory.program_order
        if any(op.role is Role.CALL for op in self._program_order.ops):
            graph = Graph(analyses, enters_calls=False)
            positions = Earliest(graph.after, Link.ANY, positions.initial)
        self._graph, self._positions, self._data = graph, positions, data
        self._differences = Earliest(graph.after, Link.ANY, lambda node: 0 if self._is_difference(node) else NEVER)
        self._only_moves = cache(_only_moves)
        self._has_difference = cache(self._find_difference)

    def of(
        self, rounding_ops: Collection[Operation], uses: Collection[Use], is_implied: bool, size: int
    ) -> Operation | None:
        """Finds an op that measures the `Rounding` with these fields. Raises `OutOfBudgetError`."""
        graph, ends = self._graph, set[Use | Node]((*rounding_ops, *uses))
        wide = [dependence for use in uses for dependence in graph.through(use)]
        if self._differences.after(wide) == NEVER:
            return None
        rounded = Descendants(wide, graph.after, self._positions, size + _EFFORT)
        for sources, passed in (found for op in rounding_ops for found in self._sources(op, is_implied)):
            meetings = (self._meetings(source, rounded, ends | passed, size) for source in sources)
            if (common := next(meetings)) and (common := common.intersection(*meetings)):
                return min(common, key=self._program_order.position)
        return None

    def _sources(self, op: Operation, is_implied: bool) -> Iterator[tuple[list[Node], set[Operation]]]:
        """Groups of unrounded values, each with the ops between them and the rounding.

        A measurement must depend on every value of a group: `a·b` is measured in `|a|² + |b|² - 2 a·b`.
        """
        path = [op]
        if op.has(Trait.PACKED):
            yield from (([self._graph.read_by(op, op.operands[index])], set()) for index in op.data)
        if as_cast(op):
            if not is_implied:  # Only the cast that promotion added uses the wide result of a promoted op.
                yield [self._graph.read_by(op, op.operands[0])], set()
            path += self._sum_of_products(op.operands[0].op)
        last = path[-1]
        if last.role is Role.CONTRACTION or last is not op:
            yield [self._graph.read_by(last, last.operands[at]) for at in factor_positions(last)], set(path)

    def _sum_of_products(self, total: Operation | None) -> list[Operation]:
        """The ops of a sum of products: one contraction, or those from a sum back to its multiplication."""
        if total is None or total.role is Role.CONTRACTION:
            return [total] if total else []
        term = total.operands[0].op if total.operands and (is_sum(total) or total.has(Trait.SUMS)) else None
        path = [total, term, term.operands[0].op] if term and as_cast(term) else [total, term]
        return list(filter(None, path)) if path[-1] and path[-1].computes == "multiply" else []

    def _meetings(self, source: Node, rounded: Descendants, ends: set[Use | Node], size: int) -> set[Operation]:
        """The differences that have one side downstream of the rounding, and reach `source` without passing it."""
        originals, passed = self._originals(source, ends, size)

        def goes_on(node: Node) -> bool:
            is_return = isinstance(node, Operation) and node.role is Role.RETURN
            return node in originals or not (is_return or rounded.includes(node))

        onward = Walk(entering(originals), self._graph.after, Link.ANY, ends | passed)
        reached = (node for node, _, _ in onward.arrivals(goes_on, size + _EFFORT) if isinstance(node, Operation))
        return {op for op in reached if (self._is_difference(op) or self._stacks(op)) and rounded.includes(op)}

    def _originals(self, source: Node, ends: set[Use | Node], size: int) -> tuple[dict[Node, None], set[Operation]]:
        """The values of which `source` is a copied, clamped or scaled form, and the ops in between."""

        def dependences(node: Node) -> list[Dependence]:
            loosest = Link.ANY if isinstance(node, Operation) and self._scales_or_moves(node) else Link.COPY
            return [dependence for dependence in self._graph.before(node) if dependence[0] <= loosest]

        upstream = Walk(entering([source]), dependences, Link.ANY, ends)
        nodes = [node for node, _, _ in upstream.arrivals(size=size)]
        values = [node for node in nodes if not isinstance(node, Operation) and self._data.of(node) != NEVER]
        values += [again for node in values if isinstance(node, Value) for again in recomputations(node)]
        return dict.fromkeys(values), {node for node in nodes if isinstance(node, Operation)}

    def _scales_or_moves(self, op: Operation) -> bool:
        """Whether an op scales a value, or calls a function that only moves it, as JAX does for a slice."""
        return op.computes in ("multiply", "divide") or (
            op.role is Role.CALL and self._only_moves(self._analyses.symbols.of(op))
        )

    def _is_difference(self, node: Node) -> bool:
        """Whether an op subtracts or compares its operands, or may."""
        if not isinstance(node, Operation):
            return False
        if node.role is Role.CALL and (callee := self._analyses.symbols.of(node)) and walk(callee.op.regions):
            return self._has_difference(callee.op)
        if node.computes == "divide":  # Only a ratio of two results of the same kind of op counts.
            return len({value.op and value.op.spelling for value in node.operands}) == 1
        if node.computes == "add":
            # In torch, a third operand scales the second term.
            has_negative_alpha = any((splat_of(alpha) or 0) < 0 for alpha in node.operands[2:])
            return has_negative_alpha or any(map(self._is_negated, node.operands))
        return node.computes != "multiply" and self._is_sensitive(node)

    def _is_negated(self, value: Value) -> bool:
        flow = self._analyses.flow(MOVES | {Role.ALLOC})
        op = origin.op if (origin := flow.origin(value)) else None
        if op is None or op.computes != "multiply":
            return op is not None and op.computes == "negate"
        return any((splat_of(flow.origin(factor) or factor) or 0) < 0 for factor in op.operands)

    def _find_difference(self, function: Operation) -> bool:
        return any(op.role is Role.CALL or self._is_difference(op) for op in walk(function.regions))

    def _stacks(self, op: Operation) -> bool:
        """Whether an op concatenates its operands, so that a later difference can take an element of each."""
        is_concatenation = op.role is Role.VIEW and len(op.data) > 1 and op.computes != "select"
        return is_concatenation and self._differences.of(op) != NEVER


def _only_moves(function: Symbol | None) -> bool:
    return function is not None and all(op.role in _MOVING for op in walk(function.op.regions))
