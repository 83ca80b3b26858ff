"""The branches between the blocks of one region."""

from __future__ import annotations

from collections import Counter

from castopt.ir.core import Block, Operation, Region


def successors(region: Region) -> dict[Operation, list[Block]]:
    """The blocks that each op names, whether it is understood or not."""
    named = {block.label.name: block for block in region.blocks if block.label}
    branches = (op for block in region.blocks for op in block if op.form.labels)
    return {op: [named[label] for label in op.form.labels if label in named] for op in branches}


def looping_blocks(region: Region) -> set[Block]:
    """The blocks that are in a cycle, or between two."""
    edges = [(op.block, target) for op, targets in successors(region).items() for target in targets]
    return _after_a_cycle(edges) & _after_a_cycle([(target, source) for source, target in edges])


def _after_a_cycle(edges: list[tuple[Block, Block]]) -> set[Block]:
    """What is left when blocks with no incoming edge are taken away again and again."""
    incoming = Counter(target for _, target in edges)
    outgoing: dict[Block, list[Block]] = {}
    for source, target in edges:
        outgoing.setdefault(source, []).append(target)
    free = [block for block in outgoing if not incoming[block]]
    while free:
        for target in outgoing.get(free.pop(), ()):
            incoming[target] -= 1
            if not incoming[target]:
                free.append(target)
    return set(+incoming)
