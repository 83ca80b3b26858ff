"""Parses one op's text, or one alias, with `phrase.lark`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from castopt.ir.items import MAX_NESTING, Aliases, Item, Phrase, too_deep
from castopt.syntax.grammars import Grammar

_DEPTH_CHANGE = {
    **dict.fromkeys(("PAREN", "SQUARE", "BRACE", "SHAPED", "NAMED"), 1),
    **dict.fromkeys(("CLOSE_PAREN", "CLOSE_SQUARE", "CLOSE_BRACE", "CLOSE_ANGLE"), -1),
}
_PLAIN_BRACKETS = {"()": "PAREN", "[]": "SQUARE", "{}": "BRACE"}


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
        elif terminal != "PLAIN_BRACKET" or _open_up(item, terminals):
            atoms.append(item)
        else:
            return None
    items: list[Item] | None = grammar.parse([*tokens, ("ATOMS", atoms)]) if tokens else atoms
    return items


def _open_up(bracket: Item, terminals: re.Pattern[str]) -> bool:
    """Give a plain bracket its children. False if the wrong kind closes it."""
    written, phrase = bracket.head, bracket.phrase
    bracket.type, bracket.head = _PLAIN_BRACKETS.get(written[0] + written[-1], ""), written[0]
    children: list[Item] = []
    for found in terminals.finditer(phrase.text, bracket.start + 1, bracket.end - 1):
        terminal = found.lastgroup or ""
        children.append(Item(terminal, found[terminal], found.start(terminal), found.end(), phrase))
    bracket.children = children
    return bool(bracket.type)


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

    def text(self, name: str) -> str:
        """Empty if there is no such alias."""
        return self._texts.get(name, "")

    def definition(self, name: str) -> Sequence[Item] | None:
        if name not in self._items and name in self._texts:
            self._items[name] = parse_phrase(self._texts[name], self)
        return self._items.get(name)
