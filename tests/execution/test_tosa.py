"""TOSA programs that `--tosa-validate` accepts are still accepted after a pass."""

import itertools
import random

import pytest

import castopt
from tests.support import mlir

pytestmark = pytest.mark.needs("mlir-opt-22")

VALIDATE = [
    "--tosa-attach-target=profiles=pro_int,pro_fp extensions=bf16,fp8e4m3,fp8e5m2,int16",
    "--tosa-validate=strict-op-spec-alignment",
]
FLOATS, INTEGERS = ("f8E4M3FN", "f8E5M2", "f16", "bf16", "f32"), ("i1", "i8", "i16", "i32")
PASSES = ["canonicalize{narrow-ops=true}", "remove-redundant-casts{min-bits=8 integers=true widen-ops=true}"]

# From %x to %y, both of type T, whose element type is E.
UNARY = ("abs", "identity", "exp", "floor", "sigmoid", "reciprocal", "bitwise_not", "logical_not")
BINARY = ("add", "sub", "maximum", "minimum", "bitwise_and", "logical_or", "logical_left_shift", "intdiv")
SHAPE = "tosa.const_shape {{values = dense<{}> : tensor<{rank}xindex>}} : () -> !tosa.shape<{rank}>"
ONES, ZEROS = SHAPE.format(1, rank=3), SHAPE.format(0, rank=3)
ZERO = '"tosa.const"() <{values = dense<ZERO> : tensor<1xE>}> : () -> tensor<1xE>'
INDICES = '"tosa.const"() <{values = dense<0> : tensor<1x1xi32>}> : () -> tensor<1x1xi32>'
MASK = "tensor<1x1x1xi1>"
OPS = [
    *(f"%y = tosa.{name} %x : (T) -> T" for name in UNARY),
    *(f"%y = tosa.{name} %x, %x : (T, T) -> T" for name in BINARY),
    *(f"%y = tosa.{name} %x {{axis = 1 : i32}} : (T) -> T" for name in ("reverse", "reduce_max", "reduce_min")),
    "%y = tosa.reduce_sum %x {axis = 1 : i32} : (T) -> T",
    "%y = tosa.concat %x {axis = 1 : i32} : (T) -> T",
    "%y = tosa.transpose %x {perms = array<i32: 0, 2, 1>} : (T) -> T",
    "%y = tosa.clamp %x {min_val = ZERO : E, max_val = ZERO : E} : (T) -> T",
    f"%y = tosa.select %p, %x, %x : ({MASK}, T, T) -> T",
    *(
        f"%s = tosa.{name} %x, %x : (T, T) -> {MASK}\n%y = tosa.select %s, %x, %x : ({MASK}, T, T) -> T"
        for name in ("greater", "equal")
    ),
    *(f"%s = {ONES}\n%y = tosa.{name} %x, %s : (T, !tosa.shape<3>) -> T" for name in ("reshape", "tile")),
    f"%s = {ZEROS}\n%t = {ONES}\n%y = tosa.slice %x, %s, %t : (T, !tosa.shape<3>, !tosa.shape<3>) -> T",
    f"%s = {SHAPE.format(0, rank=6)}\n%t = {ZERO}\n%y = tosa.pad %x, %s, %t : (T, !tosa.shape<6>, tensor<1xE>) -> T",
    f"%s = {INDICES}\n%y = tosa.gather %x, %s : (T, tensor<1x1xi32>) -> T",
    f"%s = {INDICES}\n%y = tosa.scatter %x, %s, %x : (T, tensor<1x1xi32>, T) -> T",
    f"%s = {ZERO}\n%y = tosa.negate %x, %s, %s : (T, tensor<1xE>, tensor<1xE>) -> T",
    f"%s = {ZERO}\n%y = tosa.matmul %x, %x, %s, %s : (T, T, tensor<1xE>, tensor<1xE>) -> T",
]


def tensor(element):
    return f"tensor<1x1x1x{element}>"


def function(first, steps, last):
    """A cast before each op, and one at the end. A step is an op and its element type."""
    lines, source = [], first
    for number, (op, element) in enumerate([*steps, ("", last)]):
        lines.append(f"%x{number} = tosa.cast %y{number} : ({tensor(source)}) -> {tensor(element)}")
        for name, suffix in (("%x", number), ("%y", number + 1), ("%s", number), ("%t", number)):
            op = op.replace(name, f"{name}{suffix}")
        zero = "0.0" if element in FLOATS else "0"
        lines.append(op.replace("ZERO", zero).replace("E", element).replace("T", tensor(element)))
        source = element
    head = f"func.func @f(%y0: {tensor(first)}, %p: {MASK}) -> {tensor(last)} {{"
    return "\n".join([head, *lines, f"return %x{len(steps)} : {tensor(last)}", "}\n"])


def check(functions, passes):
    functions = list(itertools.compress(functions, mlir.accepted(functions, *VALIDATE)))
    outputs = [castopt.optimize(text, passes) for text in functions]
    verdicts = zip(functions, mlir.accepted(outputs, *VALIDATE), strict=True)
    assert [text for text, is_valid in verdicts if not is_valid] == []
    assert 0 < "".join(outputs).count("tosa.cast") < "".join(functions).count("tosa.cast")
    return functions


def test_every_op_between_a_cast_and_its_inverse(thorough):
    pairs = [pair for kind in (FLOATS, INTEGERS) for pair in itertools.permutations(kind, 2)]
    if not thorough:
        pairs = [(outer, inner) for outer, inner in pairs if inner in ("f16", "i32") or (outer, inner) == ("i8", "i1")]
    valid = check([function(outer, [(op, inner)], outer) for op in OPS for outer, inner in pairs], ",".join(PASSES))
    last_ops = [op.rpartition("%y = ")[2].split()[0] for op in OPS]
    assert [name for name in last_ops if f"{name} " not in "".join(valid)] == []


@pytest.mark.long
@pytest.mark.parametrize("passes", PASSES)
def test_random_chains_of_ops_and_casts(passes, seed):
    generator, functions = random.Random(seed), []
    for _ in range(400):  # about one in ten is valid
        kind = generator.choice((FLOATS, FLOATS[2:], INTEGERS, FLOATS + INTEGERS))
        steps = [(generator.choice(OPS), generator.choice(kind)) for _ in range(generator.choice((1, 2, 2)))]
        functions.append(function(generator.choice(kind), steps, generator.choice(kind)))
    check(functions, passes)
