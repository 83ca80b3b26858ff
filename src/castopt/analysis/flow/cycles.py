"""The branches between the blocks of a region, and the cycles among blocks or calls."""

from __future__ import annotations

from collections import Counter
from typing import TypeVar

from castopt.ir.core import Block, Operation, Region

_Node = TypeVar("_Node")


def in_cycles(edges: list[tuple[_Node, _Node]]) -> set[_Node]:
    """The nodes that are in a cycle, or between two."""
    return _after_a_cycle(edges) & _after_a_cycle([(target, source) for source, target in edges])


def _after_a_cycle(edges: list[tuple[_Node, _Node]]) -> set[_Node]:
    """The nodes that are left after repeatedly removing those with no incoming edge."""
    incoming = Counter(target for _, target in edges)
    outgoing: dict[_Node, list[_Node]] = {}
    for source, target in edges:
        outgoing.setdefault(source, []).append(target)
    free = [node for node in outgoing if not incoming[node]]
    while free:
        for target in outgoing.get(free.pop(), ()):
            incoming[target] -= 1
            if not incoming[target]:
                free.append(target)
    return set(+incoming)


def successors(region: Region) -> dict[Operation, list[Block]]:
    """The successor blocks of each op in a region, whether the op is understood or not."""
    named = {block.label.name: block for block in region.blocks if block.label}
    branches = (op for block in region.blocks for op in block if op.form.labels)
    return {op: [named[label] for label in op.form.labels if label in named] for op in branches}


def looping_blocks(region: Region) -> set[Block]:
    """The blocks that are in a cycle, or between two."""
    return in_cycles([(op.block, target) for op, targets in successors(region).items() for target in targets])
