"""What a rule wants of a web. The examples are of a web that goes from f32 to f16."""

from __future__ import annotations

from collections.abc import Hashable

from castopt.analysis.flow.transfers import Transfer
from castopt.analysis.ops.casts import Cast
from castopt.analysis.origins import Flow
from castopt.dialects.casts import CastSpelling
from castopt.ir.core import Operation, Use, Value
from castopt.ir.reasons import Kept, Outcome
from castopt.ir.spec import Role
from castopt.ir.types import Type
from castopt.retype.plan import Constants, Entry, Fold, NewCast, Plan
from castopt.retype.price import Price
from castopt.rewrite import build
from castopt.rewrite.rewriter import Prepared, Rewriter


class Goal:
    """Every hook has a cautious default, so a subclass overrides only what it needs. No hook edits."""

    clones_ops = True  # whether an op that is needed in both types is cloned, before `cast_back` is asked
    constants: Constants | None = None  # how constants get the new type; with None they stand in the way

    def __init__(self, flow: Flow, old: Type, new: Type, rewriter: Rewriter, key: Hashable = None) -> None:
        """Goals of one class share their refusals within a round. `key` is whatever else their answers depend on."""
        self.flow = flow
        self.old = old
        self.new = new
        self.rewriter = rewriter
        self.key = (type(self), flow, old, new, key)

    def why_not_skip(self, cast: Cast) -> Outcome:
        """`%b = arith.extf %a : f16 to f32` starts the web. None lets `%a` stand for `%b`."""
        return Kept("other-cast", "some of the elements come from another cast", cast.op)

    def fold(self, cast: Cast) -> Fold | Kept:
        """`%z = arith.truncf %y : f32 to f16` ends the web. What is left of it once `%y` is f16: here `GONE`."""
        return needed_by(cast.op, self.old)

    def carry(self, transfer: Transfer) -> Prepared | Kept | None:
        """`%y = arith.negf %b : f32` is in the web, and its row takes f16.

        None if the new type is all that it needs; or a further edit, such as dropping a flag; or why it must stay f32.
        """
        return None

    def cast_in(self, value: Value, use: Use, transfer: Transfer) -> NewCast | None:
        """`arith.addf %b, %arg` is in the web. The `arith.truncf %arg` that may be added in front of it."""
        return None

    def cast_back(self, value: Value, transfer: Transfer) -> NewCast | None:
        """`return %y : f32` needs the old type. The `arith.extf %y` that may be added for it."""
        return None

    def takes_either_type(self, use: Use) -> bool:
        """`tensor.dim %y, %c0` is as good on f16 as on f32, so it needs no cast back."""
        return use[0].role is Role.QUERY and use[1] == 0

    def why_not_worthwhile(self, plan: Plan, price: Price) -> Outcome:
        """By default a plan must leave fewer casts, which convert no more elements. Return None to pay any price."""
        if price.casts >= 0:
            return price.too_many_casts()
        return price.too_many_elements() if price.added and price.elements > 0 else None

    def objections(self, plan: Plan) -> dict[Operation, Kept]:
        """The casts at the end of a finished plan that must stay after all. The plan is then made without them."""
        return {}


def needed_by(op: Operation, old: Type) -> Kept:
    return Kept("used", f"'{op.name}' uses the elements as {old}", op)


def cast_like(
    model: Cast,
    spelling: CastSpelling | None,
    value: Value,
    scalar: Type,
    rewriter: Rewriter,
    entry: Entry = Entry.IF_NEEDED,
) -> NewCast | None:
    """A cast of a value to `scalar`, in the dialect and form of `model`, if one can be written."""
    if spelling is None or not build.can_cast(value, model):
        return None
    return NewCast(lambda place: build.cast(value, scalar, spelling, model, place, rewriter), entry)
