"""Source locations, and the errors and remarks that point at them."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from difflib import get_close_matches
from typing import NamedTuple

EXCERPT_WIDTH = 160

# A long hex string stays in its file. The text has its number and its length in its place, between two of these marks.
BLOB_MARK = "\ud800"
_BLOB = re.compile(rf"{BLOB_MARK}\d+x(\d+){BLOB_MARK}")


class Location(NamedTuple):
    """A place in a file. Lines and columns count from 1."""

    file: str
    line: int
    column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class Diagnostic(NamedTuple):
    """An error or a remark, with the line that it is about."""

    severity: str
    message: str
    location: Location
    source_line: str = ""

    def excerpt(self) -> str:
        """The source line, shortened if it is long, with a caret under the column."""
        column = self.location.column - 1
        for blob in _BLOB.finditer(self.source_line):
            column -= _left_out(blob) if blob.start() < column else 0
        start = max(0, column - EXCERPT_WIDTH // 2) if len(self.source_line) > EXCERPT_WIDTH else 0
        shown = _BLOB.sub(lambda blob: "." * len(blob[0]), self.source_line)[start : start + EXCERPT_WIDTH]
        before = "..." if start else ""
        after = "..." if start + EXCERPT_WIDTH < len(self.source_line) else ""
        return f"{before}{printable(shown)}{after}\n{' ' * (len(before) + column - start)}^"

    def __str__(self) -> str:
        headline = f"{self.location}: {self.severity}: {printable(self.message)}"
        return f"{headline}\n{self.excerpt()}" if self.source_line else headline


class CastoptError(Exception):
    """The base class of the errors that castopt raises for bad input or usage."""


class UsageError(CastoptError):
    """A pass, option, rule or dialect file that cannot be used."""


class InputError(CastoptError):
    """IR that does not parse or verify."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic)
        self.diagnostic = diagnostic


class CompareError(CastoptError):
    """A comparison that cannot be made: no function to run, inputs that do not fit, or a program that does not run."""


class MalformedError(Exception):
    """An error in one op's text that has no location yet. A caller turns it into an `InputError`."""


class Source:
    """A piece of a file's text, which turns offsets into locations."""

    __slots__ = ("_blob_ends", "_left_out", "_line_starts", "_lines", "first_line", "name", "text")

    def __init__(self, name: str, text: str, first_line: int = 1) -> None:
        self.name = name
        self.text = text
        self.first_line = first_line
        self._line_starts: list[int] = []
        self._blob_ends: list[int] = []
        self._left_out = [0]  # how many characters of the file the first so many blobs leave out
        self._lines: dict[int, str] = {}

    def locate(self, offset: int) -> Location:
        if not self._line_starts:
            self._line_starts = [int(self.text.startswith("\ufeff"))]
            self._line_starts += [line_end.end() for line_end in re.finditer(r"\r\n?|\n", self.text)]
            for blob in _BLOB.finditer(self.text):
                self._blob_ends.append(blob.end())
                self._left_out.append(self._left_out[-1] + _left_out(blob))
        index = max(bisect_right(self._line_starts, offset) - 1, 0)
        column = self._offset_in_file(offset) - self._offset_in_file(self._line_starts[index])
        return Location(self.name, self.first_line + index, max(column, 0) + 1)

    def _offset_in_file(self, offset: int) -> int:
        return offset + self._left_out[bisect_right(self._blob_ends, offset)]

    def diagnostic(self, severity: str, offset: int, message: str) -> Diagnostic:
        location = self.locate(offset)
        return Diagnostic(severity, message, location, self._line(location.line - self.first_line))

    def _line(self, index: int) -> str:
        """The text of a line. It is cached, so that many diagnostics on one long line do not each copy it."""
        if index not in self._lines:
            start, *end = self._line_starts[index : index + 2]
            self._lines[index] = self.text[start : end[0] if end else None].rstrip("\r\n")
        return self._lines[index]

    def error(self, offset: int, message: str) -> InputError:
        return InputError(self.diagnostic("error", offset, message))


def _left_out(blob: re.Match[str]) -> int:
    return int(blob[1]) - len(blob[0])


def printable(text: str) -> str:
    """The text with one visible character in place of each that a terminal would act on."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else " " if char.isspace() else "?" for char in text)


def unknown_name(kind: str, name: str, known: Iterable[str]) -> UsageError:
    """The error for a mistyped name, with the nearest known one."""
    names = sorted(known)
    if close := get_close_matches(name, names, n=1):
        advice = f"did you mean '{close[0]}'?"
    else:
        advice = f"choose from: {', '.join(names)}" if names else "there are none"
    return UsageError(f"unknown {kind} '{name}'; {advice}")
