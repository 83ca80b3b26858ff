"""Loads the Lark grammars.

Importing Lark takes as long as the rest of a small run. So Lark's stand-alone parser, which is its LALR
runtime and the tables in one module, is generated once and kept in the user's cache folder.
"""

from __future__ import annotations

import marshal
import os
import re
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, Protocol

_PACKAGE = os.path.dirname(os.path.dirname(__file__))
_GRAMMAR_FOLDERS = (os.path.join(_PACKAGE, "grammar"), os.path.join(_PACKAGE, os.pardir, os.pardir, "grammar"))
_NAMES = ("structure", "phrase")


class Token(Protocol):
    type: str


class _End:
    type = "$END"


class Grammar:
    """One grammar's LALR parser, which calls the methods of `callbacks` and is fed by a scanner of castopt's."""

    def __init__(self, name: str, callbacks: object) -> None:
        runtime = _runtime()
        self._lark = runtime["Lark"]._load_from_dict(*runtime["TABLES"][name], transformer=callbacks)
        self.unexpected_token: type[Exception] = runtime["UnexpectedToken"]

    def terminals(self) -> list[tuple[str, str]]:
        """Each terminal's name and regular expression, highest priority first."""
        ordered = sorted(self._lark.terminals, key=lambda terminal: -terminal.priority)
        return [(terminal.name, terminal.pattern.to_regexp()) for terminal in ordered]

    def terminal(self, name: str) -> re.Pattern[str]:
        return re.compile(self._lark.get_terminal(name).pattern.to_regexp())

    def begin(self) -> tuple[Callable[[Token], object], Callable[[], Any]]:
        """Start a parse: a function that takes the next token, and one that returns the result."""
        feed = self._lark.parse_interactive("").parser_state.feed_token
        return feed, lambda: feed(_End, True)


@cache
def _runtime() -> dict[str, Any]:
    grammars = {name: _read_grammar(name) for name in _NAMES}
    key = repr(grammars).encode()
    path = os.path.join(_cache_folder(), f"parser-{sys.implementation.cache_tag}-{zlib.crc32(key):08x}")
    code = _read_cache(path, key)
    if code is None:
        code = marshal.dumps(compile(_generate(grammars), "<lark stand-alone parser>", "exec"))
        with suppress(OSError):
            _write_cache(path, key + code)
    namespace: dict[str, Any] = {"__name__": __name__}
    exec(marshal.loads(code), namespace)
    return namespace


def _read_grammar(name: str) -> str:
    """The grammars are inside the package once it is installed, and beside `src` in a checkout."""
    folder = next(folder for folder in _GRAMMAR_FOLDERS if os.path.isdir(folder))
    with open(os.path.join(folder, f"{name}.lark"), encoding="utf-8") as file:
        return file.read()


def _generate(grammars: dict[str, str]) -> str:
    from io import StringIO

    from lark import Lark
    from lark.grammar import Rule
    from lark.lexer import TerminalDef
    from lark.tools.standalone import gen_standalone

    parsers = {name: Lark(text, parser="lalr", lexer="basic") for name, text in grammars.items()}
    module = StringIO()
    gen_standalone(Lark('start: "."', parser="lalr"), out=module)  # type: ignore[no-untyped-call]
    tables = {name: parser.memo_serialize([TerminalDef, Rule]) for name, parser in parsers.items()}
    return f"{module.getvalue()}\nTABLES = {tables!r}\n"


def _cache_folder() -> str:
    return os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "castopt")


def _is_private(status: os.stat_result) -> bool:
    """The cache holds code, so it is trusted only if nobody else can have written it."""
    return sys.platform == "win32" or (status.st_uid == os.getuid() and not status.st_mode & 0o022)


def _read_cache(path: str, key: bytes) -> bytes | None:
    try:
        with open(path, "rb") as file:
            trusted = _is_private(os.fstat(file.fileno())) and _is_private(os.stat(os.path.dirname(path)))
            checksum, content = file.read(4), file.read()
    except OSError:
        return None
    return content[len(key) :] if trusted and checksum == _checksum(content) and content.startswith(key) else None


def _write_cache(path: str, content: bytes) -> None:
    from castopt.files import replacing

    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    if _is_private(os.stat(os.path.dirname(path))):
        with suppress(FileNotFoundError):
            os.unlink(path)  # so that the new file takes neither its mode nor, if it is a link, its target
        with replacing(path, new_mode=0o600) as file:
            file.write(_checksum(content) + content)


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4, "little")
