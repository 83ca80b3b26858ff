"""What import-linter cannot see.

Rules name no op or dialect, read no text, and edit only through the rewriter. A reason's wording decides nothing.
Dataflow edges are made in one file. Only the syntax layer makes the text of ops.
"""

import ast
import re

import pytest

from castopt.dialects.registry import BUILT_IN
from tests.support.command import ROOT

SOURCE = ROOT / "src" / "castopt"
FILES = sorted(path for layer in ("passes", "retype") for path in (SOURCE / layer).rglob("*.py"))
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
            if is_edit or node.attr in ("form", "template", "text"):
                yield f".{node.attr}"
    yield from reads_of_text(tree, "name")


def reads_of_text(tree, field):
    """Where a string field is compared with a literal, cut up, or has a method called on it."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare):
            sides = [part for side in (node.left, *node.comparators) for part in getattr(side, "elts", [side])]
            has_literal = any(isinstance(side, ast.Constant) and isinstance(side.value, str) for side in sides)
            if has_literal and any(getattr(side, "attr", "") == field for side in sides):
                yield ast.unparse(node)
        elif isinstance(node, ast.Attribute | ast.Subscript) and getattr(node.value, "attr", "") == field:
            yield ast.unparse(node)


def test_rules_see_only_roles_and_values():
    assert FILES
    assert {path.name: found for path in FILES if (found := list(offences(path.read_text())))} == {}


@pytest.mark.parametrize(
    "source",
    [
        "x = op.name == 'arith.addf'",
        "x = op.spec.dialect != 'llvm'",
        "x = op.form.items",
        "value.type = new",
        "x = new.text",
        "x = number.name == 'tf32'",
        "x = 'index' in (source.name, target.name)",
        "x = number.name.startswith('u')",
    ],
)
def test_each_kind_of_offence_is_found(source):
    assert list(offences(source))


def test_nothing_branches_on_the_wording_of_a_reason():
    assert list(reads_of_text(ast.parse("x = 'f8' not in kept.reason"), "reason"))
    trees = (ast.parse(text) for path in SOURCE.rglob("*.py") if ".reason" in (text := path.read_text()))
    assert [found for tree in trees for found in reads_of_text(tree, "reason")] == []


def test_edges_are_made_in_one_file():
    files = [path.name for path in SOURCE.rglob("*.py") if re.search(r"\bEdge\(", path.read_text())]
    assert files == ["edges.py"]


@pytest.mark.parametrize("layer", ["semantics", "dialects", "analysis", "rewrite"])
def test_only_the_syntax_layer_makes_the_text_of_ops(layer):
    """An op's text needs a mark for each operand, or is an edit of a template. Rewrites only pass templates on."""
    tools = r"\b(?:VALUE_MARK|REGION_MARK|edited\()" + ("" if layer == "rewrite" else r"|\.template\b")
    found = {path.name: re.findall(tools, path.read_text()) for path in (SOURCE / layer).rglob("*.py")}
    assert found
    assert {name: uses for name, uses in found.items() if uses} == {}
