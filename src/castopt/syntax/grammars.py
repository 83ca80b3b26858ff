"""Loads the Lark grammars.

Importing Lark takes longer than all the rest of a small run. So what a parse needs of it, the LALR tables that
it builds and the two classes that run them, is kept in the user's cache folder, as in Lark's stand-alone mode.
"""

from __future__ import annotations

import marshal
import os
import re
from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import Any, Generic, Protocol, TypeVar

from castopt.syntax.cache import cached

_PACKAGE = os.path.dirname(os.path.dirname(__file__))
_GRAMMAR_FOLDERS = (os.path.join(_PACKAGE, "grammar"), os.path.join(_PACKAGE, os.pardir, os.pardir, "grammar"))
_NAMES = ("structure", "phrase")
_FORMAT = 1  # of what `_build` returns
_SHIFT = "shift"


class Token(Protocol):
    type: str


class UnexpectedTokenError(Exception):
    def __init__(self, *_: object, **__: object) -> None:
        super().__init__()


class _Rule:
    """What Lark's parser reads of a rule."""

    __slots__ = ("expansion", "origin")

    def __init__(self, origin: str, size: int) -> None:
        self.origin = SimpleNamespace(name=origin)
        self.expansion = (None,) * size


class Grammar:
    """One grammar's parser. It calls the method of `callbacks` named after each rule, or terminal, if there is one."""

    def __init__(self, name: str, callbacks: object) -> None:
        runtime, tables = _load()
        self.terminals: dict[str, str]  # each one's regular expression, highest priority first
        self.terminals, rule_rows, actions, start_state, end_state = tables[name]
        self._compiled: dict[str, re.Pattern[str]] = {}
        rules = [_Rule(origin, size) for origin, size, _ in rule_rows]
        states = {
            state: {symbol: (_SHIFT, to) if shifts else (None, rules[to]) for symbol, (shifts, to) in row.items()}
            for state, row in actions.items()
        }
        methods: dict[object, Any] = {
            rule: getattr(callbacks, row[2]) for rule, row in zip(rules, rule_rows, strict=True)
        }
        methods.update((name, getattr(callbacks, name)) for name in self.terminals if hasattr(callbacks, name))
        table = SimpleNamespace(states=states, start_states={"start": start_state}, end_states={"start": end_state})
        self._configuration = runtime["ParseConf"](table, methods, "start")
        self._new_state = runtime["ParserState"]

    def terminal(self, name: str) -> re.Pattern[str]:
        if name not in self._compiled:
            self._compiled[name] = re.compile(self.terminals[name])
        return self._compiled[name]

    def begin(self) -> tuple[Callable[[Token], object], Callable[[], Any]]:
        """Start a parse: a function that takes the next token, and one that returns the result."""
        feed = self._new_state(self._configuration, None).feed_token
        return feed, lambda: feed(_END, True)


_END = SimpleNamespace(type="$END")


@cache
def _load() -> tuple[dict[str, Any], dict[str, Any]]:
    grammars = {name: _read_grammar(name) for name in _NAMES}
    code, tables = marshal.loads(cached("parser", repr((_FORMAT, grammars)).encode(), lambda: _build(grammars)))
    runtime = {
        "Generic": Generic,
        "StateT": TypeVar("StateT"),
        "Shift": _SHIFT,
        "UnexpectedToken": UnexpectedTokenError,
    }
    exec(code, runtime)
    return runtime, tables


def _read_grammar(name: str) -> str:
    """The grammars are inside the package once it is installed, and beside `src` in a checkout."""
    folder = next(folder for folder in _GRAMMAR_FOLDERS if os.path.isdir(folder))
    with open(os.path.join(folder, f"{name}.lark"), encoding="utf-8") as file:
        return file.read()


def _build(grammars: dict[str, str]) -> bytes:
    from inspect import getsource

    from lark.parsers.lalr_parser_state import ParseConf, ParserState

    source = "\n".join(["from __future__ import annotations", getsource(ParseConf), getsource(ParserState)])
    tables = {name: _tables(text) for name, text in grammars.items()}
    return marshal.dumps((compile(source, "<lark>", "exec"), tables))


def _tables(grammar: str) -> tuple[object, ...]:
    from lark import Lark
    from lark.parsers.lalr_analysis import Shift

    lark = Lark(grammar, parser="lalr", lexer="basic")
    configuration = lark.parse_interactive("").parser_state.parse_conf
    ordered = sorted(lark.terminals, key=lambda terminal: -terminal.priority)
    actions = {
        state: {
            str(symbol): (True, argument) if action is Shift else (False, lark.rules.index(argument))
            for symbol, (action, argument) in row.items()
        }
        for state, row in configuration.states.items()
    }
    return (
        {str(terminal.name): terminal.pattern.to_regexp() for terminal in ordered},
        [(str(rule.origin.name), len(rule.expansion), str(rule.alias or rule.origin.name)) for rule in lark.rules],
        actions,
        configuration.start_state,
        configuration.end_state,
    )
