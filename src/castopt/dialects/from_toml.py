"""Rows for a private dialect, from a TOML file."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable
from typing import Any

from castopt.diagnostics import UsageError, unknown_name
from castopt.dialects.conversions import DECLARABLE
from castopt.dialects.registry import Dialects
from castopt.dialects.rows import ARROW, CAST_ARROW, CAST_FUNCTIONAL, CAST_TO, FUNCTIONAL, INTO, SAME, TO
from castopt.ir.spec import OpSpec, Role, Trait

VERSION = 1

_OP_SYNTAX = {"to": TO, "into": INTO, "arrow": ARROW, "functional": FUNCTIONAL, "same": SAME}
_CAST_SYNTAX = {"to": CAST_TO, "arrow": CAST_ARROW, "functional": CAST_FUNCTIONAL}
_ROLES = {"cast": Role.CAST, "view": Role.VIEW, "monotone": Role.COMMUTING, "contraction": Role.CONTRACTION}
_KEYS = {
    "cast": ("name", "syntax", "conversion"),
    "view": ("name", "syntax", "data", "aliases"),
    "monotone": ("name", "syntax", "data"),
    "contraction": ("name", "syntax"),
    "type": ("name",),
}


def read_dialect_files(paths: Iterable[str]) -> Dialects:
    rows: dict[str, OpSpec] = {}
    types: list[str] = []
    for path in paths:
        place = path
        try:
            for kind, number, entry in _entries(path):
                place = f"{path}: [[{kind}]] number {number}"
                _check_keys(entry, _KEYS[kind])
                name = _name(entry, "!" if kind == "type" else "")
                if name in rows or (kind != "cast" and _is_built_in_cast(name)):
                    raise UsageError(f"'{name}' has a row already")
                if kind == "type":
                    types.append(name)
                else:
                    rows[name] = _row(name, kind, entry)
        except UsageError as error:
            raise UsageError(f"{place}: {error}") from None
    return Dialects(rows.values(), types)


def _is_built_in_cast(name: str) -> bool:
    return any(row.role is Role.CAST for row in Dialects().rows_of(name))


def _entries(path: str) -> list[tuple[str, int, dict[str, Any]]]:
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            document = tomllib.loads(file.read())
    except OSError as error:
        raise UsageError(error.strerror) from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"not valid TOML: {error}") from None
    version = document.pop("version", None)
    if type(version) is not int or version != VERSION:
        found = "has no version" if version is None else f"has version {version!r}"
        raise UsageError(f"the file {found}, and this castopt reads the number in: version = {VERSION}")
    _check_keys(document, _KEYS)
    for kind, entries in document.items():
        if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
            raise UsageError(f"write each {kind} under a [[{kind}]] heading, with double brackets")
    return [(kind, number, entry) for kind, entries in document.items() for number, entry in enumerate(entries, 1)]


def _check_keys(table: dict[str, Any], allowed: Iterable[str]) -> None:
    for key in table:
        if key not in allowed:
            raise unknown_name("key", key, allowed)


def _name(entry: dict[str, Any], sigil: str) -> str:
    name = entry.get("name")
    if not isinstance(name, str) or not re.fullmatch(rf"{sigil}[A-Za-z_]\w*(\.\w+)+", name, re.ASCII):
        raise UsageError(f"'name' must be given with its dialect, as in \"{sigil}npu.tile\"")
    return name


def _row(name: str, kind: str, entry: dict[str, Any]) -> OpSpec:
    forms = _CAST_SYNTAX if kind == "cast" else _OP_SYNTAX
    syntax = (forms[_choice(entry, "syntax", forms)],) if "syntax" in entry else tuple(forms.values())
    aliases = entry.get("aliases", False)
    if not isinstance(aliases, bool):
        raise UsageError("'aliases' is true or false")
    traits = frozenset([Trait.PURE, *([Trait.ALIASES] if aliases else [])])
    row = OpSpec(name, _ROLES[kind], syntax, traits, takes="number", attributes="*")
    if kind == "cast":
        return row._replace(conversion=_choice(entry, "conversion", DECLARABLE))
    data = entry.get("data", 1)
    if data != "all" and (type(data) is not int or data < 1):
        raise UsageError("'data' is how many leading operands hold the elements: a positive number, or \"all\"")
    return row if kind == "contraction" else row._replace(data=slice(None if data == "all" else data))


def _choice(entry: dict[str, Any], key: str, choices: Iterable[str]) -> str:
    value = entry.get(key)
    if not isinstance(value, str):
        raise UsageError(f"'{key}' must be one of: {', '.join(choices)}")
    if value not in choices:
        raise unknown_name(key, value, choices)
    return value
