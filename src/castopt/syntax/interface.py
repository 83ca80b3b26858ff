"""Reads what a module needs from outside: the names of arguments and results, and the weights that lie in files."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from castopt.ir.core import Operation
from castopt.ir.items import Item
from castopt.ir.types import Type
from castopt.syntax.parser import ParsedModule
from castopt.syntax.symbols import decoded

_NAMING_ATTRIBUTES = (
    "jax.arg_info",
    "jax.result_info",
    "onnx.name",
    "torch.onnx.name",
    "iree.abi.name",
    "ml_program.identifier",
)
_STRING = r'"(?:[^"\\]|\\.)*"'
# A name in a location is a string with no line number after it.
_NAMED_LOCATION = re.compile(rf"loc ?\( ?(?:(?P<name>{_STRING})(?! ?:)|(?P<alias>#[\w$.-]+))")
# Ops that are not understood name weights too, so their text is searched.
_PARAMETER = re.compile(
    rf"parameter\.named<\s*(?:(?P<scope>{_STRING})\s*::\s*)?(?P<name>{_STRING})[^>]*>"
    r"\s*:\s*(?P<type>tensor<[^<>]*>|!?[\w.]+)"
)


def argument_names(function: Operation, module: ParsedModule) -> list[list[str]]:
    """Every name of each argument: that of its value, then any in its attributes and in its location."""
    arguments, label = function.body.arguments, function.body.label
    declared = next((item.entries() for item in (label or function).form.items if item.type == "PAREN"), [])
    listed = function.form.attributes.get("arg_attrs")
    names = [[value.name.removeprefix("%")] for value in arguments]
    for entries in (listed[0].resolved().entries() if listed else [], declared):
        for found, entry in zip(names, entries):
            found += (_text(name) for name in _names_in(entry, module))
    return names


def result_names(function: Operation, module: ParsedModule) -> list[list[str]]:
    """Every name that each result has in its attributes."""
    after_arrow = (item for arrow, item in pairwise(function.form.items) if arrow.type == "ARROW")
    declared = next((item.entries() for item in after_arrow if item.type == "PAREN"), [])
    listed = function.form.attributes.get("res_attrs")
    names: list[list[str]] = [[] for _ in function.form.return_types or ()]
    for found, entry in zip(names, listed[0].resolved().entries() if listed else declared):
        found += (_text(name) for name in _names_in(entry, module))
    return names


def _names_in(entry: Sequence[Item], module: ParsedModule) -> Iterator[str]:
    for item in entry:
        attributes = item.resolved().entries() if item.resolved().type == "BRACE" else []
        yield from (parts[2].head for parts in attributes if len(parts) > 2 and parts[0].head in _NAMING_ATTRIBUTES)
        found = _NAMED_LOCATION.match(item.phrase.text, item.start)
        if found and found["alias"]:
            found = _NAMED_LOCATION.match(module.forms.aliases.text(found["alias"]))
        if found and found["name"]:
            yield found["name"]


def parameters_in(module: ParsedModule) -> dict[tuple[str, str], Type]:
    """The type of each `#stream.parameter.named<"model"::"weight"> : tensor<8x4xf16>`, by its scope and name."""
    templates = dict.fromkeys(op.form.template for op in module.ops())
    return {
        (_text(found["scope"] or ""), _text(found["name"])): module.forms.read_type(found["type"])
        for template in templates
        for found in _PARAMETER.finditer(template)
    }


def symbol_name(symbol: bytes) -> str:
    return symbol.decode("utf-8", "surrogateescape")


def _text(string: str) -> str:
    return symbol_name(decoded(string))
