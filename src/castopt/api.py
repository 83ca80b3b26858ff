"""The Python API: parse, run passes, print, and ask why."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from io import BytesIO
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from castopt.artifact import has_onnx_name, read_input, why_not_onnx
from castopt.diagnostics import Source
from castopt.dialects import Dialects, load_dialects
from castopt.files import replacing
from castopt.pipeline import Run, Step, check_rule_names, parse_pipeline
from castopt.report.collect import Collector
from castopt.report.remark import Remark
from castopt.syntax.blobs import decode
from castopt.syntax.foreign import foreign_model, parse_input
from castopt.syntax.parser import ParsedModule
from castopt.syntax.printer import print_module

# What runs a model is imported only when it is needed, because importing numpy takes longer than most runs.
if TYPE_CHECKING:
    from castopt.comparison.request import Inputs, Request
    from castopt.comparison.results.comparison import Comparison
    from castopt.comparison.results.diagnosis import Diagnosis
    from castopt.comparison.results.verdict import Verdict

Path = str | os.PathLike[str]
Program = str | bytes | os.PathLike[str]  # a `str` is the IR itself, never the name of a file

_UNNAMED = "<string>"
_LONGEST_PATH = 4096


class Options(TypedDict, total=False):
    """The keywords of `compare`, which `diagnose` and `repair` take too."""

    backend: str | None
    device: str
    entry: str | None
    inputs: Inputs | None
    reference: Inputs | bytes | None
    seed: int
    tolerance: float
    time_limit: float
    parameters: Iterable[Path]
    compile_flags: Iterable[str]
    disable: Iterable[str]
    dialect_files: Iterable[Path]
    output: Path | None


class Module:
    """The IR of one file. Get one from `parse` or `parse_file`."""

    def __init__(self, parsed: ParsedModule) -> None:
        self._run = Run(parsed)

    def run(self, passes: str, *, disable: Iterable[str] = (), target: str | None = None) -> bool:
        """Run passes, written as for `--pass`, without the rules in `disable`. Returns whether anything changed.

        `target` is the default for the passes' option of that name.
        """
        results = [self._run.apply(step) for step in steps_of([passes], frozenset(_strings(disable)), target)]
        return any(result.changed for result in results)

    def text(self, *, keep_layout: bool = False) -> str:
        """The IR, one op a line, or with every untouched character of the input kept."""
        return _printed(self._run.module, keep_layout)

    def save(self, path: Path) -> None:
        """Write a file as `-o` does: an ONNX model if its name ends in `.onnx`, and otherwise the IR."""
        _save(self._run.module, path)

    def remarks(self) -> list[Remark]:
        """What the passes so far did to each cast, and why."""
        return Collector(self._run.module.as_read()).report(self._run).remarks

    def __str__(self) -> str:
        return self.text()


def parse(text: Program, *, name: str = _UNNAMED, dialect_files: Iterable[Path] = ()) -> Module:
    """Parse and verify MLIR text, or the file that a `pathlib.Path` names.

    Raises `InputError` for bad IR, `UsageError` for a bad dialect file, and `OSError` if a file cannot be read.
    """
    return Module(_parsed(text, name, load_dialects(_strings(dialect_files))))


def parse_file(path: Path, *, dialect_files: Iterable[Path] = ()) -> Module:
    """Parse and verify a file, which is read whole. Raises what `parse` raises."""
    return Module(_parsed_file(path, os.fspath(path), load_dialects(_strings(dialect_files))))


def optimize(text: Program, passes: str = "canonicalize", *, dialect_files: Iterable[Path] = ()) -> str:
    """Parse MLIR text or the file that a `pathlib.Path` names, run passes, and return the new text."""
    module = parse(text, dialect_files=dialect_files)
    module.run(passes)
    return module.text()


def compare(
    program: Program,
    passes: str = "canonicalize",
    *,
    backend: str | None = None,
    device: str = "cpu",
    entry: str | None = None,
    inputs: Inputs | None = None,
    reference: Inputs | bytes | None = None,
    seed: int = 0,
    tolerance: float = 0.1,
    max_error: float | None = None,
    time_limit: float = 600.0,
    parameters: Iterable[Path] = (),
    compile_flags: Iterable[str] = (),
    disable: Iterable[str] = (),
    dialect_files: Iterable[Path] = (),
    output: Path | None = None,
) -> Comparison:
    """Run a program, given as text or as a `pathlib.Path`, before and after the passes, as `--compare` does.

    `reference` is what errors are measured against: the f32 original of the program, or the arrays that it gave.
    `max_error` is the budget of a demotion, and needs `demote-floats` among the passes.
    `output` is a file for the new program, which is written as by `-o`, and only if the result is `ok`.
    A worse program raises nothing, so check the result's `ok`, `faults` and `blame`.
    Raises `CompareError` if the input program cannot be run.
    """
    from castopt.comparison.request import Request

    request = Request(backend, entry, inputs, seed, tolerance, time_limit, reference=reference, device=device)
    request = request._replace(
        max_error=max_error, parameters=_strings(parameters), compile_flags=_strings(compile_flags)
    )
    run, measured = _measured(program, passes, request, disable, dialect_files, output)
    assert measured.comparison is not None
    return measured.comparison if foreign_model(run.module) else measured.comparison._replace(text=_printed(run.module))


def diagnose(
    program: Program, passes: str = "", *, max_error: float | None = None, **options: Unpack[Options]
) -> Diagnosis:
    """Name the ops that raise a program's error above `max_error`, as `--diagnose` does.

    The options are those of `compare`. Too large an error raises nothing, so check the result's `ok` and `findings`.
    Raises `CompareError` if the program cannot be run.
    """
    return _diagnosed(program, passes, "diagnose", max_error, options)


def repair(
    program: Program, passes: str = "", *, max_error: float | None = None, **options: Unpack[Options]
) -> Diagnosis:
    """Compute in f32 the ops that `diagnose` names, as `--repair` does.

    If the result is `ok`, its `text` is the new program. An ONNX model is given back only through `output`.
    """
    return _diagnosed(program, passes, "repair", max_error, options)


def _diagnosed(program: Program, passes: str, task: str, max_error: float | None, options: Options) -> Diagnosis:
    from castopt.comparison.request import Request
    from castopt.rewrite.marks import mark

    if unknown := sorted(options.keys() - Options.__annotations__.keys()):
        raise TypeError(f"{task}() got an unexpected keyword argument '{unknown[0]}'")
    fields: dict[str, Any] = dict(options)
    disable, dialect_files = fields.pop("disable", ()), fields.pop("dialect_files", ())
    output = fields.pop("output", None)
    fields |= {name: _strings(fields.get(name, ())) for name in ("parameters", "compile_flags")}
    run, measured = _measured(
        program, passes, Request(task=task, max_error=max_error, **fields), disable, dialect_files, output
    )
    assert measured.diagnosis is not None
    diagnosis = measured.diagnosis._replace(comparison=measured.comparison)
    if task == "diagnose" or not diagnosis.ok or foreign_model(run.module):
        return diagnosis
    marked = run.module.as_read()
    mark(marked, measured.marks)
    return diagnosis._replace(text=_printed(run.module), marked=_printed(marked, keep_layout=True))


def _measured(
    program: Program,
    passes: str,
    request: Request,
    disable: Iterable[str],
    dialect_files: Iterable[Path],
    output: Path | None,
) -> tuple[Run, Verdict]:
    from castopt.comparison.driver import run_measured

    request.check()
    disabled, dialects = frozenset(_strings(disable)), load_dialects(_strings(dialect_files))
    steps_of([passes], disabled)  # reports a bad pass before anything is compiled
    run = Run(_parsed(program, _UNNAMED, dialects))
    _check_format(run.module, output)
    verdict = run_measured(run, request, lambda target: steps_of([passes], disabled, target), run.apply)
    if output is not None and verdict.ok:
        _save(run.module, output)
    return run, verdict


def _check_format(module: ParsedModule, output: Path | None) -> None:
    if output is not None and has_onnx_name(os.fspath(output)) and not foreign_model(module):
        raise why_not_onnx(module.source.name)


def _save(module: ParsedModule, path: Path) -> None:
    _check_format(module, path)
    if has_onnx_name(os.fspath(path)) and (model := foreign_model(module)):
        model.save(module, os.fspath(path))
    else:
        with replacing(os.fspath(path)) as file:
            file.writelines(module.blobs.encode(print_module(module)))


def _printed(module: ParsedModule, keep_layout: bool = False) -> str:
    return module.blobs.expand(print_module(module, keep_layout))


def steps_of(passes: Iterable[str], disabled: frozenset[str], target: str | None = None) -> list[Step]:
    """The pipeline that the given values of `--pass` describe. Raises `UsageError`."""
    check_rule_names(disabled)
    defaults = {"target": target} if target else {}
    return [step._replace(disabled=disabled) for text in passes for step in parse_pipeline(text, defaults)]


def _strings(given: Path | Iterable[Path]) -> list[str]:
    """The items as strings. A single string or path counts as a list of one."""
    return [os.fspath(item) for item in ([given] if isinstance(given, str | os.PathLike) else given)]


def _parsed(program: Program, name: str, dialects: Dialects) -> ParsedModule:
    if isinstance(program, os.PathLike):
        return _parsed_file(program, os.fspath(program) if name == _UNNAMED else name, dialects)
    if not isinstance(program, str | bytes | bytearray | memoryview):
        raise TypeError(f"a program is a str, bytes or a pathlib.Path, not {type(program).__name__}")
    data = program.encode("utf-8", "surrogateescape") if isinstance(program, str) else bytes(program)
    if len(data) <= _LONGEST_PATH and _is_file_name(line := decode(data).strip()):
        raise Source(name, line).error(0, "this is not MLIR text; to read a file, pass a pathlib.Path")
    return _parsed_bytes(data, name, dialects)


def _is_file_name(text: str) -> bool:
    """Whether the text looks like a file name. `model.mlir` would otherwise parse, as an op of a dialect `model`."""
    if not text or not text.isprintable() or re.search(r"(?:^|\s)//", text):
        return False
    has_punctuation_of_ir = re.search(r'[%"(){}<>=@]', text) is not None
    return not has_punctuation_of_ir or text.endswith((".mlir", ".mlirbc")) or os.path.isfile(text)


def _parsed_file(path: Path, name: str, dialects: Dialects) -> ParsedModule:
    with open(path, "rb") as file:
        return _parsed_bytes(file.read(), name, dialects, os.fspath(path))


def _parsed_bytes(data: bytes, name: str, dialects: Dialects, path: str | None = None) -> ParsedModule:
    return parse_input(*read_input(BytesIO(data), name, path), dialects)
