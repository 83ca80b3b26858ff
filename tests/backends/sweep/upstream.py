"""The probes of MLIR's own dialects, and of TOSA."""

import operator

import numpy as np

from castopt.dialects.targets import is_ordinary
from castopt.semantics.formats import format_named
from tests.backends.sweep import values
from tests.backends.sweep.probes import (
    COMMON_F8,
    FLOATS,
    INTEGERS,
    MICROSCALING,
    Operand,
    Probe,
    Suite,
    accumulators,
    cast,
    cast_by_types,
    elementwise,
    move,
    product,
)

_EMPTY = "%e = tensor.empty() : $R\n"
_INDICES = "".join(f"%c{number} = arith.constant {number} : index\n" for number in (0, 1, 3))
_MOVES = {
    "reshape": {"%r = tensor.collapse_shape %x [[0, 1]] : $X into $R": lambda x, y: x.ravel()},
    "view": {
        "%r = tensor.extract_slice %x[1, 0] [3, 17] [1, 1] : $X to $R": lambda x, y: x[1:4],
        "%r = tensor.extract_slice %x[1, 3] [5, 5] [1, 2] : $X to $R": lambda x, y: x[1:6, 3:13:2],
        "%r = tensor.concat dim(0) %x, %y : ($X, $Y) -> $R": lambda x, y: np.vstack([x, y]),
        _EMPTY + "%r = linalg.transpose ins(%x : $X) outs(%e : $R) permutation = [1, 0]": lambda x, y: x.T,
        _EMPTY + "%r = linalg.broadcast ins(%x : $X) outs(%e : $R) dimensions = [0]": lambda x, y: np.stack([x] * 3),
    },
    "generic": {
        _EMPTY
        + """%r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>],
            iterator_types = ["parallel", "parallel"]} ins(%x : $X) outs(%e : $R) {
          ^bb0(%element: $T, %unused: $T):
            linalg.yield %element : $T
          } -> $R""": lambda x, y: x.T
    },
    "carry": {
        _INDICES
        + """%r, %other = scf.for %i = %c0 to %c3 step %c1 iter_args(%a = %x, %b = %y) -> ($X, $X) {
            scf.yield %b, %a : $X, $X
          }""": lambda x, y: y
    },
    "buffer move": {
        """%a = bufferization.to_buffer %x : $X to memref<15x17x$T>
          %b = memref.alloc() : memref<15x17x$T>
          memref.copy %a, %b : memref<15x17x$T> to memref<15x17x$T>
          %r = bufferization.to_tensor %b restrict : memref<15x17x$T> to $R""": lambda x, y: x
    },
    "scalar move": {
        """%r = tensor.generate {
          ^bb0(%i: index, %j: index):
            %a = tensor.extract %x[%i, %j] : $X
            %b = tensor.extract %y[%i, %j] : $X
            %is_above = arith.cmpi ult, %i, %j : index
            %chosen = arith.select %is_above, %a, %b : $T
            %first = vector.from_elements %a, %chosen, %b : vector<3x$T>
            %second = vector.shuffle %first, %first [1, 5] : vector<3x$T>, vector<3x$T>
            %element = vector.extract %second[0] : $T from vector<2x$T>
            tensor.yield %element : $T
          } : $R""": lambda x, y: np.where(np.tri(15, 17), y, x)
    },
}
_ONLY_ON_MLIR = ("buffer move", "scalar move")
_ON_FLOATS = {
    "order": {"maximumf %x, %y": values.maximum, "minimumf %x, %y": values.minimum, "negf %x": lambda x, y: -x},
    "arithmetic": {"addf %x, %y": operator.add, "mulf %x, %y": operator.mul, "divf %x, %y": operator.truediv},
    "compare": {"cmpf olt, %x, %y": operator.lt, "cmpf une, %x, %y": operator.ne},
}
_ON_INTEGERS = {
    "order": {"maxsi %x, %y": np.maximum, "minsi %x, %y": np.minimum},
    "arithmetic": {
        "addi %x, %y": operator.add,
        "muli %x, %y": operator.mul,
        "xori %x, %y": lambda x, y: x.astype(int) ^ y.astype(int),
    },
    "compare": {"cmpi slt, %x, %y": operator.lt, "cmpi ne, %x, %y": operator.ne},
}
_MATMUL = """%zero = arith.constant dense<ZERO> : $R
  %r = linalg.matmul {cast = #linalg.type_fn<CAST>} ins(%x, %y : $X, $Y) outs(%zero : $R) -> $R"""


def arith_casts(source, target):
    """The ops that convert between two types, each with whether it takes integers as signed."""
    growth = values.width(target) - values.width(source)
    match values.is_float(source), values.is_float(target):
        case True, True:
            return {"extf" if growth > 0 else "truncf": True} if growth else {}
        case True, False:
            return {"fptosi": True, "fptoui": False}
        case False, True:
            return {"sitofp": True, "uitofp": False}
    return {"extsi": True, "extui": False} if growth > 0 else {"trunci": True}


def arith_cast_probes(source, target):
    ops = arith_casts(source, target).items()
    return [cast(f"%r = arith.{op} %x : $X to $R", source, target, signed, signed) for op, signed in ops]


class Upstream(Suite):
    types = (*INTEGERS, *FLOATS, "i4", "i3", "i24", "i128", *COMMON_F8, *MICROSCALING, "f80", "f128")
    backends = ("mlir", "iree")

    def rows(self, backend):
        unusual = [name for name in self.types if not is_ordinary(format_named(name))]
        moves = [family for family in _MOVES if backend == "mlir" or family not in _ONLY_ON_MLIR]
        families = ["bitcast", *moves, *_ON_FLOATS, *(f"scalar {family}" for family in _ON_FLOATS)]
        products = {f"product {name}": accumulators(name) for name in unusual}
        return {**self.cast_rows(), **dict.fromkeys(families, unusual), **products}

    def probes(self, row, column):
        family, _, first = row.partition(" ")
        if family == "cast":
            return arith_cast_probes(first, column)
        if family == "product":
            zero, signs = ("0.0", [True]) if values.is_float(column) else ("0", [True, False])
            names = {True: "cast_signed", False: "cast_unsigned"}
            return [product(_MATMUL.replace("ZERO", zero).replace("CAST", names[s]), first, column, s) for s in signs]
        if row == "bitcast":
            operand = Operand(values.sample(column), column)
            there = f"%bits = arith.bitcast %x : $X to {(bits := operand.type_with(f'i{values.width(column)}'))}"
            return [Probe(f"{there}\n%r = arith.bitcast %bits : {bits} to $R", [operand], operand)]
        if row in _MOVES:
            return [move(body, column, function) for body, function in _MOVES[row].items()]
        ops = (_ON_FLOATS if values.is_float(column) else _ON_INTEGERS)[first or family]
        result = "i1" if row.endswith("compare") else column
        is_stored = family != "scalar"
        return [
            elementwise(f"%r = arith.{op} : $X", column, function, result, is_stored) for op, function in ops.items()
        ]

    def cast_of(self, source, target):
        is_bitcast = values.is_float(source) != values.is_float(target) or source == target
        return f"arith.{'bitcast' if is_bitcast else next(iter(arith_casts(source, target)))} % : $X to $R"

    def barrier(self, operand, backend):
        # MLIR's lowering fuses nothing, so any op will do.
        op = "util.optimization_barrier % : T" if backend == "iree" else "tensor.cast % : T to T"
        return op.replace("T", operand.type)


_TOSA_MOVES = {
    '%r = "tosa.transpose"(%x) {perms = array<i32: 1, 0>} : ($X) -> $R': lambda x, y: x.T,
    '%r = "tosa.reverse"(%x) {axis = 1 : i32} : ($X) -> $R': lambda x, y: x[:, ::-1],
    '%r = "tosa.concat"(%x, %y) {axis = 0 : i32} : ($X, $Y) -> $R': lambda x, y: np.vstack([x, y]),
}
_TOSA_MATMUL = """%a = tensor.expand_shape %x [[0, 1], [2]] output_shape [1, 15, 17] : $X into tensor<1x15x17x$T>
  %b = tensor.expand_shape %y [[0, 1], [2]] output_shape [1, 17, 15] : $Y into tensor<1x17x15x$T>
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1x$T>} : () -> tensor<1x$T>
  %p = "tosa.matmul"(%a, %b, %zero, %zero)
    : (tensor<1x15x17x$T>, tensor<1x17x15x$T>, tensor<1x$T>, tensor<1x$T>) -> tensor<1x15x15xf16>
  %r = tensor.collapse_shape %p [[0, 1], [2]] : tensor<1x15x15xf16> into $R"""


class Tosa(Upstream):
    types = (*INTEGERS, *FLOATS, *COMMON_F8[:2])

    def rows(self, backend):
        small = COMMON_F8[:2]
        return {**self.cast_rows(), "view": small, **{f"product {name}": ["f16"] for name in small}}

    def probes(self, row, column):
        family, _, first = row.partition(" ")
        if family == "cast":
            return [cast_by_types("%r = tosa.cast %x : ($X) -> $R", first, column, np.rint)]
        if family == "product":
            return [product(_TOSA_MATMUL, first, column)]
        return [move(body, column, function) for body, function in _TOSA_MOVES.items()]
