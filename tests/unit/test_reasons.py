"""Every code of a reason is documented, and some input shows it."""

import ast
import contextlib
import re
import shlex

import pytest

import castopt
from tests.support.command import ROOT

# This code only decides which widenings stay. The reason that the user sees for them comes from an exact rule.
NEVER_SHOWN = {"no-contract-flag"}


def codes_in_source():
    texts = (path.read_text() for path in (ROOT / "src").rglob("*.py"))
    nodes = (node for text in texts if "MatchFailure(" in text for node in ast.walk(ast.parse(text)))
    firsts = (node.args[0] for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func) == "MatchFailure")
    return {first.value for first in firsts if isinstance(first, ast.Constant)}


def lit_runs():
    """Each chunk of the lit suite, with the passes of each RUN line."""
    for text in (path.read_text() for path in sorted((ROOT / "tests" / "lit").rglob("*.mlir"))):
        commands = (shlex.split(command) for command in re.findall(r"RUN: castopt ([^|\n\\]*)", text))
        for passes in {",".join(word[7:] for word in words if word.startswith("--pass=")) for words in commands}:
            yield from ((chunk, passes) for chunk in text.split("\n// -----\n") if passes)


def codes_shown(text, passes):
    module = castopt.parse(text)
    module.run(passes)
    return {remark.code for remark in module.remarks()}


def rounding_with_many_versions():
    """Two chains, on the rounded value and on the wide one. Each is longer than the budget."""
    lines = ["%short = arith.truncf %x0 : f32 to f16", "%y0 = arith.extf %short : f16 to f32"]
    lines += [f"%{name}{at + 1} = arith.subf %{name}{at}, %z : f32" for name in "xy" for at in range(200)]
    return "func.func @f(%x0: f32, %z: f32) -> (f32, f32) {{\n{}\nreturn %x200, %y200 : f32, f32\n}}".format(
        "\n".join(lines)
    )


def test_the_codes_are_those_in_the_docs():
    rows = re.findall(r"(?m)^\| (`.*?) \|", (ROOT / "docs" / "reasons.md").read_text())
    assert {code for row in rows for code in re.findall("`(.*?)`", row)} == codes_in_source()


@pytest.mark.long
def test_some_input_shows_each_code():
    shown = set()
    for chunk, passes in lit_runs():
        with contextlib.suppress(castopt.InputError):  # the tests of errors
            shown |= codes_shown(chunk, passes)
    shown |= codes_shown(rounding_with_many_versions(), "remove-redundant-casts")
    assert codes_in_source() - shown == NEVER_SHOWN
