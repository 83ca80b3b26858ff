"""The Python API: parse, run passes, print, and ask why."""

from __future__ import annotations

import os
from collections.abc import Iterable
from io import BytesIO
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from castopt.artifact import as_text
from castopt.dialects import Dialects, load_dialects
from castopt.pipeline import Run, Step, check_rule_names, parse_pipeline
from castopt.report.remark import Remark
from castopt.syntax.blobs import read_source
from castopt.syntax.parser import ParsedModule, parse_module
from castopt.syntax.printer import print_module

if TYPE_CHECKING:
    from castopt.comparison.facts import Inputs, Request
    from castopt.comparison.result import Comparison
    from castopt.diagnosis.driver import Measured
    from castopt.diagnosis.result import Diagnosis

Path = str | os.PathLike[str]
Program = str | bytes | os.PathLike[str]  # a `str` is the text


class Options(TypedDict, total=False):
    """How to run a program: the keywords of `compare`."""

    backend: str | None
    entry: str | None
    inputs: Inputs | None
    seed: int
    tolerance: float
    time_limit: float
    parameters: Iterable[Path]
    compile_flags: Iterable[str]
    disable: Iterable[str]
    dialect_files: Iterable[Path]


class Module:
    """The IR of one file. Get one from `parse` or `parse_file`."""

    def __init__(self, parsed: ParsedModule) -> None:
        self._run = Run(parsed)

    def run(self, passes: str, *, disable: Iterable[str] = (), target: str | None = None) -> bool:
        """Run passes, written as for `--pass`, without the rules in `disable`. True if anything changed.

        `target` is the default for the passes' option of that name.
        """
        results = [self._run.apply(step) for step in steps_of([passes], frozenset(_strings(disable)), target)]
        return any(result.changed for result in results)

    def text(self, *, keep_layout: bool = False) -> str:
        """The IR, one op a line, or with every untouched character of the input kept."""
        return _printed(self._run.module, keep_layout)

    def remarks(self) -> list[Remark]:
        """What the passes so far did to each cast, and why."""
        from castopt.report.collect import remarks_on

        return remarks_on(self._run)

    def __str__(self) -> str:
        return self.text()


def parse(text: str | bytes, *, name: str = "<string>", dialect_files: Iterable[Path] = ()) -> Module:
    """Parse and verify MLIR text. Raises `InputError`, or `UsageError` for a bad dialect file."""
    return Module(_parsed(text, name, load_dialects(_strings(dialect_files))))


def parse_file(path: Path, *, dialect_files: Iterable[Path] = ()) -> Module:
    """The same for a file, which is read whole. Also raises `OSError`."""
    with open(path, "rb") as file:
        return parse(file.read(), name=os.fspath(path), dialect_files=dialect_files)


def optimize(text: str | bytes, passes: str = "canonicalize") -> str:
    """Parse, run passes and print."""
    module = parse(text)
    module.run(passes)
    return module.text()


def compare(
    program: Program,
    passes: str = "canonicalize",
    *,
    backend: str | None = None,
    entry: str | None = None,
    inputs: Inputs | None = None,
    seed: int = 0,
    tolerance: float = 0.1,
    time_limit: float = 600.0,
    parameters: Iterable[Path] = (),
    compile_flags: Iterable[str] = (),
    disable: Iterable[str] = (),
    dialect_files: Iterable[Path] = (),
) -> Comparison:
    """Run a program, given as text or as a `pathlib.Path`, before and after the passes, as `--compare` does.

    Harm is no exception: see `ok`, `faults` and `blame`. Raises `CompareError` if there is nothing to compare with.
    """
    from castopt.comparison.facts import Request

    request = Request(backend, entry, inputs, seed, tolerance, time_limit)
    request = request._replace(parameters=_strings(parameters), compile_flags=_strings(compile_flags))
    run, measured = _measured(program, passes, request, disable, dialect_files)
    assert measured.comparison is not None
    return measured.comparison._replace(text=_printed(run.module))


def diagnose(
    program: Program, passes: str = "", *, max_error: float | None = None, **options: Unpack[Options]
) -> Diagnosis:
    """Name the ops that take a program past its budget, as `--diagnose` does. The options are those of `compare`.

    That is no exception: see `ok` and `findings`. Raises `CompareError` if the program cannot be run.
    """
    return _diagnosed(program, passes, "diagnose", max_error, options)


def repair(
    program: Program, passes: str = "", *, max_error: float | None = None, **options: Unpack[Options]
) -> Diagnosis:
    """The same, and do those ops in f32, as `--repair` does. If the result is `ok`, its `text` is the new program."""
    return _diagnosed(program, passes, "repair", max_error, options)


def _diagnosed(program: Program, passes: str, task: str, max_error: float | None, options: Options) -> Diagnosis:
    from castopt.comparison.facts import Request
    from castopt.diagnosis.marks import mark

    if unknown := sorted(options.keys() - Options.__annotations__.keys()):
        raise TypeError(f"{task}() got an unexpected keyword argument '{unknown[0]}'")
    fields: dict[str, Any] = dict(options)
    disable, dialect_files = fields.pop("disable", ()), fields.pop("dialect_files", ())
    fields |= {name: _strings(fields.get(name, ())) for name in ("parameters", "compile_flags")}
    run, measured = _measured(
        program, passes, Request(task=task, max_error=max_error, **fields), disable, dialect_files
    )
    assert measured.diagnosis is not None
    diagnosis = measured.diagnosis._replace(comparison=measured.comparison)
    if task == "diagnose" or not diagnosis.ok:
        return diagnosis
    marked = run.module.as_read()
    mark(marked, measured.marks)
    return diagnosis._replace(text=_printed(run.module), marked=_printed(marked, keep_layout=True))


def _measured(
    program: Program, passes: str, request: Request, disable: Iterable[str], dialect_files: Iterable[Path]
) -> tuple[Run, Measured]:
    from castopt.diagnosis.driver import run_measured

    request.check()
    disabled, dialects = frozenset(_strings(disable)), load_dialects(_strings(dialect_files))
    steps_of([passes], disabled)  # a mistake shows before anything is compiled
    if isinstance(program, os.PathLike):
        with open(program, "rb") as file:
            run = Run(_parsed(file.read(), os.fspath(program), dialects))
    else:
        run = Run(_parsed(program, "<string>", dialects))
    return run, run_measured(run, request, lambda target: steps_of([passes], disabled, target), run.apply)


def _printed(module: ParsedModule, keep_layout: bool = False) -> str:
    return module.blobs.expand(print_module(module, keep_layout))


def steps_of(passes: Iterable[str], disabled: frozenset[str], target: str | None = None) -> list[Step]:
    """The steps of some values of `--pass`. Raises `UsageError`."""
    check_rule_names(disabled)
    defaults = {"target": target} if target else {}
    return [step._replace(disabled=disabled) for text in passes for step in parse_pipeline(text, defaults)]


def _strings(given: Path | Iterable[Path]) -> list[str]:
    """One stands for a list of it."""
    return [os.fspath(item) for item in ([given] if isinstance(given, str | os.PathLike) else given)]


def _parsed(text: str | bytes, name: str, dialects: Dialects) -> ParsedModule:
    data = text.encode("utf-8", "surrogateescape") if isinstance(text, str) else text
    return parse_module(*read_source(as_text(BytesIO(data), name), name), dialects)
