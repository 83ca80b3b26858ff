"""`--verify-diagnostics`: comments such as `// expected-error @+1 {{text}}`."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

from castopt.diagnostics import Diagnostic, Source

_EXPECTATION = re.compile(
    r"expected-(?P<severity>error|remark|warning|note)(?P<regex>-re)? *"
    r"(?:@(?P<place>[+-]\d{1,9}|above|below|unknown))? *\{\{(?P<text>[^\r\n]*)\}\}"
)


def mismatches(source: Source, diagnostics: Sequence[Diagnostic], only_expected: bool = False) -> list[Diagnostic]:
    """An error for each comment that no diagnostic meets, and unless `only_expected`, for each diagnostic left over."""
    written = [(found, source.locate(found.start()).line) for found in _EXPECTATION.finditer(source.text)]
    taken = {line for _, line in written}
    waiting: defaultdict[int | None, list[re.Match[str]]] = defaultdict(list)  # by the line that they are about
    for found, line in written:
        waiting[_target(found["place"], line, taken)].append(found)
    errors = []
    for diagnostic in diagnostics:
        is_expected = _take(waiting[diagnostic.location.line], diagnostic) or _take(waiting[None], diagnostic)
        if not is_expected and not only_expected:
            message = f"unexpected {diagnostic.severity}: {diagnostic.message}"
            errors.append(diagnostic._replace(severity="error", message=message))
    for found in sorted(chain.from_iterable(waiting.values()), key=re.Match.start):
        message = f'expected {found["severity"]} "{found["text"]}" was not produced'
        errors.append(source.diagnostic("error", found.start(), message))
    return errors


def _take(expectations: list[re.Match[str]], diagnostic: Diagnostic) -> bool:
    """Remove the first expectation that the diagnostic meets."""
    for index, expectation in enumerate(expectations):
        if _meets(diagnostic, expectation):
            del expectations[index]
            return True
    return False


def _meets(diagnostic: Diagnostic, expectation: re.Match[str]) -> bool:
    if diagnostic.severity != expectation["severity"]:
        return False
    if not expectation["regex"]:
        return expectation["text"] in diagnostic.message
    parts = re.split(r"\{\{(.*?)\}\}", expectation["text"])
    try:
        pattern = "".join(f"(?:{part})" if index % 2 else re.escape(part) for index, part in enumerate(parts))
        return re.search(pattern, diagnostic.message) is not None
    except re.error:
        return False


def _target(place: str | None, line: int, taken: set[int]) -> int | None:
    if place not in ("above", "below"):
        return None if place == "unknown" else line + int(place or 0)
    while line in taken:
        line += 1 if place == "below" else -1
    return line
