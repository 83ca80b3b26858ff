"""What the goals of doing integer and float expressions in a narrower type have in common."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Hashable, Sequence

from castopt.analysis.expressions import ExpressionFlow
from castopt.analysis.flow.transfers import Transfer
from castopt.analysis.ops.casts import Cast, as_cast
from castopt.analysis.ops.computations import Computation
from castopt.dialects.casts import CastSpelling
from castopt.ir.core import Operation, Use, Value, may_use
from castopt.ir.reasons import Kept, Outcome
from castopt.ir.spec import Role
from castopt.ir.types import INDEX, Type, is_tensor
from castopt.passes.folds import spell
from castopt.retype.goal import NumberGoal
from castopt.retype.plan import Entry, Fold, Plan
from castopt.rewrite import build
from castopt.rewrite.computations import Prepared
from castopt.rewrite.rewriter import Place, Rewriter
from castopt.semantics.algebra import Composition, compose
from castopt.semantics.conversion import Conversion


class ExpressionGoal(NumberGoal):
    """Each value of the web becomes what narrowing it would give."""

    flow: ExpressionFlow
    may_grow = True

    def __init__(
        self, model: Cast, flow: ExpressionFlow, old: Type, new: Type, key: Hashable, rewriter: Rewriter
    ) -> None:
        self.index_widths = rewriter.index_widths(model.op)
        super().__init__(flow, old, new, (key, model.op.spec.dialect, self.index_widths), rewriter)
        self.model = model
        self._edits: dict[Operation, Prepared] = {}
        self._restoring: dict[Value, CastSpelling] = {}
        self._recasts: dict[Value, tuple[Cast, CastSpelling] | None] = {}

    @abstractmethod
    def narrowed(self, computation: Computation) -> Prepared | Kept | None:
        """The edit, if it needs any, after which an op is right in the new type."""

    @abstractmethod
    def widenings(self, value: Value, user: Operation) -> Sequence[Conversion]:
        """The conversions that give a value back once it is narrow."""

    @abstractmethod
    def shortcuts(self, cast: Cast) -> Sequence[Conversion]:
        """The conversions that make a cast's result, narrowed, from its operand."""

    def starts(self, op: Operation) -> list[Value]:
        end = self.flow.taking((op, 0)) if op.role is Role.COMPARE else None
        return list(end.targets) if end else super().starts(op)

    def why_not_carry(self, transfer: Transfer) -> Outcome:
        if self.new == INDEX and is_tensor(transfer.targets[-1].type) and not is_tensor(self.model.source_type):
            return Kept("type-not-taken", "the elements would be stored as index, whose size is not fixed", transfer.op)
        computation = self.flow.computation(transfer.op)
        edit = self.narrowed(computation) if computation else None
        if isinstance(edit, Kept):
            return edit
        if edit:
            self._edits[transfer.op] = edit
        return None

    def finish(self, plan: Plan) -> None:
        for node in plan.actions:
            if node.transfer and (edit := self._edits.get(node.transfer.op)):
                edit()

    def why_not_skip_cast(self, cast: Cast) -> Outcome:
        is_undone = cast.source_type.scalar == self.new and self.shortcuts(cast)
        return None if is_undone else super().why_not_skip_cast(cast)

    def fold_widened(self, cast: Cast) -> Fold | Kept:
        """For a cast that reads more than its operand holds once it is narrow."""
        for widening in self.widenings(cast.source, cast.op):
            composition = compose(widening, cast.conversion, (), self.index_widths)
            if composition and not isinstance(fold := self.spelt(composition, widening, cast), Kept):
                return fold
        return Kept("used", f"'{cast.op.name}' uses the elements as {self.old}", cast.op)

    def spelt(self, composition: Composition, first: Conversion, cast: Cast) -> Fold | Kept:
        source = cast.source_type.with_scalar(self.new)
        return spell(composition, CastSpelling(self.model.op.spec, first), cast, source, self.rewriter)

    def entry(self, transfer: Transfer, use: Use) -> Entry:
        value = use[0].operands[use[1]]
        if value not in self._recasts:
            self._recasts[value] = self._recast(as_cast(value.op))
        return Entry.IF_NEEDED if self._recasts[value] else Entry.NEVER

    def _recast(self, cast: Cast | None) -> tuple[Cast, CastSpelling] | None:
        """A cast from a third type can go to the new type instead."""
        if cast is None or cast.op.is_protected or cast.result.pin or not may_use(cast.op, cast.source):
            return None
        if cast.source_type.scalar in (self.old, self.new) or not cast.changes_only_elements:
            return None
        spelling = build.new_spelling(self.shortcuts(cast), cast, self.rewriter)
        return (cast, spelling) if spelling else None

    def enters_by_its_cast(self, value: Value) -> bool:
        return self._recasts.get(value) is not None

    def can_restore(self, value: Value, transfer: Transfer) -> bool:
        widenings = self.widenings(value, value.op or next(iter(value.uses))[0]) if value.uses else ()
        spelling = build.new_spelling(widenings, self.model, self.rewriter)
        if spelling is None or not self._can_cast(value):
            return False
        self._restoring[value] = spelling
        return True

    def can_enter(self, value: Value) -> bool:
        return self.entering is not None and self._can_cast(value)

    def _can_cast(self, value: Value) -> bool:
        """A cast in a generic is not worth another pass over a tensor."""
        is_new_pass = is_tensor(value.type) and not is_tensor(self.model.source_type)
        return not is_new_pass and build.can_cast(value, self.model)

    def new_cast(self, value: Value, is_entry: bool, place: Place) -> Value:
        if not is_entry:
            return build.cast(value, self.old, self._restoring[value], self.model, place, self.rewriter)
        if (recast := self._recasts.get(value)) is None:
            return super().new_cast(value, is_entry, place)
        cast, spelling = recast
        return build.cast(cast.source, self.new, spelling, cast, cast.op, self.rewriter)
