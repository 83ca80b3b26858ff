"""Checks the element types in op definitions against mlir-opt's verifier, or `--tosa-validate` for TOSA 1.0."""

import functools
import itertools
import re

import pytest

from castopt.dialects import Dialects
from castopt.dialects.conversions import CONVERSIONS, is_legal_tosa
from castopt.dialects.legality import is_listed
from castopt.ir.spec import Role
from castopt.ir.types import Scalar
from castopt.semantics.formats import format_of
from tests.support import mlir

pytestmark = pytest.mark.needs("mlir-opt-22")

TOSA_1_0 = (
    "--tosa-attach-target=profiles=pro_int,pro_fp extensions=bf16,fp8e4m3,fp8e5m2 specification_version=1.0",
    "--tosa-validate=strict-op-spec-alignment",
)
SIGNLESS = ["i1", "i4", "i8", "i16", "i32", "i48", "i64"]
FLOATS = ["f4E2M1FN", "f8E4M3FN", "f8E5M2", "f8E4M3FNUZ", "f8E8M0FNU", "f16", "bf16", "tf32", "f32", "f64", "f80"]
FEW = ["i1", "i4", "i32", "ui8", "index", "f8E5M2", "bf16", "f32", "f80"]
RETYPED = (Role.CONSTANT, Role.VIEW, Role.COMMUTING, Role.ARITHMETIC, Role.COMPARE, Role.EMPTY, Role.ALLOC)

# In a sample, OP is the op, E the element type, ZERO a zero of it, and T, M and V a tensor, buffer and vector of it.
VALUES = {
    "%e": "E",
    "%t": "T",
    "%m": "M",
    "%v": "V",
    "%i": "index",
    "%w": "i32",
    "%b": "i1",
    "%p": "!llvm.ptr",
    "%cube": "tensor<1x4x4xE>",
    "%mask": "tensor<4xi1>",
    "%at": "tensor<1x4xi32>",
    "%shape": "tensor<1xi32>",
    "%shapes": "memref<1xi32>",
    "%grid": "memref<2x2xE>",
}
ALIASES = {"T": "tensor<4xE>", "M": "memref<4xE>", "V": "vector<4xE>", "S": "!tosa.shape<1>", "Z": "tensor<1xE>"}
ZERO_POINT = '%z = "tosa.const"() <{values = dense<ZERO> : Z}> : () -> Z\n'


def shape(name, *sizes):
    count = len(sizes)
    values = f"dense<{list(sizes)}> : tensor<{count}xindex>"
    return f"%{name} = tosa.const_shape {{values = {values}}} : () -> !tosa.shape<{count}>\n"


# An op with no sample of its own has the first of its dialect's that mlir-opt accepts.
GENERAL = {
    "tosa": [
        "%r = OP %t : (T) -> T",
        "%r = OP %t, %t : (T, T) -> T",
        "%r = OP %t, %t : (T, T) -> tensor<4xi1>",
        "%r = OP %t {axis = 0 : i32} : (T) -> Z",
    ],
    "arith": ["%r = OP %e : E", "%r = OP %e, %e : E", "%r = OP oeq, %e, %e : E", "%r = OP eq, %e, %e : E"],
    "math": ["%r = OP %e : E", "%r = OP %e, %e : E", "%r = OP %e, %e, %e : E", "%r = OP %e, %w : E, i32"],
    "llvm": [
        "%r = OP : E",
        "%r = OP %e : E",
        "%r = OP %e, %e : E",
        '%r = OP "oeq" %e, %e : E',
        '%r = OP "eq" %e, %e : E',
        "%r = OP(%e) : (E) -> E",
        "%r = OP(%e, %e) : (E, E) -> E",
        "%r = OP(%e, %e, %e) : (E, E, E) -> E",
        "%r = OP(%v) : (V) -> E",
    ],
    "tensor": ["%r = OP() : T", "%r = OP %e : T"],
    "memref": ["%r = OP() : M"],
    "affine": [],
    "bufferization": ["%r = OP() : T"],
    "ub": ["%r = OP : E"],
}
SAMPLES = {
    "tosa.const": ZERO_POINT,
    "tosa.reshape": shape("s", 4) + "%r = OP %t, %s : (T, S) -> T",
    "tosa.transpose": "%r = OP %t {perms = array<i32: 0>} : (T) -> T",
    "tosa.slice": shape("a", 0) + shape("s", 4) + "%r = OP %t, %a, %s : (T, S, S) -> T",
    "tosa.reverse": "%r = OP %t {axis = 0 : i32} : (T) -> T",
    "tosa.tile": shape("s", 1) + "%r = OP %t, %s : (T, S) -> T",
    "tosa.gather": "%r = OP %cube, %at : (tensor<1x4x4xE>, tensor<1x4xi32>) -> tensor<1x4x4xE>",
    "tosa.concat": "%r = OP %t, %t {axis = 0 : i32} : (T, T) -> tensor<8xE>",
    "tosa.pad": ZERO_POINT + shape("s", 0, 0) + "%r = OP %t, %s, %z : (T, !tosa.shape<2>, Z) -> T",
    "tosa.select": "%r = OP %mask, %t, %t : (tensor<4xi1>, T, T) -> T",
    "tosa.negate": ZERO_POINT + "%r = OP %t, %z, %z : (T, Z, Z) -> T",
    "tosa.clamp": "%r = OP %t {min_val = ZERO : E, max_val = ZERO : E} : (T) -> T",
    "tosa.mul": '%z = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>\n'
    "%r = OP %t, %t, %z : (T, T, tensor<1xi8>) -> T",
    "arith.constant": "%r = OP ZERO : E",
    "arith.select": "%r = OP %b, %e, %e : E",
    "llvm.mlir.constant": "%r = OP(ZERO : E) : E",
    "llvm.alloca": "%r = OP %w x E : (i32) -> !llvm.ptr",
    "llvm.getelementptr": "%r = OP %p[1] : (!llvm.ptr) -> !llvm.ptr, E",
    "llvm.load": "%r = OP %p : !llvm.ptr -> E",
    "llvm.store": "OP %e, %p : E, !llvm.ptr",
    "llvm.select": "%r = OP %b, %e, %e : i1, E",
    "llvm.extractelement": "%r = OP %v[%w : i32] : V",
    "llvm.insertelement": "%r = OP %e, %v[%w : i32] : V",
    "llvm.shufflevector": "%r = OP %v, %v [0, 4] : V",
    "tensor.expand_shape": "%r = OP %t [[0, 1]] output_shape [2, 2] : T into tensor<2x2xE>",
    "tensor.collapse_shape": "%r = OP %cube [[0, 1, 2]] : tensor<1x4x4xE> into tensor<16xE>",
    "tensor.reshape": "%r = OP %t(%shape) : (T, tensor<1xi32>) -> T",
    "tensor.concat": "%r = OP dim(0) %t, %t : (T, T) -> tensor<8xE>",
    "tensor.extract": "%r = OP %t[%i] : T",
    "tensor.insert": "%r = OP %e into %t[%i] : T",
    "tensor.extract_slice": "%r = OP %t[0] [1] [1] : T to Z",
    "tensor.insert_slice": "%r = OP %t into %t[0] [4] [1] : T into T",
    "tensor.from_elements": "%r = OP %e : Z",
    "tensor.pad": "%r = OP %t low[0] high[0] {\n^bb0(%j: index):\ntensor.yield %e : E\n} : T to T",
    "memref.load": "%r = OP %m[%i] : M",
    "memref.store": "OP %e, %m[%i] : M",
    "memref.copy": "OP %m, %m : M to M",
    "memref.subview": "%r = OP %m[0] [4] [1] : M to memref<4xE, strided<[1]>>",
    "memref.transpose": "%r = OP %m (d0) -> (d0) : M to memref<4xE, strided<[1]>>",
    "memref.reinterpret_cast": "%r = OP %m to offset: [0], sizes: [4], strides: [1] : M to M",
    "memref.expand_shape": "%r = OP %m [[0, 1]] output_shape [2, 2] : M into memref<2x2xE>",
    "memref.collapse_shape": "%r = OP %grid [[0, 1]] : memref<2x2xE> into M",
    "memref.reshape": "%r = OP %m(%shapes) : (M, memref<1xi32>) -> M",
    "affine.load": "%r = OP %m[0] : M",
    "affine.store": "OP %e, %m[0] : M",
    "affine.vector_load": "%r = OP %m[0] : M, V",
    "affine.vector_store": "OP %v, %m[0] : M, V",
}
NO_LONGER_IN_MLIR = {"arith.maxf", "arith.minf", "tensor.pack", "tensor.unpack"}


def function(sample, element, op=""):
    used = [f"{name}: {type_}" for name, type_ in VALUES.items() if re.search(rf"{name}\b", sample)]
    text = f"func.func @f({', '.join(used)}) {{\n{sample}\nreturn\n}}"
    text = re.sub(r"\b[TMVSZ]\b", lambda found: ALIASES[found[0]], text).replace("OP", op)
    return re.sub(r"(?<![A-Z])E\b", element, text).replace("ZERO", "0.0" if "f" in element else "0")


def accepted(dialect, chunks):
    return mlir.accepted(chunks, *(TOSA_1_0 if dialect == "tosa" else ()))


def number(element):
    return format_of(Scalar(element))


def samples_of(dialect, names):
    tried = list(itertools.product(sorted(names - SAMPLES.keys()), GENERAL[dialect], ("f32", "i32", "i1")))
    answers = accepted(dialect, [function(sample, element, op) for op, sample, element in tried]) if tried else []
    found = {op: sample for op, sample, _ in reversed(list(itertools.compress(tried, answers)))} | SAMPLES
    assert not names - found.keys(), "these ops need a sample"
    return {name: found[name] for name in sorted(names)}


@functools.cache
def sweep(dialect):
    """The pairs of an op and an element type that its definition lists, and those that mlir-opt accepts."""
    specs = {name: listed[-1] for name, listed in Dialects().table(dialect).items() if listed[-1].role in RETYPED}
    samples = samples_of(dialect, specs.keys() - NO_LONGER_IN_MLIR)
    pairs = list(itertools.product(samples, [*SIGNLESS, *FLOATS, "index"] if dialect == "tosa" else FEW))
    answers = accepted(dialect, [function(samples[op], element, op) for op, element in pairs])
    listed = {(op, element) for op, element in pairs if is_taken(specs[op].takes, element)}
    return listed, set(itertools.compress(pairs, answers)), specs


def is_taken(takes, element):
    return takes == "any" or is_listed(number(element), takes)


@pytest.mark.long
@pytest.mark.parametrize("dialect", GENERAL)
def test_no_definition_is_too_wide(dialect):
    listed, legal, _ = sweep(dialect)
    assert listed
    assert sorted(listed - legal) == []


@pytest.mark.parametrize("dialect", GENERAL)
def test_no_definition_is_needlessly_narrow(dialect):
    listed, legal, specs = sweep(dialect)
    assert sorted(pair for pair in legal - listed if not is_left_out_on_purpose(specs[pair[0]], pair[1])) == []


def is_left_out_on_purpose(spec, element):
    if spec.name == "tosa.negate":
        return element in ("i8", "i16")  # it saturates, around zero points
    is_packed = spec.takes == "addressable" and element in ("i1", "i4", "f80")
    has_no_llvm_type = spec.dialect == "llvm" and element in ("index", "f8E5M2")
    # No cast of these dialects takes an integer with a sign, and the lowerings do not expect one.
    return is_packed or has_no_llvm_type or element == "ui8"


def test_tosa_casts():
    pairs = list(itertools.permutations([*SIGNLESS, *FLOATS], 2))
    chunks = [function(f"%r = tosa.cast %t : (T) -> tensor<4x{target}>", source) for source, target in pairs]
    conversions = {pair: CONVERSIONS["convert-tosa"](*map(number, pair)) for pair in pairs}
    listed = {pair for pair, conversion in conversions.items() if conversion and is_legal_tosa(conversion)}
    assert listed == set(itertools.compress(pairs, accepted("tosa", chunks)))


def test_tosa_products():
    pairs = list(itertools.product(["i8", "i16", *FLOATS], ["i32", "i48", "f16", "bf16", "f32", "f64"]))
    sample = ZERO_POINT + "%r = tosa.matmul %cube, %cube, %z, %z : (tensor<1x4x4xE>, tensor<1x4x4xE>, Z, Z)"
    answers = accepted("tosa", [function(f"{sample} -> tensor<1x4x4x{result}>", factor) for factor, result in pairs])
    products = [product.split(":") for product in Dialects().find("tosa.matmul").products.split()]
    listed = {pair for pair in pairs if any(all(map(is_taken, product, pair)) for product in products)}
    assert listed == set(itertools.compress(pairs, answers))
