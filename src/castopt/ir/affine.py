"""Affine maps. Each result is read as a formula, and as a linear sum where it is one."""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from castopt.ir.items import Item, integer
from castopt.ir.types import Layout, Size

_SUMS = {"+": "add", "-": "subtract"}
_PRODUCTS = {"*": "multiply", "mod": "modulo", "floordiv": "floor-divide", "ceildiv": "ceil-divide"}


class Operand(NamedTuple):
    position: int  # among the dimensions and then the symbols


# A formula is in postfix order. A string is a binary operator: `modulo`, or a name in `semantics.computations`.
Formula = tuple[int | Operand | str, ...]
_Token = str | int | Item  # a word or a sign, a number without a sign, or a bracket
_Steps = Iterator[int | Operand | str]


class Linear(NamedTuple):
    """A sum of multiples of the dimensions and a constant. A factor that involves a symbol is None."""

    factors: tuple[Size, ...]
    constant: Size

    @property
    def dimension(self) -> int | None:
        """The dimension `n` if the sum is just `dn`, and otherwise None."""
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
        """A map with symbols is no identity, since MLIR tells `(d0)[s0] -> (d0)` from `(d0) -> (d0)`."""
        return self.dimensions == tuple(range(self.rank)) and not self.has_symbols

    @property
    def layout(self) -> Layout | None:
        result = self.results[0] if len(self.results) == 1 else None
        return Layout(*result) if result else None


def projection(rank: int, dimensions: Sequence[int]) -> AffineMap:
    return AffineMap(rank, tuple(_unit(rank, dimension) for dimension in dimensions))


def read_affine_map(item: Item) -> AffineMap | None:
    if (found := read_formulas(item)) is None:
        return None
    rank, symbols, formulas = found
    return AffineMap(rank, tuple(_linear(formula, rank) for formula in formulas), has_symbols=symbols > 0)


def read_formulas(item: Item) -> tuple[int, int, list[Formula]] | None:
    """Returns the number of dimensions, the number of symbols, and the formula of each result."""
    item = item.resolved()
    parts = item.children
    if item.name != "affine_map" or len(parts) not in (3, 4) or parts[-2].type != "ARROW":
        return None
    names = [name.head for listed in parts[:-2] for name in listed.children if name.head != ","]
    rank = len(parts[0].entries())
    try:
        return rank, len(names) - rank, [tuple(_sum(result, names)) for result in parts[-1].entries()]
    except ValueError:
        return None


def _tokens(items: Sequence[Item]) -> Iterator[_Token]:
    """`d0 -5 floordiv 2` subtracts a quotient, so a number's sign is a token of its own."""
    for item in items:
        if (number := integer([item])) is None:
            yield item if item.type == "PAREN" else item.head
        else:
            yield from ("-", -number) if item.head[0] == "-" else (number,)


def _sum(items: Sequence[Item], names: list[str]) -> _Steps:
    tokens = deque(_tokens(items))
    yield from _product(tokens, names)
    while tokens:
        if (sign := tokens.popleft()) not in _SUMS:
            raise ValueError(sign)
        yield from _product(tokens, names)
        yield _SUMS[str(sign)]


def _product(tokens: deque[_Token], names: list[str]) -> _Steps:
    yield from _factor(tokens, names)
    while tokens and tokens[0] in _PRODUCTS:
        name = _PRODUCTS[str(tokens.popleft())]
        yield from _factor(tokens, names)
        yield name


def _factor(tokens: deque[_Token], names: list[str]) -> _Steps:
    is_negated = False
    while (token := tokens.popleft() if tokens else None) == "-":
        is_negated = not is_negated
    if isinstance(token, Item):
        yield from _sum(token.children, names)
    elif isinstance(token, int):
        yield token
    else:
        yield Operand(names.index(str(token)))  # raises ValueError for anything but a name
    if is_negated:
        yield from (-1, "multiply")


def _linear(formula: Formula, rank: int) -> Linear | None:
    zero, stack = Linear((0,) * rank, 0), list[Linear]()
    for step in formula:
        if isinstance(step, Operand):
            stack.append(_unit(rank, step.position) if step.position < rank else zero._replace(constant=None))
        elif isinstance(step, int):
            stack.append(zero._replace(constant=step))
        elif step in ("add", "subtract"):
            stack[-2:] = [_add(stack[-2], _scaled(stack[-1], 1 if step == "add" else -1))]
        elif step == "multiply" and (stack[-2].is_constant or stack[-1].is_constant):
            scale, other = stack[-2:] if stack[-2].is_constant else reversed(stack[-2:])
            stack[-2:] = [_scaled(other, scale.constant)]
        else:
            return None
    return stack[0]


def _unit(rank: int, dimension: int) -> Linear:
    return Linear(tuple(int(index == dimension) for index in range(rank)), 0)


def _add(first: Linear, second: Linear) -> Linear:
    pairs = zip((*first.factors, first.constant), (*second.factors, second.constant), strict=True)
    *factors, constant = (None if left is None or right is None else left + right for left, right in pairs)
    return Linear(tuple(factors), constant)


def _scaled(linear: Linear, scale: Size) -> Linear:
    return Linear(tuple(multiply_sizes(scale, size) for size in linear.factors), multiply_sizes(scale, linear.constant))


def multiply_sizes(first: Size, second: Size) -> Size:
    if first == 0 or second == 0:
        return 0
    return None if first is None or second is None else first * second
