"""Which blocks of a region have always run when another is reached."""

from __future__ import annotations

from castopt.ir.core import Block, Region


class DominatorTree:
    """Holds only the blocks that the entry reaches. A label in any op, known or not, is an edge."""

    def __init__(self, region: Region) -> None:
        successors = _successors(region)
        order, search_parents = _depth_first(region.blocks[0], successors)
        parents = _immediate_dominators(search_parents, _predecessors(order, successors))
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
        """Each block comes before those that it dominates."""
        return sorted(self._subtrees, key=lambda block: self._subtrees[block].start)


def _successors(region: Region) -> dict[Block, list[Block]]:
    named = {block.label.name: block for block in region.blocks if block.label}
    return {
        block: [named[label] for op in block for label in op.form.labels if label in named] for block in region.blocks
    }


def _depth_first(entry: Block, successors: dict[Block, list[Block]]) -> tuple[list[Block], list[int]]:
    """The blocks in the order in which a search reaches them, and the position that each is reached from."""
    order: list[Block] = []
    parents, seen, stack = list[int](), set[Block](), [(entry, 0)]
    while stack:
        block, parent = stack.pop()
        if block not in seen:
            seen.add(block)
            stack += [(successor, len(order)) for successor in reversed(successors[block])]
            order.append(block)
            parents.append(parent)
    return order, parents


def _predecessors(order: list[Block], successors: dict[Block, list[Block]]) -> list[list[int]]:
    positions = {block: index for index, block in enumerate(order)}
    predecessors: list[list[int]] = [[] for _ in order]
    for index, block in enumerate(order):
        for successor in successors[block]:
            predecessors[positions[successor]].append(index)
    return predecessors


def _immediate_dominators(parents: list[int], predecessors: list[list[int]]) -> list[int]:
    """Lengauer and Tarjan's algorithm, which is close to linear on any graph. Blocks are positions in the search."""
    count = len(parents)
    semidominators, dominators = list(range(count)), [0] * count
    forest = _Forest(semidominators)
    waiting: list[list[int]] = [[] for _ in parents]  # for each block, those that it semidominates
    for block in range(count - 1, 0, -1):
        semidominators[block] = min(semidominators[forest.lowest(earlier)] for earlier in predecessors[block])
        waiting[semidominators[block]].append(block)
        parent = parents[block]
        forest.link(block, parent)
        while waiting[parent]:
            other = waiting[parent].pop()
            lowest = forest.lowest(other)
            dominators[other] = lowest if semidominators[lowest] < semidominators[other] else parent
    for block in range(1, count):
        if dominators[block] != semidominators[block]:
            dominators[block] = dominators[dominators[block]]
    return dominators


class _Forest:
    """Trees whose paths are shortened as they are followed."""

    def __init__(self, keys: list[int]) -> None:
        self._keys = keys
        self._above = list(range(len(keys)))  # a root is above itself
        self._lowest = list(range(len(keys)))

    def link(self, root: int, parent: int) -> None:
        self._above[root] = parent

    def lowest(self, start: int) -> int:
        """The node with the lowest key on the way to its root, which counts only if it is the start."""
        above, lowest, path, node = self._above, self._lowest, [], start
        while above[above[node]] != above[node]:
            path.append(node)
            node = above[node]
        for node in reversed(path):
            if self._keys[lowest[above[node]]] < self._keys[lowest[node]]:
                lowest[node] = lowest[above[node]]
            above[node] = above[above[node]]
        return lowest[start]
