"""The parts of a comparison that need no back end."""

import re

import ml_dtypes
import numpy as np
import pytest

import castopt
from castopt import CompareError
from castopt.analysis.flow.symbols import Symbols
from castopt.comparison.backends import BackendError
from castopt.comparison.blame import recurs
from castopt.comparison.input_files import given_inputs, given_reference, given_samples
from castopt.comparison.inputs import index_limit, seeded_inputs
from castopt.comparison.measures import measure
from castopt.comparison.program import functions_of, parse_text, read_program
from castopt.comparison.reference import Widening, widened
from castopt.comparison.results.comparison import Fault
from castopt.comparison.runner import Runner
from castopt.comparison.verdict import _is_sharded
from castopt.dialects import Dialects
from tests.support import mlir


def identity(*types, name="@f"):
    values = [f"%a{index}" for index in range(len(types))]
    parameters, results = ", ".join(map(": ".join, zip(values, types))), ", ".join(types)
    return f"func.func {name}({parameters}) -> ({results}) {{\n return {', '.join(values)} : {results}\n}}\n"


@pytest.mark.parametrize(
    ("names", "wanted", "entry"),
    [("@f @main", None, "main"), ("private~@f @g", None, "g"), ('@"a~b" @main', "@a b", "a b")],
)
def test_the_entry(names, wanted, entry):
    text = "".join(identity("f32", name=name.replace("~", " ")) for name in names.split())
    assert read_program(text, wanted).entry == entry


@pytest.mark.parametrize(
    ("text", "wanted", "message"),
    [
        (identity("f32") + identity("f32", name="@g"), None, "--entry: f, g"),
        (identity("f32", name="@forward"), "foward", "did you mean 'forward'"),
        ("func.func private @f()", None, "no public function"),
        (identity("f32", "!loom.thread"), None, "argument 1 of @f is !loom.thread"),
    ],
)
def test_an_entry_that_cannot_be_run(text, wanted, message):
    with pytest.raises(CompareError, match=message):
        read_program(text, wanted)


def test_seeded_inputs_suit_their_types_and_repeat():
    program = read_program(identity("tensor<?x3xbf16>", "tensor<99xi8>", "tensor<99xui32>", "i1", "tensor<2xf8E5M2>"))
    inputs = seeded_inputs(program, 1, {2: 5})
    kinds = [(array.dtype.name, array.shape) for array in inputs]
    assert kinds == [("bfloat16", (8, 3)), ("int8", (99,)), ("uint32", (99,)), ("bool", ()), ("float8_e5m2", (2,))]
    assert inputs[1].min() < -100
    assert set(inputs[2]) == {0, 1, 2, 3, 4}
    assert inputs[0].tobytes() == seeded_inputs(program, 1)[0].tobytes() != seeded_inputs(program, 2)[0].tobytes()


def test_an_index_stays_within_its_table_and_data_is_free():
    text = """
    func.func @f(%table: tensor<7x3xf32>, %row: i32, %column: index, %data: i32, %passed: i32, %sent: i32)
        -> (f32, i32) {
      %index = arith.index_cast %row : i32 to index
      %found = tensor.extract %table[%index, %column] : tensor<7x3xf32>
      %twice = arith.addi %data, %data : i32
      func.call @g(%passed) : (i32) -> ()
      func.call @known(%table, %sent) : (tensor<7x3xf32>, i32) -> ()
      return %found, %twice : f32, i32
    }
    func.func private @g(i32)
    func.func private @known(%table: tensor<7x3xf32>, %row: i32) {
      %found = "stablehlo.gather"(%table, %row) : (tensor<7x3xf32>, i32) -> tensor<3xf32>
      return
    }"""
    module = parse_text(text, "f", Dialects())
    arguments, symbols = functions_of(module)["f"].body.arguments, Symbols(module.ops())
    assert [index_limit(argument, symbols) for argument in arguments[1:]] == [7, 3, None, 100, 7]


TWO_ARGUMENTS = identity("tensor<?x2xbf16>", "tensor<3xi32>")
HALVES, WHOLES = np.full((4, 2), 0.5, ml_dtypes.bfloat16), np.arange(3, dtype=np.int32)


@pytest.mark.parametrize("arrays", [(HALVES, WHOLES), (np.asfortranarray(HALVES, ">f4"), WHOLES.astype(np.uint32))])
def test_inputs_come_from_files_in_order(tmp_path, arrays):
    np.savez(tmp_path / "both.npz", z=arrays[0], a=arrays[1])
    np.save(tmp_path / "first.npy", arrays[0])
    for given in ([tmp_path / "both.npz"], [tmp_path / "first.npy", arrays[1]]):
        found = given_inputs(read_program(TWO_ARGUMENTS), given)
        assert [(array.dtype, array.tobytes()) for array in found] == [(a.dtype, a.tobytes()) for a in (HALVES, WHOLES)]


def test_arrays_that_are_named_as_the_arguments_go_by_their_names(tmp_path):
    program = read_program(identity("i64", "i64"))
    np.savez(tmp_path / "named.npz", a1=1, a0=0)
    for given in ([tmp_path / "named.npz"], str(tmp_path / "named.npz"), {"a1": 1, "a0": 0}, {"z": 1, "a0": 0}):
        assert given_inputs(program, given) == [0, 1]


NAMED = """
#kernel = loc("params['dense']['kernel']")
func.func @f(%arg0: i64 loc("x"), %arg1: i64 loc(#kernel),
    %arg2: i64 {jax.arg_info = "\\CE\\B3"} loc("a.py":1:1)) -> i64 {
  return %arg0 : i64
}"""


@pytest.mark.parametrize("kernel", ["params['dense']['kernel']", "dense/kernel", "kernel", "arg1", "other"])
def test_names_in_locations_and_attributes_count(kernel):
    warnings = []
    assert given_inputs(read_program(NAMED), {"\u03b3": 2, kernel: 1, "x": 0}, warnings=warnings) == [0, 1, 2]
    assert warnings == []


def test_the_names_of_files_count_if_they_all_fit(tmp_path):
    for number, stem in enumerate(["x", "kernel", "arg2", "other"]):
        np.save(tmp_path / f"{stem}.npy", number)
    warnings, program = [], read_program(NAMED)
    files = [tmp_path / f"{stem}.npy" for stem in ("kernel", "x", "arg2", "other")]
    assert (given_inputs(program, files[:3], warnings=warnings), warnings) == ([0, 1, 2], [])
    assert given_inputs(program, [*files[:2], files[3]], warnings=warnings) == [1, 0, 3]
    assert "'kernel' is argument 0 (x)" in warnings[0]


PAIR = """
func.func @f(%arg0: i64 loc("x"), %arg1: i64 loc("w"))
    -> (i64 {jax.result_info = "result['a']"}, i64 {jax.result_info = "result['b']"}) {
  return %arg0, %arg1 : i64, i64
}"""


def test_saved_outputs_go_by_the_names_of_the_results_or_are_listed():
    warnings, program = [], read_program(PAIR)
    assert (given_reference(program, {"b": 1, "a": 0}, [], Dialects(), warnings)[1], warnings) == ([[0, 1]], [])
    assert given_reference(program, {"q": 1, "p": 0}, [], Dialects(), warnings)[1] == [[1, 0]]
    assert warnings[0].endswith("'q' is output 0 (result['a']), 'p' is output 1 (result['b'])")


@pytest.mark.long
@pytest.mark.needs("mlir-opt-22", "mlir-runner-22")
def test_a_reference_may_have_its_named_arguments_and_results_in_another_order():
    swapped = """
    func.func @f(%arg0: i64 loc("w"), %arg1: i64 loc("x"))
        -> (i64 {jax.result_info = "result['b']"}, i64 {jax.result_info = "result['a']"}) {
      return %arg0, %arg1 : i64, i64
    }"""
    options = {"backend": "mlir-runner", "inputs": {"x": 3, "w": 7}}
    assert castopt.diagnose(PAIR, reference=swapped, **options).ok
    assert not castopt.diagnose(PAIR, reference=swapped.replace("%arg0, %arg1 :", "%arg1, %arg0 :"), **options).ok


@pytest.mark.parametrize(("axes", "is_sharded"), [("", False), ('"x"=1', False), ('"x"=1, "y"=16', True)])
def test_a_mesh_of_one_device_shards_nothing(axes, is_sharded):
    (mesh,) = parse_text(f"sdy.mesh @mesh = <[{axes}]>", "<mesh>", Dialects()).ops()
    assert _is_sharded(mesh) is is_sharded


def test_arrays_that_could_be_swapped_are_listed():
    warnings = []
    assert given_inputs(read_program(NAMED), {"b": 1, "x": 0, "a.py": 2}, warnings=warnings) == [0, 1, 2]
    assert warnings[0].endswith("'b' is argument 1 (params['dense']['kernel']), 'a.py' is argument 2 (\u03b3)")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([HALVES], "takes 2 arguments, not 1: nothing is given for argument 1, tensor<3xi32>"),
        ([HALVES, WHOLES, WHOLES], "there is no argument 2"),
        ([HALVES, WHOLES[:2]], "argument 1 of @f is tensor<3xi32>, but the input holds int32 of shape [2]"),
        ([HALVES.astype(np.float16), WHOLES], "argument 0 of @f is tensor<?x2xbf16>, but the input holds float16"),
        (["absent.npy"], "absent.npy: No such file"),
        ([__file__], "is not a whole .npy or .npz file"),
    ],
)
def test_inputs_that_do_not_fit_are_named(given, message):
    with pytest.raises(CompareError) as caught:
        given_inputs(read_program(TWO_ARGUMENTS), given)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("element", "array", "message"),
    [
        ("i4", np.array([8], np.int8), "does not fit that"),
        ("i4", np.array([1], ml_dtypes.float8_e4m3fn), "does not fit that"),
        ("f8E4M3FN", np.array([500], np.float32), "does not fit that"),
        ("f8E4M3FN", np.array([1], ml_dtypes.float8_e5m2), "holds float8_e5m2"),
        ("f8E5M2", np.array([1], ml_dtypes.float8_e4m3fn), "holds 1-byte elements of a type that NumPy lacks"),
    ],
)
def test_saved_data_must_fit_a_type_that_numpy_lacks(tmp_path, element, array, message):
    np.save(tmp_path / "x.npy", array)
    with pytest.raises(CompareError, match=message):
        given_inputs(read_program(identity(f"tensor<1x{element}>")), tmp_path / "x.npy")


@pytest.mark.parametrize(
    ("element", "dtype"), [("f8E5M2", ml_dtypes.float8_e5m2), ("i4", ml_dtypes.int4), ("i4", np.int8)]
)
def test_saved_data_that_fits_is_read(tmp_path, element, dtype):
    np.savez(tmp_path / "x.npz", np.array([-8, 3]).astype(dtype))
    (found,) = given_inputs(read_program(identity(f"tensor<2x{element}>")), tmp_path / "x.npz")
    assert found.astype(int).tolist() == [-8, 3]


def test_what_is_given_beside_a_folder_is_part_of_each_sample(tmp_path):
    program = read_program(identity("i64", "i64"))
    with pytest.raises(CompareError, match=r"there is no \.npz file in"):
        given_samples(program, tmp_path)
    for name, value in (("b", 2), ("a", 1)):
        np.savez(tmp_path / name, value)
    assert list(given_samples(program, [7, tmp_path]).values()) == [[7, 1], [7, 2]]
    with pytest.raises(CompareError, match="only one of the inputs may be a folder"):
        given_samples(program, [tmp_path, tmp_path])


NARROW = """
!halves = tensor<2xf16>
memref.global "private" constant @table : memref<2xbf16> = dense<"0x803F00C0">
func.func @f16(%x_f16: f32) -> (f64, !halves, tensor<2xf16>) attributes {note = "1.0 : f16"} {
  %tenth = arith.constant 0.1 : f16
  %list = arith.constant dense<[0xFC00, 0x3C00]> : !halves
  %weights = arith.constant dense_resource<w> : tensor<2xf16>
  %half = arith.truncf %x_f16 toward_zero {a = 1 : i32} : f32 to f16
  %wide = "arith.extf"(%half) : (f16) -> f32
  %double = arith.extf %tenth : f16 to f64
  return %double, %list, %weights : f64, !halves, tensor<2xf16>
}
{-# dialect_resources: { builtin: { w: "0x02000000003C00C0" } } #-}
"""


@pytest.mark.needs("mlir-opt-22")
def test_the_reference_is_valid_and_its_constants_keep_their_values():
    wide = mlir.verify(widened(NARROW, Widening()))
    assert wide.count("f16") == 2  # the function's name, and the string
    for constant in ("0.0999755859 : f32", "[0xFF800000, 1.000000e+00]", "[1.000000e+00, -2.000000e+00]"):
        assert constant in wide
    assert '"0x040000000000803F000000C0"' in wide
    assert "f32 to f64" in wide


def test_the_reference_gives_torch_ops_the_number_of_the_wide_type():
    text = """func.func @f(%x: !torch.vtensor<[5],f16>) -> !torch.vtensor<[],f16> {
      %none = torch.constant.none
      %five = torch.constant.int 5
      %scaled = torch.aten.mul.Scalar %x, %five : !torch.vtensor<[5],f16>, !torch.int -> !torch.vtensor<[5],f16>
      %sum = torch.aten.sum %scaled, %five : !torch.vtensor<[5],f16>, !torch.int -> !torch.vtensor<[],f16>
      %mean = torch.aten.mean %sum, %none : !torch.vtensor<[],f16>, !torch.none -> !torch.vtensor<[],f16>
      return %mean : !torch.vtensor<[],f16>
    }"""
    wide = read_program(widened(text, Widening())).text
    assert re.search(r"(%\w+) = torch.constant.int 6\n.*%sum = torch.aten.sum %scaled, \1 :", wide, re.S)
    assert "mul.Scalar %x, %five" in wide
    assert "mean %sum, %none" in wide


@pytest.mark.needs("mlir-opt-22")
def test_the_reference_widens_unknown_ops_and_keeps_bits_narrow():
    text = """func.func @f(%x: f32, %bits: i16) -> (i16, f16) {
      %half = arith.truncf %x : f32 to f16
      %low = arith.bitcast %half : f16 to i16
      %made = arith.bitcast %bits : i16 to f16
      %y = "npu.scale"(%made) {by = 0x3C00 : f16} : (f16) -> f16
      return %low, %y : i16, f16
    }"""
    wide = mlir.verify(widened(text, Widening()))
    assert re.search(r"(%\w+) = arith.truncf %arg0 : f32 to f16\n.*arith.bitcast \1 : f16 to i16", wide)
    assert re.search(r"(%\w+) = arith.extf .*\n.*\"npu.scale\"\(\1\) {by = 1.0+e\+00 : f32} : \(f32\) -> f32", wide)


def faults(before, after, reference, tolerance=0.1, element="f32", repeats=64):
    """Each of the first three is a list of outputs. `element` has one type for all, or one for each."""
    elements = element.split() if " " in element else [element] * len(before)
    program = read_program(identity(*(f"tensor<?x{name}>" for name in elements)))._replace(arguments=[])
    arrays = [
        outputs and [[np.array(values * repeats, type_.dtype) for values, type_ in zip(outputs, program.results)]]
        for outputs in (before, after, reference)
    ]
    return [(fault.kind, fault.output) for fault in measure(program, *arrays, tolerance).faults]


def test_the_error_may_grow_by_the_tolerance_and_no_more():
    assert faults([[1.01]], [[0.9895]], [[1]]) == []
    assert faults([[1.01]], [[1.012]], [[1]]) == [("error", "result 0")]
    assert faults([[1.01]], [[1.012]], [[1]], tolerance=0.3) == []


def test_a_large_output_does_not_hide_a_small_one_and_small_growth_adds_up():
    assert faults([[1010], [1]], [[1010], [1.5]], [[1000], [1]]) == [("error", "result 1")]
    assert faults([[1.01], [1.01]], [[1.015], [1.015]], [[1], [1]]) == [("error", None)]


def test_an_integer_that_was_right_must_stay_right():
    assert faults([[10**9]], [[10**9 + 1]], [[10**9]], element="i32") == [("error", "result 0")]


def test_growth_in_few_elements_may_be_chance_unless_it_is_large():
    assert faults([[1.01]], [[1.015]], [[1]], repeats=1) == []
    assert faults([[1.01]], [[1.03]], [[1]], repeats=1) == [("error", "result 0")]
    assert faults([[9, 5, 5]], [[5, 20, 5]], [[5, 5, 5]], element="i32", repeats=2) == []
    assert faults([[9, 5, 5]], [[5, 20, 5]], [[5, 5, 5]], element="i32") == [("error", "result 0")]


def test_a_large_integer_does_not_hide_the_floats():
    key = [10**9]
    found = faults([[1.01], [1.01], key], [[1.015], [1.015], key], [[1], [1], key], element="f32 f32 i32")
    assert found == [("error", None)]


def faults_in_samples(growths, arguments="tensor<?xi32>", only_gross=False):
    """In each sample, the error of all elements grows by one factor."""
    text = f"func.func @f(%x: {arguments}, %y: tensor<?xf32>) -> tensor<?xf32> {{ return %y : tensor<?xf32> }}"
    before, after, right = (
        [[np.full(500, 1 + error * growth**power)] for growth in growths]
        for error, power in ((0.01, 0), (0.01, 1), (0, 0))
    )
    found = measure(read_program(text), before, after, right, 0.1, only_gross)
    return len(found.faults), len(found.inconclusive)


def test_one_sample_of_integers_settles_only_a_large_growth():
    assert faults_in_samples([2.1]) == (0, 1)
    assert faults_in_samples([5]) == (1, 0)
    assert faults_in_samples([2.1], "tensor<?xf32>") == (1, 0)


def test_growth_must_be_steady_over_the_samples():
    assert faults_in_samples([0.6, 2.0, 0.9, 1.4]) == (0, 1)
    assert faults_in_samples([1.3, 1.4, 1.3, 1.35]) == (1, 0)


def test_on_extreme_inputs_only_gross_harm_counts():
    assert faults_in_samples([5] * 4, only_gross=True) == (0, 0)
    assert faults_in_samples([20] * 4, only_gross=True) == (1, 0)
    program, right = read_program(identity("tensor<?xf32>")), [[np.ones(3)]]
    for before, count in (([1, 1, 1], 1), ([np.inf, 1, 1], 0)):
        found = measure(program, [[np.array(before, float)]], [[np.array([1, np.inf, 1])]], right, 0.1, only_gross=True)
        assert len(found.faults) == count


def test_an_element_that_is_cured_of_a_nan_was_wholly_wrong():
    assert faults([[np.nan, 1.01]], [[1, 1.03]], [[1, 1]]) == []


def test_without_a_reference_the_change_is_judged():
    assert faults([[1]], [[1.02]], None) == []
    assert faults([[1]], [[1.04]], None) == [("error", "result 0")]


def test_only_a_new_nan_or_infinity_is_a_fault():
    assert faults([[np.nan, np.inf, 1]], [[np.nan, 7e4, 1]], [[np.nan, 7e4, 1]]) == []
    assert faults([[1, 1]], [[np.nan, np.inf]], [[1, 1]]) == [("not-finite", "result 0")] * 2


def test_an_exact_pass_keeps_the_sign_of_zero_and_the_shape():
    assert faults([[0.0, np.nan]], [[0.0, -np.nan]], None, tolerance=None) == []
    assert faults([[0.0]], [[-0.0]], None, tolerance=None) == [("bits", "result 0")]
    assert faults([[1]], [[1, 1]], None, tolerance=None) == [("shape", "result 0")]


def test_bisection_follows_the_worst_fault_and_not_a_slight_one():
    worst, slight = Fault("error", "", "result 0", 60), Fault("error", "", "result 1", 0.001)
    assert recurs([slight, worst], [worst._replace(growth=30)])
    assert not recurs([slight, worst], [slight, worst._replace(growth=0.001)])
    assert not recurs([Fault("fails", ""), worst], [worst])


def test_a_child_that_dies_is_a_message_and_is_started_again():
    class Fatal:
        save = None

        def __reduce__(self):
            return exec, ("import os; os.kill(os.getpid(), 9)",)

    with Runner("absent") as runner:
        with pytest.raises(BackendError, match=r"absent crashed \(Killed"):
            runner.run(Fatal(), [[]])
        with pytest.raises(BackendError, match="No module named"):
            runner.run(read_program(identity("f32")), [[]])
