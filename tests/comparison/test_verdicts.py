"""Which infinities and overflows are faults, and which op a finding names for them."""

import numpy as np
import pytest

import castopt

pytestmark = pytest.mark.needs("mlir-opt-22", "mlir-runner-22")

X = np.linspace(-20, 20, 64, dtype=np.float16)
POSITIVE = "%zero = arith.constant dense<0.0>", "%positive = arith.cmpf ogt, %x, %zero"
LOG_OF_CLAMPED = "%eps = arith.constant dense<1.0e-10>", "%clamped = arith.maximumf %x, %eps", "%y = math.log %clamped"


def function(*ops):
    """A function of the tensor %x that gives %y. Its first op is in line 2."""
    lines = (f"  {op} : {'tensor<64xi1>, T' if 'select' in op else 'T'}" for op in ops)
    return "\n".join(["func.func @main(%x: T) -> T {", *lines, "  return %y : T", "}"]).replace("T", "tensor<64xf16>")


def masked(mask):
    return *POSITIVE, f"%mask = arith.constant dense<{mask}>", "%masked = arith.select %positive, %x, %mask"


def diagnose(*ops, inputs=X, **options):
    return castopt.diagnose(function(*ops), backend="mlir-runner", inputs=inputs, **options)


def test_a_minus_infinity_that_an_op_makes_is_a_fault_unless_a_given_reference_has_it():
    (finding,) = diagnose(*LOG_OF_CLAMPED).findings
    assert (finding.kind, finding.op) == ("not-finite", "math.log")
    assert "the constant in line 2 is 0 in f16" in finding.what
    with np.errstate(divide="ignore"):
        assert diagnose(*LOG_OF_CLAMPED, reference=np.log(np.maximum(X, 0), dtype=np.float32)).ok


def test_a_minus_infinity_from_a_constant_or_an_input_is_a_mask():
    assert diagnose(*masked("0xFC00"), "%y = arith.addf %masked, %x").ok
    assert diagnose("%y = arith.addf %x, %x", inputs=np.where(X > 0, X, -np.inf)).ok


@pytest.mark.long
def test_a_mask_in_the_same_output_excuses_no_logarithm_of_zero():
    ops = *masked("0xFC00"), *LOG_OF_CLAMPED[:2], "%log = math.log %clamped", "%y = arith.addf %masked, %log"
    assert [finding.op for finding in diagnose(*ops).findings] == ["math.log"]


@pytest.mark.long
@pytest.mark.parametrize(("predicate", "is_healthy"), [("ogt", True), ("oge", False)])
def test_a_select_may_put_a_mask_in_place_of_a_logarithm_of_zero(predicate, is_healthy):
    ops = POSITIVE[0], f"%c = arith.cmpf {predicate}, %x, %zero", "%mask = arith.constant dense<0xFC00>"
    ops += "%log = math.log %x", "%y = arith.select %c, %log, %mask"
    assert diagnose(*ops, inputs=np.maximum(X, 0)).ok is is_healthy


@pytest.mark.long
@pytest.mark.parametrize(
    ("offset", "is_counted", "is_healthy"), [(0, False, True), (500, False, False), (0, True, False)]
)
def test_one_of_a_few_integers_may_flip_at_a_near_tie(offset, is_counted, is_healthy):
    text = f"""func.func @main(%x: f16, %small: f16, %n: i32) -> i32 {{
      %offset = arith.constant {offset}.0 : f16
      %a = arith.addf %x, %small : f16
      %b = arith.addf %a, %offset : f16
      %c = arith.subf %b, %offset : f16
      %greater = arith.cmpf ogt, %c, %x : f16
      %flag = arith.extui %greater : i1 to i32
      %y = arith.{"addi" if is_counted else "muli"} %flag, %n : i32
      return %y : i32
    }}"""
    inputs = [np.float16(8.1), np.float16(1e-3), np.int32(1)]
    found = castopt.diagnose(text, backend="mlir-runner", inputs=inputs)
    assert (found.ok, found.integers_differing) == (is_healthy, 1)


@pytest.mark.long
def test_a_mask_that_a_maximum_also_reads_hides_no_logarithm_of_zero():
    ops = POSITIVE[0], "%c = arith.cmpf oge, %x, %zero", "%mask = arith.constant dense<0xFC00>", "%log = math.log %x"
    ops += "%most = arith.maximumf %log, %mask", "%y = arith.select %c, %most, %mask"
    assert not diagnose(*ops, inputs=np.maximum(X, 0)).ok


@pytest.mark.long
@pytest.mark.parametrize(
    ("last", "x", "small", "reference"),
    [
        ("%y = arith.extui %greater : i1 to i32", [8, 4], [1, 1], np.int32(0)),
        ("%y = arith.extui %greater : i1 to i32", [4000, 4000], [0.9, 0.1], None),
        ("%y = arith.fptosi %scaled : f32 to i32", [8, 4], [1e-3, 0], None),
    ],
    ids=["other reference", "shared offset", "converted float"],
)
def test_one_wrong_integer_is_not_always_a_near_tie(last, x, small, reference):
    text = f"""func.func @main(%x: tensor<2xf16>, %small: tensor<2xf16>, %i: index, %j: index) -> i32 {{
      %sum = arith.addf %x, %small : tensor<2xf16>
      %a = tensor.extract %sum[%i] : tensor<2xf16>
      %b = tensor.extract %sum[%j] : tensor<2xf16>
      %greater = arith.cmpf ogt, %a, %b : f16
      %wide = arith.extf %a : f16 to f32
      %scale = arith.constant 1.0e6 : f32
      %scaled = arith.mulf %wide, %scale : f32
      {last}
      return %y : i32
    }}"""
    inputs = [np.float16(x), np.float16(small), np.int64(0), np.int64(1)]
    assert not castopt.diagnose(text, backend="mlir-runner", inputs=inputs, reference=reference).ok


@pytest.mark.long
def test_a_demotion_is_held_to_its_budget_though_its_error_did_not_grow():
    text = """func.func @main(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
      %zero = arith.constant dense<0.0> : T
      %y = linalg.matmul ins(%x, %x : T, T) outs(%zero : T) -> T
      return %y : T
    }""".replace("T", "tensor<8x8xf32>")
    x = np.linspace(1, 2, 64, dtype=np.float32).reshape(8, 8)
    found = castopt.compare(text, "demote-floats", backend="mlir-runner", inputs=x, reference=x @ x * 1.1)
    assert [fault.message for fault in found.faults] == ["the error reaches 9.1e-2, past the budget"]


@pytest.mark.long
def test_a_scaled_mask_may_overflow_but_not_into_the_outputs():
    ops = *masked("-65504.0"), "%t = arith.constant dense<0.75>"
    assert diagnose(*ops, "%scaled = arith.divf %masked, %t", "%y = math.exp %scaled", inputs=X / 16).ok
    (finding,) = diagnose(*ops, "%y = arith.divf %masked, %t").findings
    assert (finding.kind, finding.op) == ("overflow", "arith.divf")


@pytest.mark.long
def test_an_overflow_of_the_size_of_a_mask_is_no_mask():
    ops = *masked("-65504.0"), "%square = arith.mulf %x, %x", "%a = math.atan %square", "%y = arith.addf %a, %masked"
    assert diagnose(*ops, inputs=np.full(64, 362, np.float16)).overflows == 1


@pytest.mark.long
@pytest.mark.parametrize(("numerator", "is_healthy"), [("%x", True), ("%exp", False)])
def test_an_exponential_may_overflow_only_in_a_divisor(numerator, is_healthy):
    ops = "%one = arith.constant dense<1.0>", "%n = arith.negf %x", "%exp = math.exp %n", "%sum = arith.addf %one, %exp"
    assert diagnose(*ops, f"%y = arith.divf {numerator}, %sum").ok is is_healthy


@pytest.mark.long
def test_an_overflow_in_the_branch_that_is_not_chosen_is_repaired():
    ops = "%one = arith.constant dense<1.0>", "%exp = math.exp %x", "%less = arith.subf %exp, %one"
    elu = function(*POSITIVE, *ops, "%y = arith.select %positive, %x, %less")
    found = castopt.repair(elu, backend="mlir-runner", inputs=X)
    assert (found.ok, found.is_healthy) == (True, False)
    assert castopt.diagnose(found.text, backend="mlir-runner", inputs=X).ok


def test_integers_that_differ_are_reported_within_the_budget_too():
    text = "func.func @main(%x: tensor<50xi32>) -> tensor<50xi32> { return %x : tensor<50xi32> }"
    indices = np.arange(50, dtype=np.int32)
    found = castopt.diagnose(text, backend="mlir-runner", inputs=indices, reference=np.maximum(indices, 1))
    assert found.ok
    assert "2.0% of an integer output differs" in str(found)
    assert "the error is 0" not in str(found)
