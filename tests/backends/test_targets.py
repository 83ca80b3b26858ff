"""Each line of `semantics/dots.py` and of the option `target`, on the back end that it is about.

A test here that fails on a newer back end, because a widened op now runs, says that its line can go.
"""

from typing import NamedTuple

import pytest

import castopt
from castopt.comparison.backends import BackendError
from castopt.comparison.inputs import seeded_inputs
from castopt.comparison.program import read_program
from tests.support import mlir

XLA, IREE = pytest.mark.needs("xla"), pytest.mark.needs("iree")


class Case(NamedTuple):
    """A body from %a and %b to %r. `N` stands for the inputs' element type, and `R` for that of the product."""

    left: str
    right: str
    result: str
    body: str
    narrow: str = "bf16"

    def text(self, is_widened):
        wide = "i32" if self.narrow == "i8" else "f32"
        result = f"tensor<{self.result}x{wide}>"
        text = (
            f"func.func @main(%a: tensor<{self.left}xN>, %b: tensor<{self.right}xN>) -> {result} {{\n{self.body}\n"
            f"%w = stablehlo.convert %r : (tensor<{self.result}xR>) -> {result}\nreturn %w : {result}\n}}\n"
        )
        return text.replace("xN>", f"x{self.narrow}>").replace("xR>", f"x{wide if is_widened else self.narrow}>")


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


def cut(first, second, result):
    """Two views of a large dot."""
    large = "1024x1024"
    body = dot("%d", "1024x8", "8x1024", large) + view("%t", first, large, large, "R")
    return Case("1024x8", "8x1024", result, body + view("%r", second, large, result, "R"))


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

FAILS_ON_XLA = {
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
RUNS_ON_XLA = {
    "dense layer": alone("2x16x32", "32x24", "2x16x24", LAST),
    "batched": alone("3x16x32", "3x32x24", "3x16x24", BATCHED.format(2)),
    "transposed weights": alone("16x32", "24x32", "16x24", "contracting_dims = [1] x [1]"),
    "split into heads": Case(
        "16x32",
        "32x24",
        "3x16x8",
        dot("%d", "16x32", "32x24", "16x24")
        + view("%h", "reshape %d", "16x24", "16x3x8", "R")
        + view("%r", "transpose %h, dims = [1, 0, 2]", "16x3x8", "3x16x8", "R"),
    ),
    "weight gradient of matrices": then_transposed("16x32", "16x24", 32, 24, FIRST),
    "too small for the library": then_transposed("4x7", "7x6", 4, 6),
    "one row": alone("32x1", "32x3x8", "1x3x8", FIRST),
    "f16": then_transposed("16x32", "32x24", 16, 24, narrow="f16"),
}


def execute(run, backend, text):
    return run(backend, text, seeded_inputs(read_program(text)))


def is_widened(case, target):
    options = f"target={target} min-bits=8 integers=true"
    return "stablehlo.convert" not in castopt.optimize(case.text(False), f"remove-redundant-casts{{{options}}}")


def widening_targets(case):
    return {target for target in ("portable", "xla-cpu", "iree", "any") if is_widened(case, target)}


@XLA
@pytest.mark.parametrize("case", FAILS_ON_XLA.values(), ids=FAILS_ON_XLA)
def test_a_dot_that_xla_cannot_run_wide_stays_narrow(run, case):
    with pytest.raises(BackendError, match="DotThunk"):
        execute(run, "xla", case.text(is_widened=True))
    execute(run, "xla", castopt.optimize(case.text(is_widened=False), "remove-redundant-casts"))
    assert widening_targets(case) == {"iree", "any"}


@XLA
@pytest.mark.parametrize("case", RUNS_ON_XLA.values(), ids=RUNS_ON_XLA)
def test_other_dots_are_widened_and_run_on_xla(run, case):
    assert is_widened(case, "portable")
    execute(run, "xla", castopt.optimize(case.text(is_widened=False), "remove-redundant-casts"))


@XLA
def test_a_wide_dot_keeps_the_rounding_that_hides_a_transpose_from_xla(run):
    body = dot("%d", "16x32", "32x24", "16x24").replace("xR>", "xf32>")
    body += "%n = stablehlo.convert %d : (tensor<16x24xf32>) -> tensor<16x24xR>\n"
    case = Case("16x32", "32x24", "24x16", body + view("%r", "transpose %n, dims = [1, 0]", "16x24", "24x16", "R"))
    with pytest.raises(BackendError, match="DotThunk"):
        execute(run, "xla", case.text(is_widened=True))
    execute(run, "xla", castopt.optimize(case.text(is_widened=False), "remove-redundant-casts"))


@pytest.mark.long
@IREE
def test_a_depthwise_convolution_stays_narrow_for_iree(run):
    depthwise, grouped = convolution(groups=8, outputs=8), convolution(groups=8, outputs=16)
    with pytest.raises(BackendError, match="collapse_shape"):
        execute(run, "iree", depthwise.text(is_widened=True))
    execute(run, "iree", castopt.optimize(depthwise.text(is_widened=False), "remove-redundant-casts"))
    execute(run, "iree", grouped.text(is_widened=True))
    assert widening_targets(depthwise) == {"xla-cpu", "any"}
    assert is_widened(convolution(groups=1, outputs=8), "portable")


@pytest.mark.long
@pytest.mark.parametrize(
    ("backend", "target", "case"),
    [
        pytest.param("xla", "xla-cpu", alone("1x256", "256x256", "1x256", narrow="i8"), marks=XLA),
        pytest.param("xla", "xla-cpu", alone("8x256", "256x256", "8x256", narrow="f8E5M2"), marks=XLA),
        pytest.param("iree", "iree", alone("64x64", "64x64", "64x64", narrow="i8"), marks=IREE),
        pytest.param("iree", "iree", cut("reverse %d, dims = [0]", "slice %t [0:1, 0:1024]", "1x1024"), marks=IREE),
    ],
)
def test_a_dot_that_is_only_slower_wide_stays_narrow(run, backend, target, case):
    execute(run, backend, case.text(is_widened=True))
    assert not widening_targets(case) & {"portable", target}


@pytest.mark.long
@pytest.mark.parametrize("backend", [pytest.param("xla", marks=XLA), pytest.param("iree", marks=IREE)])
def test_a_sliced_dot_gives_the_same_elements(backend):
    whole, part = "2x1024x512", "1x3x171"
    body = dot("%d", "2x1024x8", "2x8x512", whole, BATCHED.format(2))
    body += view("%r", "slice %d [1:2, 1000:1003, 1:512:3]", whole, part, "R")
    text = Case("2x1024x8", "2x8x512", part, body).text(is_widened=False)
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
    assert "vector.contract" in mlir.lower(mixed)
    assert execute(run, "mlir-runner", portable) == execute(run, "mlir-runner", MIXED_CONTRACTION)


def small_weights(element, data, casts):
    return f"""\
func.func @main(%x: tensor<128xf32>) -> tensor<128xf32> {{
  %stored = arith.constant dense_resource<bias> : tensor<128x{element}>
  {casts}
  %sum = arith.addf %x, %wide : tensor<128xf32>
  return %sum : tensor<128xf32>
}}
{{-# dialect_resources: {{ builtin: {{ bias: "0x04000000{data * 64}" }} }} #-}}
"""


@IREE
def test_no_small_resource_becomes_bf16(run):
    """IREE copies a constant of up to 256 bytes into its kernel, where it cannot convert a resource of bf16."""
    widen = "%wide = arith.extf {} : tensor<128xbf16> to tensor<128xf32>"
    with pytest.raises(BackendError, match="same type"):
        execute(run, "iree", small_weights("bf16", "803F0040", widen.format("%stored")))
    narrow = "%narrow = arith.truncf %stored : tensor<128xf32> to tensor<128xbf16>\n"
    text = small_weights("f32", "0100803F01000040", narrow + widen.format("%narrow"))
    execute(run, "iree", castopt.optimize(text, "canonicalize"))


@pytest.mark.long
@IREE
def test_a_widened_product_of_a_matrix_and_a_vector_takes_no_more_memory():
    """The f32 reference, which runs in between and takes twice as much, must not count towards either peak."""
    text = alone("512x512", "512", "512").text(is_widened=False)
    found = castopt.compare(text, "remove-redundant-casts", backend="iree")
    assert found.error_after < found.error_before
    assert found.after.memory < 1.05 * found.before.memory
