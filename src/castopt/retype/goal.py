"""What a rule wants of a web."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable

from castopt.analysis.flow.sums import why_contraction_needs
from castopt.analysis.flow.transfers import Transfer
from castopt.analysis.ops.casts import Cast, as_cast
from castopt.analysis.origins import Flow, scalar_of
from castopt.dialects.casts import CastSpelling
from castopt.ir.core import Operation, Use, Value
from castopt.ir.reasons import Kept, Outcome
from castopt.ir.spec import Role
from castopt.ir.types import Pointer, Type
from castopt.retype.plan import GONE, Entry, Fold, Plan
from castopt.rewrite import build
from castopt.rewrite.rewriter import Place, Rewriter
from castopt.semantics.conversion import Conversion


class Goal(ABC):
    changes_weights = False  # whether constants other than splats may be converted
    changes_rounding = False  # whether it is worth a rewrite that leaves as many casts as there were
    starts_at_cast = False  # whether the web comes after the cast that the rule was applied to, and not before it
    moves_casts = False  # whether it only wants fewer elements converted, and so copies no op
    may_grow = False  # whether other folds often add to a web that has failed, so that it waits for the next round
    is_of_elements = True  # or else of whole types, which buffers and constants have no part in

    def __init__(self, flow: Flow, old: Type, new: Type, key: Hashable, rewriter: Rewriter) -> None:
        self.flow = flow
        self.old = old  # the element type that the web has
        self.new = new  # and the one that it is to have
        self.key = (type(self), flow, old, new, key)  # equal for goals that would make the same plan
        self.rewriter = rewriter

    def starts(self, op: Operation) -> list[Value]:
        """The values of the web at the op that the rule was applied to."""
        return [op.result if self.starts_at_cast else op.operands[0]]

    def has_old_type(self, value: Value) -> bool:
        return scalar_of(self.flow.node(value)) == self.old

    def retyped(self, type_: Type) -> Type:
        return type_ if isinstance(type_, Pointer) else type_.with_scalar(self.new)

    def is_cast(self, op: Operation) -> bool:
        return as_cast(op) is not None

    @abstractmethod
    def why_not_skip(self, cast: Operation) -> Outcome:
        """Why the operand of a cast at the start of the web cannot stand for its result."""

    @abstractmethod
    def fold(self, cast: Operation) -> Fold | Kept:
        """What becomes of a cast at the end of the web, once it is given the new type."""

    def why_not_carry(self, transfer: Transfer) -> Outcome:
        """What the goal has against a transfer that its flow follows, and that may have the new type."""
        return None

    def is_indifferent(self, use: Use) -> bool:
        """Whether an op takes the new type as well as the old one."""
        return use[0].role is Role.QUERY and use[1] == 0

    def constant_conversion(self) -> tuple[Conversion, Conversion | None] | None:
        """How a constant gets the new type, and the conversion that must give its old value back, if one must."""
        return None

    def entry(self, transfer: Transfer, use: Use) -> Entry:
        """Whether a source of a transfer may be given a new cast to the new type."""
        return Entry.NEVER

    def enters_by_its_cast(self, value: Value) -> bool:
        """Whether a value's entry is made from the operand of the cast that made it."""
        return False

    def can_restore(self, value: Value, transfer: Transfer) -> bool:
        """Whether a new cast can give the old type back to the users that need it."""
        return False

    def new_cast(self, value: Value, is_entry: bool, place: Place) -> Value:
        """The cast that `entry` or `can_restore` has promised."""
        raise NotImplementedError

    def objections(self, plan: Plan) -> dict[Operation, Kept]:
        """The casts at the end of a plan that must stay as they are."""
        return {}

    def finish(self, plan: Plan) -> None:
        """Edit the ops that need more than their new types."""
        return


class NumberGoal(Goal):
    """A goal between number casts. Its new casts are written like its `model`."""

    model: Cast
    entering: CastSpelling | None = None
    restoring: CastSpelling | None = None

    def why_not_skip(self, cast: Operation) -> Outcome:
        origin = as_cast(cast)
        if origin is None or not origin.changes_only_elements:
            return Kept("cast-does-more", "an earlier cast changes more than the elements", cast)
        return self.why_not_skip_cast(origin)

    def why_not_skip_cast(self, cast: Cast) -> Outcome:
        return Kept("other-cast", "some of the elements come from another cast", cast.op)

    def fold(self, cast: Operation) -> Fold | Kept:
        last = as_cast(cast)
        does_more = Kept("cast-does-more", "a cast of the elements does more, or less, than convert them", cast)
        if last is None or last.source_type == last.result_type:
            return does_more
        if last.conversion.is_lossless and (kept := why_contraction_needs(last, self.flow.transfers)):
            return kept
        fold = self.fold_cast(last)
        # A cast that also changes strides or sizes stays to do that.
        return does_more if fold == GONE and not last.changes_only_elements else fold

    @abstractmethod
    def fold_cast(self, cast: Cast) -> Fold | Kept: ...

    def can_enter(self, value: Value) -> bool:
        return self.entering is not None and build.can_cast(value, self.model)

    def can_restore(self, value: Value, transfer: Transfer) -> bool:
        return self.restoring is not None and build.can_cast(value, self.model)

    def new_cast(self, value: Value, is_entry: bool, place: Place) -> Value:
        spelling, scalar = (self.entering, self.new) if is_entry else (self.restoring, self.old)
        assert spelling is not None
        return build.cast(value, scalar, spelling, self.model, place, self.rewriter)
