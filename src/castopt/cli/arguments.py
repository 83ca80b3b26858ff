"""Accepts mlir-opt's ways to write flags and passes."""

from __future__ import annotations

import click

from castopt.diagnostics import unknown_name
from castopt.pipeline import ALIASES, PASSES

BACK_ENDS = ("auto", "iree", "xla", "mlir-runner")


class OptCommand(click.Command):
    """click loses the order of different options, and reads `-only-typo` as `-o nly-typo`; so argv is respelt."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [param for param in self.get_params(ctx) if isinstance(param, click.Option)]
        takes_value = {name: not option.is_flag for option in options for name in option.opts}
        respelt, remaining = [], iter(args if ctx.resilient_parsing else _with_back_end(args))
        for argument in remaining:
            if argument == "--":
                respelt += [argument, *remaining]
                break
            respelt.append(new := argument if ctx.resilient_parsing else _respell(argument, takes_value, ctx))
            if takes_value.get(new) and (value := next(remaining, None)) is not None:
                respelt.append(value)
        return super().parse_args(ctx, respelt)


def _with_back_end(arguments: list[str]) -> list[str]:
    """`--compare` may stand alone, so the next word is its value only if it names a back end."""
    followers = [*arguments[1:], ""]
    return [
        "--compare=auto" if argument in ("--compare", "-compare") and follower not in BACK_ENDS else argument
        for argument, follower in zip(arguments, followers)
    ]


def _respell(argument: str, flags: dict[str, bool], ctx: click.Context) -> str:
    if not argument.startswith("-") or argument == "-" or argument in flags:
        return "--pass" if argument == "--pass-pipeline" else argument
    name, equals, value = argument.lstrip("-").partition("=")
    if name in PASSES or name in ALIASES:
        return f"--pass={name}{{{value}}}" if equals else f"--pass={name}"
    if name == "pass-pipeline":
        return f"--pass{equals}{value}"
    if f"--{name}" in flags:
        return f"--{name}{equals}{value}"
    if name == "o" and equals:
        return f"--output={value}"
    if name[:1] == "j" and name[1:].isdecimal():
        return f"--jobs={name[1:]}"
    known = [*(flag for flag in flags if flag.startswith("--")), *(f"--{name}" for name in (*PASSES, *ALIASES))]
    raise click.UsageError(str(unknown_name("option", f"--{name}", known)).partition("; choose")[0], ctx)
