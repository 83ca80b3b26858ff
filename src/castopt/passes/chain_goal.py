"""The goal of a web between two casts that fold: to carry what the first cast was given."""

from __future__ import annotations

from collections.abc import Callable

from castopt.analysis.casts import Cast
from castopt.analysis.flow import Flow
from castopt.ir.types import Type
from castopt.passes import flows
from castopt.passes.folds import Fold
from castopt.passes.web import retype_web
from castopt.passes.web.goal import Goal
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import Kept, Outcome
from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.formats import FloatFormat, IntFormat

Folder = Callable[[Cast, Cast, Type, Rewriter], Fold | Kept]


def fold_through_views(
    inner: Cast, outer: Cast, folder: Folder, rewriter: Rewriter, flow: Flow | None = None
) -> Outcome:
    goal = _ChainGoal(inner, folder, flow or rewriter.analysis(flows.through_views), rewriter)
    fold = goal.fold(outer)
    return fold if isinstance(fold, Kept) else retype_web(outer, goal, rewriter)


class _ChainGoal(Goal):
    def __init__(self, inner: Cast, folder: Folder, flow: Flow, rewriter: Rewriter) -> None:
        dialect = inner.op.form.spec.dialect
        super().__init__(flow, inner.result_type.scalar, inner.source_type.scalar, dialect, (inner.conversion, folder))
        self._inner, self._folder, self._rewriter = inner, folder, rewriter

    def fold(self, cast: Cast) -> Fold | Kept:
        return self._folder(self._inner, cast, cast.source_type.with_scalar(self.new), self._rewriter)

    def check_cast(self, cast: Cast) -> Outcome:
        return None if cast.conversion == self._inner.conversion else super().check_cast(cast)

    def constant_conversion(self) -> tuple[Conversion, Conversion] | None:
        """A constant beside the cast values joins them if the first cast could have made it."""
        first = self._inner.conversion
        if first.kind is Kind.BITS:
            kind = Kind.BITS
        elif isinstance(first.source, FloatFormat):
            kind = Kind.ROUND
        else:
            kind = Kind.WRAP if isinstance(first.target, IntFormat) else Kind.TRUNCATE
        return Conversion(kind, first.target, first.source, first.signed_target, first.signed_source), first
