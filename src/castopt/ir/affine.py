"""Affine maps, as far as their results are linear."""

from collections.abc import Sequence
from typing import NamedTuple

from castopt.ir.items import Item, integer, split
from castopt.ir.types import Layout, Size


class Linear(NamedTuple):
    """A sum of multiples of the dimensions and a constant. A factor that involves a symbol is None."""

    factors: tuple[Size, ...]
    constant: Size

    @property
    def dimension(self) -> int | None:
        """The dimension, if the sum is nothing else."""
        alone = self.constant == 0 and 1 in self.factors and self.factors.count(0) == len(self.factors) - 1
        return self.factors.index(1) if alone else None

    @property
    def is_constant(self) -> bool:
        return all(factor == 0 for factor in self.factors)


class AffineMap(NamedTuple):
    rank: int
    results: tuple[Linear | None, ...]  # None where a result is not linear
    has_symbols: bool = False

    @property
    def dimensions(self) -> tuple[int | None, ...]:
        return tuple(result.dimension if result else None for result in self.results)

    @property
    def is_identity(self) -> bool:
        """To MLIR, `(d0)[s0] -> (d0)` is another map than `(d0) -> (d0)`."""
        return self.dimensions == tuple(range(self.rank)) and not self.has_symbols

    @property
    def layout(self) -> Layout | None:
        result = self.results[0] if len(self.results) == 1 else None
        return Layout(*result) if result else None


def projection(rank: int, dimensions: Sequence[int]) -> AffineMap:
    return AffineMap(rank, tuple(_unit(rank, dimension) for dimension in dimensions))


def read_affine_map(item: Item) -> AffineMap | None:
    item = item.resolved()
    parts = item.children
    if item.name != "affine_map" or len(parts) not in (3, 4) or parts[-2].type != "ARROW":
        return None
    names = [name.head for name in parts[0].children if name.head != ","]
    results = tuple(_sum(result, names) for result in split(parts[-1].children))
    return AffineMap(len(names), results, has_symbols=len(parts) == 4 and bool(parts[1].children))


def _unit(rank: int, dimension: int) -> Linear:
    return Linear(tuple(int(index == dimension) for index in range(rank)), 0)


def _sum(items: Sequence[Item], names: list[str]) -> Linear | None:
    total = zero = Linear((0,) * len(names), 0)
    term: Linear | None = zero._replace(constant=1)
    wants_factor = True
    for item in items:
        if not wants_factor and (item.head == "+" or item.head[0] == "-") and term:
            total, term, wants_factor = _add(total, term), zero._replace(constant=1), True
        if item.head in ("+", "*"):
            wants_factor = True
        elif item.head == "-":
            term = _multiply(term, zero._replace(constant=-1))
        elif wants_factor:
            term, wants_factor = _multiply(term, _factor(item, names)), False
        else:
            return None  # mod, floordiv or ceildiv
    return _add(total, term) if term and not wants_factor else None


def _factor(item: Item, names: list[str]) -> Linear | None:
    if item.head == "(":
        return _sum(item.children, names)
    if item.head in names:
        return _unit(len(names), names.index(item.head))
    return Linear((0,) * len(names), integer([item]))


def _add(first: Linear, second: Linear) -> Linear:
    pairs = zip((*first.factors, first.constant), (*second.factors, second.constant), strict=True)
    *factors, constant = (None if left is None or right is None else left + right for left, right in pairs)
    return Linear(tuple(factors), constant)


def _multiply(first: Linear | None, second: Linear | None) -> Linear | None:
    if first is None or second is None or not (first.is_constant or second.is_constant):
        return None
    scale, other = (first.constant, second) if first.is_constant else (second.constant, first)
    *factors, constant = (multiply_sizes(scale, size) for size in (*other.factors, other.constant))
    return Linear(tuple(factors), constant)


def multiply_sizes(first: Size, second: Size) -> Size:
    if first == 0 or second == 0:
        return 0
    return None if first is None or second is None else first * second
