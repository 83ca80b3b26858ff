"""The rule and the policy in docs/architecture.md work as they are printed."""

import re
from importlib import import_module

import castopt
from castopt.pipeline import Step
from castopt.registry import Pass
from tests.support.command import ROOT

MODULES = [
    *("ir.core", "ir.reasons", "analysis.ops.casts", "rewrite.rule", "rewrite.casts"),
    *("retype", "retype.cost", "passes.policies"),
]

ROUND_TRIP = """
func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
  %any = tensor.cast %x KEEP : tensor<4xf32> to tensor<?xf32>
  %back = tensor.cast %any : tensor<?xf32> to tensor<4xf32>
  return %back : tensor<4xf32>
}
"""
SUM = """
func.func @f(%a: f16, %b: f16) -> f32 {
  %sum = arith.addf %a, %b KEEP : f16
  %wide = arith.extf %sum : f16 to f32
  return %wide : f32
}
"""


def definitions(heading):
    section = (ROOT / "docs" / "architecture.md").read_text().partition(f"## {heading}\n")[2]
    names = {name: value for module in MODULES for name, value in vars(import_module(f"castopt.{module}")).items()}
    exec(re.search(r"```python\n(.*?)```", section, re.S)[1], names)
    return names


def optimized(text, rule, keep=""):
    module = castopt.parse(text.replace("KEEP", keep))
    module._run.apply(Step(Pass("manual", "", (lambda: [rule],), roles=rule.roles), {}))
    return module.text()


def test_the_rule_fires_unless_a_cast_is_kept():
    rule = definitions("Add a rule")["cancel_shape_casts"]
    assert "return %x" in optimized(ROUND_TRIP, rule)
    assert optimized(ROUND_TRIP, rule, "{castopt.keep}").count("tensor.cast") == 2


def test_the_policy_pays_any_cost_unless_an_op_is_kept():
    rule = definitions("Add a policy")["compute_wide"]
    assert "%sum = arith.addf %a_f32, %b_f32 : f32\n  return %sum" in optimized(SUM, rule)
    assert "{castopt.keep} : f16" in optimized(SUM, rule, "{castopt.keep}")
