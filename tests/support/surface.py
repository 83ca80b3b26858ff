"""The names that users type or read. `python -m tests.support.surface` prints them, as a release must store them."""

import inspect
import json
import re

import castopt
from castopt.pipeline import all_rules
from castopt.registry import PASSES
from tests.support.command import ROOT
from tests.support.command import castopt as command


def parameters(function):
    return [
        f"{name}={p.default!r}".removesuffix(f"={p.empty!r}")
        for name, p in inspect.signature(function).parameters.items()
    ]


def surface():
    public = {name: getattr(castopt, name) for name in castopt.__all__}
    classes = {name: value for name, value in public.items() if inspect.isclass(value)}
    first_cells = re.findall(r"^\| (`.*?) \|", (ROOT / "docs" / "reasons.md").read_text(), re.MULTILINE)
    return {
        "flags": sorted(set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", command("--help").stdout))),
        "options": [
            f"{name} {option.name}={value}{' (default)' * (not index)}"
            for name, pass_ in PASSES.items()
            for option in pass_.options
            for index, value in enumerate(option.values)
        ],
        "rules": list(all_rules()),
        "reasons": [code for cell in first_cells for code in re.findall(r"`([\w-]+)`", cell)],
        "names": list(public),
        "parameters": [
            f"{name}({parameter})"
            for name, value in public.items()
            if inspect.isfunction(value)
            for parameter in parameters(value)
        ],
        "members": [
            f"{name}.{member}"
            for name, value in classes.items()
            for member in sorted({*vars(value), *getattr(value, "__annotations__", ())})
            if not member.startswith("_")
        ],
    }


if __name__ == "__main__":
    print(json.dumps(surface(), indent=0))
