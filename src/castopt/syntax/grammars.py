"""Loads the Lark grammars. Building a parser is slow, so each is saved in the user's cache."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from io import BytesIO
from typing import Any

import lark
from lark import Lark, Token, UnexpectedToken
from lark.parsers.lalr_interactive_parser import InteractiveParser

from castopt.syntax.cache import cached

_PACKAGE = os.path.dirname(os.path.dirname(__file__))
_GRAMMAR_FOLDERS = (os.path.join(_PACKAGE, "grammar"), os.path.join(_PACKAGE, os.pardir, os.pardir, "grammar"))


class Grammar:
    """One grammar's parser. It calls the method of `callbacks` named after each rule, and builds no tree."""

    def __init__(self, name: str, callbacks: object) -> None:
        text = _read_grammar(name)
        # A saved parser names the class of its callbacks, so that class is part of the key.
        key = "\n".join([lark.__version__, str(type(callbacks)), text])
        self._lark = Lark.load(BytesIO(cached(name, key.encode(), lambda: _saved_parser(text, callbacks))))
        by_priority = sorted(self._lark.terminals, key=lambda terminal: -terminal.priority)
        self.terminals = {str(terminal.name): terminal.pattern.to_regexp() for terminal in by_priority}
        self._compiled: dict[str, re.Pattern[str]] = {}

    def terminal(self, name: str) -> re.Pattern[str]:
        if name not in self._compiled:
            self._compiled[name] = re.compile(self.terminals[name])
        return self._compiled[name]

    def begin(self) -> InteractiveParser:
        """A parser that is fed one token at a time, and then `$END`."""
        return self._lark.parse_interactive()

    def parse(self, tokens: Iterable[tuple[str, object]]) -> Any:
        """Parse pairs of a terminal and its value. Returns what the callbacks build, or None for a syntax error."""
        feed = self.begin().feed_token
        try:
            for terminal, value in tokens:
                token = Token(terminal, "")
                token.value = value
                feed(token)
            return feed(Token("$END", ""))
        except UnexpectedToken:
            return None


def _read_grammar(name: str) -> str:
    """The grammars are inside the package once it is installed, and beside `src` in a checkout."""
    folder = next(folder for folder in _GRAMMAR_FOLDERS if os.path.isdir(folder))
    with open(os.path.join(folder, f"{name}.lark"), encoding="utf-8") as file:
        return file.read()


def _saved_parser(grammar: str, callbacks: object) -> bytes:
    saved = BytesIO()
    Lark(grammar, parser="lalr", lexer="basic", transformer=callbacks).save(saved)
    return saved.getvalue()
