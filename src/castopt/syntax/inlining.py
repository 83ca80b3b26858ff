"""Writes each alias out where it is used, as MLIR does when it prints in local scope."""

from __future__ import annotations

import re
from collections.abc import Iterator

from castopt.diagnostics import InputError, Source
from castopt.ir.core import Operation
from castopt.ir.items import VERBATIM_MARK

MAX_GROWTH = 1 << 24  # how many characters longer than the whole file one expanded alias may be

_TOKEN = re.compile(
    r'"[^"\\\r\n]*+(?:\\.[^"\\\r\n]*+)*"|//[^\r\n]*|%[\w$.-]++(?:\s*+#\d+)?'
    r"|(?P<alias>[#!][\w$.-]++(?!<))|(?P<arrow>->\s*+(?=!))|->|[<>]=|(?P<opens>\bloc\s*+\(|[(<])|(?P<closes>[)>])"
)
_LOCATION = re.compile(r"loc ?\( ?(.*?) ?\)", re.DOTALL)


class AliasInliner:
    def __init__(self, definitions: list[Operation], source: Source) -> None:
        self._definitions = {op.name: op for op in definitions}
        self._source = source
        self._values: dict[str, str] = {}  # the definitions, with all aliases in them expanded

    def inlined(self, text: str) -> str:
        return "".join(self._pieces(text))

    def _pieces(self, text: str) -> Iterator[str]:
        brackets: list[tuple[str, bool]] = [("", False)]  # each open bracket, and whether it holds locations
        position, arrow_end = 0, -1
        for token in _TOKEN.finditer(text):
            kind, written = token.lastgroup, token[0]
            if kind == "opens":
                brackets.append((written[-1], written[0] == "l" or (written == "(" and brackets[-1][1])))
            elif kind == "closes" and brackets[-1][0] + written in ("()", "<>"):
                brackets.pop()
            elif kind == "arrow":
                arrow_end = token.end()
            elif kind == "alias" and written in self._definitions:
                value = self._value(written)
                if brackets[-1][1] and (location := _LOCATION.fullmatch(value)):
                    value = location[1]
                elif token.start() == arrow_end and value.startswith("("):
                    value = f"({value})"  # else a function type would read as a list of results
                yield from (text[position : token.start()], value)
                position = token.end()
        yield text[position:]

    def _value(self, name: str) -> str:
        """Expands an alias. It does not recurse, since a chain of call sites can be long."""
        stack, entered = [name], set[str]()
        while stack:
            current = stack[-1]
            if current in self._values:
                stack.pop()
                continue
            text = self._definitions[current].form.template.partition("=")[2].strip().replace(VERBATIM_MARK, "")
            named = (token[0] for token in _TOKEN.finditer(text) if token[0] in self._definitions)
            missing = [other for other in named if other not in self._values]
            if not missing:
                self._values[current] = self._bounded(current, list(self._pieces(text)))
            elif current in entered:
                raise self._error(current, "is defined in terms of itself")
            entered.add(current)
            stack += missing
        return self._values[name]

    def _bounded(self, name: str, pieces: list[str]) -> str:
        if sum(map(len, pieces)) > len(self._source.text) + MAX_GROWTH:
            raise self._error(name, "is too long to be written out")
        return "".join(pieces)

    def _error(self, name: str, fault: str) -> InputError:
        return self._source.error(self._definitions[name].start, f"the alias '{name}' {fault}")
