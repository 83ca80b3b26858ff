"""The ops whose result depends on whether two versions of a value agree."""

from __future__ import annotations

from castopt.analysis.cache import Analyses
from castopt.analysis.constants import splat_of
from castopt.ir.core import Operation, Value
from castopt.ir.spec import Role, Trait
from castopt.ir.types import is_buffer

_LONGEST_SEARCH = 16
_MOVES = (Role.VIEW, Role.SHAPE_CAST, Role.GENERIC)


class Sensitivity:
    def __init__(self, analyses: Analyses) -> None:
        self._analyses = analyses

    def is_sensitive(self, op: Operation) -> bool:
        """A comparison, a subtraction, a division or a remainder, or an op that may be one."""
        computes = op.computes
        if len(op.operands) < 2:
            return False
        if computes in ("compare", "subtract") or "divide" in computes or "remainder" in computes:
            return True
        if computes in ("add", "multiply-add") and not op.has(Trait.SUMS):
            return any(self._comes_from(value, "negate") for value in op.operands)
        if computes == "multiply":
            return any(self._comes_from(value, "reciprocal") for value in op.operands)
        return self._is_unknown(op) and bool(op.results or any(is_buffer(value.type) for value in op.operands))

    def _is_unknown(self, op: Operation) -> bool:
        if op.role is Role.CALL:
            return self._analyses.transfers.taking((op, 0)) is None
        return op.role is Role.OPAQUE or op.has(Trait.CATCH_ALL)

    def _comes_from(self, value: Value, inverse: str) -> bool:
        """Whether a value is negated, or inverted, not long before."""
        values = [value]
        for value in values:  # grows as the search goes on
            op = value.op
            if _inverts(value, inverse):
                return True
            if len(values) < _LONGEST_SEARCH:
                is_scaling = op is not None and (op.role is Role.CAST or op.computes == "multiply")
                values += op.operands[:2] if op and is_scaling else self._moved_from(value)
        return False

    def _moved_from(self, value: Value) -> list[Value]:
        analyses = self._analyses
        if is_buffer(value.type):
            return [_stored(op, index) for op, index in _first_writes(analyses.buffers.root_of(value))]
        transfer = analyses.transfers.into(value)
        is_move = transfer is not None and transfer.role in (*_MOVES, Role.CONTROL, Role.BRANCH, Role.CALL)
        return [op.operands[at] for op, at in transfer.sources[:_LONGEST_SEARCH]] if transfer and is_move else []


def _inverts(value: Value, inverse: str) -> bool:
    op = value.op
    if op is None or op.computes == inverse:
        return op is not None
    first = splat_of(op.operands[0]) if op.operands else None
    if inverse == "reciprocal":
        return op.computes == "divide" and first is not None
    return (op.computes == "subtract" and first == 0) or (splat_of(value) or 0) < 0


def _first_writes(buffer: Value) -> list[tuple[Operation, int]]:
    uses = (use for use, _ in zip(buffer.uses, range(_LONGEST_SEARCH)))
    return [(op, index) for op, index in uses if index == op.destination and (op.data or op.role is Role.GENERIC)]


def _stored(writer: Operation, index: int) -> Value:
    if writer.role is Role.GENERIC:
        end = writer.body.last if writer.regions[0].blocks else None
        return end.operands[0] if end and end.operands else writer.operands[index]
    return writer.operands[writer.data[0]]
