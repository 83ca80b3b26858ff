"""Parses text into a verified module."""

from __future__ import annotations

import re

from castopt.diagnostics import Source
from castopt.dialects import Dialects
from castopt.ir.core import Operation, Region, Span, walk
from castopt.syntax.blobs import Blobs
from castopt.syntax.forms import FormReader
from castopt.syntax.resolver import Resolver
from castopt.syntax.resources import Resources
from castopt.syntax.structure import read_structure, structure_grammar
from castopt.syntax.verifier import verify, verify_functions


class ParsedModule:
    """The IR of one file, or of one chunk of a split file."""

    def __init__(self, source: Source, blobs: Blobs, forms: FormReader, body: Region) -> None:
        self.source = source
        self.blobs = blobs
        self.forms = forms
        self.body = body
        self.erased_spans: list[Span] = []
        self.edit_count = 0
        self._walked: tuple[int, list[Operation]] = (-1, [])
        self._taken_names: set[str] = set()
        self._resources: Resources | None = None
        forms.aliases.resource = lambda name: self.resources.digits(name)

    @property
    def resources(self) -> Resources:
        if self._resources is None:
            self._resources = Resources(self.ops(), self.blobs)
        return self._resources

    def flush_resources(self) -> None:
        if self._resources:
            self._resources.flush(self.ops)
        self._resources = None

    def fresh_name(self, model: str, suffix: str) -> str:
        """A value name that is not in use, like `%model_suffix`."""
        if not self._taken_names:
            self._taken_names.update(re.findall(r"%[\w$.-]+", self.source.text))
        stem, suffix = model[1:].replace("#", "_"), re.sub(r"\W", "", suffix)
        name = base = f"%{suffix}_{stem}" if stem[0].isdigit() else f"%{stem}_{suffix}"
        while name in self._taken_names:
            name = f"{base}_{len(self._taken_names)}" if name == base else f"{name}_"
        self._taken_names.add(name)
        return name

    def ops(self) -> list[Operation]:
        """Every op, in the order of the text. The list is shared until the next edit."""
        if self._walked[0] != self.edit_count:
            self._walked = self.edit_count, walk([self.body])
        return self._walked[1]

    def mentions(self, word: str) -> bool:
        """Whether a word is in the text of any op or alias, understood or not."""
        return any(word in form.template for form in {op.form for op in self.ops()})

    def as_read(self) -> ParsedModule:
        """Parses the source again, which gives the module as it was before any edit."""
        return parse_module(self.source, self.blobs, self.forms.dialects)


def parse_module(source: Source, blobs: Blobs, dialects: Dialects) -> ParsedModule:
    forms = FormReader(source, dialects, structure_grammar().terminals["VALUE"])
    module = ParsedModule(source, blobs, forms, read_structure(forms))
    used_early = Resolver(source).resolve(module.body)
    verify(module.ops(), source)
    verify_functions(module.ops(), used_early, source)
    return module
