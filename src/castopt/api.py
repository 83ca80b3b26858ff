"""The Python API: parse, run passes, print, and ask why."""

from __future__ import annotations

import os
from collections.abc import Iterable
from io import BytesIO

from castopt.dialects import load_dialects
from castopt.pipeline import Run, check_rule_names, parse_pipeline
from castopt.report.remark import Remark
from castopt.syntax.blobs import read_source
from castopt.syntax.parser import ParsedModule, parse_module
from castopt.syntax.printer import print_module

Path = str | os.PathLike[str]


class Module:
    """The IR of one file. Get one from `parse` or `parse_file`."""

    def __init__(self, parsed: ParsedModule) -> None:
        self._run = Run(parsed)

    def run(self, passes: str, *, disable: Iterable[str] = ()) -> bool:
        """Run passes, written as for `--pass`, without the rules in `disable`. True if anything changed."""
        steps, disabled = parse_pipeline(passes), frozenset([disable] if isinstance(disable, str) else disable)
        check_rule_names(disabled)
        results = [self._run.apply(step._replace(disabled=disabled)) for step in steps]
        return any(result.changed for result in results)

    def text(self, *, keep_layout: bool = False) -> str:
        """The IR, one op a line, or with every untouched character of the input kept."""
        module = self._run.module
        return module.blobs.expand(print_module(module, keep_layout))

    def remarks(self) -> list[Remark]:
        """What the passes so far did to each cast, and why."""
        from castopt.report.collect import collect

        return collect(self._run).remarks

    def __str__(self) -> str:
        return self.text()


def parse(text: str | bytes, *, name: str = "<string>", dialect_files: Iterable[Path] = ()) -> Module:
    """Parse and verify MLIR text. Raises `InputError`, or `UsageError` for a bad dialect file."""
    data = text.encode("utf-8", "surrogateescape") if isinstance(text, str) else text
    dialects = load_dialects([os.fspath(path) for path in dialect_files])
    return Module(parse_module(*read_source(BytesIO(data), name), dialects))


def parse_file(path: Path, *, dialect_files: Iterable[Path] = ()) -> Module:
    """The same for a file, which is read whole. Also raises `OSError`."""
    with open(path, "rb") as file:
        return parse(file.read(), name=os.fspath(path), dialect_files=dialect_files)


def optimize(text: str | bytes, passes: str = "canonicalize") -> str:
    """Parse, run passes and print."""
    module = parse(text)
    module.run(passes)
    return module.text()
