"""The callbacks of `structure.lark`, which build ops, blocks and regions with no parse tree in between."""

from __future__ import annotations

from typing import Any, NamedTuple

from lark import Token

from castopt.diagnostics import MalformedError
from castopt.ir.core import Block, Operation, Region
from castopt.ir.items import REGION_MARK
from castopt.syntax.forms import FormReader

Piece = Token | Region


class Head(NamedTuple):
    """The value of a statement's first token."""

    forms: FormReader
    results: str
    name: str
    text: str  # from the name on
    start: int


class Builder:
    """Lark passes each method the children of the rule that it is named after."""

    def start(self, children: list[list[Operation]]) -> Region:
        return region_of(children[0])

    def empty(self, _: list[object]) -> list[object]:
        return []

    def append(self, children: list[Any]) -> list[object]:
        items: list[object] = children[0]
        items.append(children[1])
        return items

    def add_lines(self, children: list[Any]) -> list[Operation]:
        statements: list[Operation] = children[0]
        statements += children[1].value
        return statements

    def op(self, children: list[Any]) -> Operation:
        head: Head = children[0].value
        texts, regions, spans = [head.text], [], []
        start, end = head.start, head.start + len(head.results) + len(head.text)
        for piece in children[1]:
            if isinstance(piece, Region):
                regions.append(piece)
                texts.append(REGION_MARK)
                spans.append((start, end))
            else:
                texts.append(piece.value)
                start, end = piece.start_pos if piece.type == "REGION_CLOSE" else start, piece.end_pos
        op = operation(head.forms, head.results, head.name, "".join(texts).rstrip(), head.start)
        op.regions, op.spans = regions, (*spans, (start, end))
        return op

    label = op

    def add_region(self, children: list[Any]) -> list[Piece]:
        pieces: list[Piece] = children[0]
        pieces += (children[1], region_of(children[2]), children[3])
        return pieces

    def add_bracket(self, children: list[Any]) -> list[Piece]:
        pieces: list[Piece] = children[0]
        pieces += (children[1], *children[2], children[3])
        return pieces


def operation(forms: FormReader, results: str, name: str, text: str, start: int) -> Operation:
    op = Operation(results, start)
    try:
        op.form, op.names, op.location = forms.read(name, text)
    except MalformedError as fault:
        raise forms.source.error(start, str(fault)) from None
    return op


def region_of(statements: list[Operation]) -> Region:
    """Builds a region from statements. Each label starts a new block."""
    region = Region()
    block = None
    for op in statements:
        if op.form.template[0] == "^":
            op.block = block = Block(region, op)
            continue
        block = block or Block(region)
        block.insert(op)
    return region
