"""Whether a value's name, printed in an op, would be read back as that value."""

from __future__ import annotations

from castopt.ir.core import Block, Operation, Region, Value
from castopt.ir.dominance import DominatorTree


class Visibility:
    """Holds while nothing is edited. Each block and region is looked at once, and only if it is asked about."""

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
            values = (value for block in region.blocks for value in _defined_in(block))
            self._names[region] = {value.name: value for value in values}
        other = self._names[region].get(value.name)
        # Where both are pinned, the region may be isolated, and the use was there in the input.
        return other is not None and not (other.pin and value.pin)

    def _dominates(self, first: Block, second: Block) -> bool:
        region = first.region
        if region not in self._trees:
            self._trees[region] = DominatorTree(region)
        tree = self._trees[region]
        is_reachable = tree.dominates(region.blocks[0], second)
        return not is_reachable or tree.dominates(first, second)

    def _place(self, op: Operation) -> int:
        if op not in self._places:
            self._places.update((member, place) for place, member in enumerate(op.block))
        return self._places[op]


def _defined_in(block: Block) -> list[Value]:
    return [*block.arguments, *(result for op in block for result in op.results)]
