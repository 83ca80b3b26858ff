"""Finds the loops and recursions whose exit condition depends on a value."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from castopt.analysis.cache import Analyses
from castopt.analysis.flow.cycles import in_cycles, looping_blocks
from castopt.analysis.rounding.dependence import Dependence, Graph, Link, Node, is_unknown
from castopt.analysis.rounding.search import NEVER, Earliest
from castopt.ir.core import Block, Operation, Value
from castopt.ir.spec import Role, Trait
from castopt.ir.types import is_truth_value


class Loops:
    def __init__(self, analyses: Analyses, graph: Graph) -> None:
        self._graph, self._program_order = graph, graph.memory.program_order
        self._loops = {block: loop for op in self._program_order.ops if op.regions for block, loop in _repeated_by(op)}
        self._loops |= {call.block: call for call in _recursive_calls(analyses, self._program_order.ops)}
        self._repeated: set[Node] = set()  # the blocks of those loops, and all blocks and ops that they run
        pending: list[Node] = list(self._loops)
        while pending:
            if (node := pending.pop()) not in self._repeated:
                self._repeated.add(node)
                pending += (later for _, _, later in graph.after(node) if isinstance(later, Block | Operation))
        self._deciding = Earliest(self._within_loops, Link.ANY, self._position_of_loop)

    def decided_by(self, dependences: Sequence[Dependence]) -> Operation | None:
        """Finds a loop whose exit condition depends on these dependences, where they start inside a loop."""
        position = self._deciding.after(
            dependence for dependence in dependences if dependence[1] and dependence[1][0].block in self._repeated
        )
        return None if position == NEVER else self._program_order.ops[position]

    def _within_loops(self, node: Node) -> Iterator[Dependence]:
        """The dependences out of a node. A value outside all loops has none, as it is the same in each iteration."""
        return iter(()) if isinstance(node, Value) and node.home not in self._repeated else self._graph.after(node)

    def _position_of_loop(self, node: Node) -> int:
        loop = self._loops.get(node) if isinstance(node, Block) else None
        return self._program_order.position(loop) if loop else NEVER


def _repeated_by(op: Operation) -> Iterator[tuple[Block, Operation]]:
    """The blocks of an op that a condition may run again, each with the loop or branch that repeats it."""
    blocks = [block for region in op.regions for block in region.blocks]
    if op.has(Trait.WHILE) or (is_unknown(op) and any(map(_yields_a_truth_value, blocks))):
        yield from ((block, op) for block in blocks)
    for region in op.regions:
        if len(region.blocks) > 1:
            yield from ((block, block.terminator) for block in looping_blocks(region))


def _yields_a_truth_value(block: Block) -> bool:
    return block.last is not None and any(is_truth_value(value.type) for value in block.last.operands[:1])


def _recursive_calls(analyses: Analyses, ops: Sequence[Operation]) -> list[Operation]:
    calls = (op for op in ops if op.role is Role.CALL)
    edges: dict[Operation, tuple[Operation | None, Operation | None]] = {
        call: (_function_around(call), callee.op) for call in calls if (callee := analyses.symbols.of(call))
    }
    recursive = in_cycles(list(edges.values()))
    return [call for call, functions in edges.items() if recursive.issuperset(functions)]


def _function_around(op: Operation) -> Operation | None:
    ancestor = op.isolated_region.op
    while ancestor and ancestor.role is not Role.FUNCTION:
        ancestor = ancestor.isolated_region.op
    return ancestor
