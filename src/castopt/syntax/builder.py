"""The callbacks of `structure.lark`, which build ops, blocks and regions with no parse tree in between."""

from __future__ import annotations

from typing import Any

from castopt.diagnostics import MalformedError
from castopt.ir.core import Block, Operation, Region
from castopt.ir.items import REGION_MARK
from castopt.syntax.scanner import Token

Piece = Token | Region


class Builder:
    """Lark passes each method the children of the rule that it is named after."""

    def start(self, children: list[Region]) -> Region:
        return children[0]

    def new_region(self, _: list[object]) -> Region:
        return Region()

    def add_op(self, children: list[Any]) -> Region:
        region: Region = children[0]
        (region.blocks[-1] if region.blocks else Block(region)).insert(children[1])
        return region

    def add_block(self, children: list[Any]) -> Region:
        region: Region = children[0]
        children[1].block = Block(region, children[1])
        return region

    def OP(self, head: Token) -> Operation:
        op = _operation(head, head.text)
        op.spans = ((head.start, head.end),)
        return op

    LABEL = OP

    def add_op_with_region(self, children: list[Any]) -> Region:
        region: Region = children[0]
        _, head, inner, closing = children
        op = _operation(head, head.text + REGION_MARK + closing.text)
        op.regions, op.spans = (inner,), ((head.start, head.end), (closing.start, closing.end))
        (region.blocks[-1] if region.blocks else Block(region)).insert(op)
        return region

    def op_from_opening(self, children: list[Any]) -> Operation:
        return self.op([children[0], [children[1], children[2], *children[3]]])

    def op(self, children: list[Any]) -> Operation:
        head: Token = children[0]
        texts, regions, spans, start, end = [head.text], [], [], head.start, head.end
        for piece in children[1]:
            if isinstance(piece, Region):
                regions.append(piece)
                texts.append(REGION_MARK)
                spans.append((start, end))
            else:
                texts.append(piece.text)
                start, end = piece.start if piece.type == "REGION_CLOSE" else start, piece.end
        op = _operation(head, "".join(texts).rstrip())
        op.regions, op.spans = regions, (*spans, (start, end))
        return op

    label = op

    def no_pieces(self, _: list[object]) -> list[Piece]:
        return []

    def add_text(self, children: list[Any]) -> list[Piece]:
        pieces: list[Piece] = children[0]
        pieces += children[1:]
        return pieces

    add_region = add_text

    def add_bracket(self, children: list[Any]) -> list[Piece]:
        pieces: list[Piece] = children[0]
        pieces += (children[1], *children[2], children[3])
        return pieces


def _operation(head: Token, text: str) -> Operation:
    op = Operation(head.results, head.start)
    try:
        op.form, op.names, op.location = head.forms.read(head.name, text)
    except MalformedError as fault:
        raise head.forms.source.error(head.start, str(fault)) from None
    return op
