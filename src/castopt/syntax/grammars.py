"""Loads the Lark grammars.

Building a parser takes longer than a small run, so each is saved in the user's cache. Importing Lark takes half as
long as one, so it waits until some text needs more than the grammar's terminals.
"""

from __future__ import annotations

import marshal
import os
import re
from collections.abc import Iterable
from functools import cached_property
from importlib.util import find_spec
from io import BytesIO
from typing import TYPE_CHECKING, Any

from castopt.syntax.cache import cached

if TYPE_CHECKING:
    from lark import Lark
    from lark.parsers.lalr_interactive_parser import InteractiveParser

_PACKAGE = os.path.dirname(os.path.dirname(__file__))
_GRAMMAR_FOLDERS = (os.path.join(_PACKAGE, "grammar"), os.path.join(_PACKAGE, os.pardir, os.pardir, "grammar"))


class Grammar:
    """One grammar's parser. It calls the method of `callbacks` named after each rule, and builds no tree."""

    def __init__(self, name: str, callbacks: object) -> None:
        text = _read_grammar(name)
        # A saved parser names the class of its callbacks.
        key = "\n".join([_lark_version(), str(type(callbacks)), text])
        self.terminals: dict[str, str]  # each one's regular expression, highest priority first
        self.terminals, self._saved_parser = marshal.loads(cached(name, key.encode(), lambda: _build(text, callbacks)))
        self._compiled: dict[str, re.Pattern[str]] = {}

    def terminal(self, name: str) -> re.Pattern[str]:
        if name not in self._compiled:
            self._compiled[name] = re.compile(self.terminals[name])
        return self._compiled[name]

    def begin(self) -> InteractiveParser:
        """A parser that is fed one token at a time, and then `$END`."""
        return self._lark.parse_interactive()

    def parse(self, tokens: Iterable[tuple[str, object]]) -> Any:
        """What the callbacks make of terminals and their values. None if the grammar does not allow them."""
        from lark import Token, UnexpectedToken

        feed = self.begin().feed_token
        try:
            for terminal, value in tokens:
                token = Token(terminal, "")
                token.value = value
                feed(token)
            return feed(Token("$END", ""))
        except UnexpectedToken:
            return None

    @cached_property
    def _lark(self) -> Lark:
        from lark import Lark

        return Lark.load(BytesIO(self._saved_parser))


def _read_grammar(name: str) -> str:
    """The grammars are inside the package once it is installed, and beside `src` in a checkout."""
    folder = next(folder for folder in _GRAMMAR_FOLDERS if os.path.isdir(folder))
    with open(os.path.join(folder, f"{name}.lark"), encoding="utf-8") as file:
        return file.read()


def _lark_version() -> str:
    """The text of the module that sets `lark.__version__`, which can be read without importing it."""
    spec = find_spec("lark")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("No module named 'lark'")
    with open(spec.origin, encoding="utf-8") as file:
        return file.read()


def _build(grammar: str, callbacks: object) -> bytes:
    from lark import Lark

    lark, saved = Lark(grammar, parser="lalr", lexer="basic", transformer=callbacks), BytesIO()
    lark.save(saved)
    ordered = sorted(lark.terminals, key=lambda terminal: -terminal.priority)
    return marshal.dumps(({str(terminal.name): terminal.pattern.to_regexp() for terminal in ordered}, saved.getvalue()))
