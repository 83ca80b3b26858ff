"""`--verify-diagnostics`: comments such as `// expected-error @+1 {{text}}`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from castopt.diagnostics import Diagnostic, Source

_EXPECTATION = re.compile(
    r"expected-(?P<severity>error|remark|warning|note)(?P<regex>-re)? *"
    r"(?:@(?P<place>[+-]\d{1,9}|above|below|unknown))? *\{\{(?P<text>[^\r\n]*)\}\}"
)


class _Expectation(NamedTuple):
    found: re.Match[str]
    line: int | None

    def meets(self, diagnostic: Diagnostic) -> bool:
        if diagnostic.severity != self.found["severity"] or self.line not in (None, diagnostic.location.line):
            return False
        if not self.found["regex"]:
            return self.found["text"] in diagnostic.message
        parts = re.split(r"\{\{(.*?)\}\}", self.found["text"])
        try:
            pattern = "".join(f"(?:{part})" if index % 2 else re.escape(part) for index, part in enumerate(parts))
            return re.search(pattern, diagnostic.message) is not None
        except re.error:
            return False


def mismatches(source: Source, diagnostics: Sequence[Diagnostic]) -> list[Diagnostic]:
    """An error for each diagnostic that no comment expects, and for each comment that no diagnostic meets."""
    written = [(found, source.locate(found.start()).line) for found in _EXPECTATION.finditer(source.text)]
    taken = {line for _, line in written}
    waiting = [_Expectation(found, _target(found["place"], line, taken)) for found, line in written]
    errors = []
    for diagnostic in diagnostics:
        if met := next((expectation for expectation in waiting if expectation.meets(diagnostic)), None):
            waiting.remove(met)
        else:
            message = f"unexpected {diagnostic.severity}: {diagnostic.message}"
            errors.append(diagnostic._replace(severity="error", message=message))
    for found, _ in waiting:
        message = f'expected {found["severity"]} "{found["text"]}" was not produced'
        errors.append(source.diagnostic("error", found.start(), message))
    return errors


def _target(place: str | None, line: int, taken: set[int]) -> int | None:
    if place not in ("above", "below"):
        return None if place == "unknown" else line + int(place or 0)
    while line in taken:
        line += 1 if place == "below" else -1
    return line
