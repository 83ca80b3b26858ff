"""Comparing models as they are deployed: weights in files, compiler flags, real samples, and what cannot be seen."""

import json

import numpy as np
import pytest

import castopt

needs_runner = pytest.mark.needs("mlir-opt-22", "mlir-runner-22")
needs_iree = pytest.mark.needs("iree")

LOSSY = "remove-redundant-casts"
WEIGHTED = """
util.global private @w = #stream.parameter.named<"model"::"w"> : tensor<64xf16>
func.func @main(%x: tensor<64xf16>) -> tensor<64xf16> {
  %w = util.global.load @w : tensor<64xf16>
  %y = arith.mulf %x, %w : tensor<64xf16>
  return %y : tensor<64xf16>
}"""


def safetensors(path, name, array):
    header = json.dumps({name: {"dtype": "F16", "shape": array.shape, "data_offsets": [0, array.nbytes]}}).ljust(120)
    path.write_bytes(len(header).to_bytes(8, "little") + header.encode() + array.tobytes())
    return f"model={path}"


@pytest.mark.long
@needs_iree
def test_narrow_weights_in_a_file_are_widened_for_the_reference(tmp_path):
    third = np.full(64, 1 / 3, np.float16)
    found = castopt.compare(WEIGHTED, inputs=third, parameters=safetensors(tmp_path / "w.safetensors", "w", third))
    exact = float(third[0]) ** 2
    assert found.error_before == pytest.approx(abs(float(third[0] * third[0]) - exact) / exact)


@pytest.mark.long
@needs_iree
@pytest.mark.parametrize(
    ("name", "size", "message"),
    [("other", 64, "no file of --parameters has the weight 'w'"), ("w", 128, "256 bytes, and not 64 elements of f16")],
)
def test_weights_that_do_not_fit_are_named(tmp_path, name, size, message):
    with pytest.raises(castopt.CompareError, match=message):
        castopt.compare(WEIGHTED, parameters=safetensors(tmp_path / "w.safetensors", name, np.ones(size, np.float16)))


@pytest.mark.parametrize(
    ("parameters", "message"), [((), "give that with --parameters=model=FILE"), ("model=absent", "no such file")]
)
def test_missing_weights_are_asked_for(parameters, message):
    with pytest.raises(castopt.CompareError, match=message):
        castopt.compare(WEIGHTED, parameters=parameters)


@pytest.mark.long
@needs_iree
def test_iree_takes_weights_and_flags_as_its_own_tools_do(tmp_path):
    """The first of two files wins, a name may be escaped, and CPU features need no CPU."""
    ones = np.ones(64, np.float16)
    files = [
        safetensors(tmp_path / f"{name}.safetensors", "w", ones * value) for name, value in (("a", 1), ("b", np.nan))
    ]
    text, flag = WEIGHTED.replace('::"w"', r'::"\77"'), "--iree-llvmcpu-target-cpu-features=-avx512f"
    assert castopt.compare(text, inputs=ones, parameters=files, compile_flags=flag).error_before == 0


@pytest.mark.long
@pytest.mark.needs("xla")
def test_xla_gets_flags_with_a_star_or_a_space(tmp_path):
    flags = ["--xla_dump_hlo_pass_re=.*", f"--xla_dump_to={tmp_path / 'a b'}"]
    castopt.compare(COPY, backend="xla", compile_flags=flags)
    assert any((tmp_path / "a b").iterdir())


COPY = "func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> { return %x : tensor<2xf32> }"


@pytest.mark.long
@pytest.mark.parametrize(
    ("backend", "flag"),
    [
        pytest.param("iree", "--iree-nonsense", marks=needs_iree),
        pytest.param("xla", "--xla_nonsense", marks=pytest.mark.needs("xla")),
        pytest.param("mlir-runner", "--nonsense", marks=needs_runner),
    ],
)
def test_flags_reach_the_back_end(backend, flag):
    with pytest.raises(castopt.CompareError, match=flag):
        castopt.compare(COPY, backend=backend, compile_flags=flag)


WRAPS = """
func.func @main(%x: tensor<?xi32>, %gain: tensor<?xf32>) -> tensor<?xf32> {
  %byte = arith.trunci %x : tensor<?xi32> to tensor<?xi8>
  %wrapped = arith.extsi %byte : tensor<?xi8> to tensor<?xi32>
  %real = arith.sitofp %wrapped : tensor<?xi32> to tensor<?xf32>
  %y = arith.mulf %real, %gain : tensor<?xf32>
  return %y : tensor<?xf32>
}"""


@pytest.mark.long
@needs_runner
def test_a_large_sample_does_not_hide_the_harm_to_a_small_one(tmp_path):
    np.savez(tmp_path / "large", np.full(3, 100, np.int32), np.full(3, 1e9, np.float32))
    np.savez(tmp_path / "small", np.full(5, 200, np.int32), np.ones(5, np.float32))
    found = castopt.compare(WRAPS, LOSSY + "{integers=true}", backend="mlir-runner", inputs=tmp_path)
    assert (found.inputs, found.outputs[0].elements) == ("2 given samples", 8)
    assert found.faults[-1].message.startswith(f"on {tmp_path / 'small.npz'}, ")
    assert "so few samples of integers settle little" in found.warnings[0]


@needs_runner
def test_seeded_inputs_are_also_large():
    """Doubling an f16 rounds only if it overflows."""
    text = """
    func.func @f(%x: tensor<64xf16>) -> tensor<64xf32> {
      %wide = arith.extf %x : tensor<64xf16> to tensor<64xf32>
      %twice = arith.addf %wide, %wide : tensor<64xf32>
      %half = arith.truncf %twice : tensor<64xf32> to tensor<64xf16>
      %again = arith.extf %half : tensor<64xf16> to tensor<64xf32>
      %bounded = math.atan %again : tensor<64xf32>
      return %bounded : tensor<64xf32>
    }"""
    found = castopt.compare(text, LOSSY, backend="mlir-runner")
    assert (found.ok, found.inputs) == (True, "seed 0, large floats")
    assert "every bit is the same" not in str(found)


@needs_runner
def test_a_data_layout_and_the_names_of_libc_do_not_stand_in_the_way():
    text = """
    module attributes {dlti.dl_spec = #dlti.dl_spec<index = 64 : i32>, mhlo.num_partitions = 2 : i32} {
      llvm.func @clock() -> i64
      func.func @read(%x: f32) -> f32 {
        %codes = quant.qcast %x : f32 to !quant.uniform<i8:f32, 0.5>
        %real = quant.dcast %codes : !quant.uniform<i8:f32, 0.5> to f32
        return %real : f32
      }
    }"""
    sharded, quantised = castopt.compare(text, backend="mlir-runner").warnings
    assert "was run on one device" in sharded
    assert "that quantisation does not show" in quantised
    with pytest.raises(castopt.CompareError, match="gives index 32 bits"):
        castopt.compare(text.replace("64 : i32", "32 : i32"), backend="mlir-runner")
