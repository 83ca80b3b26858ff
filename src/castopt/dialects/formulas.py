"""What an op computes that applies an affine map to its operands."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from functools import lru_cache

from castopt.ir.core import Operation
from castopt.ir.form import Form
from castopt.ir.items import Item, integer
from castopt.semantics.formulas import Formula, Operand

# By what a row `computes`: how the results of the map become one.
_JOINS = {"map": "", "least-of-map": "minimum", "greatest-of-map": "maximum"}
_SUMS = {"+": "add", "-": "subtract"}
_PRODUCTS = {"*": "multiply", "mod": "modulo", "floordiv": "floor-divide", "ceildiv": "ceil-divide"}

_Token = str | int | Item  # a word or a sign, a number without a sign, or a bracket
_Steps = Iterator[int | Operand | str]


class _UnreadError(Exception):
    pass


def formula_of(op: Operation) -> Formula | None:
    return _formula(op.form, len(op.operands)) if op.computes in _JOINS and len(op.results) == 1 else None


@lru_cache(maxsize=4096)
def _formula(form: Form, operand_count: int) -> Formula | None:
    written = form.attributes.get("map") or form.items
    affine_map, join = written[0].resolved() if written else None, _JOINS[form.spec.computes]
    parts = affine_map.children if affine_map and affine_map.name == "affine_map" else ()
    if len(parts) not in (3, 4) or parts[-2].type != "ARROW":
        return None
    names = [name.head for listed in parts[:-2] for name in listed.children if name.head != ","]
    results = parts[-1].entries()
    if len(names) != operand_count or not results or (len(results) > 1 and not join):
        return None
    try:
        return (*(step for result in results for step in _sum(result, names)), *[join] * (len(results) - 1))
    except _UnreadError:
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
            raise _UnreadError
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
    elif token in names:
        yield Operand(names.index(token))
    else:
        raise _UnreadError
    if is_negated:
        yield from (-1, "multiply")
