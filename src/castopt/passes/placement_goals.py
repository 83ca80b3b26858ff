"""The goals that move one cast along a few views."""

from __future__ import annotations

from castopt.analysis.cost import element_count
from castopt.analysis.flow.transfers import Transfer
from castopt.analysis.ops.casts import Cast
from castopt.analysis.targets import Targets
from castopt.ir.attributes import has_discardable_attributes
from castopt.ir.core import Operation, Use, Value
from castopt.ir.reasons import Outcome
from castopt.passes.flow_options import allowed_flow
from castopt.retype import retype_web
from castopt.retype.goal import Goal, cast_like, needed_by
from castopt.retype.plan import GONE, Entry, Fold, NewCast, Plan
from castopt.retype.price import Price
from castopt.rewrite.options import TARGET
from castopt.rewrite.rewriter import Rewriter


def move_to_end(cast: Cast, path: list[Value], rewriter: Rewriter) -> None:
    """`path` has the values from the cast's result to the one that the cast is to take."""
    if has_discardable_attributes(cast.op):
        return  # such as a sharding, which is about this shape
    if element_count(path[-1]).number == 0:
        return  # some dialects have no cast of an empty tensor
    if not (cast.is_narrowing and rewriter.memo(Targets).why_keep_narrowing([cast.source], rewriter.option(TARGET))):
        retype_web(cast.op, _Behind(cast, path, rewriter), rewriter, [cast.result])


def move_to_start(cast: Cast, view: Operation, rewriter: Rewriter) -> None:
    are_settings_earlier = all(
        value.op and value.op.spans and value.op.start < view.start for value in cast.op.operands[1:]
    )
    if are_settings_earlier and not has_discardable_attributes(cast.op):
        retype_web(cast.op, _Before(cast, view, rewriter), rewriter)


class _Behind(Goal):
    clones_ops = False

    def __init__(self, cast: Cast, path: list[Value], rewriter: Rewriter) -> None:
        super().__init__(allowed_flow(rewriter), cast.result_type.scalar, cast.source_type.scalar, rewriter, cast.op)
        self._cast, self._path = cast, path

    def why_not_skip(self, cast: Cast) -> Outcome:
        return None

    def carry(self, transfer: Transfer) -> Outcome:
        is_on_path = transfer.targets[-1] in self._path
        return None if is_on_path else needed_by(transfer.op, self.old)

    def cast_back(self, value: Value, transfer: Transfer) -> NewCast | None:
        if value is not self._path[-1]:
            return None
        return cast_like(self._cast, self._cast.spelling, value, self.old, self.rewriter)

    def why_not_worthwhile(self, plan: Plan, price: Price) -> Outcome:
        return _why_not_move(price)


class _Before(Goal):
    clones_ops = False

    def __init__(self, cast: Cast, view: Operation, rewriter: Rewriter) -> None:
        super().__init__(allowed_flow(rewriter), cast.source_type.scalar, cast.result_type.scalar, rewriter, cast.op)
        self._cast, self._view = cast, view

    def fold(self, cast: Cast) -> Fold:
        return GONE

    def carry(self, transfer: Transfer) -> Outcome:
        is_entered = all(self.cast_in(op.operands[at], (op, at), transfer) for op, at in transfer.sources)
        return None if is_entered or transfer.op is self._cast.op.parent else needed_by(transfer.op, self.old)

    def cast_in(self, value: Value, use: Use, transfer: Transfer) -> NewCast | None:
        if transfer.op is not self._view:
            return None
        return cast_like(self._cast, self._cast.spelling, value, self.new, self.rewriter, Entry.AT_USE)

    def why_not_worthwhile(self, plan: Plan, price: Price) -> Outcome:
        return _why_not_move(price)


def _why_not_move(price: Price) -> Outcome:
    """A move leaves as many casts, which must convert fewer elements."""
    if price.casts > 0:
        return price.too_many_casts()
    return None if price.added and price.elements < 0 else price.too_many_elements()
