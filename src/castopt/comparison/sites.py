"""The ops at which a model can lose precision, and which of them feed which."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from castopt.analysis.cache import Analyses
from castopt.analysis.ops.constants import splat_of
from castopt.analysis.origins import MOVES
from castopt.analysis.rounding.dependence import Graph, Node
from castopt.comparison.program import functions_of, reached_from
from castopt.ir.core import Operation, Value, walk
from castopt.ir.spec import Role, Trait
from castopt.passes.promotion.choice import is_narrow, is_promotable
from castopt.syntax.parser import ParsedModule

_MAY_ROUND = (Role.CAST, Role.OPAQUE, Role.OTHER)
# These ops hand on elements, or do not read them.
_MOVING = (Role.VIEW, Role.SHAPE_CAST, Role.QUERY, Role.GENERIC, Role.CONTROL, Role.CALL, Role.YIELD, Role.RETURN)
_MOST_STEPS = 400  # back from a site: a residual stream in f32 leads to every earlier layer


class Sites:
    """A *site* is an op that computes with 16-bit floats, or rounds to them. Views and control flow are none."""

    def __init__(self, module: ParsedModule, entry: str, is_site: Callable[[Operation], bool] | None = None) -> None:
        """`is_site` is for a model whose ops are yet to be demoted."""
        self.analyses = Analyses(module)
        functions = functions_of(module)
        self.ops = [op for function in reached_from(entry, functions) for op in walk(function.regions)]
        self.all = list(filter(is_site or _is_site, self.ops))
        # These are as large as the weights, so their values are not recorded.
        self.weight_casts = set(filter(self._narrows_weights, self.all))
        self.graph, self._known = Graph(self.analyses), set(self.all)
        ends = [op for block in functions[entry].regions[0].blocks for op in block if op.role is Role.RETURN]
        self.results = [value for end in ends for value in end.operands]
        self.arguments = functions[entry].body.arguments
        self.last = self._upstream(self.results, through_wide_values=True)
        # The nearest sites that each depends on, and those whose narrow result it reads.
        self.upstream = {op: self._upstream([op], through_wide_values=True) for op in self.all}
        self.feeders = {op: self._upstream([op], through_wide_values=False) for op in self.all}
        self.readers: dict[Operation, list[Operation]] = {op: [] for op in self.all}
        for op in self.all:
            for feeder in self.feeders[op]:
                self.readers[feeder].append(op)

    def _narrows_weights(self, op: Operation) -> bool:
        origin = self.analyses.flow(MOVES).origin(op.operands[0]) if op.role is Role.CAST else None
        source = origin.op if origin else None
        return source is not None and source.role in (Role.CONSTANT, Role.GET_GLOBAL) and _is_weights(source.result)

    def _upstream(self, starts: Iterable[Node], through_wide_values: bool) -> list[Operation]:
        found: dict[Operation, None] = {}
        waiting = deque(starts)
        seen = set(waiting)
        for _ in range(_MOST_STEPS):
            for _, _, node in islice(self.graph.before(waiting.popleft()) if waiting else (), _MOST_STEPS):
                if isinstance(node, Operation) and node in self._known:
                    found[node] = None
                elif node not in seen and (through_wide_values or not _is_wide(node)):
                    seen.add(node)
                    waiting.append(node)
            if not waiting:
                break
        return list(found)

    def walk_upstream(self, starts: Iterable[Node], passes: Callable[[Operation], bool]) -> Iterator[Node]:
        """Yields the nodes that `starts` depend on, nearest first. It stops short of any op that `passes` rejects."""
        waiting = list(starts)
        seen = set(waiting)
        for node in waiting:  # the list grows
            for _, _, other in self.graph.before(node):
                if other not in seen and (not isinstance(other, Operation) or passes(other)):
                    seen.add(other)
                    waiting.append(other)
                    yield other

    def is_read(self, site: Operation) -> bool:
        """Whether any op computes with the result of a site. If none does, the outputs show all that matters of it."""
        waiting: list[Node] = [site]
        seen = set(waiting)
        for node in waiting:  # the list grows
            for _, _, other in self.graph.after(node):
                if isinstance(other, Operation) and other.role not in _MOVING:
                    return True
                if other not in seen:
                    seen.add(other)
                    waiting.append(other)
        return False

    def with_readers(self, ops: Iterable[Operation]) -> set[Operation]:
        """A value stays wide only if its defining op and all that read it are."""
        return {op for source in ops for op in (source, *self.readers[source]) if can_be_marked(op)}

    def groups(self, ops: Iterable[Operation]) -> list[list[Operation]]:
        """The ops, in the order of the text, with those that are joined by data flow together."""
        group_of = {op: [op] for op in sorted(ops, key=lambda op: op.start)}
        for op in group_of:
            for other in self.upstream[op]:
                if other in group_of and group_of[other] is not group_of[op]:
                    joined = sorted(group_of[other] + group_of[op], key=lambda op: op.start)
                    group_of.update(dict.fromkeys(joined, joined))
        return [group for op, group in group_of.items() if group[0] is op]


def _is_site(op: Operation) -> bool:
    if op.parent and (op.parent.has_implied_body or is_promotable(op.parent)):  # the op around it is the site
        return False
    return is_promotable(op) or (op.role in _MAY_ROUND and any(map(is_narrow, op.results)))


def narrow_type(op: Operation) -> str:
    return next(value.known_type.scalar.text for value in (*op.results, *op.operands) if is_narrow(value))


def can_be_marked(op: Operation) -> bool:
    """A mark on a narrowing asks for its rounding to go where the result is widened again."""
    return (is_promotable(op) or op.role is Role.CAST) and not op.is_protected


def is_contraction(op: Operation) -> bool:
    """Also a sum with two narrow inputs, as `torch.aten.mm` is defined."""
    inputs = op.operands[: op.input_count] if op.has(Trait.STRUCTURED) else op.operands
    is_product = op.has(Trait.SUMS) and sum(map(_is_matrix, filter(is_narrow, inputs))) > 1
    return op.role is Role.CONTRACTION or is_product


def _is_matrix(value: Value) -> bool:
    return len(getattr(value.type, "shape", None) or ()) > 1


def _is_weights(value: Value) -> bool:
    return _is_matrix(value) and splat_of(value) is None


def _is_wide(node: Node) -> bool:
    """A list of tensors has no element type of its own."""
    return isinstance(node, Value) and not is_narrow(node) and not (node.op and node.op.has(Trait.LISTS))
