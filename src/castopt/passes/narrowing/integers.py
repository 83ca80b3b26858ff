"""When an integer op gives the same result on the low bits of its operands."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

from castopt.analysis.ops.casts import Cast
from castopt.analysis.ops.computations import Computation
from castopt.analysis.ranges.derived import Ranges, is_on_integers
from castopt.dialects.predicates import comparison_of, signed_predicate
from castopt.ir.core import Operation, Value
from castopt.ir.reasons import MatchFailure
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Type
from castopt.retype.policy import Constants
from castopt.rewrite import computations
from castopt.rewrite.rewriter import Prepared, Rewriter
from castopt.semantics.algebra import Composition
from castopt.semantics.comparisons import known_answer, narrow_comparisons
from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.formats import Format, IntFormat, format_of
from castopt.semantics.narrowing import narrow_integer_ops
from castopt.semantics.ranges import IntRange
from castopt.semantics.result_ranges import may_overflow

Way = TypeVar("Way")
_Sized = tuple[list[IntRange], int]  # the ranges of an op's inputs, and the narrow width, at one width of index


class IntegerArithmetic:
    """The narrow form of a value is its low bits. Its range says whether the high bits can be recovered."""

    def __init__(self, model: Operation, old: Type, new: Type, rewriter: Rewriter) -> None:
        """New casts are of the kinds that the dialect of `model` has."""
        self._model, self._rewriter, self._index_widths = model, rewriter, rewriter.index_widths(model)
        wide, narrow = format_of(old), format_of(new)
        assert isinstance(wide, IntFormat)
        assert isinstance(narrow, IntFormat)
        self._wide, self._narrow, self._ranges = wide, narrow, rewriter.memo(Ranges)
        self.constants = Constants(Conversion(Kind.WRAP, wide, narrow, wide.is_signed, narrow.is_signed), weights=True)
        self.narrowings: Sequence[Conversion] = _resizes(wide, narrow, (True, False), model)

    def narrowed(self, computation: Computation) -> Prepared | MatchFailure:
        op, narrow = computation.op, self._narrow
        if not is_on_integers(computation):
            return MatchFailure(
                "computed", f"some of the elements are computed in {self._wide.name} by '{op.name}'", op
            )
        sized = [
            (self._ranges.of_inputs(computation, width), narrow.at_index_width(width).width)
            for width in self._index_widths
        ]
        edit = self._answer(op, sized) if op.role is Role.COMPARE else None
        if edit is None and is_on_integers(computation._replace(format=narrow)):
            edit = self._comparison(op, sized) if op.role is Role.COMPARE else self._arithmetic(computation, sized)
        return edit or MatchFailure(
            "needs-high-bits", f"'{op.name}' may give another result, or none, in {self._narrow.name}", op
        )

    def _arithmetic(self, computation: Computation, sized: list[_Sized]) -> Prepared | None:
        op, name, signed = computation.op, computation.name, self._wide.is_signed
        if op.has(Trait.NEVER_WRAPS) and any(may_overflow(name, *case, signed) for case in sized):
            return None
        wanted = _common([narrow_integer_ops(name, *case, signed) for case in sized])
        if op.computes == "clamp":  # A clamp with one bound is described as a maximum or a minimum.
            wanted = tuple(way.replace(name, op.computes) for way in wanted)
        return computations.computing(op, wanted, self._narrow, self._rewriter)

    def _answer(self, compare: Operation, sized: list[_Sized]) -> Prepared | None:
        comparison = comparison_of(compare, self._wide.is_signed)
        answers = {known_answer(comparison, *ranges) if comparison else None for ranges, _ in sized}
        answer = answers.pop() if len(answers) == 1 else None
        return None if answer is None else computations.answering(compare, answer, self._rewriter)

    def _comparison(self, compare: Operation, sized: list[_Sized]) -> Prepared | None:
        if (comparison := comparison_of(compare, self._wide.is_signed)) is None:
            return None
        ways = _common([narrow_comparisons(comparison, left, right, width) for (left, right), width in sized])
        if signed_predicate(compare) is None:
            ways = tuple(way for way in ways if way.signed == self._narrow.is_signed)
        return computations.comparing(compare, ways[0], self._rewriter) if ways else None

    def widenings(self, value: Value, user: Operation) -> Sequence[Conversion]:
        sized = [(self._ranges.of(value, user, bits), self._narrow.at_index_width(bits)) for bits in self._index_widths]
        signs = [sign for sign in (True, False) if all(known.fits(narrow.width, sign) for known, narrow in sized)]
        return _resizes(self._narrow, self._wide, signs, self._model)

    def shortcuts(self, cast: Cast) -> Sequence[Conversion]:
        conversion = cast.conversion
        if not (conversion.is_integer and (_wraps(cast) or conversion.is_lossless)):
            return ()
        is_cut = self._is_at_most(self._narrow, conversion.source)
        signs = (True, False) if is_cut else (conversion.signed_source,)
        direct = Conversion(conversion.kind, conversion.source, self._narrow, signed_target=self._narrow.is_signed)
        ways = [direct._replace(signed_source=sign) for sign in signs]
        return ways if _wraps(cast) or conversion.source == self._narrow else ()

    def remainder(self, cast: Cast) -> Composition | None:
        target = cast.conversion.target
        if not (cast.conversion.is_integer and _wraps(cast) and self._is_at_most(target, self._narrow)):
            return None
        return Composition(target == self._narrow, tuple(_resizes(self._narrow, target, (True, False), cast.op)))

    def _is_at_most(self, first: Format, second: Format) -> bool:
        return all((first.width or bits) <= (second.width or bits) for bits in self._index_widths)


def _wraps(cast: Cast) -> bool:
    return cast.conversion.kind is Kind.WRAP or cast.op.has(Trait.WRAPS)


def _resizes(source: Format, target: Format, signs: Sequence[bool], model: Operation) -> list[Conversion]:
    """The conversions that keep the low bits, of the kinds that the dialect of `model` may have."""
    kinds = (Kind.WRAP, Kind.OPEN) if model.has(Trait.WRAPS) else (Kind.WRAP,)
    return [Conversion(kind, source, target, sign, sign) for kind in kinds for sign in signs]


def _common(ways: Sequence[tuple[Way, ...]]) -> tuple[Way, ...]:
    return tuple(way for way in ways[0] if all(way in others for others in ways))
