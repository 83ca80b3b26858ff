"""Cuts a module into the tokens of `structure.lark`, and so decides where each op ends."""

from __future__ import annotations

import re

from lark import Token

from castopt.diagnostics import InputError
from castopt.ir.core import Operation, Region
from castopt.ir.items import MAX_NESTING, VERBATIM_MARK, too_deep
from castopt.ir.spec import Role, Trait
from castopt.syntax.builder import Head
from castopt.syntax.forms import FormReader
from castopt.syntax.grammars import Grammar
from castopt.syntax.lines import CONTINUATIONS, MAX_REGION_DEPTH, TRIVIA, LineReader, OpenOp

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_SPACES = re.compile(r"\s*")


class _Statement:
    """What is known of the op or label being scanned."""

    __slots__ = ("angle_depth", "angles_seen_to", "brace", "brackets", "keeps_line_break", "last", "name")

    def __init__(self, head: Head) -> None:
        self.name = head.name
        self.last = head.text
        self.brackets: list[int] = []
        self.angle_depth = 0
        self.angles_seen_to = head.start
        self.keeps_line_break = False
        self.brace = head.start  # the offset of the brace of its open region, if it has one


class Scanner:
    def __init__(self, text: str, forms: FormReader, grammar: Grammar, lines: LineReader) -> None:
        self._source = forms.source
        self._text = text
        self._forms = forms
        self._terminal = grammar.terminal
        self._parser = grammar.begin()
        self._feed = self._parser.feed_token
        self._match_text = grammar.terminal("TEXT").match
        self._lines = lines
        self._suspended: list[_Statement] = []  # the ops whose regions are open

    def scan(self, position: int, statements: list[Operation], open_ops: list[OpenOp]) -> Region:
        """Scan the rest of the text, from where the line reader stopped, and return the module's body."""
        self._feed(_carrying("LINES", statements))
        for op in open_ops:
            self._take_over(op)
        while position < len(self._text):
            if self._text[position] == "}" and self._suspended:
                position = self._close_region(position)
            else:
                position = self._statement(position)
            if self._lines.may_read(position):
                position = self._plain_lines(position)
        if self._suspended:
            raise self._source.error(self._suspended[-1].brace, "this region is never closed")
        body: Region = self._parser.feed_token(Token("$END", ""))
        return body

    def _plain_lines(self, start: int) -> int:
        # The token is fed before its list is filled. That completes the previous statement, which may define an alias
        # that these lines use.
        statements: list[Operation] = []
        self._feed(_carrying("LINES", statements))
        end, open_ops = self._lines.read(start, len(self._suspended), statements)
        for op in open_ops:
            self._take_over(op)
        return end

    def _take_over(self, op: OpenOp) -> None:
        brace = op.end - 1
        text = op.text.removesuffix("(")
        statement = self._begin("HEAD", op.results, op.name, text, op.start)
        if text != op.text:
            statement.brackets.append(brace - 1)
            self._feed(_token("OPEN", "(", brace - 1, brace))
        self._open_region(statement, "", brace)
        self._feed(_carrying("LINES", op.statements))

    def _begin(self, terminal: str, results: str, name: str, text: str, start: int) -> _Statement:
        head = Head(self._forms, results, name, text, start)
        self._feed(_carrying(terminal, head))
        return _Statement(head)

    def _statement(self, start: int) -> int:
        text = self._text
        if not (head := self._terminal("HEAD").match(text, start)):
            return self._label(start) if text[start] == "^" and self._suspended else self._metadata(start)
        name_start, end = head.span(head.lastgroup or 0)
        results, name = text[start:name_start], text[name_start:end]
        if not self._suspended:
            self._check_top_level(results, name, start)
        end = rest.end() if (rest := self._match_text(text, end)) else end
        return self._rest(self._begin("HEAD", results, name, text[name_start:end], start), end)

    def _close_region(self, brace: int) -> int:
        owner, end = self._suspended.pop(), brace + 1
        self._feed(_token("REGION_CLOSE", "", brace, end))
        owner.last, owner.angles_seen_to, owner.angle_depth = "}", end, 0
        return self._rest(owner, end)

    def _match_statement(self, text: str, position: int) -> re.Match[str] | None:
        return self._terminal("STATEMENT").match(text, position)

    def _skip_trivia(self, position: int) -> int:
        return _end_of(TRIVIA, self._text, position)

    def _check_top_level(self, results: str, name: str, start: int) -> None:
        if name[0] in "#!":
            if not self._match_statement(self._text, start):
                raise self._source.error(start, f"expected '=' after the alias name '{name}'")
        elif not (results or self._lines.is_op_name(name)):
            raise self._unexpected(start)

    def _unexpected(self, position: int) -> InputError:
        if self._text[position] == '"':
            return self._source.error(position, "this string is never closed")
        found = self._text[position : position + 24].split()[0]
        return self._source.error(position, f"expected an operation, found '{found}'")

    def _label(self, start: int) -> int:
        if not (name := self._terminal("LABEL_NAME").match(self._text, start)):
            raise self._unexpected(start)
        if whole := self._terminal("LABEL").match(self._text, start):
            self._begin("LABEL_NAME", "", name[0], whole[0], start)
            return self._skip_trivia(whole.end())
        return self._rest(self._begin("LABEL_NAME", "", name[0], name[0], start), name.end())

    def _metadata(self, start: int) -> int:
        if not self._text.startswith("{-#", start):
            raise self._unexpected(start)
        if not (found := self._terminal("METADATA").match(self._text, start)):
            raise self._source.error(start, "this metadata, or a string in it, is never closed")
        self._begin("HEAD", "", "{-#", found[0], start)
        return self._skip_trivia(found.end())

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
            statement.last, position = token.value, token.end_pos or start

    def _end_label(self, position: int) -> int:
        if not self._text.startswith(":", position):
            raise self._source.error(position, "expected ':' after the block's label")
        self._feed(_token("TEXT", ":", position, position + 1))
        return self._skip_trivia(position + 1)

    def _open_region(self, statement: _Statement, space: str, start: int) -> int:
        if len(self._suspended) == MAX_REGION_DEPTH:
            raise self._source.error(start, f"regions are nested more than {MAX_REGION_DEPTH} deep")
        statement.brace = start
        self._suspended.append(statement)
        self._feed(_token("REGION_OPEN", space, start, start + 1))
        return self._skip_trivia(start + 1)

    def _piece(self, statement: _Statement, space: str, start: int) -> Token:
        text, brackets = self._text, statement.brackets
        char = text[start : start + 1]
        if text.startswith("//", start):
            return self._slashes(statement, space, start)
        if (brackets or statement.name[0] != "^") and (found := self._match_text(text, start)):
            return _token("TEXT", space + found[0], start, found.end())
        if char in _CLOSERS:
            if len(brackets) == MAX_NESTING:
                raise self._source.error(start, str(too_deep()))
            brackets.append(start)
            return _token("OPEN", space + char, start, start + 1)
        if char == '"':
            raise self._unexpected(start)
        if not brackets:
            raise self._source.error(start, f"this '{char}' closes nothing")
        opened = brackets.pop()
        if char != _CLOSERS[text[opened]]:
            raise self._source.error(opened, f"this '{text[opened]}' is never closed")
        return _token("CLOSE", space + char, start, start + 1)

    def _starts_statement(self, statement: _Statement, position: int, breaks_line: bool) -> bool:
        found = self._match_statement(self._text, position)
        if found is None or (found["definition"] and self._suspended):
            return False
        if statement.last.rstrip().endswith(CONTINUATIONS):
            return False
        if found[0][0] == "^" and found[0][-1] == "(" and not self._ends_in_colon(position):
            return False  # a successor, one of whose types has parentheses
        if breaks_line or found["sure"] or found["definition"]:
            return True
        if found[0][0] == "%":
            return False
        return statement.name[0] in '"#!' or self._forms.knows(statement.name) or self._is_terminator(found)

    def _is_terminator(self, name: re.Match[str]) -> bool:
        """Whether `name` is a known terminator, followed by its operands or by the end of its region."""
        spec = self._forms.dialects.find(name[0])
        is_followed = self._text.startswith(("%", "}"), self._skip_trivia(name.end()))
        return spec is not None and spec.role in (Role.RETURN, Role.YIELD) and is_followed

    def _ends_in_colon(self, label: int) -> bool:
        """Whether a colon follows the parentheses after a block's name."""
        depth = 0
        for found in re.compile(r'"[^"\\\r\n]*+(?:\\.[^"\\\r\n]*+)*"|//[^\r\n]*|[()]').finditer(self._text, label):
            depth += {"(": 1, ")": -1}.get(found[0], 0)
            if found[0] == ")" and not depth:
                return self._text.startswith(":", self._skip_trivia(found.end()))
        return True  # the parenthesis is never closed, which is reported when the label is scanned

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
        # A single name in braces, as in `{inbounds}`, may be a unit attribute.
        closer = self._skip_trivia(found.end())
        if found[0][0] in '%^"' or not text.startswith("}", closer):
            return True
        is_terminator = found[0].endswith(("return", "yield", "terminator", "unreachable"))
        return is_terminator or self._awaits_body(statement, closer)

    def _awaits_body(self, statement: _Statement, closer: int) -> bool:
        """Whether these braces must be the body of a loop or a branch, as in `scf.if %p { gpu.barrier }`."""
        spec = self._forms.dialects.find(statement.name)
        if spec is None or spec.role is not Role.CONTROL or statement.last.rstrip().endswith("}"):
            return False
        # Other ops, such as a switch or the short form of a reduction, have attributes where these have a body.
        has_body = (
            Trait.LOOP in spec.traits or Trait.THREADS in spec.traits or statement.name.endswith((".if", ".assuming"))
        )
        return has_body and not self._text.startswith((":", "(", "->"), self._skip_trivia(closer + 1))

    def _takes_empty_region(self, statement: _Statement) -> bool:
        """Whether empty braces here are a region, not a list of attributes."""
        if statement.name[0] == '"':
            return [self._text[opened] for opened in statement.brackets] == ["("]
        spec = self._forms.dialects.find(statement.name)
        return spec is None or spec.role in (Role.OTHER, Role.CONTROL, Role.FUNCTION)

    def _skip_gap(self, statement: _Statement, position: int) -> int:
        """Skip white space and comments. A `//` inside `#name<...>` or `!name<...>` is not skipped."""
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
        # The `//` is text if the angle bracket closes on this line. A `>` as in `// a > b` does not close it.
        rest = text[start:end] if "%" in text[start:end] else text[start:end].replace(" > ", " ")
        if _angle_depth(rest, 0, len(rest), statement.angle_depth, stop_at_zero=True) == 0:
            statement.angles_seen_to = start + 2
            return _token("TEXT", space + "//", start, start + 2)
        statement.angles_seen_to = end
        return _token("TEXT", space + VERBATIM_MARK + text[start:end].rstrip(), start, end)


def _carrying(terminal: str, value: object) -> Token:
    token = Token(terminal, "")
    token.value = value
    return token


def _token(terminal: str, text: str, start: int, end: int) -> Token:
    """A token, whose text starts with the white space that stands for the gap before it."""
    return Token(terminal, text, start, end_pos=end)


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
