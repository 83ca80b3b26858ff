"""What one number cast becomes once the cast before it is skipped."""

from __future__ import annotations

from castopt.analysis.ops.casts import Cast
from castopt.dialects.casts import CastSpelling
from castopt.dialects.targets import why_not_cast
from castopt.ir.core import Value, may_use
from castopt.ir.reasons import Kept, Outcome, gets_no_new_use, protected
from castopt.ir.types import Shaped, Type
from castopt.retype.plan import GONE, Fold
from castopt.rewrite import build
from castopt.rewrite.options import TARGET
from castopt.rewrite.rewriter import Rewriter
from castopt.semantics.algebra import Composition, compose, may_contract
from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.formats import IntFormat
from castopt.semantics.shapes import join


def exact_fold(
    inner: Cast, outer: Cast, source: Type, rewriter: Rewriter, history: tuple[Conversion, ...] = ()
) -> Fold | Kept:
    """Fold `outer` onto a value of type `source`, which is what `inner` was given."""
    composition = compose(inner.conversion, outer.conversion, history, rewriter.index_widths(outer.op))
    if not composition:
        return Kept("inexact", composition.obstacle, inner.op)
    return spell(composition, inner.spelling, outer, source, rewriter)


def ranged_fold(inner: Cast, outer: Cast, rewriter: Rewriter) -> Fold | Kept:
    """For two casts of one value. Its range is worked out only if the types alone allow no fold."""
    fold = exact_fold(inner, outer, inner.source_type, rewriter, inner.history())
    if not isinstance(fold, Kept) or not isinstance(inner.conversion.source, IntFormat):
        return fold
    from castopt.analysis.ranges.derived import Ranges, has_range

    if not has_range(inner.source):
        return fold
    widths = rewriter.index_widths(outer.op)
    ranges = tuple(rewriter.memo(Ranges).of(inner.source, inner.op, width) for width in widths)
    composition = compose(inner.conversion, outer.conversion, (), widths, ranges)
    return spell(composition, inner.spelling, outer, inner.source_type, rewriter) if composition else fold


def with_known_promises(cast: Cast, rewriter: Rewriter) -> Cast:
    """A truncation with the `nsw` and `nuw` that the range of its operand makes true."""
    conversion, widths = cast.conversion, rewriter.index_widths(cast.op)
    sized = [conversion.at_index_width(width) for width in widths]
    if conversion.kind is not Kind.WRAP or any(step.target.width > step.source.width for step in sized):
        return cast
    from castopt.analysis.ranges.derived import Ranges, has_range

    if not has_range(cast.source):
        return cast
    ranges = [rewriter.memo(Ranges).of(cast.source, cast.op, width) for width in widths]
    promises = {
        flag
        for flag, signed in (("nsw", True), ("nuw", False))
        if all(known.fits(step.target.width, signed) for known, step in zip(ranges, sized, strict=True))
    }
    return Cast(cast.op, conversion._replace(flags=conversion.flags | promises))


def contracted_fold(inner: Cast, outer: Cast, source: Type, rewriter: Rewriter) -> Fold | Kept:
    if not may_contract(inner.conversion, outer.conversion):
        return Kept("no-contract-flag", "the rounding is not marked fastmath<contract> at both ends", inner.op)
    return spell(Composition(is_identity=True), inner.spelling, outer, source, rewriter)


def spell(composition: Composition, first: CastSpelling, outer: Cast, source: Type, rewriter: Rewriter) -> Fold | Kept:
    """Find the composition a spelling in the dialect of the outer cast."""
    if composition.is_identity and source == outer.result_type:
        return _why_not_cancel(outer, rewriter) or GONE
    spec, ends = outer.op.spec, f"{first.conversion.source.name} to {outer.conversion.target.name}"
    spelling = build.spelling_for(composition.conversions, (first, outer.spelling), outer.op, rewriter)
    # Whether a cast may also change a size or a layout is up to its own dialect.
    is_reshaped = source.with_scalar(outer.source_type.scalar) != outer.source_type
    if spelling is None or (is_reshaped and first.spec.dialect != spec.dialect):
        return Kept("no-single-cast", f"{spec.dialect} has no single cast that does the same from {ends}")
    return spelling if isinstance(spelling, Kept) else Fold(spelling)


def _why_not_cancel(outer: Cast, rewriter: Rewriter) -> Outcome:
    """A cast that saturates undoes a widening only where the sweep saw every value come back."""
    if "may-saturate" not in outer.conversion.flags:
        return None
    trip = outer.conversion._replace(source=outer.conversion.target)
    return why_not_cast(outer.op.spec, trip, outer.op, rewriter.option(TARGET))


def why_not_skip(inner: Cast, outer: Cast) -> Outcome:
    """What stops the outer cast from reading the operand of the inner one, whatever they convert."""
    if inner.op.is_protected:
        return protected(inner.op)
    if not may_use(outer.op, inner.source):
        return gets_no_new_use(inner.source, inner.op)
    if outer.source_type == outer.result_type:
        return Kept("pinned", "it changes nothing, but its result cannot be replaced")
    if inner.changes_only_elements:
        return None
    types = [type_ for type_ in (inner.source_type, inner.result_type, outer.result_type) if isinstance(type_, Shaped)]
    if types and (join(*types) is None or join(*types) != join(types[0], types[-1])):
        return Kept("checks-a-size", f"{inner.result_type} states a size that neither end does", inner.op)
    return None


def why_not_fold(fold: Fold | Kept, inner: Cast, outer: Cast, rewriter: Rewriter) -> Outcome:
    """For two casts in a row."""
    if isinstance(fold, Kept):
        return fold.blaming(inner.op)
    is_gone = fold.spelling is None
    return why_not_skip(inner, outer) or (rewriter.why_not_replace(outer.result, inner.source) if is_gone else None)


def fold_adjacent(fold: Fold | Kept, inner: Cast, outer: Cast, rewriter: Rewriter) -> Outcome:
    if (kept := why_not_fold(fold, inner, outer, rewriter)) is None and isinstance(fold, Fold):
        apply_fold(fold, outer, inner.source, rewriter)
    return kept


def apply_fold(fold: Fold, cast: Cast, source: Value, rewriter: Rewriter) -> None:
    if fold.spelling is None:
        rewriter.replace(cast.op, [source])
    else:
        build.recast(cast.op, fold.spelling, source, rewriter)
