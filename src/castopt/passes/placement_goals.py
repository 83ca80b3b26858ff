"""The goals that move one cast along a few views."""

from __future__ import annotations

from castopt.analysis.cost import element_count
from castopt.analysis.flow.transfers import Transfer
from castopt.analysis.ops.casts import Cast
from castopt.analysis.targets import Targets
from castopt.ir.attributes import has_discardable_attributes
from castopt.ir.core import Operation, Use, Value
from castopt.ir.reasons import Kept, Outcome
from castopt.ir.types import is_tensor
from castopt.passes.flow_options import allowed_flow
from castopt.retype import retype_web
from castopt.retype.goal import NumberGoal
from castopt.retype.plan import GONE, Entry, Fold
from castopt.rewrite.options import TARGET
from castopt.rewrite.rewriter import Rewriter
from castopt.semantics.formats import is_packed


def move_to_end(cast: Cast, path: list[Value], rewriter: Rewriter) -> None:
    """`path` has the values from the cast's result to the one that the cast is to take."""
    if has_discardable_attributes(cast.op):
        return  # such as a sharding, which is about this shape
    if element_count(path[-1]).number == 0:
        return  # some dialects have no cast of an empty tensor
    if not (cast.is_narrowing and rewriter.memo(Targets).why_keep_narrowing([cast.source], rewriter.option(TARGET))):
        retype_web(cast.op, _Behind(cast, path, rewriter), rewriter)


def move_to_start(cast: Cast, view: Operation, rewriter: Rewriter) -> None:
    are_settings_earlier = all(
        value.op and value.op.spans and value.op.start < view.start for value in cast.op.operands[1:]
    )
    if are_settings_earlier and not has_discardable_attributes(cast.op):
        retype_web(cast.op, _Before(cast, view, rewriter), rewriter)


class _Move(NumberGoal):
    moves_casts = True

    def why_not_carry(self, transfer: Transfer) -> Outcome:
        if is_packed(self.new) and is_tensor(transfer.targets[-1].type) and self.rewriter.option(TARGET) != "any":
            return Kept("target", f"IREE may not run '{transfer.op.name}' on {self.new}", transfer.op)
        return None

    def _needed(self, op: Operation) -> Kept:
        return Kept("used", f"'{op.name}' uses the elements as {self.old}", op)


class _Behind(_Move):
    starts_at_cast = True

    def __init__(self, cast: Cast, path: list[Value], rewriter: Rewriter) -> None:
        super().__init__(allowed_flow(rewriter), cast.result_type.scalar, cast.source_type.scalar, cast.op, rewriter)
        self.model, self.restoring, self._path = cast, cast.spelling, path

    def why_not_skip_cast(self, cast: Cast) -> Outcome:
        return None

    def why_not_carry(self, transfer: Transfer) -> Outcome:
        return super().why_not_carry(transfer) if transfer.targets[-1] in self._path else self._needed(transfer.op)

    def fold_cast(self, cast: Cast) -> Fold | Kept:
        return self._needed(cast.op)

    def can_restore(self, value: Value, transfer: Transfer) -> bool:
        return value is self._path[-1] and super().can_restore(value, transfer)


class _Before(_Move):
    def __init__(self, cast: Cast, view: Operation, rewriter: Rewriter) -> None:
        super().__init__(allowed_flow(rewriter), cast.source_type.scalar, cast.result_type.scalar, cast.op, rewriter)
        self.model, self.entering, self._view = cast, cast.spelling, view

    def fold_cast(self, cast: Cast) -> Fold | Kept:
        return GONE

    def entry(self, transfer: Transfer, use: Use) -> Entry:
        return Entry.AT_USE if transfer.op is self._view and self.can_enter(use[0].operands[use[1]]) else Entry.NEVER

    def why_not_carry(self, transfer: Transfer) -> Outcome:
        is_entered = transfer.op is self.model.op.parent or all(self.entry(transfer, use) for use in transfer.sources)
        return super().why_not_carry(transfer) if is_entered else self._needed(transfer.op)
