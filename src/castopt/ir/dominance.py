"""Dominance among the blocks of a region, and which values an op may use."""

from __future__ import annotations

from castopt.ir.core import Block, Operation, Region, Value


class DominatorTree:
    """The tree of the blocks reachable from the entry. A label in any op, known or not, counts as a successor."""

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
        """Lists each block before those that it dominates."""
        return sorted(self._subtrees, key=lambda block: self._subtrees[block].start)


def _successors(region: Region) -> dict[Block, list[Block]]:
    named = {block.label.name: block for block in region.blocks if block.label}
    return {
        block: [named[label] for op in block for label in op.form.labels if label in named] for block in region.blocks
    }


def _depth_first(entry: Block, successors: dict[Block, list[Block]]) -> tuple[list[Block], list[int]]:
    """Returns the blocks in depth-first order, and for each the position of its parent in the search."""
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
    """This is Lengauer and Tarjan's near-linear algorithm. A block is given by its position in depth-first order."""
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
    """The link-eval forest of that algorithm, with path compression."""

    def __init__(self, keys: list[int]) -> None:
        self._keys = keys
        self._above = list(range(len(keys)))  # a root is above itself
        self._lowest = list(range(len(keys)))

    def link(self, root: int, parent: int) -> None:
        self._above[root] = parent

    def lowest(self, start: int) -> int:
        """The node with the lowest key on the path from `start` up to its root. The root counts only as `start`."""
        above, lowest, path, node = self._above, self._lowest, [], start
        while above[above[node]] != above[node]:
            path.append(node)
            node = above[node]
        for node in reversed(path):
            if self._keys[lowest[above[node]]] < self._keys[lowest[node]]:
                lowest[node] = lowest[above[node]]
            above[node] = above[above[node]]
        return lowest[start]


class Visibility:
    """Tells whether a value's name, printed in an op, is read back as that value. It is valid until the next edit."""

    def __init__(self) -> None:
        self._places: dict[Operation, int] = {}
        self._names: dict[Region, dict[str, Value]] = {}
        self._trees: dict[Region, DominatorTree] = {}

    def is_visible(self, value: Value, user: Operation) -> bool:
        home = value.home
        if home is None:
            return True  # text that is not understood defines it
        if value.op and value.op.erased:
            return False
        while (region := user.block.region) is not home.region:
            if region.op is None or self._hides(region, value, user):
                return False
            user = region.op
        if home is not user.block:
            return self._dominates(home, user.block)
        return value.op is None or self._place(value.op) < self._place(user)

    def _hides(self, region: Region, value: Value, user: Operation) -> bool:
        if region not in self._names:
            values = (value for block in region.blocks for value in block.values())
            self._names[region] = {value.name: value for value in values}
        other = self._names[region].get(value.name)
        # If both have opaque uses, the region may be isolated from above, and the input already had this use.
        return other is not None and not (other.opaque_use and value.opaque_use)

    def _dominates(self, first: Block, second: Block) -> bool:
        return not self.is_reachable(second) or self._trees[second.region].dominates(first, second)

    def is_reachable(self, block: Block) -> bool:
        """Whether a block can be reached from the entry of its region."""
        if block.region not in self._trees:
            self._trees[block.region] = DominatorTree(block.region)
        return self._trees[block.region].dominates(block.region.blocks[0], block)

    def _place(self, op: Operation) -> int:
        if op not in self._places:
            self._places.update((member, place) for place, member in enumerate(op.block))
        return self._places[op]
