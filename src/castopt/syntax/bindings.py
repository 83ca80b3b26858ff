"""Tells the names that an op's header defines from those that it uses."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from castopt.ir.items import Item, split
from castopt.ir.spec import Trait
from castopt.syntax.type_reader import is_type


def bound_values(items: Sequence[Item], traits: frozenset[Trait]) -> dict[Item, Item | None]:
    """The value marks that define arguments, each with its type if one is written."""
    bound: dict[Item, Item | None] = {}
    if Trait.ASSIGNS not in traits and Trait.DECLARES not in traits:
        return bound
    items = _without_locations(items)
    for index, item in enumerate(items):
        following = items[index + 1].head if index + 1 < len(items) else ""
        if Trait.ASSIGNS in traits and following in ("=", "in"):
            bound.update((part, None) for part in item.walk() if part.type == "VALUE")
        elif item.type == "PAREN" and not (index and items[index - 1].head in ("ins", "outs")):
            for entry in split(_without_locations(item.children)):
                if len(entry) < 3 or entry[0].type != "VALUE":
                    continue
                if entry[1].head == "=" and Trait.ASSIGNS in traits:
                    bound[entry[0]] = None
                elif entry[1].head == ":" and Trait.DECLARES in traits:
                    bound[entry[0]] = entry[2] if is_type(entry[2]) else None
    return bound


def initial_values(items: Sequence[Item]) -> dict[Item, Item]:
    """Maps the value mark of each `%a` in `(%a = %b, ...)` to that of `%b`."""
    entries = (entry for item in items if item.type == "PAREN" for entry in split(_without_locations(item.children)))
    return {entry[0]: entry[2] for entry in entries if len(entry) == 3 and entry[1].head == "="}


def tied_results(items: Sequence[Item]) -> list[Item]:
    """The marks in `-> %a` or `-> (f32, %a as T)` of a function, which name its arguments and use nothing."""
    results = next((after for before, after in pairwise(items) if before.type == "ARROW"), None)
    if results is None:
        return []
    entries = results.entries() if results.type == "PAREN" else [[results]]
    return [entry[0] for entry in entries if entry and entry[0].type == "VALUE"]


def _without_locations(items: Sequence[Item]) -> list[Item]:
    """Drops the `loc(...)` that may follow a name."""
    kept: list[Item] = []
    for item in items:
        if item.type == "PAREN" and kept and kept[-1].head == "loc":
            kept.pop()
        else:
            kept.append(item)
    return kept
