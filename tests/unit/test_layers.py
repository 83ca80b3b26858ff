"""What import-linter cannot see: rules name no op or dialect, read no text, and edit only through the rewriter."""

import ast
import re

import pytest

from castopt.dialects.registry import BUILT_IN
from tests.support.command import ROOT

FILES = sorted(path for layer in ("passes", "retype") for path in (ROOT / "src" / "castopt" / layer).rglob("*.py"))
DIALECTS = "|".join(BUILT_IN)


def offences(source):
    tree = ast.parse(source)
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings:
            yield from re.findall(rf"\b(?:{DIALECTS})\.[a-zA-Z_]\w*", node.value)
        elif isinstance(node, ast.Compare) and any(getattr(side, "attr", "") == "dialect" for side in ast.walk(node)):
            yield from (side.value for side in ast.walk(node) if isinstance(side, ast.Constant))
        elif isinstance(node, ast.Attribute):
            is_edit = isinstance(node.ctx, ast.Store) and node.attr in ("type", "operands", "results")
            if is_edit or node.attr in ("form", "template"):
                yield f".{node.attr}"


def test_rules_see_only_roles_and_values():
    assert FILES
    assert {path.name: found for path in FILES if (found := list(offences(path.read_text())))} == {}


@pytest.mark.parametrize(
    "source", ["x = op.name == 'arith.addf'", "x = op.spec.dialect != 'llvm'", "x = op.form.items", "value.type = new"]
)
def test_each_kind_of_offence_is_found(source):
    assert list(offences(source))
