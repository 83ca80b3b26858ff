"""The two goals of promotion: one op, and what lies between two."""

from __future__ import annotations

from castopt.analysis.flow.transfers import Transfer, across
from castopt.analysis.ops.casts import Cast
from castopt.analysis.origins import Flow
from castopt.ir.attributes import has_attribute
from castopt.ir.core import Operation, Pin, Use, Value
from castopt.ir.reasons import Kept, Outcome
from castopt.ir.spec import Role
from castopt.ir.types import Type, is_buffer
from castopt.passes.precision.goal import WideGoal
from castopt.passes.precision.harm import objections_to
from castopt.passes.promotion.choice import F32, is_narrow
from castopt.retype import retype_web
from castopt.retype.goal import Goal
from castopt.retype.plan import Constants, NewCast, Plan
from castopt.retype.price import Price
from castopt.rewrite import build, literals
from castopt.rewrite.float_casts import cast_beside, why_not_cast_beside
from castopt.rewrite.history import NamedRule
from castopt.rewrite.rewriter import Prepared, Rewriter
from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.formats import FLOATS, format_of


def promote(op: Operation, keeps_inputs_narrow: bool, rewriter: Rewriter) -> Outcome:
    narrow = [value for value in (*op.operands, *op.results) if is_narrow(value)]
    if any(is_buffer(value.type) for value in narrow):
        return Kept("buffer-fixed", f"'{op.name}' works on buffers, whose type is fixed", op)
    operands = [index for index, value in enumerate(op.operands) if is_narrow(value)]
    if keeps_inputs_narrow:
        operands = [index for index in operands if index == op.destination]
    transfer = across(op, operands, list(filter(is_narrow, op.results)))
    goal = _OpGoal(_OneOp(transfer, rewriter), transfer.targets[0].known_type.scalar, rewriter)
    return retype_web(op, goal, rewriter, transfer.targets)


class _OneOp(Flow):
    def __init__(self, transfer: Transfer, rewriter: Rewriter) -> None:
        super().__init__(rewriter.analyses.transfers, rewriter.analyses.buffers, frozenset())
        self.transfer = transfer

    def into(self, value: Value) -> Transfer | None:
        return self.transfer if value in self.transfer.targets else None

    def taking(self, use: Use) -> Transfer | None:
        return self.transfer if use in self.transfer.sources else None


class _OpGoal(Goal):
    """`%y = math.exp %x : f16` gets a widening in front and a narrowing behind."""

    clones_ops = False

    def __init__(self, flow: _OneOp, old: Type, rewriter: Rewriter) -> None:
        super().__init__(flow, old, F32, rewriter)
        self._op = flow.transfer.op
        self.constants = Constants(Conversion(Kind.ROUND, format_of(old) or FLOATS["f16"], FLOATS["f32"]))

    def carry(self, transfer: Transfer) -> Prepared | Kept | None:
        return literals.accumulating_in(self._op, F32, self.rewriter) if has_attribute(self._op, "acc_type") else None

    def cast_in(self, value: Value, use: Use, transfer: Transfer) -> NewCast | None:
        return _cast(self._op, value, F32, self.rewriter)

    def cast_back(self, value: Value, transfer: Transfer) -> NewCast | None:
        return _cast(self._op, value, self.old, self.rewriter)

    def why_not_worthwhile(self, plan: Plan, price: Price) -> Outcome:
        return None


class BetweenGoal(WideGoal):
    """As for any round trip, but at any price, and with no op promoted that was not chosen."""

    def __init__(self, flow: Flow, widening: Cast, narrowing: Operation, adder: NamedRule, rewriter: Rewriter) -> None:
        """`adder` is the rule that gave the promoted ops their casts."""
        super().__init__(flow, widening, F32, narrowing, rewriter)
        self._widening_op, self._adder = widening.op, adder

    def objections(self, plan: Plan) -> dict[Operation, Kept]:
        makers = (self.rewriter.history.changed.get(node.cast) for node in plan.actions if node.cast)
        is_implied = all(maker is self._adder for maker in makers)
        return objections_to(plan, self.flow, self._widening, self.rewriter, is_implied)

    def carry(self, transfer: Transfer) -> Outcome:
        op = transfer.op
        if transfer.role is not Role.CONTRACTION:
            return None
        return Kept("computed", f"some of the elements are computed in {self.old} by '{op.name}'", op)

    def cast_in(self, value: Value, use: Use, transfer: Transfer) -> NewCast | None:
        """Not in front of a view, where it would widen all of a cache to add one row."""
        may_enter = transfer.role not in (Role.VIEW, Role.GENERIC) or transfer.op.computes == "select"
        return _cast(self._widening_op, value, F32, self.rewriter) if may_enter or use in transfer.entries else None

    def cast_back(self, value: Value, transfer: Transfer) -> NewCast | None:
        return _cast(self._widening_op, value, self.old, self.rewriter)

    def why_not_worthwhile(self, plan: Plan, price: Price) -> Outcome:
        return None


def _cast(beside: Operation, value: Value, scalar: Type, rewriter: Rewriter) -> NewCast | None:
    if value.pin is Pin.FROZEN or value.type is None or is_buffer(value.type):
        return None
    if why_not_cast_beside(beside, value.type, scalar, rewriter):
        return None
    return NewCast(lambda place: cast_beside(beside, value, scalar, place, rewriter))


def round_from_f32(cast: Cast, rewriter: Rewriter) -> Outcome:
    """A cast of i32 to bf16 goes through f32, so that its rounding is one that can be dropped."""
    if kept := rewriter.why_not_replace(cast.result):
        return kept
    if not cast.changes_only_elements:
        return Kept("cast-does-more", "an earlier cast changes more than the elements", cast.op)
    op = cast.op
    if kept := why_not_cast_beside(op, cast.result_type.with_scalar(F32), cast.result_type.scalar, rewriter):
        return kept
    if spelling := build.new_spelling([cast.conversion._replace(target=FLOATS["f32"])], cast, rewriter):
        wide = build.cast(cast.source, F32, spelling, cast, op, rewriter)
    elif op.spec.conversion.startswith("convert"):  # one op for every pair of types
        if kept := why_not_cast_beside(op, cast.source_type, F32, rewriter):
            return kept
        wide = cast_beside(op, cast.source, F32, op, rewriter)
    else:
        return Kept("no-single-cast", f"'{op.name}' cannot be made to give {F32}", op)
    narrow = cast_beside(op, wide, cast.result_type.scalar, op, rewriter)
    rewriter.replace(op, [narrow])
    return None
