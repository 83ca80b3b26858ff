"""What one number cast becomes once the cast before it is skipped."""

from __future__ import annotations

from castopt.analysis.ops.casts import Cast
from castopt.analysis.ranges.derived import Ranges, has_range
from castopt.dialects.casts import CastSpelling
from castopt.dialects.targets import why_not_cast
from castopt.ir.core import Value, may_use
from castopt.ir.reasons import MatchFailure, Outcome, gets_no_new_use, protected
from castopt.ir.types import Shaped, Type
from castopt.retype.policy import GONE, Fold
from castopt.rewrite.casts import recast, spelling_for
from castopt.rewrite.options import TARGET
from castopt.rewrite.rewriter import Rewriter
from castopt.semantics.algebra import Composition, compose, may_contract
from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.formats import IntFormat
from castopt.semantics.shapes import join


def exact_fold(
    inner: Cast, outer: Cast, source: Type, rewriter: Rewriter, history: tuple[Conversion, ...] = ()
) -> Fold | MatchFailure:
    """Composes two casts exactly. `source` is the type of the value that the remaining cast would take."""
    composition = compose(inner.conversion, outer.conversion, history, rewriter.index_widths(outer.op))
    if not composition:
        return MatchFailure("inexact", composition.obstacle, inner.op)
    return spell(composition, inner.spelling, outer, source, rewriter)


def ranged_fold(inner: Cast, outer: Cast, rewriter: Rewriter) -> Fold | MatchFailure:
    """Like `exact_fold` for two adjacent casts, but tries the operand's range if the types alone allow no fold."""
    fold = exact_fold(inner, outer, inner.source_type, rewriter, inner.history())
    if not isinstance(fold, MatchFailure) or not isinstance(inner.conversion.source, IntFormat):
        return fold
    if not has_range(inner.source):
        return fold
    widths = rewriter.index_widths(outer.op)
    ranges = tuple(rewriter.memo(Ranges).of(inner.source, inner.op, width) for width in widths)
    composition = compose(inner.conversion, outer.conversion, (), widths, ranges)
    return spell(composition, inner.spelling, outer, inner.source_type, rewriter) if composition else fold


def with_known_flags(cast: Cast, rewriter: Rewriter) -> Cast:
    """The cast with the `nsw` and `nuw` flags that the range of its operand proves, if it is a truncation."""
    conversion, widths = cast.conversion, rewriter.index_widths(cast.op)
    sized = [conversion.at_index_width(width) for width in widths]
    if conversion.kind is not Kind.WRAP or any(step.target.width > step.source.width for step in sized):
        return cast
    if not has_range(cast.source):
        return cast
    ranges = [rewriter.memo(Ranges).of(cast.source, cast.op, width) for width in widths]
    overflow_flags = {
        flag
        for flag, signed in (("nsw", True), ("nuw", False))
        if all(known.fits(step.target.width, signed) for known, step in zip(ranges, sized, strict=True))
    }
    return Cast(cast.op, conversion._replace(flags=conversion.flags | overflow_flags))


def contracted_fold(inner: Cast, outer: Cast, source: Type, rewriter: Rewriter) -> Fold | MatchFailure:
    if not may_contract(inner.conversion, outer.conversion):
        return MatchFailure("no-contract-flag", "the rounding is not marked fastmath<contract> at both ends", inner.op)
    return spell(Composition(is_identity=True), inner.spelling, outer, source, rewriter)


def spell(
    composition: Composition, first: CastSpelling, outer: Cast, source: Type, rewriter: Rewriter
) -> Fold | MatchFailure:
    """Finds the cast that does a composition in the dialect of the outer cast, or `GONE` if none is needed."""
    if composition.is_identity and source == outer.result_type:
        return _why_not_cancel(outer, rewriter) or GONE
    spec, ends = outer.op.spec, f"{first.conversion.source.name} to {outer.conversion.target.name}"
    spelling = spelling_for(composition.conversions, (first, outer.spelling), outer.op, rewriter)
    # Whether a cast may also change a size or a layout is up to its own dialect.
    is_reshaped = source.with_scalar(outer.source_type.scalar) != outer.source_type
    if spelling is None or (is_reshaped and first.spec.dialect != spec.dialect):
        return MatchFailure("no-single-cast", f"{spec.dialect} has no single cast that does the same from {ends}")
    return spelling if isinstance(spelling, MatchFailure) else Fold(spelling)


def _why_not_cancel(outer: Cast, rewriter: Rewriter) -> Outcome:
    """A cast that may saturate undoes a widening only if the target is known to give every value back."""
    if "may-saturate" not in outer.conversion.flags:
        return None
    trip = outer.conversion._replace(source=outer.conversion.target)
    return why_not_cast(outer.op.spec, trip, outer.op, rewriter.option(TARGET))


def why_not_skip(inner: Cast, outer: Cast) -> Outcome:
    """Why the outer cast cannot read the operand of the inner one, whatever they convert."""
    if inner.op.is_protected:
        return protected(inner.op)
    if not may_use(outer.op, inner.source):
        return gets_no_new_use(inner.source, inner.op)
    if outer.source_type == outer.result_type:
        return MatchFailure("pinned", "it changes nothing, but its result cannot be replaced")
    if inner.changes_only_elements:
        return None
    types = [type_ for type_ in (inner.source_type, inner.result_type, outer.result_type) if isinstance(type_, Shaped)]
    if types and (join(*types) is None or join(*types) != join(types[0], types[-1])):
        return MatchFailure("checks-a-size", f"{inner.result_type} states a size that neither end does", inner.op)
    return None


def why_not_fold(fold: Fold | MatchFailure, inner: Cast, outer: Cast, rewriter: Rewriter) -> Outcome:
    """Why `fold` cannot be applied to two adjacent casts."""
    if isinstance(fold, MatchFailure):
        return fold.blaming(inner.op)
    is_gone = fold.spelling is None
    return why_not_skip(inner, outer) or (rewriter.why_not_replace(outer.result, inner.source) if is_gone else None)


def fold_adjacent(fold: Fold | MatchFailure, inner: Cast, outer: Cast, rewriter: Rewriter) -> Outcome:
    if (failure := why_not_fold(fold, inner, outer, rewriter)) is None and isinstance(fold, Fold):
        apply_fold(fold, outer, inner.source, rewriter)
    return failure


def apply_fold(fold: Fold, cast: Cast, source: Value, rewriter: Rewriter) -> None:
    if fold.spelling is None:
        rewriter.replace(cast.op, [source])
    else:
        recast(cast.op, fold.spelling, source, rewriter)
