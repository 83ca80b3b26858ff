"""Parses one op's text, or one alias, with `phrase.lark`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from castopt.ir.items import MAX_NESTING, Aliases, Item, Phrase, too_deep
from castopt.syntax.grammars import Grammar, UnexpectedTokenError

_DEPTH_CHANGE = {
    **dict.fromkeys(("PAREN", "SQUARE", "BRACE", "SHAPED", "NAMED"), 1),
    **dict.fromkeys(("CLOSE_PAREN", "CLOSE_SQUARE", "CLOSE_BRACE", "CLOSE_ANGLE"), -1),
}


class _ItemBuilder:
    def start(self, children: list[list[Item]]) -> list[Item]:
        return children[0]

    def no_items(self, _: list[object]) -> list[Item]:
        return []

    def add_item(self, children: list[Any]) -> list[Item]:
        items: list[Item] = children[0]
        items.append(children[1])
        return items

    def bracket(self, children: list[Any]) -> Item:
        item: Item = children[0]
        item.children, item.end = children[1], children[2].end
        return item


@cache
def _grammar() -> tuple[Grammar, re.Pattern[str]]:
    grammar = Grammar("phrase", _ItemBuilder())
    tokens = "|".join(f"(?P<{name}>{pattern})" for name, pattern in grammar.terminals.items())
    return grammar, re.compile(rf"\s*+(?:{tokens})")


def parse_phrase(text: str, aliases: Aliases, start: int = 0) -> list[Item] | None:
    """The items of the text, or None if its brackets do not pair up."""
    grammar, tokens = _grammar()
    feed, finish = grammar.begin()
    phrase, depth = Phrase(text, aliases), 0
    try:
        for found in tokens.finditer(text, start):
            terminal = found.lastgroup or ""
            if terminal in _DEPTH_CHANGE and (depth := depth + _DEPTH_CHANGE[terminal]) > MAX_NESTING:
                raise too_deep()
            feed(Item(terminal, found[terminal], found.start(terminal), found.end(), phrase))
        items: list[Item] = finish()
    except UnexpectedTokenError:
        return None
    return items


class AliasTable:
    """Parses a definition only when it is asked for: most are locations, which never are."""

    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._items: dict[str, Sequence[Item] | None] = {}

    def define(self, name: str, text: str) -> bool:
        """False if the name is taken."""
        is_new = name not in self._texts
        self._texts.setdefault(name, text)
        return is_new

    def definition(self, name: str) -> Sequence[Item] | None:
        if name not in self._items and name in self._texts:
            self._items[name] = parse_phrase(self._texts[name], self)
        return self._items.get(name)
