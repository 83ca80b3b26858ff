"""The symbols in an op's text, as values: two spellings of one name give the same bytes."""

from __future__ import annotations

import re

from castopt.ir.form import Form
from castopt.syntax.forms import INERT

_ESCAPES = {b"n": b"\n", b"t": b"\t"}
_TOKEN = rf'@(?P<name>[\w$.-]+|"[^"\\\n]*+(?:\\.[^"\\\n]*+)*")|{INERT}'


def symbols_in(form: Form) -> list[bytes]:
    """Every symbol that an op defines or mentions, in order, also if the op is not understood."""
    named = form.attributes.get("sym_name")
    spelt = [named[0].resolved().head] if named else []
    if "@" in form.template:
        spelt += [token["name"] for token in re.finditer(_TOKEN, form.template) if token["name"]]
    return [decoded(name) for name in spelt]


def decoded(name: str) -> bytes:
    text = name.removeprefix('"').removesuffix('"').encode("utf-8", "surrogatepass")
    return re.sub(rb"\\([0-9A-Fa-f]{2}|.)", lambda escape: _unescaped(escape[1]), text)


def _unescaped(code: bytes) -> bytes:
    return bytes([int(code, 16)]) if len(code) == 2 else _ESCAPES.get(code, code)
