"""Finds the arguments of public functions to which the passes gave another type."""

from __future__ import annotations

from castopt.analysis.cache import Analyses
from castopt.analysis.origins import MOVES
from castopt.ir.core import Operation, Value
from castopt.ir.spec import Role
from castopt.report.remark import ArgumentChange
from castopt.syntax.symbols import symbols_in


class PublicArguments:
    """Made before the passes."""

    def __init__(self, analyses: Analyses) -> None:
        ops, flow = analyses.ops(), analyses.flow(MOVES)
        defined = (op for op in ops if op.role is Role.FUNCTION and op.regions and op.regions[0].blocks)
        public = (op for op in defined if (symbol := analyses.symbols.of(op)) and not symbol.is_private)
        self._before = {value: (op, value.type) for op in public for value in op.body.arguments}
        self._origins = {op: flow.origin(op.operands[0]) for op in ops if op.role is Role.CAST}

    def cast_by(self, cast: Operation) -> Value | None:
        """The argument whose elements a cast had as its operand."""
        origin = self._origins.get(cast)
        return origin if origin in self._before else None

    def changes(self) -> dict[Value, ArgumentChange]:
        return {
            value: ArgumentChange(_name_of(function), value.index, value.name, str(old), str(value.type))
            for value, (function, old) in self._before.items()
            if value.type != old
        }


def _name_of(function: Operation) -> str:
    return symbols_in(function.form)[0].decode(errors="replace")
