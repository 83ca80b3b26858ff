"""A model in a format other than MLIR, which is read as text and can be written back."""

from __future__ import annotations

from abc import ABC, abstractmethod

from castopt.diagnostics import Source
from castopt.dialects import Dialects
from castopt.syntax.blobs import Blobs
from castopt.syntax.parser import ParsedModule, parse_module


class ForeignModel(Blobs, ABC):
    """Holds all that the text leaves out, of which the weights are only a part. Every version of the IR shares it."""

    source: Source
    has_functions: bool  # whose ops the text leaves out

    @abstractmethod
    def dialects(self, given: Dialects) -> Dialects:
        """The op definitions, with only the types that this model's version of the format allows."""

    @abstractmethod
    def save(self, module: ParsedModule, path: str) -> None:
        """Writes a version of the model for the user. Raises `InputError` or `OSError`, and then changes no file."""

    @abstractmethod
    def save_to_run(self, module: ParsedModule, path: str, strict: bool) -> None:
        """Writes a version for a back end, into a folder of its own. `strict` spells out every rounding."""


def foreign_model(module: ParsedModule) -> ForeignModel | None:
    return module.blobs if isinstance(module.blobs, ForeignModel) else None


def parse_input(source: Source, blobs: Blobs, dialects: Dialects) -> ParsedModule:
    """Parses the text of a file in any format."""
    return parse_module(source, blobs, blobs.dialects(dialects) if isinstance(blobs, ForeignModel) else dialects)
