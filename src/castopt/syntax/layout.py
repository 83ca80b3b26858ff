"""Prints a module as edits to its source, so that every untouched byte stays."""

from __future__ import annotations

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from castopt.ir.core import Block, Operation, Span
from castopt.ir.form import Edit
from castopt.syntax.op_printer import lines_of, pieces_of
from castopt.syntax.parser import ParsedModule

_TOKEN = re.compile(r'"[^"\\\r\n]*+(?:\\.[^"\\\r\n]*+)*"|//[^\r\n]*|%\d+(?:#\d+)?|%[\w$.#-]+|[#!@^]?[\w$.]+|\S')
_LINE_BREAK = re.compile(r"\r\n?|\n")
_LONGEST_ALIGNED = 2000  # in tokens; the diff takes quadratic time, so a longer op is replaced whole


def layout_edits(module: ParsedModule, without: Sequence[Operation] = ()) -> list[Edit]:
    text = module.source.text
    found = _LINE_BREAK.search(text)
    line_break = found[0] if found else "\n"
    deleted = [*module.erased_spans, *(span for op in without for span in op.spans)]
    edits = [_deletion(text, span) for span in _outermost(deleted)]
    blocks = list(module.body.blocks)
    while blocks:
        block = blocks.pop()
        edits += _insertions(text, block, line_break)
        for op in (*([block.label] if block.label else []), *block):
            if op.spans:
                blocks += [inner for region in op.regions for inner in region.blocks]
            if op.spans and op.touched:
                for span, piece in zip(op.spans, pieces_of(op), strict=True):
                    edits += _changes(text, span, piece)
    return edits


def _outermost(spans: list[Span]) -> list[Span]:
    kept: list[Span] = []
    for span in sorted(spans):
        if not kept or span[0] >= kept[-1][1]:
            kept.append(span)
    return kept


def _indent_before(text: str, position: int) -> str | None:
    """The white space from the start of the line to `position`, or None if there is other text before it."""
    start = position
    while start and text[start - 1] in " \t":
        start -= 1
    return text[start:position] if not start or text[start - 1] in "\r\n\ufeff" else None


def _deletion(text: str, span: Span) -> Edit:
    """Take an op out, with its line if nothing else is on it."""
    start, end = span
    indent, after = _indent_before(text, start), re.compile(r"[ \t]*(\r\n?|\n)?").match(text, end)
    assert after is not None
    if not after[1]:
        return start, after.end(), ""
    return (start, end, "") if indent is None else (start - len(indent), after.end(), "")


def _insertions(text: str, block: Block, line_break: str) -> list[Edit]:
    """A new op goes where the op that it replaces was, or else before the op that follows it."""
    edits: list[Edit] = []
    ops = [*([block.label] if block.label else []), *block]
    position = max((op.spans[-1][1] for op in ops if op.spans), default=0)
    for op in reversed(ops):
        if op.spans or op.replaces:
            position = op.start
        if not op.spans:
            edits.append(_insertion(text, position, op, line_break))
    return edits[::-1]


def _insertion(text: str, position: int, op: Operation, line_break: str) -> Edit:
    indent, lines = _indent_before(text, position), lines_of([op])
    if indent is None:
        return position, position, f" {' '.join(line.strip() for line in lines)} "
    start = position - len(indent)
    return start, start, "".join(indent + line + line_break for line in lines)


def _changes(text: str, span: Span, new: str) -> list[Edit]:
    """The edits, token by token, that turn a span of the source into the new text."""
    old_tokens = [token for token in _TOKEN.finditer(text, *span) if not token[0].startswith("//")]
    new_tokens = [token for token in _TOKEN.finditer(new) if not token[0].startswith("//")]
    before, after = [token[0] for token in old_tokens], [token[0] for token in new_tokens]
    if "//" in re.sub(r'"[^"]*"', "", new) or (len(before) != len(after) and len(before) > _LONGEST_ALIGNED):
        return [(*span, new)]
    if len(before) == len(after) and all(_is_word(a) == _is_word(b) for a, b in zip(before, after, strict=True)):
        changed = ((old, token) for old, token in zip(old_tokens, after, strict=True) if old[0] != token)
        # `%0-1` is a subtraction, but `%i-1` would be a name.
        return [(*old.span(), token + " " * (token[0] == "%" and _runs_on(text, old.end()))) for old, token in changed]
    edits: list[Edit] = []
    for change, a, b, c, d in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if change == "equal":
            continue
        if (
            change == "replace"
            and _is_word(before[a]) == _is_word(after[c])
            and _is_word(before[b - 1]) == _is_word(after[d - 1])
        ):
            edits.append(
                (old_tokens[a].start(), old_tokens[b - 1].end(), new[new_tokens[c].start() : new_tokens[d - 1].end()])
            )
        else:
            # The gaps on both sides are taken from the new text, so that no two words run together.
            start, end = _between(old_tokens, a, b, span)
            edits.append((start, end, new[slice(*_between(new_tokens, c, d, (0, len(new))))]))
    return edits


def _runs_on(text: str, position: int) -> bool:
    return re.compile(r"[\w$.-]").match(text, position) is not None


def _is_word(token: str) -> bool:
    return token[-1].isalnum() or token[-1] in "_$."


def _between(tokens: list[re.Match[str]], first: int, last: int, whole: Span) -> Span:
    """The span from the end of the token before `first` to the start of the token at `last`."""
    return tokens[first - 1].end() if first else whole[0], tokens[last].start() if last < len(tokens) else whole[1]
