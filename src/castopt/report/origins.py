"""Where in the user's model an op comes from, as far as its location says."""

from __future__ import annotations

import re
from collections.abc import Iterator

from castopt.ir.attributes import words_attribute
from castopt.ir.core import Operation
from castopt.ir.items import Aliases

_LINE = re.compile(r'"(?!-"|<stdin>")([^"]+)(?<!\.mlir)":(\d+)')
_SCOPED_NAME = re.compile(r'(?:^|[(\[ ])"([^"]*/[^"]*)"(?!:)')
_TRANSFORMATION = re.compile(r"p?jit\(.*\)")


def python_line(op: Operation, aliases: Aliases) -> str | None:
    """`model.py:12`: the first place that is not in a file of IR."""
    found = next(filter(None, map(_LINE.search, _location_texts(op, aliases))), None)
    return found and f"{found[1]}:{found[2]}"


def layer(op: Operation, aliases: Aliases) -> str | None:
    """`encoder/norm` for an op that JAX or ONNX calls `jit(apply)/encoder/norm/convert`."""
    located = (found[1] for text in _location_texts(op, aliases) if (found := _SCOPED_NAME.search(text)))
    name = next(located, "") or "".join(words_attribute(op, "onnx_node_name"))
    return "/".join(scope for scope in name.split("/")[:-1] if scope and not _TRANSFORMATION.fullmatch(scope)) or None


def _location_texts(op: Operation, aliases: Aliases) -> Iterator[str]:
    """The op's location, and then the aliases that it names, innermost call first."""
    waiting, seen = [op.location], set[str]()
    while waiting:
        yield (text := waiting.pop())
        names = [name for name in re.findall(r"#[\w$.-]+", text) if name not in seen]
        seen.update(names)
        waiting += map(aliases.text, reversed(names))
