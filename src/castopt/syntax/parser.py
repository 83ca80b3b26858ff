"""Text to a verified module."""

from __future__ import annotations

import re

from castopt.diagnostics import Diagnostic, Source
from castopt.dialects import Dialects
from castopt.ir.core import Operation, Region, Span, walk
from castopt.ir.spec import CAST_ROLES
from castopt.syntax.blobs import Blobs
from castopt.syntax.forms import FormReader
from castopt.syntax.resolver import Resolver
from castopt.syntax.resources import Resources
from castopt.syntax.structure import read_structure, structure_grammar
from castopt.syntax.verifier import verify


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

    @property
    def resources(self) -> Resources:
        if self._resources is None:
            self._resources = Resources(self.ops(), self.blobs)
        return self._resources

    def flush_resources(self) -> None:
        if self._resources:
            self._resources.flush()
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

    def as_read(self) -> ParsedModule:
        """A new module from the same text, without the edits."""
        return parse_module(self.source, self.blobs, self.forms.dialects)

    def misread_remarks(self) -> list[Diagnostic]:
        """A remark for each cast in a spelling that is not known."""
        return [
            self.source.diagnostic("remark", op.start, f"'{op.name}' is left alone: this spelling of it is not known")
            for op in (self.ops() if self.forms.has_misread_casts else ())
            if op.form.misread in CAST_ROLES
        ]


def parse_module(source: Source, blobs: Blobs, dialects: Dialects) -> ParsedModule:
    forms = FormReader(source, dialects, structure_grammar().terminals["VALUE"])
    module = ParsedModule(source, blobs, forms, read_structure(forms))
    Resolver(source).resolve(module.body)
    verify(module.ops(), source)
    return module
