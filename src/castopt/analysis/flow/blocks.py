"""The branches between the blocks of one region."""

from __future__ import annotations

from castopt.analysis.flow.cycles import in_cycles
from castopt.ir.core import Block, Operation, Region


def successors(region: Region) -> dict[Operation, list[Block]]:
    """The blocks that each op names, whether it is understood or not."""
    named = {block.label.name: block for block in region.blocks if block.label}
    branches = (op for block in region.blocks for op in block if op.form.labels)
    return {op: [named[label] for label in op.form.labels if label in named] for op in branches}


def looping_blocks(region: Region) -> set[Block]:
    """The blocks that are in a cycle, or between two."""
    return in_cycles([(op.block, target) for op, targets in successors(region).items() for target in targets])
