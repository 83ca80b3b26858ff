"""How many elements a cast converts in one call of its function."""

from __future__ import annotations

import math
from typing import NamedTuple

from castopt.analysis.flow.cycles import looping_blocks
from castopt.analysis.ops.constants import splat_of
from castopt.analysis.ops.structured import Generic, as_generic
from castopt.dialects.loops import Bound, loop_bounds
from castopt.ir.core import Block, Operation, Region, Value
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Shaped, Size

GUESS = 16  # This stands for a size or a trip count that is not static.


class Count(NamedTuple):
    number: int = 1
    is_exact: bool = True

    def times(self, other: Count) -> Count:
        return Count(self.number * other.number, self.is_exact and other.is_exact)


def _product(sizes: list[Size] | tuple[Size, ...] | None) -> Count:
    factors = [None] if sizes is None else sizes
    return Count(math.prod(GUESS if size is None else size for size in factors), None not in factors)


def element_count(value: Value) -> Count:
    return _product(value.type.shape) if isinstance(value.type, Shaped) else Count()


class Costs:
    def __init__(self) -> None:
        self._runs: dict[Block, Count] = {}
        self._looping: dict[Region, set[Block]] = {}

    def elements(self, value: Value, block: Block) -> Count:
        """How many elements a cast of `value` converts in all, if it is placed in `block`."""
        return element_count(value).times(self.runs(block))

    def runs(self, block: Block) -> Count:
        path = []
        while block not in self._runs and (op := block.region.op) and op.has(Trait.OPEN_REGIONS):
            path.append((block, op))
            block = op.block
        count = self._runs.get(block) or self._in_region(block)
        for block, op in reversed(path):
            count = self._runs[block] = count.times(_iterations(op)).times(self._in_region(block))
        return count

    def _in_region(self, block: Block) -> Count:
        region = block.region
        if block is region.blocks[0]:
            return Count(1, region.op is None or region.op.role is not Role.OPAQUE)
        if region not in self._looping:
            self._looping[region] = looping_blocks(region)
        return Count(GUESS if block in self._looping[region] else 1, is_exact=False)


def _iterations(op: Operation) -> Count:
    if generic := as_generic(op):
        return _product(loop_sizes(generic))
    if (bounds := loop_bounds(op)) is not None:
        return _product([_trip_count(*map(_number, listed)) for listed in bounds])
    if op.has(Trait.REDUCES) and op.operands and isinstance(reduced := op.operands[0].type, Shaped):
        return _product(reduced.shape)
    is_branch = bool(op.spec.carries) and not any(map(op.has, (Trait.LOOP, Trait.WHILE, Trait.THREADS)))
    return Count(1 if is_branch else GUESS, is_exact=False)


def loop_sizes(generic: Generic) -> list[Size]:
    sizes: dict[int | None, Size] = {}
    for indexing, value in zip(generic.maps, generic.op.operands, strict=True):
        shape = (value.type.shape or ()) if isinstance(value.type, Shaped) else ()
        sizes.update((loop, size) for loop, size in zip(indexing.dimensions, shape) if size is not None)
    return [sizes.get(loop) for loop in range(len(generic.iterators))]


def _number(bound: Bound) -> Size:
    number = splat_of(bound) if isinstance(bound, Value) else bound
    return number if isinstance(number, int) else None


def _trip_count(lower: Size, upper: Size, step: Size) -> Size:
    if lower is None or upper is None or step is None or step <= 0:
        return None
    return max(-((lower - upper) // step), 0)
