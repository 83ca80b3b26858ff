"""Prints ops, one on each line, by filling each template with value names."""

from __future__ import annotations

import re
from collections.abc import Sequence

from castopt.ir.core import Operation
from castopt.ir.form import Form
from castopt.ir.items import REGION_MARK, VALUE_MARK
from castopt.syntax.forms import INERT, METADATA

INDENT = "  "

_RUNS_ON = re.compile(rf"{VALUE_MARK}(?=[\w$.-])")
_IN_BRACES = f"{{{REGION_MARK}}}"

_Unprinted = list[str | tuple[str, Operation | None]]  # finished lines, and (indent, next op to print) pairs


def lines_of(ops: Sequence[Operation]) -> list[str]:
    lines: list[str] = []
    for op in ops:
        if op.form.name == METADATA:
            lines.append(_metadata(op.form.template))
        else:
            _add_lines(op, lines)
    return lines


def _add_lines(outermost: Operation, lines: list[str]) -> None:
    stack: _Unprinted = []
    _open(outermost, "", lines, stack)
    while stack:
        entry = stack.pop()
        if isinstance(entry, str):
            lines.append(entry)
            continue
        indent, op = entry
        while op and not op.regions:
            lines.append(indent + text_of(op))
            op = op.next
        if op:
            stack.append((indent, op.next))
            _open(op, indent, lines, stack)


def _open(op: Operation, indent: str, lines: list[str], stack: _Unprinted) -> None:
    """Print an op up to its first region, and put the rest on the stack."""
    pieces = pieces_of(op)
    for region in op.regions[::-1]:
        stack.append(indent + pieces.pop())
        for block in region.blocks[::-1]:
            stack.append((indent + INDENT, block.first))
            if block.label:
                stack.append(indent + text_of(block.label))
    lines.append(indent + pieces[0])


def text_of(op: Operation) -> str:
    """The op's own text, with a mark for each region."""
    form, body = op.form, op.form.format
    if op.touched and _RUNS_ON.search(form.template):
        # `%0-1` is a subtraction, but `%i-1` would be a name.
        body = Form(_RUNS_ON.sub(f"{VALUE_MARK} ", form.template), form.spec).format
    return op.result_text + body % tuple(op.names) + op.location


def pieces_of(op: Operation) -> list[str]:
    """The op's text around its regions, with their braces."""
    return text_of(op).replace(REGION_MARK, _IN_BRACES).split(REGION_MARK)


def _metadata(text: str) -> str:
    """The `{-# ... #-}` section as MLIR lays it out."""
    lines, line, depth = [METADATA], "", 1
    for token in re.findall(rf"{INERT}|//[^\r\n]*|[{{}},:]|[^\s{{}},:\"]+", text[3:-3]):
        if token == "}":
            lines += [INDENT * depth + line] if line else []
            line, depth = "", depth - 1
        if not token.startswith("//"):
            line += token if token in ",:" or not line else f" {token}"
        if token in "{,":
            lines.append(INDENT * depth + line)
            line, depth = "", depth + (token == "{")
    return "\n".join([*lines, *([INDENT * depth + line] if line else []), "#-}"])
