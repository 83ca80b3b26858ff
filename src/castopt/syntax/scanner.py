"""Cuts a module into the tokens of `structure.lark`, and so decides where each op ends."""

from __future__ import annotations

import re
from collections.abc import Callable

from castopt.diagnostics import InputError, Source
from castopt.ir.items import MAX_NESTING, VERBATIM_MARK, too_deep
from castopt.ir.spec import Role
from castopt.syntax.forms import FormReader
from castopt.syntax.grammars import Grammar

MAX_REGION_DEPTH = 1000

_LONGEST_REMEMBERED = 1000
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_CONTINUATIONS = (",", ":", "=", "->", "<", "applies")
_TRIVIA = re.compile(r"[\s\ufeff]*+(?://[^\r\n]*+\s*+)*")
_SPACES = re.compile(r"\s*")


class Token:
    __slots__ = ("end", "forms", "name", "results", "start", "text", "type")

    # Of the first token of a statement:
    forms: FormReader
    name: str
    results: str

    def __init__(self, terminal: str, text: str, start: int, end: int) -> None:
        self.type = terminal
        self.text = text  # with the white space that stands for the gap before it
        self.start = start
        self.end = end


class _Statement:
    """What is known of the op or label being scanned."""

    __slots__ = ("angle_depth", "angles_seen_to", "brackets", "end", "keeps_line_break", "last", "name")

    def __init__(self, head: Token) -> None:
        self.name = head.name
        self.last = head.text
        self.brackets: list[int] = []
        self.angle_depth = 0
        self.angles_seen_to = head.start
        self.keeps_line_break = False
        self.end = head.end  # once it is suspended, of the brace that opens its region


class Scanner:
    def __init__(self, source: Source, forms: FormReader, grammar: Grammar, feed: Callable[[Token], object]) -> None:
        self._source = source
        self._text = source.text
        self._forms = forms
        self._terminal = grammar.terminal
        self._feed = feed
        self._match_text = grammar.terminal("TEXT").match
        self._match_next_line = grammar.terminal("NEXT_LINE").match
        self._suspended: list[_Statement | Token] = []  # the ops whose regions are open

    def scan(self) -> None:
        text, feed, forms, match_text = self._text, self._feed, self._forms, self._match_text
        match_head, match_next_line, suspended = self._terminal("HEAD").match, self._match_next_line, self._suspended
        position, lengths = self._skip_trivia(0), dict[str, int]()
        while position < len(text):
            if text[position] == "}" and suspended:
                position = self._close_region(position)
                continue
            head = match_head(text, position)
            if head is None:
                position = self._other_statement(position)
                continue
            name_start, end = head.span(head.lastgroup or 0)
            name = text[name_start:end]
            # Most lines of a model come again and again, and are matched once.
            line = text[end : text.find("\n", end, end + _LONGEST_REMEMBERED) + 1]
            if (length := lengths.get(line)) is None:
                length = rest.end() - end if (rest := match_text(text, end)) else 0
                if line and line[length:] in ("\n", "{\n", "\r\n", "{\r\n"):
                    lengths[line] = length
            end += length
            next_line = match_next_line(text, end)
            token = Token("OP" if next_line else "HEAD", text[name_start:end], position, end)
            token.forms, token.name, token.results = forms, name, text[position:name_start]
            if not suspended:
                self._check_top_level(token)
            if next_line and next_line.lastgroup:
                if name[0] in "#!" or len(suspended) == MAX_REGION_DEPTH:
                    token.type, next_line = "HEAD", None
                else:
                    token.type, token.end = "OPENING", end + 1
                    suspended.append(token)
            feed(token)
            position = next_line.end() if next_line else self._rest(_Statement(token), end)
        if suspended:
            raise self._source.error(suspended[-1].end - 1, "this region is never closed")

    def _close_region(self, brace: int) -> int:
        text, owner, end = self._text, self._suspended.pop(), brace + 1
        if isinstance(owner, Token):
            rest = self._match_text(text, end) if text.startswith(" ", end) else None
            next_line = self._match_next_line(text, rest.end() if rest else end)
            if next_line and not next_line.lastgroup:
                self._feed(Token("CLOSING", rest[0] if rest else "", brace, next_line.start()))
                return next_line.end()
            owner = _Statement(owner)
        self._feed(Token("REGION_CLOSE", "", brace, end))
        owner.last, owner.angles_seen_to, owner.angle_depth = "}", end, 0
        return self._rest(owner, end)

    def _match_statement(self, text: str, position: int) -> re.Match[str] | None:
        return self._terminal("STATEMENT").match(text, position)

    def _skip_trivia(self, position: int) -> int:
        return _end_of(_TRIVIA, self._text, position)

    def _check_top_level(self, head: Token) -> None:
        name = head.name
        if name[0] in "#!":
            if not self._match_statement(self._text, head.start):
                raise self._source.error(head.start, f"expected '=' after the alias name '{name}'")
        elif not (name[0] == '"' or (name[0].isalpha() and "." in name) or head.results or self._forms.knows(name)):
            raise self._unexpected(head.start)

    def _unexpected(self, position: int) -> InputError:
        if self._text[position] == '"':
            return self._source.error(position, "this string is never closed")
        found = self._text[position : position + 24].split()[0]
        return self._source.error(position, f"expected an operation, found '{found}'")

    def _other_statement(self, position: int) -> int:
        """A label, or the file's metadata."""
        text = self._text
        is_label = text[position] == "^" and bool(self._suspended)
        for terminal in ("LABEL", "LABEL_NAME") if is_label else ("METADATA",):
            if found := self._terminal(terminal).match(text, position):
                token = Token("OP" if terminal == "METADATA" else terminal, found[0], position, found.end())
                token.forms, token.results = self._forms, ""
                token.name = found[0].partition("(")[0].rstrip(":") if is_label else "{-#"
                self._feed(token)
                if terminal == "LABEL_NAME":
                    return self._rest(_Statement(token), token.end)
                return self._skip_trivia(token.end)
        if text.startswith("{-#", position):
            raise self._source.error(position, "this metadata, or a string in it, is never closed")
        raise self._unexpected(position)

    def _rest(self, statement: _Statement, position: int) -> int:
        """Scan to the end of a statement, or into its next region. Returns where the next statement starts."""
        text, brackets = self._text, statement.brackets
        while True:
            start = self._skip_gap(statement, position)
            gap, char = text[position:start], text[start : start + 1]
            breaks_line = "\n" in gap or "\r" in gap
            if not brackets and statement.name[0] == "^" and char != "(":
                return self._end_label(start)
            if not brackets and (char in ("", "}") or self._starts_statement(statement, start, breaks_line)):
                return start
            space = _separator(statement, char, breaks_line) if gap else ""
            if char == "{" and self._opens_region(statement, start):
                return self._open_region(statement, space, start)
            token = self._piece(statement, space, start)
            self._feed(token)
            statement.last, position = token.text, token.end

    def _end_label(self, position: int) -> int:
        if not self._text.startswith(":", position):
            raise self._source.error(position, "expected ':' after the block's label")
        self._feed(Token("TEXT", ":", position, position + 1))
        return self._skip_trivia(position + 1)

    def _open_region(self, statement: _Statement, space: str, start: int) -> int:
        if len(self._suspended) == MAX_REGION_DEPTH:
            raise self._source.error(start, f"regions are nested more than {MAX_REGION_DEPTH} deep")
        statement.end = start + 1
        self._suspended.append(statement)
        self._feed(Token("REGION_OPEN", space, start, start + 1))
        return self._skip_trivia(start + 1)

    def _piece(self, statement: _Statement, space: str, start: int) -> Token:
        text, brackets = self._text, statement.brackets
        char = text[start : start + 1]
        if text.startswith("//", start):
            return self._slashes(statement, space, start)
        if (brackets or statement.name[0] != "^") and (found := self._match_text(text, start)):
            return Token("TEXT", space + found[0], start, found.end())
        if char in _CLOSERS:
            if len(brackets) == MAX_NESTING:
                raise self._source.error(start, str(too_deep()))
            brackets.append(start)
            return Token("OPEN", space + char, start, start + 1)
        if char == '"':
            raise self._unexpected(start)
        if not brackets:
            raise self._source.error(start, f"this '{char}' closes nothing")
        opened = brackets.pop()
        if char != _CLOSERS[text[opened]]:
            raise self._source.error(opened, f"this '{text[opened]}' is never closed")
        return Token("CLOSE", space + char, start, start + 1)

    def _starts_statement(self, statement: _Statement, position: int, breaks_line: bool) -> bool:
        found = self._match_statement(self._text, position)
        if found is None or (found["definition"] and self._suspended):
            return False
        if statement.last.rstrip().endswith(_CONTINUATIONS):
            return False
        if breaks_line or found["sure"] or found["definition"]:
            return True
        return found[0][0] != "%" and (statement.name[0] in '"#!' or self._forms.knows(statement.name))

    def _opens_region(self, statement: _Statement, brace: int) -> bool:
        text = self._text
        if statement.last.rstrip().endswith("attributes") or statement.name[0] in "#!^":
            return False
        inside = self._skip_trivia(brace + 1)
        if text.startswith("}", inside):
            return self._takes_empty_region(statement) and len(text[brace : inside + 1].splitlines()) > 1
        found = self._match_statement(text, inside)
        if found is None or found["definition"]:
            return re.compile(r"(?!tr )\w++\s++[%@]").match(text, inside) is not None
        # A lone name may as well be a unit attribute.
        is_lone = found[0][0] not in '%^"' and text.startswith("}", self._skip_trivia(found.end()))
        return not is_lone or found[0].endswith(("return", "yield", "terminator", "unreachable"))

    def _takes_empty_region(self, statement: _Statement) -> bool:
        """Whether empty braces here are a region, not a list of attributes."""
        if statement.name[0] == '"':
            return [self._text[opened] for opened in statement.brackets] == ["("]
        spec = self._forms.dialects.find(statement.name)
        return spec is None or spec.role in (Role.OTHER, Role.CONTROL, Role.FUNCTION)

    def _skip_gap(self, statement: _Statement, position: int) -> int:
        """Skip white space, and comments but for those inside a dialect's own angle brackets."""
        text = self._text
        while text.startswith("//", position := _end_of(_SPACES, text, position)):
            statement.angle_depth = _angle_depth(text, statement.angles_seen_to, position, statement.angle_depth)
            statement.angles_seen_to = position
            if statement.angle_depth:
                break
            position = statement.angles_seen_to = _line_end(text, position)
        return position

    def _slashes(self, statement: _Statement, space: str, start: int) -> Token:
        """Inside `#name<...>`, some dialects read `//` as a comment and others as text. Either way it is kept."""
        text, end = self._text, _line_end(self._text, start)
        statement.keeps_line_break = True
        # It is text if the bracket closes on this line, but not by what looks like a comparison in a comment.
        rest = text[start:end] if "%" in text[start:end] else text[start:end].replace(" > ", " ")
        if _angle_depth(rest, 0, len(rest), statement.angle_depth, stop_at_zero=True) == 0:
            statement.angles_seen_to = start + 2
            return Token("TEXT", space + "//", start, start + 2)
        statement.angles_seen_to = end
        return Token("TEXT", space + VERBATIM_MARK + text[start:end].rstrip(), start, end)


def _separator(statement: _Statement, following: str, breaks_line: bool) -> str:
    if breaks_line and statement.keeps_line_break:
        statement.keeps_line_break = False
        return "\n"
    return "" if breaks_line and (statement.last.rstrip()[-1:] in "([{<" or following in ")]},") else " "


def _end_of(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position


def _line_end(text: str, position: int) -> int:
    return _end_of(re.compile(r"[^\r\n]*"), text, position)


def _angle_depth(text: str, start: int, end: int, depth: int, stop_at_zero: bool = False) -> int:
    """How many `<` are open at `end`, counted from the outermost that follows the name of a dialect."""
    for found in re.compile(r'"[^"\r\n]*+"|[#!][\w$.]++<|->|[<>]=?').finditer(text, start, end):
        token = found[0]
        if token[0] in "#!" or (depth and token == "<"):
            depth += 1
        elif depth and token == ">":
            depth -= 1
            if stop_at_zero and not depth:
                break
    return depth
