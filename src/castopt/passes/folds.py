"""What one number cast becomes once the cast before it is skipped."""

from typing import NamedTuple

from castopt.analysis.casts import Cast
from castopt.dialects.casts import CastSpelling, breaks_tosa, choose_spelling, respelt
from castopt.dialects.conversions import is_portable
from castopt.ir.core import Value, may_use
from castopt.ir.types import Shaped, Type
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import Kept, Outcome, protected
from castopt.semantics.algebra import Composition, compose, may_contract
from castopt.semantics.conversion import Conversion
from castopt.semantics.formats import format_of
from castopt.semantics.shapes import join


class Fold(NamedTuple):
    """The one cast that is left, or None if none is."""

    spelling: CastSpelling | None


GONE = Fold(None)


def exact_fold(
    inner: Cast, outer: Cast, source: Type, rewriter: Rewriter, history: tuple[Conversion, ...] = ()
) -> Fold | Kept:
    """Fold `outer` onto a value of type `source`, which is what `inner` was given."""
    composition = compose(inner.conversion, outer.conversion, history, rewriter.options.index_widths)
    if not composition:
        return Kept(composition.obstacle, inner.op)
    if composition.is_identity and source == outer.result_type:
        return GONE
    return spell(composition, inner.spelling, outer, source, rewriter)


def contracted_fold(inner: Cast, outer: Cast, source: Type, rewriter: Rewriter) -> Fold | Kept:
    if not may_contract(inner.conversion, outer.conversion):
        return Kept("the rounding is not marked fastmath<contract> at both ends", inner.op)
    return spell(Composition(is_identity=True), inner.spelling, outer, source, rewriter)


def spell(composition: Composition, first: CastSpelling, outer: Cast, source: Type, rewriter: Rewriter) -> Fold | Kept:
    """Find the composition a spelling in the dialect of the outer cast."""
    if composition.is_identity and source == outer.result_type:
        return GONE
    spec, ends = outer.op.form.spec, f"{first.conversion.source.name} to {outer.conversion.target.name}"
    spelling = choose_spelling(composition.conversions, spec, rewriter.module.forms.dialects)
    is_foreign = first.spec.dialect != spec.dialect
    is_reshaped = source.with_scalar(outer.source_type.scalar) != outer.source_type
    if spelling is None or (is_foreign and (is_reshaped or not is_portable(first.conversion.source))):
        return Kept(f"{spec.dialect} has no single cast that does the same from {ends}")
    if breaks_tosa(spelling, (first, outer.spelling)):
        return Kept(f"TOSA 1.0 has no cast from {ends}")
    return Fold(spelling)


def spelling_like(model: Cast, source: Type, target: Type, rewriter: Rewriter) -> CastSpelling | None:
    """A new cast of the same kind and form as another, unless that form names its target outside its type."""
    formats = format_of(source), format_of(target)
    if formats[0] is None or formats[1] is None or len(model.op.operands) > 1 or "to" in model.op.form.attributes:
        return None
    wanted = model.conversion._replace(source=formats[0], target=formats[1], flags=frozenset())
    either_sign = [wanted, wanted._replace(signed_source=not wanted.signed_source)]
    return choose_spelling(either_sign, model.op.form.spec, rewriter.module.forms.dialects)


def why_not_skip(inner: Cast, outer: Cast) -> Outcome:
    """What stops the outer cast from reading the operand of the inner one, whatever they convert."""
    if inner.op.is_protected:
        return protected(inner.op)
    if not may_use(outer.op, inner.source):
        return Kept(f"{inner.source.name} is used before it is defined, so it gets no new use", inner.op)
    if outer.source_type == outer.result_type:
        return Kept("it changes nothing, but its result cannot be replaced")
    if inner.result_type is inner.result_type.scalar:
        return None
    types = [type_ for type_ in (inner.source_type, inner.result_type, outer.result_type) if isinstance(type_, Shaped)]
    if types and (join(*types) is None or join(*types) != join(types[0], types[-1])):
        return Kept(f"{inner.result_type} states a size that neither end does", inner.op)
    return None


def apply_fold(fold: Fold, cast: Cast, source: Value, rewriter: Rewriter) -> None:
    if fold.spelling is None:
        rewriter.replace(cast.op, [source])
        return
    rewriter.set_operand(cast.op, 0, source)
    rewriter.respell(cast.op, respelt(cast.op.form, fold.spelling))
    rewriter.restate_types(cast.op)


def fold_adjacent(fold: Fold | Kept, inner: Cast, outer: Cast, rewriter: Rewriter) -> Outcome:
    if isinstance(fold, Kept):
        return fold._replace(blocker=fold.blocker or inner.op)
    if kept := why_not_skip(inner, outer):
        return kept
    if fold.spelling is None and (kept := rewriter.why_not_replace(outer.result, inner.source)):
        return kept
    apply_fold(fold, outer, inner.source, rewriter)
    return None
