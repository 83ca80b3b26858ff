"""Accepts mlir-opt's ways to write flags and passes."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Mapping

import click

from castopt.cli.settings import SPLIT_MARKER
from castopt.diagnostics import unknown_name
from castopt.registry import ALIASES, PASSES

BACK_ENDS = ("auto", "iree", "xla", "mlir-runner", "onnxruntime")

# Flags that may have a value after `=`, each with the value that it has without one.
_OPTIONAL_VALUES = {
    "--compare": "auto",
    "--repair": "promote",
    "--split-input-file": SPLIT_MARKER,
    "--verify-diagnostics": "all",
}
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
# These passes and flags are common in RUN lines, but castopt leaves them to mlir-opt.
_ONLY_IN_MLIR_OPT = re.compile(
    r"cse|inline|sccp|symbol-dce|strip-debuginfo|loop-invariant-code-motion|one-shot-bufferize|transform-interpreter"
    r"|(?:convert|lower|emit-bytecode|mlir-elide)(?:-.*)?|mlir-print-op-generic|mlir-pretty-debuginfo"
)


class OptCommand(click.Command):
    """A command that normalises its arguments before click reads them.

    click alone would lose the order of different options, and would read `-only-typo` as `-o nly-typo`.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [param for param in self.get_params(ctx) if isinstance(param, click.Option)]
        takes_value = {name: not option.is_flag for option in options for name in option.opts}
        try:
            return super().parse_args(ctx, args if ctx.resilient_parsing else _normalised(args, takes_value))
        except click.UsageError as error:
            error.ctx = ctx
            raise


def _normalised(arguments: list[str], takes_value: Mapping[str, bool]) -> list[str]:
    """The arguments with each option as one word, `--flag` or `--flag=value`, and then `--` and the paths."""
    options: list[str] = []
    paths: list[str] = []
    remaining = deque(arguments)
    while remaining and (argument := remaining.popleft()) != "--":
        if argument == "-" or not argument.startswith("-"):
            paths.append(argument)
            continue
        flag, value = _flag_and_value(argument, takes_value)
        if flag == "--compare" and value is None and remaining and remaining[0] in BACK_ENDS:
            value = remaining.popleft()
        if takes_value.get(flag) and flag not in _OPTIONAL_VALUES:
            if value is None and not remaining:
                raise click.UsageError(f"{argument} needs a value")
            options.append(f"{flag}={remaining.popleft() if value is None else value}")
        elif _BOOLEANS.get((value or "").lower()) is False:
            options = [option for option in options if option.partition("=")[0] != flag]
        else:
            options.append(_switched_on(flag, value))
    return [*options, "--", *paths, *remaining]


def _flag_and_value(argument: str, flags: Mapping[str, bool]) -> tuple[str, str | None]:
    """A flag's long name, and what follows its `=`."""
    name, equals, rest = argument.lstrip("-").partition("=")
    name = {"o": "output", "j": "jobs", "i": "in-place", "h": "help", "pass-pipeline": "pass"}.get(name, name)
    if name in PASSES or name in ALIASES:
        return "--pass", f"{name}{{{rest}}}" if equals else name
    if f"--{name}" in flags or _ONLY_IN_MLIR_OPT.fullmatch(name):
        return f"--{name}", rest if equals else None
    if name[:1] == "j" and name[1:].isdecimal():
        return "--jobs", name[1:]
    known = [*(flag for flag in flags if flag.startswith("--")), *(f"--{name}" for name in (*PASSES, *ALIASES))]
    raise click.UsageError(str(unknown_name("option", f"--{name}", known)).partition("; choose")[0])


def _switched_on(flag: str, value: str | None) -> str:
    if _ONLY_IN_MLIR_OPT.fullmatch(flag[2:]):
        raise _left_to_mlir_opt(flag[2:])
    if not value or value.lower() in _BOOLEANS:
        return f"{flag}={_OPTIONAL_VALUES[flag]}" if flag in _OPTIONAL_VALUES else flag
    if flag not in _OPTIONAL_VALUES:
        raise click.UsageError(f"{flag} is true or false, not '{value}'")
    return f"{flag}={value}"


def refuse_passes_of_mlir_opt(passes: str) -> None:
    for name in re.findall(r"[\w.-]+", re.sub(r"\{[^{}]*\}", " ", passes)):
        if name not in PASSES and _ONLY_IN_MLIR_OPT.fullmatch(name):
            raise _left_to_mlir_opt(name)


def _left_to_mlir_opt(name: str) -> click.UsageError:
    return click.UsageError(f"castopt does not do --{name}, but mlir-opt does: castopt ... | mlir-opt --{name}")
