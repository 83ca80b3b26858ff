"""Huge and deep input, in 2 GB. The time limit only catches a hang; speed is measured in benchmarks."""

import resource

import pytest

from tests.support.command import castopt


def capped(text, *flags, status=0):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    return castopt("--remove-redundant-casts", *flags, text=text, status=status, preexec_fn=cap, timeout=120)


def nested(opening, core, closing, depth):
    return opening * depth + core + closing * depth


def aliases(count, body):
    return "!t0 = f32\n" + "".join(f"!t{n + 1} = {body.format(f'!t{n}')}\n" for n in range(count))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (nested("a.b {\n", "a.c\n", "}\n", 200_000), "1001:5: error: regions are nested more than 1000 deep"),
        (nested('"a.b"() ({', "a.c %x", "}) : () -> ()", 200_000), "regions are nested more than 1000 deep"),
        (f"a.b {nested('[', '1', ']', 200_000)}", "nested more than 100 deep"),
        (f"func.func @f(%x: {nested('tuple<', 'f32', '>', 200_000)})", "nested more than 100 deep"),
        (aliases(5000, "tuple<{}>") + "func.func @f(%x: !t5000)", "nested more than 100 deep"),
        ("!a = tensor<2x!a>\nfunc.func @f(%x: !a)", "nested more than 100 deep"),
        (f'a.b "{"x" * 15_000_000}', "1:5: error: this string is never closed"),
        (f'a.b "0x{"0" * 15_000_000}', "1:5: error: this string is never closed"),
        ('%x:1000000000 = "a.b"() : () -> f32', "an op has at most"),
        (f"func.func @f(%x: tensor<{'9' * 5000}xf32>)", "does not fit in 64 bits"),
    ],
    ids=range(10),
)
def test_input_past_a_limit_is_refused(text, message):
    assert message in capped(text, status=1).stderr


def test_input_at_the_limits_is_optimised():
    type_ = nested("tuple<", "f32", ">", 95)
    core = "%a = arith.extsi %x : i8 to i32\n%b = arith.trunci %a : i32 to i8\na.b %b\n"
    body = nested("scf.if %p {\n", core, "}\n", 999)
    text = aliases(45, "tuple<{0}, {0}>") + f"func.func @f(%x: i8, %p: i1, %t: {type_}, %u: !t45) {{\n{body}return\n}}"
    assert "a.b %x" in capped(text).stdout


@pytest.mark.long
@pytest.mark.parametrize("op", ["a.b {}", '"a.b"({}) : ({}) -> ()'])
def test_an_op_with_200000_operands(op):
    casts = "%x = a.x\n%a = arith.extsi %x : i8 to i32\n%b = arith.trunci %a : i32 to i8\n"
    output = capped(casts + op.format(", ".join(["%b"] * 200_000), ", ".join(["i8"] * 200_000))).stdout
    assert output.count("%x") == 200_001


def test_a_splat_of_ten_billion_elements():
    wide, narrow = "tensor<100000x100000xf32>", "tensor<100000x100000xf16>"
    text = f"%c = arith.constant dense<1.5> : {wide}\n%n = arith.truncf %c : {wide} to {narrow}\na.b %n"
    assert capped(text).stdout == f"%c = arith.constant dense<1.500000e+00> : {narrow}\na.b %c\n"


def scaled_roundings(ending):
    step = "%n{0} = arith.truncf %x{0} : f32 to f16\n%w{0} = arith.extf %n{0} : f16 to f32\n"
    step += "%x{1} = arith.mulf %w{0}, %x : f32\n"
    body = "".join(step.format(n, n + 1) for n in range(300))
    return f"func.func @f(%x: f32, %x0: f32) -> f32 {{\n{body}{ending} : f32\n}}"


def test_a_rounding_with_too_many_versions_to_follow_stays():
    result = capped(scaled_roundings("%d = arith.subf %x300, %x0 : f32\nreturn %d"), "--explain")
    assert "kept arith.extf f16 to f32: the value leads too far" in result.stderr
    assert "arith.extf" in result.stdout


def test_a_long_chain_that_leads_to_no_difference_needs_no_search():
    assert "arith.extf" not in capped(scaled_roundings("return %x300")).stdout
