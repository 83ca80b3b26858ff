"""Weights that lie in files beside the program, which IREE calls parameters."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from castopt.diagnostics import CompareError, printable

_NAMED = re.compile(
    r'parameter\.named<\s*(?:"(?P<scope>[^"]*)"\s*::\s*)?"(?P<name>[^"]*)"[^>]*>'
    r"\s*:\s*(?:tensor<(?P<sizes>(?:\d+x)*))?(?P<element>\w+)"
)

Key = tuple[str, str]  # a scope and a name


class Parameter(NamedTuple):
    element: str
    elements: int


class ParameterFile(NamedTuple):
    scope: str
    path: str


def parameters_in(text: str) -> dict[Key, Parameter]:
    """Each `#stream.parameter.named<"model"::"weight"> : tensor<8x4xf16>`."""
    return {
        (found["scope"] or "", found["name"]): Parameter(
            found["element"], math.prod(map(int, (found["sizes"] or "").split("x")[:-1]))
        )
        for found in _NAMED.finditer(text)
    }


def parameter_files(given: Sequence[str], named: Collection[Key]) -> list[ParameterFile]:
    """Read each `SCOPE=FILE` or `FILE`. Raises `CompareError` unless they are there for every scope of the program."""
    files = [ParameterFile(*entry.split("=", 1)) if "=" in entry else ParameterFile("", entry) for entry in given]
    if absent := next((path for _, path in files if not os.path.isfile(path)), None):
        raise CompareError(f"{printable(absent)}: there is no such file of weights")
    if missing := sorted({scope for scope, _ in named} - {scope for scope, _ in files}):
        flag = f"--parameters={missing[0]}=FILE" if missing[0] else "--parameters=FILE"
        raise CompareError(f"its weights are in another file; give that with {printable(flag)}")
    return files
