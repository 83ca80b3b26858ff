"""The ops at which a model can lose precision, and which of them feed which."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from itertools import islice

from castopt.analysis.cache import Analyses
from castopt.analysis.origins import MOVES
from castopt.analysis.rounding.dependence import Graph, Node
from castopt.comparison.program import functions_of
from castopt.comparison.reach import reached_from
from castopt.ir.core import Operation, Value, walk
from castopt.ir.spec import Role, Trait
from castopt.passes.promotion.choice import is_narrow, is_promotable
from castopt.syntax.parser import ParsedModule

_MAY_ROUND = (Role.CAST, Role.OPAQUE, Role.OTHER)
_MOST_STEPS = 400  # back from a site: a residual stream in f32 leads to every earlier layer


class Sites:
    """A *site* is an op that computes with 16-bit floats, or rounds to them. Views and control flow are none."""

    def __init__(self, module: ParsedModule, entry: str) -> None:
        self.analyses = Analyses(module.ops)
        functions = functions_of(module)
        reached = sorted(reached_from(entry, functions), key=lambda function: function.start)
        self.all = [op for function in reached for op in walk(function.regions) if self._is_site(op)]
        self._graph, self._known = Graph(self.analyses), set(self.all)
        ends = [op for block in functions[entry].regions[0].blocks for op in block if op.role is Role.RETURN]
        self.last = [site for end in ends for site in self._behind(end.operands, through_wide_values=True)]
        # The nearest sites that each depends on, and those whose narrow result it reads.
        self.upstream = {op: self._behind([op], through_wide_values=True) for op in self.all}
        self.feeders = {op: self._behind([op], through_wide_values=False) for op in self.all}
        self.readers: dict[Operation, list[Operation]] = {op: [] for op in self.all}
        for op in self.all:
            for feeder in self.feeders[op]:
                self.readers[feeder].append(op)

    def _is_site(self, op: Operation) -> bool:
        if (op.parent and op.parent.has_implied_body) or self._narrows_weights(op):
            return False
        return is_promotable(op) or (op.role in _MAY_ROUND and any(map(is_narrow, op.results)))

    def _narrows_weights(self, op: Operation) -> bool:
        """Stored weights keep their type, whatever is marked."""
        origin = self.analyses.flow(MOVES).origin(op.operands[0]) if op.role is Role.CAST else None
        maker = origin.op if origin else None
        return maker is not None and maker.role in (Role.CONSTANT, Role.GET_GLOBAL) and _is_matrix(maker.result)

    def _behind(self, starts: Iterable[Node], through_wide_values: bool) -> list[Operation]:
        found: dict[Operation, None] = {}
        waiting = deque(starts)
        seen = set(waiting)
        for _ in range(_MOST_STEPS):
            for _, _, node in islice(self._graph.before(waiting.popleft()) if waiting else (), _MOST_STEPS):
                if isinstance(node, Operation) and node in self._known:
                    found[node] = None
                elif node not in seen and (through_wide_values or not _is_wide(node)):
                    seen.add(node)
                    waiting.append(node)
            if not waiting:
                break
        return list(found)

    def groups(self, ops: Iterable[Operation]) -> list[list[Operation]]:
        """The ops, in the order of the text, with those that are joined by data flow together."""
        group_of = {op: [op] for op in sorted(ops, key=lambda op: op.start)}
        for op in group_of:
            for other in self.upstream[op]:
                if other in group_of and group_of[other] is not group_of[op]:
                    joined = sorted(group_of[other] + group_of[op], key=lambda op: op.start)
                    group_of.update(dict.fromkeys(joined, joined))
        return [group for op, group in group_of.items() if group[0] is op]


def can_be_marked(op: Operation) -> bool:
    """A mark on a narrowing asks for its rounding to go where the result is widened again."""
    return (is_promotable(op) or op.role is Role.CAST) and not op.is_protected


def is_contraction(op: Operation) -> bool:
    """Also a sum with two narrow inputs, as `torch.aten.mm` is to its row."""
    inputs = op.operands[: op.input_count] if op.has(Trait.STRUCTURED) else op.operands
    is_product = op.has(Trait.SUMS) and sum(map(_is_matrix, filter(is_narrow, inputs))) > 1
    return op.role is Role.CONTRACTION or is_product


def _is_matrix(value: Value) -> bool:
    return len(getattr(value.type, "shape", None) or ()) > 1


def _is_wide(node: Node) -> bool:
    """A list of tensors has no element type of its own."""
    return isinstance(node, Value) and not is_narrow(node) and not (node.op and node.op.has(Trait.LISTS))
