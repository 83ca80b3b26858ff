"""Converted constants, against the proof's own model of each cast."""

import random

import numpy as np
import pytest

import castopt
from castopt.semantics import arrays, packed, scalars
from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.formats import FLOATS, format_named, storage_bytes
from castopt.syntax.numbers import print_number, read_number
from tests.proof import exhaustive
from tests.proof.chains import Step
from tests.proof.meaning import has_table, ladder, values_by_bits
from tests.support import mlir

SMALL_FLOATS = [name for name in FLOATS if has_table(name) and name != "f8E8M0FNU"]


def near_ties(target, generator):
    """Doubles at, and one bit either side of, the midpoints between a format's values."""
    rungs = ladder(target).rungs[:-1]
    middles = generator.choice((rungs[:-1] + rungs[1:]) / 2, 60)
    values = np.concatenate([middles, np.nextafter(middles, 0), np.nextafter(middles, np.inf), [0.0]])
    return np.concatenate([values, -values])


@pytest.mark.parametrize("target", SMALL_FLOATS)
@pytest.mark.parametrize("rounding", ["", "upward"])
def test_f64_is_rounded_once(target, rounding):
    values = near_ties(target, np.random.default_rng(0))
    expected, _ = exhaustive.evaluate([Step("arith.truncf", "f64", target, rounding)], values)
    conversion = Conversion(Kind.ROUND, FLOATS["f64"], FLOATS[target], rounding=rounding)
    bits = [scalars.convert(int(word), conversion) for word in values.view(np.uint64)]
    assert values_by_bits(target)[bits].tobytes() == expected.tobytes()
    assert packed.convert(values.tobytes() * 100, conversion) == packed.pack(bits, FLOATS[target]) * 100


@pytest.mark.parametrize("source", ["i32", "i64"])
def test_a_wide_integer_is_rounded_once(source):
    conversion = Conversion(Kind.ROUND, format_named(source), FLOATS["bf16"])
    converted = packed.convert(packed.pack([33685505] * 1000, conversion.source), conversion)[:2]
    assert values_by_bits("bf16")[int.from_bytes(converted, "little")] == 33816576


@pytest.mark.parametrize(
    ("kind", "source", "target"),
    [
        *((Kind.ROUND, "f32", target) for target in ("bf16", "f16", "f8E5M2", "f8E4M3FN", "f8E4M3FNUZ", "f4E2M1FN")),
        *((kind, "f16", target) for kind in (Kind.TRUNCATE, Kind.SATURATE) for target in ("i8", "i16")),
        (Kind.WRAP, "i32", "i8"),
        (Kind.WRAP, "i64", "i4"),
        (Kind.OPEN, "i16", "i8"),
        (Kind.ROUND, "i16", "f16"),
        (Kind.ROUND, "bf16", "f32"),
    ],
)
def test_arrays_and_scalars_agree_on_any_bits(kind, source, target):
    conversion, generator = Conversion(kind, format_named(source), format_named(target)), random.Random(0)
    sizes = [storage_bytes(end) for end in (conversion.source, conversion.target)]
    for _ in range(400):
        bits = generator.getrandbits(conversion.source.width)
        if source in FLOATS and scalars.decode(bits, conversion.source).special == "nan":
            continue
        expected = scalars.convert(bits, conversion)
        for convert in (packed.convert, *[arrays.convert] * arrays.converts(conversion)):
            converted = convert(bits.to_bytes(sizes[0], "little"), conversion)
            assert converted == (None if expected is None else expected.to_bytes(sizes[1], "little")), hex(bits)


def test_a_large_resource_is_converted_in_place():
    values = np.random.default_rng(0).normal(size=600_000).astype(np.float32)
    text = f"""func.func @f() -> tensor<600000xf16> {{
      %w = arith.constant dense_resource<w> : tensor<600000xf32>
      %n = arith.truncf %w : tensor<600000xf32> to tensor<600000xf16>
      return %n : tensor<600000xf16>
    }}
    {{-# dialect_resources: {{builtin: {{w: "0x04000000{values.tobytes().hex()}"}}}} #-}}"""
    output = castopt.optimize(text, "fold-constant-casts")
    assert "f32" not in output
    assert f'w: "0x04000000{values.astype(np.float16).tobytes().hex().upper()}"' in output


@pytest.mark.parametrize("name", list(FLOATS))
def test_a_printed_float_reads_back_to_its_bits(name):
    generator, number = random.Random(0), FLOATS[name]
    for _ in range(200):
        bits = scalars.encode(scalars.decode(generator.getrandbits(number.width), number), number)
        assert bits is None or read_number(print_number(bits, number), number) == bits


@pytest.mark.long
@pytest.mark.needs("mlir-opt-22")
@pytest.mark.parametrize("name", ["f8E4M3FN", "f16", "bf16", "f32", "f64", "f80", "f128"])
def test_mlir_reads_a_printed_float_as_the_same_bits(name):
    generator, number = random.Random(0), FLOATS[name]
    patterns = [scalars.encode(scalars.decode(generator.getrandbits(number.width), number), number) for _ in range(200)]
    ours, in_hex = (
        mlir.verify("".join(f"%c{at} = arith.constant {spell(bits)} : {name}\n" for at, bits in enumerate(patterns)))
        for spell in (lambda bits: print_number(bits, number), hex)
    )
    assert ours == in_hex


@pytest.mark.parametrize("bits", [0x7F800001, 0x7FFFFFFF, 0xFFFFFFFF, 0xFF800000, 0x7F7FFFFF])
def test_nans_and_infinities_among_weights_stay_what_they_are(bits):
    conversion = Conversion(Kind.ROUND, FLOATS["f32"], FLOATS["bf16"])
    expected = scalars.convert(bits, conversion).to_bytes(2, "little")
    assert arrays.convert(bits.to_bytes(4, "little"), conversion) == expected
    assert packed.convert(bits.to_bytes(4, "little"), conversion) == expected
