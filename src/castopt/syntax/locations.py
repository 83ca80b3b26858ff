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
_NO_SCOPE = re.compile(r"p?jit\(.*\)|(?:\w+\()*\)*")  # as in `jit(apply)/transpose(jvp())/mul`
_NO_FILE = ("", "-", "<stdin>")
_GENERATED_BY_FX = "<eval_with_key>"

MODULE_PREFIX = "nn.Module:"  # `castopt.torch.export` names a location with this and the path of a module


def origin(op: Operation, aliases: Aliases) -> Location | str | None:
    """Returns the first place outside a .mlir file, or else any place, or else the location's name."""
    if places := [part for part in _parts(op, aliases) if isinstance(part, Location)]:
        return next(filter(_is_in_model, places), places[0])
    return next(_names(op, aliases), "").removeprefix(MODULE_PREFIX) or None


def python_line(op: Operation, aliases: Aliases) -> str | None:
    """The first place in the op's location that is outside a .mlir file, as in `model.py:12`."""
    place = origin(op, aliases)
    return f"{place.file}:{place.line}" if isinstance(place, Location) and _is_in_model(place) else None


def node_name(op: Operation, aliases: Aliases) -> str | None:
    """The name of the ONNX node that an op stands for."""
    if not op.name.startswith("onnx."):
        return None
    return "".join(words_attribute(op, "onnx_node_name")) or next(_names(op, aliases), None)


def module_paths(op: Operation, aliases: Aliases) -> tuple[str, ...]:
    """The PyTorch modules whose own `forward` an op comes from."""
    paths = (name.removeprefix(MODULE_PREFIX) for name in _names(op, aliases) if name.startswith(MODULE_PREFIX))
    return tuple(dict.fromkeys(paths))


def name_stack(op: Operation, aliases: Aliases) -> str:
    """Returns `encoder/norm` for an op that JAX or ONNX calls `jit(apply)/encoder/norm/convert`."""
    stacks = (name for name in _names(op, aliases) if "/" in name and not name.startswith(MODULE_PREFIX))
    name = next(stacks, "") or "".join(words_attribute(op, "onnx_node_name"))
    return "/".join(scope for scope in name.split("/")[:-1] if not _NO_SCOPE.fullmatch(scope))


def _names(op: Operation, aliases: Aliases) -> Iterator[str]:
    return (part for part in _parts(op, aliases) if isinstance(part, str))


def _is_in_model(place: Location) -> bool:
    return not place.file.endswith(".mlir") and not place.file.startswith(_GENERATED_BY_FX)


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
