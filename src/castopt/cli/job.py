"""The work on one file: reading it, optimizing it and writing the result. A job may run in a worker process."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, BinaryIO

from castopt.artifact import has_onnx_name, is_bytecode, is_onnx, read_input, why_not_onnx
from castopt.cli.optimizer import Optimizer, Output
from castopt.cli.settings import SPLIT_MARKER, Settings
from castopt.cli.streams import Message, opened
from castopt.diagnostics import CompareError, Diagnostic, InputError, Location, Source, printable
from castopt.files import replacing
from castopt.ir.form import Edit, edited
from castopt.report.diff import patch_path, unified_diff
from castopt.report.expectations import mismatches
from castopt.report.remark import FileReport, merge
from castopt.syntax.blobs import Blobs
from castopt.syntax.foreign import ForeignModel
from castopt.syntax.layout import layout_edits
from castopt.syntax.parser import ParsedModule

if TYPE_CHECKING:
    from castopt.comparison.results.verdict import Verdict


class Job:
    def __init__(self, path: str, settings: Settings, is_alone: bool = False) -> None:
        self.name = "<stdin>" if path == "-" else path
        self.messages: list[Message] = []  # for stderr
        self.failed = False
        self.changed = False
        self.is_counted = False  # whether the report has the casts of the whole file
        self.diff = b""
        self.reports: list[FileReport] = []
        self._path, self._settings = path, settings
        self._optimizer = Optimizer(self.name, settings, is_alone, self.messages, self.reports)
        self._has_refused_chunks = False

    def run(self, write: Callable[[Iterable[bytes]], None] | None = None) -> Job:
        """Process the file. The IR is printed with `write`, unless the settings send it elsewhere."""
        place, settings = self.name, self._settings
        try:
            with opened(self._path) as file:
                source, blobs = self._read(file)
                if isinstance(blobs, ForeignModel) and (settings.edits_files or has_onnx_name(settings.output)):
                    module = self._optimized(source, blobs, lambda module: module)
                    self.changed = module is not None and module.edit_count > 0
                    deliver = partial(self._save, module, blobs)
                else:
                    deliver = partial(self._deliver, self._process(source, blobs), blobs, write)
                self.is_counted = not self._has_refused_chunks
                place = self._path if settings.in_place else settings.output or "<stdout>"
                if self.is_harmed:
                    self.changed = False
                else:
                    deliver()
        except InputError as error:
            self._fail([error.diagnostic])
        except CompareError as error:
            self._fail_whole(f"{printable(self.name)}: {error}")
        except BrokenPipeError:
            raise
        except OSError as error:
            self._fail_whole(f"{place}: {error.strerror or error}")
        except MemoryError:
            self._fail_whole(f"{place}: out of memory")
        except Exception as error:  # an internal error in one file must not stop the others
            self._fail_whole(f"{place}: internal error: {error!r}")
        self._optimizer.add_instrumentation()
        return self

    def _read(self, file: BinaryIO) -> tuple[Source, Blobs]:
        settings, path = self._settings, None if self._path == "-" else self._path
        if settings.edits_text and is_bytecode(file):
            raise Source(self.name, "").error(0, "bytecode has no text to edit; write text with -o")
        if settings.diff and is_onnx(file, path):
            raise Source(self.name, "").error(0, "an ONNX model has no text to patch; use --check or --explain")
        source, blobs = read_input(file, self.name, path)
        if has_onnx_name(settings.output) and not isinstance(blobs, ForeignModel):
            raise why_not_onnx(self.name)
        return source, blobs

    def _fail(self, errors: list[Diagnostic]) -> None:
        self.failed |= bool(errors)
        self.messages += errors
        self.reports.append(FileReport(self.name, [], [], [], errors))

    def _fail_whole(self, message: str) -> None:
        self.failed = True
        self.messages.append(f"castopt: error: {message}\n")
        self.reports.append(
            FileReport(self.name, [], [], [], [Diagnostic("error", message, Location(self.name, 1, 1))])
        )

    @property
    def measured(self) -> Verdict | None:
        return self._optimizer.measured

    @property
    def is_harmed(self) -> bool:
        return self.measured is not None and not self.measured.ok

    @property
    def report(self) -> FileReport:
        report = merge(self.name, self.reports)
        return self.measured.added_to(report) if self.measured else report

    def _process(self, source: Source, blobs: Blobs) -> str:
        settings = self._settings
        chunks, markers = _split_at(source, settings.split_marker)
        if not settings.edits_files:
            texts = [self._optimized(chunk, blobs, self._optimizer.printed) or "" for chunk in chunks]
            joints = markers if settings.keep_layout else [f"{SPLIT_MARKER}\n"] * len(markers)
            return "".join(text + joint for text, joint in zip(texts, [*joints, ""], strict=True))
        edits: list[Edit] = []
        offset = 0
        for chunk, marker in zip(chunks, [*markers, ""], strict=True):
            own = self._optimized(chunk, blobs, _edits_of) or []
            edits += [(start + offset, end + offset, new) for start, end, new in own]
            offset += len(chunk.text) + len(marker)
        self.changed = bool(edits)
        if settings.diff:
            return unified_diff(self.name if self._path == "-" else patch_path(self._path), source.text, edits)
        return edited(source.text, edits)

    @property
    def _target(self) -> str | None:
        return self._path if self._settings.in_place and self.changed else self._settings.output

    def _save(self, module: ParsedModule | None, model: ForeignModel) -> None:
        if module and self._target and not self.failed:
            model.save(module, self._target)

    def _deliver(self, text: str, blobs: Blobs, write: Callable[[Iterable[bytes]], None] | None) -> None:
        settings, target = self._settings, self._target
        if settings.diff:
            self.diff = b"".join(blobs.encode(text))
        elif target and target != "-":
            if not self.failed:
                with replacing(target) as file:
                    file.writelines(blobs.encode(text))
        elif write and not settings.edits_files:
            write(blobs.encode(text))

    def _optimized(self, chunk: Source, blobs: Blobs, render: Callable[[ParsedModule], Output]) -> Output | None:
        """What `render` makes of the optimized chunk, or None if the chunk has an error."""
        diagnostics: list[Diagnostic] = []
        try:
            output = self._optimizer.run(chunk, blobs, render, diagnostics)
        except InputError as error:
            output, diagnostics = None, [error.diagnostic]
        self._has_refused_chunks |= output is None
        if self._settings.verify_diagnostics:
            diagnostics = mismatches(
                chunk, diagnostics, only_expected=self._settings.verify_diagnostics == "only-expected"
            )
        self.messages += [diagnostic for diagnostic in diagnostics if diagnostic.severity != "error"]
        self._fail([diagnostic for diagnostic in diagnostics if diagnostic.severity == "error"])
        return output


def _edits_of(module: ParsedModule) -> list[Edit]:
    return layout_edits(module) if module.edit_count else []


def _split_at(source: Source, marker: str | None) -> tuple[list[Source], list[str]]:
    """The chunks of `--split-input-file`, and the marker lines between them."""
    if marker is None:
        return [source], []
    parts = re.split(rf"((?<![^\r\n\ufeff])[ \t]*{re.escape(marker)}[^\r\n]*(?:\r\n?|\n)?)", source.text)
    chunks, line = [], source.first_line
    for text in parts[::2]:
        chunks.append(Source(source.name, text, line))
        line += len(re.findall(r"\r\n?|\n", text)) + 1
    return chunks, parts[1::2]
