"""The flow of whole values between shape casts, or between unrealized casts."""

from __future__ import annotations

from castopt.analysis.cache import Analyses
from castopt.analysis.flow.transfers import TIED, Transfer, from_destination, of_whole_values
from castopt.analysis.origins import Flow
from castopt.ir.core import Operation, Use, Value
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Type


class WholeFlow(Flow):
    """Through control flow and, between shape casts, from a destination to its result. A buffer is a plain value."""

    is_of_elements = False

    def __init__(self, analyses: Analyses, cast_role: Role, through_calls: bool) -> None:
        roles = {Role.CONTROL, Role.BRANCH}
        if through_calls:
            roles.add(Role.CALL)
        if cast_role is Role.SHAPE_CAST:
            roles.add(TIED)
        super().__init__(analyses.transfers, analyses.buffers, frozenset(roles))
        self._cast_role = cast_role

    def node(self, value: Value) -> Value:
        return value

    def type_of(self, value: Value) -> Type | None:
        return value.type

    def retyped(self, type_: Type, new: Type) -> Type:
        return new

    def is_cast(self, op: Operation) -> bool:
        return op.role is self._cast_role and len(op.operands) == len(op.results) == 1

    def into(self, value: Value) -> Transfer | None:
        tied = from_destination(value) if TIED in self.roles else None
        return tied or of_whole_values(super().into(value))

    def taking(self, use: Use) -> Transfer | None:
        op, index = use
        if op.role is Role.CONTROL or not op.results or op.role is Role.CALL:
            return None if op.has(Trait.INSERTS) and index == 0 else of_whole_values(super().taking(use))
        place = index - op.input_count if op.has(Trait.STRUCTURED) else 0
        transfer = self.into(op.results[place]) if 0 <= place < len(op.results) else None
        return transfer if transfer and transfer.sources == [use] else None
