"""The options of the command, the checks between them, and its exit status."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from castopt import __version__
from castopt.api import steps_of
from castopt.cli.arguments import BACK_ENDS, OptCommand, refuse_passes_of_mlir_opt
from castopt.cli.batch import complain, run_files
from castopt.cli.settings import Settings
from castopt.cli.streams import stand_in_for_closed_streams
from castopt.diagnostics import UsageError
from castopt.dialects import load_dialects
from castopt.pipeline import all_rules
from castopt.registry import ALIASES, PASSES
from castopt.rewrite.rule import effect_of

if TYPE_CHECKING:
    from castopt.comparison.request import Request

REPORT_SUFFIXES = (".json", ".sarif", ".dot")

# The flag that sets each field of a `Request`.
_REQUEST_FLAGS = {
    "device": "--device",
    "entry": "--entry",
    "inputs": "--input",
    "reference": "--reference",
    "parameters": "--parameters",
    "compile_flags": "--compile-flag",
    "seed": "--seed",
    "tolerance": "--tolerance",
    "time_limit": "--time-limit",
    "max_error": "--max-error",
}

_EPILOG = """\b
Examples:
  castopt --pass=canonicalize model.mlir -o out.mlir
  castopt --pass=remove-redundant-casts model.mlir | FileCheck model.mlir
  castopt --pass='remove-redundant-casts{min-bits=8}' --explain model.mlir
  castopt --pass=remove-redundant-casts --compare model.mlir -o out.mlir
  castopt --pass=demote-floats --repair --input=samples model.onnx -o half.onnx
  castopt --repair --input=sample.npz half.mlir -o repaired.mlir
  castopt --canonicalize --check kernels/

\b
Exit status: 0 done, 1 bad input, 2 bad usage, 3 --check found work,
4 --compare or --diagnose found a fault, or --repair could not remove one.
"""


class Invocation(NamedTuple):
    paths: tuple[str, ...]
    settings: Settings
    processes: int | None


def exit_status(arguments: list[str]) -> int:
    stand_in_for_closed_streams()
    try:
        invocation = _read_command(arguments)
        status = invocation if isinstance(invocation, int) else run_files(*invocation)
        sys.stdout.flush()
    except BrokenPipeError:
        status = 0
    except OSError as error:
        status = complain(error.filename or "<stdout>", error)
    with suppress(OSError):
        sys.stderr.flush()
    return status


def _list_passes(ctx: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted and not ctx.resilient_parsing:
        for pass_ in PASSES.values():
            aliases = "".join(f" (also {alias})" for alias, name in ALIASES.items() if name == pass_.name)
            click.echo(f"{pass_.name:31}{pass_.summary}{aliases}")
            for option in pass_.options:
                click.echo(f"    {f'{option.name}={next(iter(option.values))}':27}{option.summary}")
        ctx.exit()


def _list_rules(ctx: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted and not ctx.resilient_parsing:
        for rule in all_rules().values():
            click.echo(f"{rule.name:36}{effect_of(rule):13}{rule.summary}")
        ctx.exit()


def _complete_pass(_ctx: click.Context, _param: click.Parameter, typed: str) -> list[str]:
    earlier, comma, last = typed.rpartition(",")
    return [earlier + comma + name for name in PASSES if name.startswith(last)]


def _complete_rule(_ctx: click.Context, _param: click.Parameter, typed: str) -> list[str]:
    return [name for name in all_rules() if name.startswith(typed)]


@click.command(cls=OptCommand, epilog=_EPILOG, context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("paths", metavar="[FILE | FOLDER | -]...", nargs=-1, type=click.Path(readable=False, allow_dash=True))
@click.option(
    "--pass",
    "--pass-pipeline",
    "passes",
    metavar="NAME[{OPTIONS}],...",
    multiple=True,
    shell_complete=_complete_pass,
    help="Run these passes, in order. --NAME does the same, and so does builtin.module(func.func(NAME)).",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(readable=False, allow_dash=True),
    help="Write to this file, as ONNX if its name ends in .onnx.",
)
@click.option("--keep-layout", is_flag=True, help="Keep comments and every other untouched byte.")
@click.option("-i", "--in-place", is_flag=True, help="Rewrite the files that change.")
@click.option("--diff", is_flag=True, help="Print a unified diff instead of the IR.")
@click.option("--check", is_flag=True, help="Write nothing, and exit 3 if a pass would change anything.")
@click.option("-j", "--jobs", type=click.IntRange(min=1), help="Work on this many files at once. [default: all cores]")
@click.option("--explain", is_flag=True, help="Say on stderr why each cast was removed or kept.")
@click.option("--summary", is_flag=True, help="Count the casts before and after, on stderr.")
@click.option(
    "--report", "reports", type=click.Path(readable=False), multiple=True, help="Write a .json, .sarif or .dot report."
)
@click.option("--strict", is_flag=True, help="Fail if an op next to a cast is not understood.")
@click.option(
    "--disable-rule", "disabled", metavar="NAME", multiple=True, shell_complete=_complete_rule, help="Skip a rule."
)
@click.option(
    "--rewrite-limit", type=click.IntRange(min=0), metavar="N", help="Stop after N rewrites, and name the last."
)
@click.option(
    "--compare",
    type=click.Choice(BACK_ENDS),
    metavar="[=iree|xla|mlir-runner|onnxruntime]",
    help="Run the program before and after the passes, and exit 4 if it got worse. "
    "A value picks the back end, also for --diagnose and --repair.",
)
@click.option(
    "--diagnose", is_flag=True, help="Run the model, name the ops that ruin its precision, and exit 4 if there are any."
)
@click.option(
    "--repair",
    type=click.Choice(["promote", "marks"]),
    metavar="[=marks]",
    help="Compute in f32 the ops that --diagnose names, or with --pass=demote-floats, leave them in f32. "
    "With =marks, only give them the attribute castopt.wide.",
)
@click.option(
    "--max-error",
    type=float,
    help="The error budget of --diagnose, --repair and a compared demotion. [default: 2e-3 for f16, 1.6e-2 for bf16]",
)
@click.option("--entry", metavar="NAME", help="The function to run. [default: main, or the only public one]")
@click.option(
    "--input",
    "inputs",
    type=click.Path(readable=False),
    multiple=True,
    help="Read the function's arguments from a .npy or .npz file, or from a folder with one .npz for each sample.",
)
@click.option(
    "--reference",
    type=click.Path(readable=False),
    help="Measure errors against this f32 original of the model, or against its outputs in .npy, .npz or a folder.",
)
@click.option(
    "--parameters",
    metavar="[SCOPE=]FILE",
    multiple=True,
    help="Give IREE the weights in this .irpa or .safetensors file.",
)
@click.option("--device", metavar="cpu|cuda|rocm", help="Where to run. cuda:1 is the second GPU. [default: cpu]")
@click.option("--compile-flag", "compile_flags", metavar="FLAG", multiple=True, help="Give the back end this flag.")
@click.option("--seed", type=int, help="Seed the random inputs, used without --input. [default: 0]")
@click.option("--tolerance", type=float, help="The fraction by which --compare lets the error grow. [default: 0.1]")
@click.option(
    "--time-limit", type=float, metavar="SECONDS", help="The time limit for each run of a back end. [default: 600]"
)
@click.option(
    "--dialect-file",
    "dialect_files",
    type=click.Path(),
    multiple=True,
    help="Read a private dialect from this TOML file.",
)
@click.option(
    "--split-input-file",
    "split_marker",
    metavar="[=MARKER]",
    help="Split the input at '// -----' lines, and process each chunk separately.",
)
@click.option(
    "--verify-diagnostics",
    type=click.Choice(["all", "only-expected"]),
    metavar="[=only-expected]",
    help="Check the diagnostics against expected-* comments.",
)
@click.option("--verify-roundtrip", is_flag=True, help="Check that the printed input parses and prints the same again.")
@click.option("--mlir-print-local-scope", "local_scope", is_flag=True, help="Write aliases out where they are used.")
@click.option("--mlir-print-ir-before-all", "print_before", is_flag=True, help="Print the IR before each pass.")
@click.option("--mlir-print-ir-after-all", "print_after", is_flag=True, help="Print the IR after each pass.")
@click.option(
    "--mlir-print-ir-after-change", "print_changes", is_flag=True, help="Print the IR after each pass that changed it."
)
@click.option("--mlir-timing", "timing", is_flag=True, help="Print the time that each pass takes.")
@click.option("--mlir-pass-statistics", "statistics", is_flag=True, help="Print how often each rule applied.")
@click.option(
    "--allow-unregistered-dialect",
    "--mlir-print-debuginfo",
    "--mlir-disable-threading",
    "--no-implicit-module",
    "--verify-each",
    is_flag=True,
    expose_value=False,
    help="These flags of mlir-opt are accepted, and have no effect.",
)
@click.option(
    "--list-passes", is_flag=True, is_eager=True, expose_value=False, callback=_list_passes, help="List the passes."
)
@click.option(
    "--list-rules", is_flag=True, is_eager=True, expose_value=False, callback=_list_rules, help="List the rules."
)
@click.version_option(__version__, message="%(prog)s %(version)s")
def castopt(paths: tuple[str, ...], jobs: int | None, disabled: tuple[str, ...], **options: Any) -> Invocation:
    """Optimise the casts in MLIR text or an .onnx file. castopt removes the casts that a model does not need, makes an
    f32 model a 16-bit one, and repairs a 16-bit model that gives NaN.

    With no pass, it only parses, verifies and prints.
    """
    rule_names = frozenset(name for listed in disabled for name in listed.split(","))
    for passes in options["passes"]:
        refuse_passes_of_mlir_opt(passes)
    try:
        steps = steps_of(options["passes"], rule_names)
        dialects, request = load_dialects(options.pop("dialect_files")), _take_request(options)
        settings = Settings(steps=steps, dialects=dialects, disabled=rule_names, compare=request, **options)
    except UsageError as error:
        raise click.UsageError(str(error)) from None
    _check_combination(paths, settings)
    return Invocation(paths or ("-",), settings, jobs)


def _read_command(arguments: list[str]) -> Invocation | int:
    """What the command line asks for. It is an exit status after `--help` and the like, or after a usage error."""
    try:
        found: Invocation | int = castopt(arguments, prog_name="castopt", standalone_mode=False)
    except click.ClickException as error:
        with suppress(OSError):
            error.show()
        return error.exit_code
    except click.Abort:
        raise KeyboardInterrupt from None
    except SystemExit as stop:  # click exits after shell completion, and if the help goes to a closed pipe
        return stop.code if isinstance(stop.code, int) else 1
    return found


def _take_request(options: dict[str, Any]) -> Request | None:
    """Remove the options for running a model from `options`. Returns them as a request, or None if nothing is run."""
    backend, diagnoses, repair = (options.pop(name) for name in ("compare", "diagnose", "repair"))
    if diagnoses and repair:
        raise UsageError("--diagnose cannot be combined with --repair, which says what it finds too")
    task = "diagnose" if diagnoses else {"promote": "repair", "marks": "mark", None: "compare"}[repair]
    taken = {name: options.pop(name) for name in _REQUEST_FLAGS}
    given = {name: value for name, value in taken.items() if value not in (None, ())}
    if backend is None and task == "compare":
        if given:
            raise UsageError(f"{_REQUEST_FLAGS[next(iter(given))]} needs --compare, --diagnose or --repair")
        return None
    from castopt.comparison.request import Request

    if "inputs" in given and "seed" in given:
        raise UsageError("--seed cannot be combined with --input")
    request = Request(None if backend == "auto" else backend, task=task, **given)
    request.check()
    return request


def _check_combination(paths: tuple[str, ...], settings: Settings) -> None:
    request, demotes = settings.compare, any(step.pass_.demotes for step in settings.steps)
    if request and request.task == "compare" and request.max_error is not None and not demotes:
        raise click.UsageError("--max-error needs --diagnose or --repair, or --compare with --pass=demote-floats")
    if settings.compare and (settings.split_marker or settings.verify_diagnostics):
        flag = {"compare": "--compare", "diagnose": "--diagnose"}.get(settings.compare.task, "--repair")
        raise click.UsageError(f"{flag} cannot be combined with --split-input-file or --verify-diagnostics")
    if settings.compare and settings.compare.task != "compare" and settings.rewrite_limit is not None:
        raise click.UsageError("--rewrite-limit cannot be combined with --diagnose or --repair")
    if settings.in_place and (settings.check or settings.diff or settings.output):
        raise click.UsageError("-i cannot be combined with --check, --diff or -o")
    if settings.local_scope and settings.edits_files:
        raise click.UsageError("--mlir-print-local-scope cannot be combined with --check, --diff or -i")
    if settings.in_place and (not paths or "-" in paths):
        raise click.UsageError("-i needs files, not standard input")
    if settings.output and settings.edits_files:
        raise click.UsageError("-o cannot be combined with --check or --diff")
    if not settings.edits_files and (len(paths) > 1 or any(map(os.path.isdir, paths))):
        raise click.UsageError("several files, or a folder, need --check, --diff or -i")
    if len(paths) > 1 and "-" in paths:
        raise click.UsageError("standard input cannot be combined with other files")
    _check_outputs(paths, settings)


def _check_outputs(paths: tuple[str, ...], settings: Settings) -> None:
    if settings.output == "":
        raise click.UsageError("-o needs the name of a file, or -")
    taken = {os.path.realpath(path) for path in (*paths, settings.output) if path}
    for report in settings.reports:
        if os.path.realpath(report) in taken:
            raise click.UsageError(f"the report '{report}' would overwrite the input or the output")
        if not report.lower().endswith(REPORT_SUFFIXES):
            raise click.UsageError(f"the name of the report '{report}' must end in {', '.join(REPORT_SUFFIXES)}")
