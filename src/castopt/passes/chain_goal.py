"""The goal of a web that starts at casts which are all alike: to carry the type of their operands."""

from __future__ import annotations

from collections.abc import Callable

from castopt.analysis.flow.transfers import Transfer
from castopt.analysis.ops.casts import Cast
from castopt.analysis.origins import Flow
from castopt.ir.core import Value
from castopt.ir.reasons import Kept, Outcome
from castopt.ir.spec import Role
from castopt.ir.types import Type
from castopt.passes.folds import exact_fold, with_known_promises
from castopt.retype import retype_web
from castopt.retype.goal import Goal, cast_like
from castopt.retype.plan import Constants, Fold, NewCast
from castopt.rewrite import build
from castopt.rewrite.rewriter import Rewriter
from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.formats import FloatFormat, IntFormat

Folder = Callable[[Cast, Cast, Type, Rewriter], Fold | Kept]


def fold_through(inner: Cast, outer: Cast, folder: Folder, flow: Flow, rewriter: Rewriter) -> Outcome:
    source = outer.source_type.with_scalar(inner.source_type.scalar)
    fold = folder(inner, outer, source, rewriter)
    if isinstance(fold, Kept) and (promising := with_known_promises(inner, rewriter)).conversion != inner.conversion:
        inner, fold = promising, folder(promising, outer, source, rewriter)
    return fold if isinstance(fold, Kept) else retype_web(outer.op, ChainGoal(inner, folder, flow, rewriter), rewriter)


def move_behind(first: Cast, flow: Flow, rewriter: Rewriter) -> Outcome:
    """Put the cast behind the place where its result joins those of casts like it."""
    return retype_web(first.op, ChainGoal(first, exact_fold, flow, rewriter), rewriter, [first.result])


class ChainGoal(Goal):
    def __init__(self, inner: Cast, folder: Folder, flow: Flow, rewriter: Rewriter) -> None:
        key = inner.conversion, folder
        super().__init__(flow, inner.result_type.scalar, inner.source_type.scalar, rewriter, key)
        self.model, self._folder = inner, folder
        self._back = build.new_spelling([inner.conversion], inner, rewriter) if folder is exact_fold else None
        # A constant joins the web if the first cast could have made it.
        self.constants = Constants(_undoing(inner.conversion), back=inner.conversion)

    def fold(self, cast: Cast) -> Fold | Kept:
        return self._folder(self.model, cast, cast.source_type.with_scalar(self.new), self.rewriter)

    def why_not_skip(self, cast: Cast) -> Outcome:
        """A cast with more flags is poison in more cases, so it may be taken for one with fewer."""
        wanted = self.model.conversion
        if not wanted.flags <= cast.conversion.flags:
            cast = with_known_promises(cast, self.rewriter)
        is_alike = cast.conversion._replace(flags=cast.conversion.flags & wanted.flags) == wanted
        return None if is_alike else super().why_not_skip(cast)

    def cast_back(self, value: Value, transfer: Transfer) -> NewCast | None:
        if transfer.role is Role.VIEW:
            return None
        return cast_like(self.model, self._back, value, self.old, self.rewriter)


def _undoing(first: Conversion) -> Conversion:
    if first.kind is Kind.BITS:
        kind = Kind.BITS
    elif isinstance(first.source, FloatFormat):
        kind = Kind.ROUND
    else:
        kind = Kind.WRAP if isinstance(first.target, IntFormat) else Kind.TRUNCATE
    return Conversion(kind, first.target, first.source, first.signed_target, first.signed_source)
