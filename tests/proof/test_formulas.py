"""The ranges of affine formulas: each step on every range of a few bits, and whole maps against Python's arithmetic."""

import itertools
import operator
import random

import pytest

import castopt
from castopt.ir.affine import Operand
from castopt.semantics.formulas import formula_range
from castopt.semantics.ranges import span
from tests.proof.integer_ops import every_range
from tests.proof.test_ranges import numbers

DIVISIONS = {"modulo": operator.mod, "floor-divide": operator.floordiv, "ceil-divide": lambda a, b: -(-a // b)}
STEPS = {"add": operator.add, "subtract": operator.sub, "multiply": operator.mul, "minimum": min, "maximum": max}


@pytest.mark.parametrize(("name", "apply"), (STEPS | DIVISIONS).items())
def test_a_step_stays_in_its_range(name, apply, thorough):
    for left, right in itertools.product(every_range(4 if thorough else 3), repeat=2):
        claimed = formula_range((Operand(0), Operand(1), name), [span(*left), span(*right)], left[0])
        for a, b in itertools.product(numbers(left, signed=True), numbers(right, signed=True)):
            is_defined = b > 0 or name in STEPS
            assert claimed.holds(apply(a, b)) if is_defined else claimed.size == 1 << claimed.width


def random_expression(generator, depth):
    """Python gives these signs the precedence that MLIR does, once `mod` and `floordiv` are spelt its way."""
    term = generator.choice(["d0", "s0", "-d0", "- s0", "7", "-30"])
    if depth and generator.random() < 0.3:
        term = f"{generator.choice(['', '-'])}({random_expression(generator, depth - 1)})"
    term += "".join(generator.choices([" * 9", " * -2", " mod 50", " floordiv 4"], k=generator.randrange(3)))
    rest = generator.choice([" + ", " - ", " -"]) + random_expression(generator, depth - 1) if depth else ""
    return term + rest


def test_a_map_that_is_said_to_fit_a_byte_does(thorough):
    generator, folded = random.Random(0), 0
    for _ in range(3000 if thorough else 200):
        op, join = generator.choice([("apply", min), ("min", min), ("max", max)])
        results = [random_expression(generator, generator.randrange(3)) for _ in range(1 if op == "apply" else 2)]
        text = f"""func.func @f() {{
          scf.forall (%i, %j) in (20, 9) {{
            %v = affine.{op} affine_map<(d0)[s0] -> ({", ".join(results)})>(%i)[%j]
            %n = arith.index_cast %v : index to i8
            %w = arith.index_cast %n : i8 to index
            "test.use"(%w) : (index) -> ()
          }}
          return
        }}"""
        if "index_cast" not in castopt.optimize(text):
            folded += 1
            listed = compile(f"[{', '.join(results)}]".replace("mod", "%").replace("floordiv", "//"), "map", "eval")
            values = [join(eval(listed, {"d0": i, "s0": j})) for i in range(20) for j in range(9)]
            assert -128 <= min(values) <= max(values) <= 127, results
    assert folded >= 50
