"""Reads text that is laid out as compilers print it: a statement on each line, or two lines around a region.

Lines that differ only in their value names and location are analysed only once. This is a fast path: the scanner
reads any other text, and would find the same statements in this text too.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from castopt.ir.core import Operation
from castopt.ir.form import Form
from castopt.ir.items import REGION_MARK
from castopt.syntax.builder import operation, region_of
from castopt.syntax.forms import FormReader
from castopt.syntax.grammars import Grammar

MAX_REGION_DEPTH = 1000

# A statement continues on the next line if its line ends in one of these.
CONTINUATIONS = (",", ":", "=", "->", "<", "applies")

TRIVIA = re.compile(r"[\s\ufeff]*+(?://[^\r\n]*+\s*+)*")

_OP, _LABEL, _ALIAS, _OPENING, _CLOSING, _IRREGULAR = range(6)


class _Shape(NamedTuple):
    """What the lines that differ only in their value names have in common."""

    kind: int
    name: str = ""
    form: Form | None = None  # only ops and labels have one
    result_count: int = 0  # the number of names before the `=`
    location: str = ""


_IRREGULAR_SHAPE = _Shape(_IRREGULAR)

# The fields are a line's kind, op name, form, results as written, other value names, location, and length
# without trailing space.
# A plain tuple is unpacked several times faster than a named one.
_Line = tuple[int, str, Form | None, str, list[str], str, int]


class OpenOp(NamedTuple):
    """An op whose region has not been closed yet."""

    results: str
    name: str
    text: str  # from the name to the brace
    start: int
    end: int  # the offset after the brace
    statements: list[Operation]


class LineReader:
    def __init__(self, text: str, forms: FormReader, grammar: Grammar) -> None:
        self._text = text
        self._forms = forms
        self._terminal = grammar.terminal
        self._match_line = grammar.terminal("LINE").match
        self._match_head = grammar.terminal("HEAD").match
        self._match_text = grammar.terminal("TEXT").match
        self._split_values = re.compile(f"({grammar.terminals['VALUE']})").split
        self._shapes: dict[tuple[str, ...], _Shape] = {}
        self._lines: dict[str, _Line] = {}

    def is_op_name(self, name: str) -> bool:
        return name[0] == '"' or (name[0].isalpha() and "." in name) or self._forms.knows(name)

    def may_read(self, position: int) -> bool:
        return self._match_line(self._text, position) is not None

    def read(self, position: int, depth: int, outermost: list[Operation]) -> tuple[int, list[OpenOp]]:
        """Add whole statements to `outermost`, up to an irregular line. Returns its position, and the open ops."""
        text, match_line, known_lines = self._text, self._match_line, self._lines
        statements, open_ops = outermost, list[OpenOp]()
        while found := match_line(text, position):
            line, location = found[1], ""
            if " loc(" in line and line[0] != "#":
                line, location = self._split_location(line)
            known = known_lines.get(line) or self._new_line(line, position)
            kind, name, form, results, names, own_location, length = known
            end = position + length
            if location:
                if own_location or kind not in (_OP, _CLOSING):
                    break
                end = position + len(line) + len(location)
            if form and (kind == _OP or depth or open_ops):
                op = Operation(results, position)
                op.form, op.names, op.location = form, names.copy(), location or own_location
                op.spans = ((position, end),)
                statements.append(op)
            elif kind == _OPENING and depth + len(open_ops) < MAX_REGION_DEPTH:
                open_ops.append(OpenOp(results, name, line[len(results) : length - 1], position, end, []))
                statements = open_ops[-1].statements
            elif kind == _CLOSING and open_ops and open_ops[-1].text.endswith("(") == line.startswith("})"):
                op = self._closed(open_ops.pop(), position, end)
                statements = open_ops[-1].statements if open_ops else outermost
                statements.append(op)
            elif kind == _ALIAS and not depth and not open_ops:
                statements.append(op := operation(self._forms, "", name, text[position:end], position))
                op.spans = ((position, end),)
            else:
                break
            position = found.end()
        return position, open_ops

    def _split_location(self, line: str) -> tuple[str, str]:
        """Split a final `loc(...)` off the line. One with irregular white space is left in the line."""
        before, opening, rest = line.removesuffix("\r").rpartition(" loc(")
        is_tidy = rest.endswith(")") and "  " not in rest and rest.isprintable()
        if is_tidy and before and self._is_text(rest[:-1], 0):
            return before, opening + rest
        return line, ""

    def _closed(self, opened: OpenOp, brace: int, end: int) -> Operation:
        text = opened.text + REGION_MARK + self._text[brace + 1 : end]
        op = operation(self._forms, opened.results, opened.name, text, opened.start)
        op.regions, op.spans = (region_of(opened.statements),), ((opened.start, opened.end), (brace, end))
        return op

    def _new_line(self, line: str, position: int) -> _Line:
        length = len(line.rstrip())
        if line[0] in "#!":  # an alias is defined only once, so its line is not cached
            return *self._shape_of(line, [], position)[:3], "", [], "", length
        parts = self._split_values(line)
        fragments = tuple(parts[::2])
        if not (shape := self._shapes.get(fragments)):
            shape = self._shapes[fragments] = self._shape_of(line, parts[1::2], position)
        kind, name, form, result_count, location = shape
        results = line[: line.index("=") + 2] if result_count else ""
        known = self._lines[line] = kind, name, form, results, parts[2 * result_count + 1 :: 2], location, length
        return known

    def _shape_of(self, written: str, names: list[str], position: int) -> _Shape:
        line = written.rstrip()
        if line[:1] == "^":
            is_label = self._terminal("LABEL").fullmatch(line)
            name = line.partition("(")[0].rstrip(":")
            return self._statement(_Shape(_LABEL, name), line, names, position) if is_label else _IRREGULAR_SHAPE
        if line.endswith(CONTINUATIONS):
            return _IRREGULAR_SHAPE
        if line[:1] == "}":
            return _Shape(_CLOSING) if self._is_text(line, 2 if line[1:2] == ")" else 1) else _IRREGULAR_SHAPE
        if not (head := self._match_head(line)):
            return _IRREGULAR_SHAPE
        name = head[head.lastgroup or 0]
        results = line[: head.end() - len(name)]
        if name[0] in "#!":
            is_alias = line.startswith(" =", head.end()) and self._is_text(line, head.end())
            return _Shape(_ALIAS, name) if is_alias else _IRREGULAR_SHAPE
        if not (_are_plain_results(results) if results else self.is_op_name(name)):
            return _IRREGULAR_SHAPE
        if written.endswith(("{", "{\r")):
            before = line[:-1].removesuffix("(")
            is_opening = self._is_text(before, head.end()) and not before.rstrip().endswith("attributes")
            return _Shape(_OPENING, name, None, results.count("%")) if is_opening else _IRREGULAR_SHAPE
        if not self._is_text(line, head.end()):
            return _IRREGULAR_SHAPE
        return self._statement(_Shape(_OP, name, None, results.count("%")), line[len(results) :], names, position)

    def _statement(self, shape: _Shape, text: str, names: list[str], position: int) -> _Shape:
        op = operation(self._forms, "", shape.name, text, position)
        if op.names != names[shape.result_count :]:
            return _IRREGULAR_SHAPE  # a string holds what looks like a name
        return _Shape(shape.kind, shape.name, op.form, shape.result_count, op.location)

    def _is_text(self, line: str, start: int) -> bool:
        """Whether the rest of a line has its brackets closed, and holds no comment and no other statement."""
        found = self._match_text(line, start)
        return (found.end() if found else start) == len(line)


def _are_plain_results(results: str) -> bool:
    return results.endswith("= ") and "/" not in results and "\r" not in results
