"""What castopt writes for a target runs on that target's back end.

No test expects a back end to fail, since a later release may fix the fault. tests/lit/targets checks which rule fires.
"""

from typing import NamedTuple

import pytest

import castopt
from castopt.comparison.inputs import seeded_inputs
from castopt.comparison.program import read_program

XLA, IREE = pytest.mark.needs("xla"), pytest.mark.needs("iree")


class Case(NamedTuple):
    """A body from %a and %b to %r. `N` stands for the inputs' element type, and `R` for that of the product."""

    left: str
    right: str
    result: str
    body: str
    narrow: str = "bf16"

    def text(self):
        wide = "i32" if self.narrow == "i8" else "f32"
        result = f"tensor<{self.result}x{wide}>"
        text = (
            f"func.func @main(%a: tensor<{self.left}xN>, %b: tensor<{self.right}xN>) -> {result} {{\n{self.body}\n"
            f"%w = stablehlo.convert %r : (tensor<{self.result}xR>) -> {result}\nreturn %w : {result}\n}}\n"
        )
        return text.replace("xN>", f"x{self.narrow}>").replace("xR>", f"x{self.narrow}>")


def dot(name, left, right, result, dimensions="contracting_dims = [1] x [0]", operands="%a, %b"):
    signature = f"(tensor<{left}xN>, tensor<{right}xN>) -> tensor<{result}xR>"
    return f"{name} = stablehlo.dot_general {operands}, {dimensions} : {signature}\n"


def view(name, op, source, result, element):
    return f"{name} = stablehlo.{op} : (tensor<{source}x{element}>) -> tensor<{result}x{element}>\n"


def alone(left, right, result, *dimensions, narrow="bf16"):
    return Case(left, right, result, dot("%r", left, right, result, *dimensions), narrow)


def then_transposed(left, right, rows, columns, *dimensions, narrow="bf16"):
    product, result = f"{rows}x{columns}", f"{columns}x{rows}"
    body = dot("%d", left, right, product, *dimensions) + view(
        "%r", "transpose %d, dims = [1, 0]", product, result, "R"
    )
    return Case(left, right, result, body, narrow)


def convolution(groups, outputs):
    weights, result = f"3x3x{8 // groups}x{outputs}", f"1x4x4x{outputs}"
    body = (
        "%r = stablehlo.convolution(%a, %b) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {}"
        f" {{batch_group_count = 1 : i64, feature_group_count = {groups} : i64}}"
        f" : (tensor<1x6x6x8xN>, tensor<{weights}xN>) -> tensor<{result}xR>"
    )
    return Case("1x6x6x8", weights, result, body)


LAST, FIRST = "contracting_dims = [2] x [0]", "contracting_dims = [0] x [0]"
BATCHED = "batching_dims = [0] x [0], contracting_dims = [{}] x [1]"

# With an f32 result, each of these fails at run time in jaxlib 0.10.2.
TRANSPOSED = {
    "transposed result": then_transposed("4x8", "8x6", 4, 6),
    "weight gradient": then_transposed("4x16x32", "4x16x24", 32, 24, "contracting_dims = [0, 1] x [0, 1]"),
    "left contracts its rows": alone("16x8", "16x3x4", "8x3x4", FIRST),
    "transposed left": Case(
        "32x16",
        "32x24",
        "1x16x24",
        view("%t", "transpose %a, dims = [1, 0]", "32x16", "16x32", "N")
        + "%e = stablehlo.exponential %t : tensor<16x32xN>\n"
        + view("%u", "reshape %e", "16x32", "1x16x32", "N")
        + dot("%r", "1x16x32", "32x24", "1x16x24", LAST, "%u, %b"),
    ),
    "left transposed by a broadcast": Case(
        "32x16",
        "32x24",
        "1x16x24",
        view("%u", "broadcast_in_dim %a, dims = [2, 1]", "32x16", "1x16x32", "N")
        + dot("%r", "1x16x32", "32x24", "1x16x24", LAST, "%u, %b"),
    ),
}
# These have transposes too, and lie just outside the rule for bf16 dots.
WIDENED = {
    "small matrices": then_transposed("7x7", "7x7", 7, 7),
    "one row": alone("32x1", "32x3x1", "1x3x1", FIRST),
    "one column": then_transposed("32x16", "32x1", 16, 1, FIRST),
    "one sum for each batch": alone("16x32x1", "16x32x1", "16x1x1", BATCHED.format(1)),
    "f16": then_transposed("16x32", "32x24", 16, 24, narrow="f16"),
}


def execute(run, backend, text):
    return run(backend, text, seeded_inputs(read_program(text)))


def optimized(case, target="portable"):
    return castopt.optimize(case.text(), f"remove-redundant-casts{{target={target}}}")


@XLA
@pytest.mark.parametrize("case", TRANSPOSED.values(), ids=TRANSPOSED)
@pytest.mark.parametrize("passes", ["remove-redundant-casts", "promote-floats"])
def test_a_transposed_bf16_dot_still_runs_on_xla(run, case, passes):
    execute(run, "xla", castopt.optimize(case.text(), passes))


@XLA
@pytest.mark.parametrize("case", WIDENED.values(), ids=WIDENED)
def test_a_dot_that_is_widened_runs_on_xla(run, case):
    assert "stablehlo.convert" not in optimized(case)
    execute(run, "xla", optimized(case))


@XLA
def test_a_wide_dot_that_is_narrowed_and_transposed_still_runs_on_xla(run):
    body = dot("%d", "16x32", "32x24", "16x24").replace("xR>", "xf32>")
    body += "%n = stablehlo.convert %d : (tensor<16x24xf32>) -> tensor<16x24xR>\n"
    case = Case("16x32", "32x24", "24x16", body + view("%r", "transpose %n, dims = [1, 0]", "16x24", "24x16", "R"))
    execute(run, "xla", optimized(case))


@pytest.mark.long
@pytest.mark.parametrize(
    ("backend", "target", "case", "is_widened"),
    [
        pytest.param("iree", "portable", convolution(groups=8, outputs=8), False, marks=IREE),
        pytest.param("iree", "portable", convolution(groups=1, outputs=8), True, marks=IREE),
        pytest.param("iree", "iree", TRANSPOSED["weight gradient"], True, marks=IREE),
        pytest.param("xla", "xla-cpu", convolution(groups=8, outputs=8), True, marks=XLA),
    ],
)
def test_the_output_for_a_target_runs_on_its_back_end(run, backend, target, case, is_widened):
    text = optimized(case, target)
    assert ("stablehlo.convert" not in text) == is_widened
    execute(run, backend, text)


@pytest.mark.long
@pytest.mark.parametrize("backend", [pytest.param("xla", marks=XLA), pytest.param("iree", marks=IREE)])
def test_a_sliced_dot_gives_the_same_elements(backend):
    whole, part = "2x1024x512", "1x1x171"
    body = dot("%d", "2x1024x8", "2x8x512", whole, BATCHED.format(2))
    body += view("%r", "slice %d [1:2, 1000:1001, 1:512:3]", whole, part, "R")
    text = Case("2x1024x8", "2x8x512", part, body).text()
    assert whole not in castopt.optimize(text, "remove-redundant-casts")
    found = castopt.compare(text, "remove-redundant-casts", backend=backend)
    assert found.error_after < 1e-6 < found.error_before


MIXED_CONTRACTION = """\
#along = affine_map<(k) -> (k)>
#total = affine_map<(k) -> ()>
func.func @main(%a: f16, %b: f16) -> f32 {
  %x = vector.broadcast %a : f16 to vector<8xf16>
  %y = vector.broadcast %b : f16 to vector<8xf16>
  %zero = arith.constant 0.0 : f16
  %sum = vector.contract {indexing_maps = [#along, #along, #total], iterator_types = ["reduction"]} %x, %y, %zero
      : vector<8xf16>, vector<8xf16> into f16
  %wide = arith.extf %sum : f16 to f32
  return %wide : f32
}
"""


@pytest.mark.needs("mlir-opt-22", "mlir-runner-22")
def test_only_the_target_any_makes_a_vector_contraction_of_mixed_types(run):
    portable, mixed = (
        castopt.optimize(MIXED_CONTRACTION, f"remove-redundant-casts{{target={target}}}")
        for target in ("portable", "any")
    )
    assert "into f32" in mixed
    assert execute(run, "mlir-runner", portable) == execute(run, "mlir-runner", MIXED_CONTRACTION)


SMALL_WEIGHTS = f"""\
func.func @main(%x: tensor<128xf32>) -> tensor<128xf32> {{
  %stored = arith.constant dense_resource<bias> : tensor<128xf32>
  %narrow = arith.truncf %stored : tensor<128xf32> to tensor<128xbf16>
  %wide = arith.extf %narrow : tensor<128xbf16> to tensor<128xf32>
  %sum = arith.addf %x, %wide : tensor<128xf32>
  return %sum : tensor<128xf32>
}}
{{-# dialect_resources: {{ builtin: {{ bias: "0x04000000{"0100803F01000040" * 64}" }} }} #-}}
"""


@IREE
def test_small_weights_that_become_bf16_still_run_on_iree(run):
    """IREE 3.14 copies a constant of up to 256 bytes into its kernel, where it cannot convert a resource of bf16."""
    execute(run, "iree", castopt.optimize(SMALL_WEIGHTS, "canonicalize"))


@pytest.mark.long
@IREE
def test_a_widened_product_of_a_matrix_and_a_vector_takes_no_more_memory():
    """The f32 reference, which runs in between and takes twice as much, must not count towards either peak."""
    text = alone("512x512", "512", "512").text()
    found = castopt.compare(text, "remove-redundant-casts", backend="iree")
    assert found.error_after < found.error_before
    assert found.after.memory < 1.05 * found.before.memory
