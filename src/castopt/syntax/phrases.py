"""Parses one op's text, or one alias, with `phrase.lark`."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from castopt.ir.items import MAX_NESTING, Aliases, Item, Phrase, too_deep
from castopt.syntax.grammars import Grammar

_DEPTH_CHANGE = {
    **dict.fromkeys(("PAREN", "SQUARE", "BRACE", "SHAPED", "NAMED"), 1),
    **dict.fromkeys(("CLOSE_PAREN", "CLOSE_SQUARE", "CLOSE_BRACE", "CLOSE_ANGLE"), -1),
}


class _ItemBuilder:
    def start(self, children: list[list[Item]]) -> list[Item]:
        return children[0]

    def no_items(self, _: list[object]) -> list[Item]:
        return []

    def add_atoms(self, children: list[Any]) -> list[Item]:
        items: list[Item] = children[0]
        items += children[1].value
        return items

    def add_bracket(self, children: list[Any]) -> list[Item]:
        items: list[Item] = children[0]
        items.append(children[1])
        return items

    def bracket(self, children: list[Any]) -> Item:
        item: Item = children[0].value
        item.children, item.end = children[1], children[2].value.end
        return item


@cache
def _grammar() -> tuple[Grammar, re.Pattern[str]]:
    grammar = Grammar("phrase", _ItemBuilder())
    tokens = "|".join(f"(?P<{name}>{pattern})" for name, pattern in grammar.terminals.items())
    return grammar, re.compile(rf"\s*+(?:{tokens})")


def parse_phrase(text: str, aliases: Aliases, start: int = 0) -> list[Item] | None:
    """The items of the text, or None if its brackets do not pair up."""
    grammar, terminals = _grammar()
    phrase, depth = Phrase(text, aliases), 0
    tokens: list[tuple[str, object]] = []
    atoms: list[Item] = []
    for found in terminals.finditer(text, start):
        terminal = found.lastgroup or ""
        item = Item(terminal, found[terminal], found.start(terminal), found.end(), phrase)
        if terminal in _DEPTH_CHANGE:
            depth += _DEPTH_CHANGE[terminal]
            if depth > MAX_NESTING:
                raise too_deep()
            tokens += [("ATOMS", atoms), (terminal, item)] if atoms else [(terminal, item)]
            atoms = []
        else:
            atoms.append(item)
    items: list[Item] | None = grammar.parse([*tokens, ("ATOMS", atoms)]) if tokens else atoms
    return items


class AliasTable:
    """Holds the aliases of a module. Each is parsed on first use, since most are locations that are never read."""

    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._items: dict[str, Sequence[Item] | None] = {}
        self.resource: Callable[[str], str | None] = lambda name: None  # until the module has been read

    def define(self, name: str, text: str) -> bool:
        """Returns False if the name is already defined."""
        is_new = name not in self._texts
        self._texts.setdefault(name, text)
        return is_new

    def text(self, name: str) -> str:
        """Returns an empty string if there is no such alias."""
        return self._texts.get(name, "")

    def definition(self, name: str) -> Sequence[Item] | None:
        if name not in self._items and name in self._texts:
            self._items[name] = parse_phrase(self._texts[name], self)
        return self._items.get(name)
