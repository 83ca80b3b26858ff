"""Level 1: text to ops, blocks and regions."""

from __future__ import annotations

import re
from functools import cache

from castopt.diagnostics import Source
from castopt.ir.core import Operation, Region
from castopt.syntax.builder import Builder
from castopt.syntax.forms import FormReader
from castopt.syntax.grammars import Grammar
from castopt.syntax.lines import TRIVIA, LineReader
from castopt.syntax.scanner import Scanner

_CONTROL_CHARACTERS = r'"[^"\\\r\n]*+(?:\\.[^"\\\r\n]*+)*"|//[^\r\n]*|(?P<null>\0+)|(?P<escape>\x1b\[)'


@cache
def structure_grammar() -> Grammar:
    return Grammar("structure", Builder())


def read_structure(forms: FormReader) -> Region:
    text, grammar = _without_control_characters(forms.source), structure_grammar()
    lines, trivia = LineReader(text, forms, grammar), TRIVIA.match(text)
    statements: list[Operation] = []
    position, open_ops = lines.read(trivia.end() if trivia else 0, 0, statements)
    return Scanner(text, forms, grammar, lines).scan(position, statements, open_ops)


def _without_control_characters(source: Source) -> str:
    """The text with a space for each NUL outside strings and comments, as MLIR reads it."""

    def cleaned(found: re.Match[str]) -> str:
        if found["escape"]:
            advice = r"print the IR without colour, or strip them with sed 's/\x1b\[[0-9;]*[a-zA-Z]//g'"
            raise source.error(found.start(), f"this text holds terminal colour codes; {advice}")
        return " " * len(found[0]) if found["null"] else found[0]

    text = source.text
    return re.sub(_CONTROL_CHARACTERS, cleaned, text) if "\0" in text or "\x1b" in text else text
