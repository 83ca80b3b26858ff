"""Long lists of literals, against the same literals read one by one."""

import random

import numpy as np
import pytest

import castopt
from castopt.semantics import packed, scalars
from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.formats import FLOATS, format_named, storage_bytes
from castopt.syntax.constants import _read_literals
from castopt.syntax.numbers import read_number


def one_by_one(literals, number):
    return b"".join(read_number(text, number).to_bytes(storage_bytes(number), "little") for text in literals)


@pytest.mark.parametrize("name", ["f16", "bf16", "f32", "f64", "f8E4M3FN", "i8", "ui16", "i32", "i64"])
def test_a_list_has_the_bits_of_its_literals(name, seed):
    generator, number = random.Random(seed), format_named(name)
    if "f" in name:
        ties = [1 + (2 * n + 1) * 2.0**-bits for bits in (4, 8, 11, 24) for n in range(4)]
        values = [generator.uniform(-2, 2) * 2.0 ** generator.randint(-160, 6) for _ in range(300)]
        literals = [*map(repr, ties + [tie + 2.0**-40 for tie in ties] + values), "-0.0"]
    else:
        literals = [str(generator.randrange(-(1 << number.width - 1), 1 << number.width)) for _ in range(300)]
    for listed in (literals, [*literals, "0x7F"]):
        assert _read_literals(listed, number) == one_by_one(listed, number)


@pytest.mark.parametrize(
    ("name", "literal"), [("f32", "inf"), ("f32", "0x1FFFFFFFF"), ("f8E4M3FN", "900.0"), ("i8", "256")]
)
def test_a_list_with_a_number_of_another_type_is_not_read(name, literal):
    with pytest.raises(ValueError, match=name):
        _read_literals(["1"] * 200 + [literal], format_named(name))


def narrowed(literals, count=None, cast="truncf", source="f32", target="f16"):
    wide, narrow = (f"tensor<{count or len(literals)}x{element}>" for element in (source, target))
    constant = f"%c = arith.constant dense<[{', '.join(literals)}]> : {wide}"
    text = f"{constant}\n%n = arith.{cast} %c : {wide} to {narrow}\ntest.use %n\n"
    return castopt.optimize(text, "fold-constant-casts")


def test_a_long_list_is_converted_at_once():
    values = np.random.default_rng(0).normal(size=2000).astype(np.float32)
    output = narrowed([repr(float(value)) for value in values])
    assert f'dense<"0x{values.astype(np.float16).tobytes().hex().upper()}"> : tensor<2000xf16>' in output


def test_a_long_list_may_become_a_splat():
    assert "dense<1.000000e+00> : tensor<1000xf16>" in narrowed([f"1.0000{n:03}" for n in range(1000)])


def test_a_long_list_stays_if_it_is_malformed_or_has_no_defined_result():
    literals = [f"{n}.5" for n in range(9000)]
    assert "arith.truncf" in narrowed(literals, count=9001)
    assert "arith.fptosi" in narrowed(literals, cast="fptosi", target="i8")
    assert "arith.fptosi" not in narrowed(literals, cast="fptosi", target="i16")


@pytest.mark.parametrize(("source", "target"), [("f32", "f16"), ("f32", "bf16"), ("f64", "f16"), ("f64", "f32")])
def test_packed_floats_are_rounded_as_single_ones_are(source, target, seed):
    conversion, generator = Conversion(Kind.ROUND, FLOATS[source], FLOATS[target]), random.Random(seed)
    old, new = conversion.source, conversion.target
    for _ in range(1000):
        # A value of the target, moved by nothing, by about half a step, or by any amount.
        held = scalars.convert(generator.getrandbits(new.width), Conversion(Kind.ROUND, new, old))
        half = 1 << old.precision - new.precision - 1
        bits = held | generator.choice((0, half, half - 1, half + 1, generator.randrange(2 * half)))
        result = packed.convert(bits.to_bytes(old.width // 8, "little"), conversion)
        assert int.from_bytes(result, "little") == scalars.convert(bits, conversion)
