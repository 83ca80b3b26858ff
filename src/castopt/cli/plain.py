"""Reads the most common command lines without click, which takes a third of a small run to import."""

from __future__ import annotations

import os

from castopt.api import steps_of
from castopt.cli.settings import Invocation, Settings
from castopt.diagnostics import UsageError
from castopt.dialects import Dialects
from castopt.registry import PASSES


def read_plain(arguments: list[str]) -> Invocation | None:
    """Passes, one file and `-o OUT`. Anything else, and any mistake, is left to click."""
    passes, paths, outputs, remaining = [], [], [], iter(arguments)
    for argument in remaining:
        if argument.startswith("--pass=") or (argument.startswith("--") and argument[2:] in PASSES):
            passes.append(argument[2:].removeprefix("pass="))
        elif argument == "-o":
            outputs.append(next(remaining, ""))
        else:
            paths.append(argument)
    if len(paths) != 1 or paths[0].startswith("-") or not os.path.isfile(paths[0]) or "" in outputs:
        return None
    try:
        steps = steps_of(passes, frozenset())
    except UsageError:
        return None
    return Invocation((paths[0],), Settings(steps, Dialects(), tuple(passes), outputs[-1] if outputs else None))
