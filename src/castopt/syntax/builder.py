"""The callbacks of `structure.lark`, which build ops, blocks and regions with no parse tree in between."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from castopt.diagnostics import MalformedError
from castopt.ir.core import Block, Operation, Region
from castopt.ir.items import REGION_MARK
from castopt.syntax.forms import FormReader

if TYPE_CHECKING:
    from lark import Token

    Piece = Token | Region


class Head:
    """The value of a statement's first token."""

    __slots__ = ("forms", "name", "results", "start", "text")

    def __init__(self, forms: FormReader, results: str, name: str, text: str, start: int) -> None:
        self.forms = forms
        self.results = results
        self.name = name
        self.text = text  # from the name on
        self.start = start


class Builder:
    """Lark passes each method the children of the rule that it is named after."""

    def start(self, children: list[list[Operation]]) -> Region:
        return region_of(children[0])

    def no_statements(self, _: list[object]) -> list[Operation]:
        return []

    def add_statement(self, children: list[Any]) -> list[Operation]:
        statements: list[Operation] = children[0]
        statements.append(children[1])
        return statements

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

    def no_pieces(self, _: list[object]) -> list[Piece]:
        return []

    def add_text(self, children: list[Any]) -> list[Piece]:
        pieces: list[Piece] = children[0]
        pieces.append(children[1])
        return pieces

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
    """The region in which each label starts a block."""
    region = Region()
    block = None
    for op in statements:
        if op.form.template[0] == "^":
            op.block = block = Block(region, op)
            continue
        op.block = block = block or Block(region)
        if previous := block.last:
            previous.next, op.previous = op, previous
        else:
            block.first = op
        block.last = op
    return region
