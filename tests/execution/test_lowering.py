"""What the real tools make of castopt's output."""

import itertools
import re

import pytest

import castopt
from tests.support import mlir
from tests.support.command import ROOT, lit_inputs

pytestmark = pytest.mark.needs("mlir-opt-22", "mlir-translate-22")


def test_a_round_trip_leaves_no_conversion_in_llvm_ir():
    kernel = (ROOT / "examples" / "softmax.mlir").read_text()
    before, after = (
        mlir.tool(["mlir-translate-22", "--mlir-to-llvmir"], mlir.lower(text))
        for text in (kernel, castopt.optimize(kernel, "remove-redundant-casts"))
    )
    assert " fptrunc " in before
    assert " fpext " in before
    assert not re.search(r" fp(trunc|ext) ", after)


@pytest.mark.parametrize(
    "passes",
    [
        "canonicalize",
        "remove-redundant-casts{min-bits=4 integers=true widen-ops=true}",
        "fold-casted-alloc,linalg-specialize-generic-ops",
    ],
)
@pytest.mark.parametrize("form", ["custom", "generic"])
def test_output_verifies_wherever_the_input_does(passes, form):
    chunks = lit_inputs()
    chunks = list(itertools.compress(chunks, mlir.accepted(chunks)))
    assert len(chunks) > 100
    if form == "generic":
        chunks = mlir.verify("\n// -----\n".join(chunks), "--split-input-file", "--mlir-print-op-generic").split(
            "// -----\n"
        )
    outputs = [castopt.optimize(chunk, passes) for chunk in chunks]
    assert sum(output != castopt.parse(chunk).text() for chunk, output in zip(chunks, outputs, strict=True)) >= 10
    assert [output for output, is_valid in zip(outputs, mlir.accepted(outputs), strict=True) if not is_valid] == []
