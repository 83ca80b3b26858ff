"""Where in the user's model an op comes from, as far as its location says."""

from __future__ import annotations

import re
from collections.abc import Iterator

from castopt.diagnostics import Location
from castopt.ir.attributes import words_attribute
from castopt.ir.core import Operation
from castopt.ir.items import Aliases

_PART = re.compile(r'"(?P<text>(?:[^"\\]|\\.)*)"(?: ?: ?(?P<line>\d{1,18})(?: ?: ?(?P<column>\d{1,18}))?)?|#[\w$.-]+')
_METADATA = re.compile(r'(?<=fused)<(?:"(?:[^"\\]|\\.)*"|[^"])*?>(?= ?\[)')
_ESCAPES = re.compile(r'((?:\\[0-9A-Fa-f]{2})+)|\\(["\\])')
_TRANSFORMATION = re.compile(r"p?jit\(.*\)")
_NO_FILE = ("", "-", "<stdin>")


def origin(op: Operation, aliases: Aliases) -> Location | str | None:
    """Returns the first place outside a .mlir file, or else any place, or else the location's name."""
    parts = list(_parts(op, aliases))
    places = [part for part in parts if isinstance(part, Location)]
    return next(iter([*filter(_is_in_model, places), *places, *parts]), None)


def python_line(op: Operation, aliases: Aliases) -> str | None:
    """The first place in the op's location that is outside a .mlir file, as in `model.py:12`."""
    place = origin(op, aliases)
    return f"{place.file}:{place.line}" if isinstance(place, Location) and _is_in_model(place) else None


def layer(op: Operation, aliases: Aliases) -> str | None:
    """Returns `encoder/norm` for an op that JAX or ONNX calls `jit(apply)/encoder/norm/convert`."""
    located = (part for part in _parts(op, aliases) if isinstance(part, str) and "/" in part)
    name = next(located, "") or "".join(words_attribute(op, "onnx_node_name"))
    return "/".join(scope for scope in name.split("/")[:-1] if scope and not _TRANSFORMATION.fullmatch(scope)) or None


def _is_in_model(place: Location) -> bool:
    return not place.file.endswith(".mlir")


def _parts(op: Operation, aliases: Aliases) -> Iterator[Location | str]:
    """The places and names in the op's location and in the aliases that it uses, innermost call first."""
    waiting, seen = _reversed_parts(op.location), set[str]()
    while waiting:
        part = waiting.pop()
        if part["text"] is None:
            waiting += [] if part[0] in seen else _reversed_parts(aliases.text(part[0]))
            seen.add(part[0])
        elif (text := _unescaped(part["text"])) not in _NO_FILE:
            yield Location(text, int(part["line"]), int(part["column"] or 0)) if part["line"] else text


def _reversed_parts(location: str) -> list[re.Match[str]]:
    return list(_PART.finditer(_METADATA.sub("", location)))[::-1]


def _unescaped(text: str) -> str:
    """MLIR prints each byte that is not ASCII as two hex digits after a backslash."""
    return _ESCAPES.sub(
        lambda found: found[2] or bytes.fromhex(found[1].replace("\\", "")).decode(errors="replace"), text
    )
