"""The probes of StableHLO."""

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
    cast_by_types,
    elementwise,
    move,
    product,
)

_NUMBERS = "".join(f"%c{number} = stablehlo.constant dense<{number}> : tensor<i32>\n" for number in (0, 1, 3))
_HIDDEN_ONE = _NUMBERS + "%at = stablehlo.optimization_barrier %c1 : tensor<i32>\n"
_MOVES = {
    "reshape": {"%r = stablehlo.reshape %x : ($X) -> $R": lambda x, y: x.ravel()},
    "view": {
        "%r = stablehlo.slice %x [1:4, 0:17] : ($X) -> $R": lambda x, y: x[1:4],
        _HIDDEN_ONE
        + "%r = stablehlo.dynamic_slice %x, %at, %at, sizes = [1, 4] : ($X, tensor<i32>, tensor<i32>) -> $R": (
            lambda x, y: x[1:2, 1:5]
        ),
        "%r = stablehlo.concatenate %x, %y, dim = 0 : ($X, $Y) -> $R": lambda x, y: np.vstack([x, y]),
        "%r = stablehlo.transpose %x, dims = [1, 0] : ($X) -> $R": lambda x, y: x.T,
        "%r = stablehlo.broadcast_in_dim %x, dims = [1, 2] : ($X) -> $R": lambda x, y: np.stack([x] * 3),
        """%rows = stablehlo.constant dense<[[7], [2]]> : tensor<2x1xi32>
          %r = "stablehlo.gather"(%x, %rows) {slice_sizes = array<i64: 1, 17>, dimension_numbers = #stablehlo.gather<
            offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>}
            : ($X, tensor<2x1xi32>) -> $R""": lambda x, y: x[[7, 2]],
        """%row = stablehlo.iota dim = 0 : tensor<15x17xi32>
          %column = stablehlo.iota dim = 1 : tensor<15x17xi32>
          %is_above = stablehlo.compare LT, %row, %column : (tensor<15x17xi32>, tensor<15x17xi32>) -> tensor<15x17xi1>
          %r = stablehlo.select %is_above, %x, %y : tensor<15x17xi1>, $R""": lambda x, y: np.where(
            np.tri(15, 17), y, x
        ),
    },
    "carry": {
        _NUMBERS
        + """%end, %r, %other = stablehlo.while(%i = %c0, %a = %x, %b = %y) : tensor<i32>, $X, $X
          cond {
            %goes_on = stablehlo.compare LT, %i, %c3 : (tensor<i32>, tensor<i32>) -> tensor<i1>
            stablehlo.return %goes_on : tensor<i1>
          } do {
            %next = stablehlo.add %i, %c1 : tensor<i32>
            stablehlo.return %next, %b, %a : tensor<i32>, $X, $X
          }""": lambda x, y: y
    },
}
_COMPUTATIONS = {
    "order": {"maximum %x, %y": values.maximum, "minimum %x, %y": values.minimum, "negate %x": lambda x, y: -x},
    "arithmetic": {"add %x, %y": operator.add, "subtract %x, %y": operator.sub, "multiply %x, %y": operator.mul},
    "compare": {"compare LT, %x, %y": operator.lt, "compare NE, %x, %y": operator.ne},
}
_DOT = "%r = stablehlo.dot_general %x, %y, contracting_dims = [1] x [0] : ($X, $Y) -> $R"


class StableHlo(Suite):
    types = (*INTEGERS, "ui8", "ui16", "ui32", "ui64", *FLOATS, "i4", "ui4", *COMMON_F8, *MICROSCALING)
    backends = ("xla", "iree")

    def rows(self, backend):
        unusual = [name for name in self.types if not is_ordinary(format_named(name))]
        products = {f"product {name}": accumulators(name) for name in unusual}
        return {**self.cast_rows(), **dict.fromkeys(["bitcast", *_MOVES, *_COMPUTATIONS], unusual), **products}

    def probes(self, row, column):
        family, _, first = row.partition(" ")
        if family == "cast":
            return [cast_by_types("%r = stablehlo.convert %x : ($X) -> $R", first, column)]
        if family == "product":
            return [product(_DOT, first, column)]
        if family == "bitcast":
            operand = Operand(values.sample(column, values.is_signed(column)), column)
            bits = operand.type_with(f"ui{values.width(column)}")
            there = f"%bits = stablehlo.bitcast_convert %x : ($X) -> {bits}"
            return [Probe(f"{there}\n%r = stablehlo.bitcast_convert %bits : ({bits}) -> $R", [operand], operand)]
        if family in _MOVES:
            return [move(body, column, function) for body, function in _MOVES[family].items()]
        result = "i1" if family == "compare" else column
        return [
            elementwise(f"%r = stablehlo.{op} : ({'$X, $Y' if '%y' in op else '$X'}) -> $R", column, function, result)
            for op, function in _COMPUTATIONS[family].items()
        ]

    def cast_of(self, source, target):
        op = "convert" if values.is_float(source) == values.is_float(target) else "bitcast_convert"
        return f"stablehlo.{op} % : ($X) -> $R"

    def barrier(self, operand, backend):
        return f"stablehlo.optimization_barrier % : {operand.type}"
