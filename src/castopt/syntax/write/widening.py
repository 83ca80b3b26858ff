"""Replaces float types by a wider one in the text of any op, known or not. Literals keep their values."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import cache

from castopt.dialects import onnx
from castopt.ir.form import Form
from castopt.semantics import scalars
from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.formats import FLOATS, format_of, storage_bytes
from castopt.syntax.blobs import Lazy
from castopt.syntax.constants import converted_lazily
from castopt.syntax.forms import METADATA
from castopt.syntax.numbers import print_number, read_number
from castopt.syntax.parser import ParsedModule
from castopt.syntax.resources import ALIGNMENT_BYTES

_NUMBER = r"0x[0-9A-Fa-f]+|-?\d+\.\d*(?:[eE][-+]?\d+)?"
_STRING_OR_COMMENT = r'"[^"\\\n]*(?:\\.[^"\\\n]*)*"|//[^\n]*'
_ELEMENTS = r"\b(?P<kind>dense|dense_resource)<(?P<literal>[^<>]*)>"
_TYPE = r"(?P<type>\w+<[^<>]*>|!?[\w.]+)"
# A literal has its type after it, except in a `memref.global`.
_LITERALS = (
    rf"{_ELEMENTS}\s*:\s*{_TYPE}",
    rf"(?<![\w.%#])(?P<kind>)(?P<literal>{_NUMBER})\s*:\s*{_TYPE}",
    rf"(?P<type>memref<[^=\n]*>|![\w.]+)\s*=\s*{_ELEMENTS}",
)


class Widener:
    def __init__(self, module: ParsedModule, narrow: Collection[str], wide: str) -> None:
        self._module, self._narrow, self._wide = module, narrow, FLOATS[wide]
        self._widened_resources: set[str] = set()
        # A narrow type stands alone or after a size, as in `4xf16`, and never inside a name, as in `@x_f16`.
        self._types = re.compile(
            rf"(?P<other>{_STRING_OR_COMMENT}|[@^#!][\w$.-]+)|(?:\b|(?<=[\d?*\]]x))(?:{'|'.join(narrow)})\b"
        )
        codes = "|".join(str(onnx.DTYPES[name]) for name in narrow if name in onnx.DTYPES)
        self._onnx_types = re.compile(rf"(\btorch\.onnx\.(?:to|dtype|stash_type) = )(?:{codes})\b")
        self.form = cache(self._form)

    def _form(self, form: Form) -> Form:
        """Returns the form with wide types. A changed form is opaque, so it can only be printed."""
        if form.name == METADATA:
            return form
        text = form.template
        for pattern in _LITERALS:
            text = re.sub(f"{pattern}|{_STRING_OR_COMMENT}", self._literal, text)
        text = self._onnx_types.sub(rf"\g<1>{onnx.DTYPES[self._wide.name]}", text)
        text = self._types.sub(lambda found: found["other"] or self._wide.name, text)
        return form if text == form.template else Form(text, form.spec._replace(name=form.name))

    def _literal(self, found: re.Match[str]) -> str:
        narrow = format_of(self._module.forms.read_type(found["type"])) if found["type"] else None
        if narrow is None or narrow.name not in self._narrow:
            return found[0]
        conversion, literal = Conversion(Kind.ROUND, narrow, self._wide), found["literal"].strip()
        if found["kind"] == "dense_resource":
            self._widen_resource(literal.strip('"'), conversion)
        elif literal.startswith('"0x'):
            literal = f'"0x{self._module.blobs.add(self._bytes(literal[3:-1], 0, conversion))}"'
        else:
            literal = re.sub(_NUMBER, lambda number: _number(number[0], conversion), literal)
        start, end = found.span("literal")
        return found.string[found.start() : start] + literal + found.string[end : found.end()]

    def _widen_resource(self, name: str, conversion: Conversion) -> None:
        resources = self._module.resources
        if name not in self._widened_resources and (digits := resources.digits(name)):
            self._widened_resources.add(name)
            resources.store(name, self._bytes(digits, ALIGNMENT_BYTES, conversion), storage_bytes(self._wide))

    def _bytes(self, digits: str, start: int, conversion: Conversion) -> Lazy:
        return converted_lazily(self._module.blobs.part(digits, start), conversion)


def _number(text: str, conversion: Conversion) -> str:
    bits = read_number(text, conversion.source)
    converted = None if bits is None else scalars.convert(bits, conversion)
    return text if converted is None else print_number(converted, conversion.target)
