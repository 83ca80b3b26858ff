"""What the real tools make of castopt's output."""

import itertools
import re
from functools import cache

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


@cache
def valid_inputs(form):
    if form == "generic":
        text = "\n// -----\n".join(valid_inputs("custom"))
        return mlir.verify(text, "--split-input-file", "--mlir-print-op-generic").split("// -----\n")
    return list(itertools.compress(lit_inputs(), mlir.accepted(lit_inputs())))


@pytest.mark.long
@pytest.mark.parametrize(
    "passes",
    [
        "canonicalize",
        "canonicalize{arguments=true},promote-floats{ops=all}",
        "remove-redundant-casts{min-bits=4 integers=true widen-ops=true}",
        "fold-casted-alloc,linalg-specialize-generic-ops",
    ],
)
@pytest.mark.parametrize("form", ["custom", "generic"])
def test_output_verifies_wherever_the_input_does(passes, form):
    chunks = valid_inputs(form)
    assert len(chunks) > 100
    outputs = [castopt.optimize(chunk, passes) for chunk in chunks]
    assert sum(output != castopt.parse(chunk).text() for chunk, output in zip(chunks, outputs, strict=True)) >= 10
    assert [output for output, is_valid in zip(outputs, mlir.accepted(outputs), strict=True) if not is_valid] == []
