"""Which blocks of a region have always run when another is reached."""

from __future__ import annotations

from castopt.ir.core import Block, Region


class DominatorTree:
    """Holds only the blocks that the entry reaches. A label in any op, known or not, is an edge."""

    def __init__(self, region: Region) -> None:
        order = _reverse_postorder(region.blocks[0], successors := _successors(region))
        parents = _immediate_dominators(order, successors)
        sizes = [1] * len(order)
        for index in range(len(order) - 1, 0, -1):
            sizes[parents[index]] += sizes[index]
        starts, next_free = [0] * len(order), [1] * len(order)
        for index in range(1, len(order)):
            starts[index] = next_free[parents[index]]
            next_free[parents[index]] += sizes[index]
            next_free[index] = starts[index] + 1
        self._subtrees = {block: range(at, at + size) for block, at, size in zip(order, starts, sizes, strict=True)}

    def dominates(self, first: Block, second: Block) -> bool:
        subtrees = self._subtrees
        return first in subtrees and second in subtrees and subtrees[second].start in subtrees[first]

    def preorder(self) -> list[Block]:
        return sorted(self._subtrees, key=lambda block: self._subtrees[block].start)


def _successors(region: Region) -> dict[Block, list[Block]]:
    named = {block.label.name: block for block in region.blocks if block.label}
    return {
        block: [named[label] for op in block for label in op.form.labels if label in named] for block in region.blocks
    }


def _reverse_postorder(entry: Block, successors: dict[Block, list[Block]]) -> list[Block]:
    finished, seen, stack = [], {entry}, [(entry, iter(successors[entry]))]
    while stack:
        following = next((block for block in stack[-1][1] if block not in seen), None)
        if following is None:
            finished.append(stack.pop()[0])
        else:
            seen.add(following)
            stack.append((following, iter(successors[following])))
    return finished[::-1]


def _immediate_dominators(order: list[Block], successors: dict[Block, list[Block]]) -> list[int]:
    """Cooper, Harvey and Kennedy's iteration, on positions in reverse postorder."""
    positions = {block: index for index, block in enumerate(order)}
    predecessors: list[list[int]] = [[] for _ in order]
    for index, block in enumerate(order):
        for successor in successors[block]:
            predecessors[positions[successor]].append(index)
    parents = [0] + [-1] * (len(order) - 1)
    changed = True
    while changed:
        changed = False
        for index in range(1, len(order)):
            # Latest first, so that the common dominator only climbs and a block with many edges stays cheap.
            common, *others = (earlier for earlier in reversed(predecessors[index]) if parents[earlier] >= 0)
            for other in others:
                while common != other:
                    if common > other:
                        common = parents[common]
                    else:
                        other = parents[other]
            if parents[index] != common:
                parents[index], changed = common, True
    return parents
