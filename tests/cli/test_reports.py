import json
import subprocess
from urllib.parse import unquote

import pytest

from tests.support.command import castopt

NAME = 'a "b" \\N & é.mlir'
TEXT = """func.func @f(%x: tensor<2xf16, "\\22];{0}">) {
  %a = arith.extf %x : tensor<2xf16, "\\22];{0}"> to tensor<2xf32, "\\22];{0}">
  %b = arith.extf %a : tensor<2xf32, "\\22];{0}"> to tensor<2xf64, "\\22];{0}">
  loom.weave %b
  return
}
"""


def report(tmp_path, suffix):
    (tmp_path / NAME).write_text(TEXT)
    (tmp_path / "bad.mlir").write_text("a.b %nobody")
    castopt("--canonicalize", "--check", f"--report=out{suffix}", NAME, "bad.mlir", cwd=tmp_path, status=1)
    return (tmp_path / f"out{suffix}").read_text()


def test_json(tmp_path):
    document = json.loads(report(tmp_path, ".json"))
    good, bad = document["files"]
    assert (document["format"], document["version"], good["path"]) == ("castopt-report", 1, NAME)
    assert good["total"] == {
        **{"kind": "total", "before": 2, "after": 1, "bytes_before": 12, "bytes_after": 4},
        **{"uncounted_before": 0, "uncounted_after": 0, "estimated_before": 0, "estimated_after": 0},
    }
    why = {"reason": "no definition fits it", "possible_casts": 0}
    assert good["unknown_ops"] == [{"op": "loom.weave", "count": 1, "line": 4, "column": 3, **why}]
    assert good["casts"][0] == {
        **{"line": 2, "column": 3, "op": "arith.extf", "outcome": "removed", "rule": "fold-cast-pair", "exact": True},
        **{"source_type": 'tensor<2xf16, "\\22];{0}">', "result_type": 'tensor<2xf32, "\\22];{0}">'},
        **{"reason": None, "code": None, "hint": None, "blocker": None},
        **{"note": None, "bytes": 0, "layer": None, "python_line": None, "origin": None},
    }
    assert bad["errors"] == [{"message": "use of undefined value '%nobody'", "line": 1, "column": 5}]


def test_a_new_signature_is_listed(tmp_path):
    text = """func.func @f(%x: tensor<2xf32>) -> tensor<2xf16> {
      %half = arith.truncf %x : tensor<2xf32> to tensor<2xf16>
      return %half : tensor<2xf16>
    }"""
    done = castopt("--pass=canonicalize{arguments=true}", "--summary", "--report=out.json", text=text, cwd=tmp_path)
    assert "argument 0 of @f, %x, is now tensor<2xf16>, not tensor<2xf32>" in done.stderr
    (change,) = json.loads((tmp_path / "out.json").read_text())["files"][0]["arguments"]
    assert change == {"function": "f", "position": 0, "name": "%x", "before": "tensor<2xf32>", "after": "tensor<2xf16>"}


def test_sarif_has_what_its_schema_requires(tmp_path):
    document = json.loads(report(tmp_path, ".sarif"))
    (run,) = document["runs"]
    assert (document["version"], run["tool"]["driver"]["name"]) == ("2.1.0", "castopt")
    rules = {rule["id"] for rule in run["tool"]["driver"]["rules"]}
    assert [result["ruleId"] for result in run["results"]] == ["cast-removed", "cast-rewritten", "bad-input"]
    assert all(result["ruleId"] in rules and result["message"]["text"] for result in run["results"])
    place = run["results"][0]["locations"][0]["physicalLocation"]
    assert (unquote(place["artifactLocation"]["uri"]), place["region"]["startLine"]) == (NAME, 2)
    assert " " not in place["artifactLocation"]["uri"]


@pytest.mark.needs("dot")
def test_graphviz_draws_the_users_text_as_text(tmp_path):
    drawn = json.loads(subprocess.check_output(["dot", "-Tjson"], input=report(tmp_path, ".dot"), text=True))
    texts = [step["text"] for shape in drawn["objects"] for step in shape.get("_ldraw_", ()) if "text" in step]
    assert NAME in texts
    assert 'tensor<2xf16, "\\22];{0}"> to tensor<2xf32, "\\22];{0}">' in texts
    assert {"palegreen", "khaki"} <= {shape.get("fillcolor") for shape in drawn["objects"]}
    assert len(drawn["edges"]) == 3
