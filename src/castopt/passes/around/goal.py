"""What the goals of doing integer and float expressions in a narrower type have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence

from castopt.analysis.expressions import ExpressionFlow
from castopt.analysis.flow.transfers import Transfer
from castopt.analysis.ops.casts import Cast, as_cast
from castopt.analysis.ops.computations import Computation
from castopt.dialects.casts import CastSpelling
from castopt.ir.core import Operation, Use, Value, may_use
from castopt.ir.reasons import Kept, Outcome
from castopt.ir.types import INDEX, Type, is_tensor
from castopt.passes.folds import spell
from castopt.retype.goal import Goal, cast_like, needed_by
from castopt.retype.plan import Fold, NewCast
from castopt.rewrite import build
from castopt.rewrite.rewriter import Prepared, Rewriter
from castopt.semantics.algebra import Composition, compose
from castopt.semantics.conversion import Conversion


class ExpressionGoal(Goal, ABC):
    """Each value of the web becomes what narrowing it would give."""

    flow: ExpressionFlow

    def __init__(
        self, model: Cast, flow: ExpressionFlow, old: Type, new: Type, key: Hashable, rewriter: Rewriter
    ) -> None:
        self.index_widths = rewriter.index_widths(model.op)
        super().__init__(flow, old, new, rewriter, (key, model.op.spec.dialect, self.index_widths))
        self.model = model
        self._recasts: dict[Value, NewCast | None] = {}

    @abstractmethod
    def narrowed(self, computation: Computation) -> Prepared | Kept | None:
        """The edit, if it needs any, after which an op is right in the new type."""

    @abstractmethod
    def widenings(self, value: Value, user: Operation) -> Sequence[Conversion]:
        """The conversions, any of which would recover a value from its narrow form."""

    @abstractmethod
    def shortcuts(self, cast: Cast) -> Sequence[Conversion]:
        """For `extsi %a : i8 to i32` in a web that goes to i16: the conversions from i8 to i16 that can replace it."""

    def carry(self, transfer: Transfer) -> Prepared | Kept | None:
        if self.new == INDEX and is_tensor(transfer.targets[-1].type) and not is_tensor(self.model.source_type):
            return Kept("type-not-taken", "the elements would be stored as index, whose size is not fixed", transfer.op)
        computation = self.flow.computation(transfer.op)
        return self.narrowed(computation) if computation else None

    def why_not_skip(self, cast: Cast) -> Outcome:
        is_undone = cast.source_type.scalar == self.new and self.shortcuts(cast)
        return None if is_undone else super().why_not_skip(cast)

    def fold_widened(self, cast: Cast) -> Fold | Kept:
        """For a cast that needs the wide value: it is composed with the widening that would give that value back."""
        for widening in self.widenings(cast.source, cast.op):
            composition = compose(widening, cast.conversion, (), self.index_widths)
            if composition and not isinstance(fold := self.spelt(composition, widening, cast), Kept):
                return fold
        return needed_by(cast.op, self.old)

    def spelt(self, composition: Composition, first: Conversion, cast: Cast) -> Fold | Kept:
        source = cast.source_type.with_scalar(self.new)
        return spell(composition, CastSpelling(self.model.op.spec, first), cast, source, self.rewriter)

    def cast_in(self, value: Value, use: Use, transfer: Transfer) -> NewCast | None:
        if value not in self._recasts:
            self._recasts[value] = self._recast(as_cast(value.op))
        return self._recasts[value]

    def _recast(self, cast: Cast | None) -> NewCast | None:
        """In a web that goes from i32 to i16, `extsi %a : i8 to i32` can become `extsi %a : i8 to i16`."""
        if cast is None or cast.op.is_protected or cast.result.pin or not may_use(cast.op, cast.source):
            return None
        if cast.source_type.scalar in (self.old, self.new) or not cast.changes_only_elements:
            return None
        if (spelling := build.new_spelling(self.shortcuts(cast), cast, self.rewriter)) is None:
            return None
        return NewCast(
            lambda _: build.cast(cast.source, self.new, spelling, cast, cast.op, self.rewriter), bypasses_cast=True
        )

    def cast_back(self, value: Value, transfer: Transfer) -> NewCast | None:
        widenings = self.widenings(value, value.op or next(iter(value.uses))[0]) if value.uses else ()
        return self.new_cast(value, self.old, build.new_spelling(widenings, self.model, self.rewriter))

    def new_cast(self, value: Value, scalar: Type, spelling: CastSpelling | None) -> NewCast | None:
        """None for a tensor if the model is a scalar cast in a generic: that is not worth a new generic."""
        if is_tensor(value.type) and not is_tensor(self.model.source_type):
            return None
        return cast_like(self.model, spelling, value, scalar, self.rewriter)
