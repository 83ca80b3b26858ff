"""Programs on which a wrong rewrite shows. Each names its passes, and what its @main must print if it has one."""

import re
from pathlib import Path

import pytest

import castopt
from tests.support import mlir

pytestmark = pytest.mark.needs("mlir-opt-22", "mlir-runner-22")

WITNESSES = {path.stem: path.read_text() for path in sorted(Path(__file__).with_name("witnesses").glob("*.mlir"))}


def optimized(text):
    return castopt.optimize(text, re.match("// passes: (.*)", text)[1])


def test_every_output_verifies():
    answers = mlir.accepted([optimized(text) for text in WITNESSES.values()])
    assert [name for name, is_valid in zip(WITNESSES, answers, strict=True) if not is_valid] == []


@pytest.mark.parametrize("name", [name for name, text in WITNESSES.items() if "@main" in text])
def test_output_runs_and_prints_what_it_must(name):
    text = WITNESSES[name]
    returned = re.search(r"@main\(\) -> (\w+)", text)
    printed = mlir.run(optimized(text), result=returned[1] if returned else "void")
    assert printed.splitlines() == re.findall("// prints: (.*)", text)
