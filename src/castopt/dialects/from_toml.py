"""Reads the op definitions of a private dialect from a TOML file."""

from __future__ import annotations

import re
import sys
import tomllib
from collections.abc import Iterable
from typing import Any

from castopt.diagnostics import UsageError, unknown_name
from castopt.dialects.conversions import DECLARABLE
from castopt.dialects.definitions import ARROW, CAST_ARROW, CAST_FUNCTIONAL, CAST_TO, FUNCTIONAL, INTO, SAME, TO
from castopt.dialects.registry import Dialects
from castopt.ir.spec import OpSpec, Role, Trait
from castopt.ir.types import Scalar
from castopt.semantics.formats import Format, format_of

VERSION = 1

_ATTRIBUTE = re.compile(r"[\w$.-]+")
_OP_SYNTAX = {"to": TO, "into": INTO, "arrow": ARROW, "functional": FUNCTIONAL, "same": SAME}
_CAST_SYNTAX = {"to": CAST_TO, "arrow": CAST_ARROW, "functional": CAST_FUNCTIONAL}
_ROLES = {"cast": Role.CAST, "view": Role.VIEW, "monotone": Role.COMMUTING, "contraction": Role.CONTRACTION}
_KEYS = {
    "cast": ("name", "syntax", "attributes", "conversion", "types"),
    "view": ("name", "syntax", "attributes", "other_operands", "data", "results", "aliases"),
    "monotone": ("name", "syntax", "attributes", "other_operands", "data", "results"),
    "contraction": ("name", "syntax", "attributes", "other_operands", "accumulator", "types"),
    "type": ("name",),
}


def read_dialect_files(paths: Iterable[str]) -> Dialects:
    specs: dict[str, OpSpec] = {}
    types: list[str] = []
    for path in paths:
        place = path
        try:
            for kind, number, entry in _entries(path):
                place = f"{path}: [[{kind}]] number {number}"
                _check_keys(entry, _KEYS[kind])
                name = _name(entry, "!" if kind == "type" else "")
                if name in specs or (kind != "cast" and _is_built_in_cast(name)):
                    raise UsageError(f"'{name}' is defined already")
                if kind == "type":
                    types.append(name)
                else:
                    specs[name] = _spec(name, kind, entry)
        except UsageError as error:
            raise UsageError(f"{place}: {error}") from None
    return Dialects(specs.values(), types)


def _is_built_in_cast(name: str) -> bool:
    return any(spec.role is Role.CAST for spec in Dialects().specs_of(name))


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


def _spec(name: str, kind: str, entry: dict[str, Any]) -> OpSpec:
    forms = _CAST_SYNTAX if kind == "cast" else _OP_SYNTAX
    syntax = (forms[_choice(entry, "syntax", forms)],) if "syntax" in entry else tuple(forms.values())
    aliases = entry.get("aliases", False)
    if not isinstance(aliases, bool):
        raise UsageError("'aliases' is true or false")
    spec = OpSpec(
        name,
        _ROLES[kind],
        syntax,
        frozenset([Trait.PURE, Trait.FROM_FILE, *([Trait.ALIASES] if aliases else [])]),
        results=_count(entry, "results", "results hold the elements", least=1),
        other_operands=_count(entry, "other_operands", "more operands the op may have", least=0),
        takes="number",
        products=" ".join(f"{source.name}:{target.name}" for source, target in _type_pairs(entry)),
        attributes=_attributes(entry),
    )
    if kind == "cast":
        return spec._replace(conversion=_conversion(entry))
    if kind == "contraction":
        return _with_accumulator(spec, entry["accumulator"]) if "accumulator" in entry else spec
    return spec._replace(data=slice(_count(entry, "data", "leading operands hold the elements", least=1)))


def _count(entry: dict[str, Any], key: str, what: str, least: int) -> int:
    """Reads a count, whose default is `least`."""
    count = entry.get(key, least)
    if count == "all":
        return sys.maxsize
    if type(count) is not int or count < least:
        raise UsageError(f"'{key}' is how many {what}: a number from {least} up, or \"all\"")
    return count


def _attributes(entry: dict[str, Any]) -> str:
    names = entry.get("attributes", [])
    if names == "all":
        return "*"
    if not isinstance(names, list) or not all(isinstance(name, str) and _ATTRIBUTE.fullmatch(name) for name in names):
        raise UsageError('\'attributes\' is a list of names, as in ["core", "layout"], or "all"')
    return " ".join(names)


def _type_pairs(entry: dict[str, Any]) -> list[tuple[Format, Format]]:
    if "types" not in entry:
        return []
    pairs = entry["types"]
    if not (isinstance(pairs, list) and pairs and all(isinstance(pair, list) and len(pair) == 2 for pair in pairs)):
        raise UsageError('\'types\' is a list of pairs, as in [["f16", "f32"], ["bf16", "f32"]]')
    return [(_format(source), _format(target)) for source, target in pairs]


def _format(name: object) -> Format:
    number = format_of(Scalar(name)) if isinstance(name, str) else None
    if number is None:
        raise UsageError(f"'{name}' in 'types' is not a number type of MLIR, such as f16 or i8")
    return number


def _conversion(entry: dict[str, Any]) -> str:
    conversion = _choice(entry, "conversion", DECLARABLE)
    for source, target in _type_pairs(entry):
        if DECLARABLE[conversion](source, target) is None:
            raise UsageError(f"'{conversion}' does not convert {source.name} to {target.name}")
    return conversion


def _with_accumulator(spec: OpSpec, position: object) -> OpSpec:
    if type(position) is not int or position < 1:
        raise UsageError("'accumulator' is which operand the products are added to, counted from 1")
    return spec._replace(destination=position - 1, traits=spec.traits | {Trait.ACCUMULATES})


def _choice(entry: dict[str, Any], key: str, choices: Iterable[str]) -> str:
    value = entry.get(key)
    if not isinstance(value, str):
        raise UsageError(f"'{key}' must be one of: {', '.join(choices)}")
    if value not in choices:
        raise unknown_name(key, value, choices)
    return value
