"""Tells the names that an op's header defines from those that it uses."""

from __future__ import annotations

from collections.abc import Sequence

from castopt.ir.items import Item, split
from castopt.ir.spec import Trait
from castopt.syntax.type_reader import is_type


def bound_values(items: Sequence[Item], traits: frozenset[Trait]) -> dict[Item, Item | None]:
    """The value marks that define arguments, each with its type if one is written."""
    bound: dict[Item, Item | None] = {}
    if Trait.ASSIGNS not in traits and Trait.DECLARES not in traits:
        return bound
    for index, item in enumerate(items):
        following = items[index + 1].head if index + 1 < len(items) else ""
        if Trait.ASSIGNS in traits and following in ("=", "in"):
            bound.update((part, None) for part in item.walk() if part.type == "VALUE")
        elif item.type == "PAREN" and not (index and items[index - 1].head in ("ins", "outs")):
            for entry in split(item.children):
                if len(entry) < 3 or entry[0].type != "VALUE":
                    continue
                if entry[1].head == "=" and Trait.ASSIGNS in traits:
                    bound[entry[0]] = None
                elif entry[1].head == ":" and Trait.DECLARES in traits:
                    bound[entry[0]] = entry[2] if is_type(entry[2]) else None
    return bound
