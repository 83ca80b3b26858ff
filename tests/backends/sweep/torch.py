"""The probes of torch-mlir's dialect. Its lowerings refuse some ordinary types, op by op, so each op has a row."""

import numpy as np

from castopt.dialects import Dialects
from castopt.dialects.legality import is_listed
from castopt.semantics.formats import format_named
from tests.backends.sweep.probes import COMMON_F8, FLOATS, Suite, cast_by_types, elementwise, move

_DTYPES = {
    **{"i1": 11, "ui8": 0, "si8": 1, "si16": 2, "si32": 3, "si64": 4},
    **dict(zip((*FLOATS, *COMMON_F8), (5, 15, 6, 7, 24, 23, 26, 25))),
}
_CONSTANTS = "%no = torch.constant.bool false\n%none = torch.constant.none\n" + "".join(
    f"%c{number} = torch.constant.int {number}\n" for number in (0, 1, 3)
)
_CAST = """%dtype = torch.constant.int DTYPE
  %r = torch.aten.to.dtype %x, %dtype, %no, %no, %none : $X, !torch.int, !torch.bool, !torch.bool, !torch.none -> $R"""
_VIEWS = {
    "%r = torch.aten.flatten.using_ints %x, %c0, %c1 : $X, !torch.int, !torch.int -> $R": lambda x, y: x.ravel(),
    "%r = torch.aten.transpose.int %x, %c0, %c1 : $X, !torch.int, !torch.int -> $R": lambda x, y: x.T,
    "%r = torch.aten.slice.Tensor %x, %c0, %c1, %c3, %c1 : $X, !torch.int, !torch.int, !torch.int, !torch.int -> $R": (
        lambda x, y: x[1:3]
    ),
    """%both = torch.prim.ListConstruct %x, %y : ($X, $Y) -> !torch.list<vtensor>
      %r = torch.aten.cat %both, %c0 : !torch.list<vtensor>, !torch.int -> $R""": lambda x, y: np.vstack([x, y]),
}
_RELATIONS = ("eq", "ne", "lt", "le", "gt", "ge")
# The ops that a rule may give another type, by their operands.
_OPS = {
    "%x": "neg abs relu relu6 bitwise_not exp tanh sigmoid sqrt rsqrt reciprocal silu",
    "%x, %y": "maximum minimum mul.Tensor div.Tensor bitwise_and.Tensor bitwise_or.Tensor bitwise_xor.Tensor "
    + " ".join(f"{relation}.Tensor" for relation in _RELATIONS),
    "%x, %c3": "mul.Scalar div.Scalar clamp_min clamp_max " + " ".join(f"{relation}.Scalar" for relation in _RELATIONS),
    "%x, %y, %c1": "add.Tensor sub.Tensor",
    "%x, %c3, %c1": "add.Scalar sub.Scalar",
    "%x, %c1, %c3": "clamp hardtanh",
}
_OPERANDS = {f"torch.aten.{op}": operands for operands, ops in _OPS.items() for op in ops.split()}


class Torch(Suite):
    types = tuple(_DTYPES)
    backends = ("torch-to-linalg", "torch-to-tosa", "iree")

    def rows(self, backend):
        """IREE lowers torch to linalg as torch-mlir does, so it only has to say whether the values are right."""
        ops = {op: self._taken_by(op) for op in _OPERANDS if backend != "iree"}
        return {**self.cast_rows(), "view": COMMON_F8, **ops}

    def _taken_by(self, op):
        return [name for name in self.types if is_listed(format_named(name), Dialects().find(op).takes)]

    def probes(self, row, column):
        if row.startswith("cast "):
            return [cast_by_types(_CAST.replace("DTYPE", str(_DTYPES[column])), row.removeprefix("cast "), column)]
        if row == "view":
            return [move(body, column, function) for body, function in _VIEWS.items()]
        operands = _OPERANDS[row]
        types = ", ".join({"%x": "$X", "%y": "$Y"}.get(name, "!torch.int") for name in operands.split(", "))
        result = "i1" if row.split(".")[2] in _RELATIONS else column
        return [elementwise(f"%r = {row} {operands} : {types} -> $R", column, lambda x, y: x, result)]

    def carrier_type(self, operand):
        return f"!torch.vtensor<[{','.join(map(str, operand.numbers.shape))}],{operand.element}>"

    def carried(self, probe, backend):
        body = probe.text(self.carrier_type)
        return _CONSTANTS + body.replace("%x", "%x_in").replace("%y", "%y_in").replace("%r =", "%out =")
