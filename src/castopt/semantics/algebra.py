"""When two conversions in a row are one conversion, or none, with the same bits for every defined result."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise, zip_longest
from typing import NamedTuple

from castopt.semantics.conversion import INDEX_WIDTHS, Conversion, Kind
from castopt.semantics.formats import FloatFormat, IntFormat, ValueSet, integers
from castopt.semantics.ranges import IntRange


class Composition(NamedTuple):
    """What can stand for a pair: nothing at all, or any one of `conversions`."""

    is_identity: bool = False
    conversions: tuple[Conversion, ...] = ()
    obstacle: str = ""  # why neither, if so

    def __bool__(self) -> bool:
        return self.is_identity or bool(self.conversions)


@lru_cache(maxsize=4096)
def compose(
    first: Conversion,
    second: Conversion,
    earlier: tuple[Conversion, ...] = (),
    index_widths: tuple[int, ...] = INDEX_WIDTHS,
    ranges: tuple[IntRange, ...] = (),
) -> Composition:
    """Compose two conversions, of a value that the `earlier` ones made, so that it holds at each index width.

    `ranges`, if given, say what that value can be at each of the widths.
    """
    outcomes = []
    for width, known in zip_longest(index_widths, ranges):
        start, values = first.at_index_width(width), _incoming(earlier, first, width)
        if known is not None:
            start, values = _within(known, start, values)
        outcomes.append(_compose(start, second.at_index_width(width), values))
    if not any(outcomes):
        return outcomes[-1]
    restored = [
        [direct._replace(source=first.source, target=second.target) for direct in outcome.conversions]
        for outcome in outcomes
    ]
    everywhere = Composition(
        is_identity=all(outcome.is_identity for outcome in outcomes),
        conversions=tuple(direct for direct in restored[0] if all(direct in others for others in restored)),
    )
    return everywhere or Composition(obstacle="one cast would do only at some widths of index")


def may_contract(first: Conversion, second: Conversion) -> bool:
    """Whether the IR's own flags allow a rounding and its undoing to be left out."""
    return (
        first.is_float
        and second.is_float
        and first.source == second.target
        and first.target.width < first.source.width
        and "contract" in first.flags & second.flags
        and not first.rounding
    )


def _compose(first: Conversion, second: Conversion, values: ValueSet) -> Composition:
    if first.kind is Kind.BITS and second.kind is Kind.BITS:
        return _one_of(first, second, [first._replace(target=second.target)], is_exact=True)
    if Kind.BITS in (first.kind, second.kind):
        return Composition(obstacle="a bitcast does not convert values, so it merges only with another bitcast")
    if first.kind is second.kind is Kind.WRAP and second.target.width <= first.target.width:
        return _resize(first, second, first.signed_source, values)
    if _keeps_value(first, second, values):
        return _skip_first(first, second, values)
    if first.kind is Kind.WRAP and ("nsw" if second.signed_source else "nuw") in first.flags:
        # The flag makes the result poison unless the value fits, read in the way that the second step reads it.
        reading = first._replace(signed_source=second.signed_source)
        return _skip_first(reading, second, second.source_values(), either_sign=False)
    if _exact_where_defined(first, second):
        return _resize(first, second, first.signed_source, values)
    return Composition(obstacle=_loss(first, second))


def _keeps_value(first: Conversion, second: Conversion, values: ValueSet) -> bool:
    """Whether the second step sees the very number that the first was given."""
    if not values.fits(first.target_values(second.signed_source)):
        return False
    return first.kind is Kind.WRAP or values.fits(first.target_values())


def _exact_where_defined(first: Conversion, second: Conversion) -> bool:
    """Integer to float to integer, where every integer that the float rounds is out of range at the end."""
    middle = first.target
    return (
        isinstance(first.source, IntFormat)
        and isinstance(middle, FloatFormat)
        and second.kind is Kind.TRUNCATE
        and second.target.width <= middle.precision
        and middle.has_nan
        and not middle.is_scale
        and not first.rounding
    )


def _skip_first(first: Conversion, second: Conversion, values: ValueSet, either_sign: bool = True) -> Composition:
    """The second conversion, applied to the source of the first."""
    is_exact = values.fits(second.target_values())
    if isinstance(first.source, IntFormat) and isinstance(second.target, IntFormat):
        if second.kind in (Kind.WRAP, Kind.TRUNCATE) or is_exact:
            resized = _resize(first, second, first.signed_source, values if either_sign else None)
            if second.kind in (Kind.WRAP, Kind.TRUNCATE) or resized.is_identity:
                return resized
            others = (Kind.OPEN, Kind.NONZERO) if second.target.width == 1 else (Kind.OPEN,)
            variants = tuple(direct._replace(kind=kind) for kind in others for direct in resized.conversions)
            return resized._replace(conversions=resized.conversions + variants)
        if second.kind is not Kind.NONZERO and not second.is_integer:
            return Composition(obstacle=f"{second.target.name} does not hold every value, and a resize would wrap")
    direct = second._replace(source=first.source, flags=first.flags & second.flags)
    signs = _signs(first, first.signed_source, values if either_sign else None)
    if is_exact:
        direct = direct._replace(rounding="")
    return _one_of(first, second, [direct._replace(signed_source=sign) for sign in signs], is_exact)


def _resize(first: Conversion, second: Conversion, signed: bool, values: ValueSet | None) -> Composition:
    """The source, extended in the given way or cut to the width of the target."""
    grows = second.target.width > first.source.width
    signs = _signs(first, signed, values) if grows else (signed, not signed)
    direct = Conversion(Kind.WRAP, first.source, second.target, flags=first.flags & second.flags)
    return _one_of(first, second, [direct._replace(signed_source=sign) for sign in signs], is_exact=True)


def _signs(first: Conversion, signed: bool, values: ValueSet | None) -> tuple[bool, ...]:
    """The ways to read the source that give the same number, the given one first."""
    source = first.source
    if isinstance(source, FloatFormat) or (values is not None and values.fits(source.values(not signed))):
        return signed, not signed
    return (signed,)


def _one_of(first: Conversion, second: Conversion, conversions: list[Conversion], is_exact: bool) -> Composition:
    return Composition(is_exact and first.source == second.target, tuple(conversions))


def _incoming(earlier: Sequence[Conversion], first: Conversion, index_width: int) -> ValueSet:
    """The values that can reach a conversion, as it reads them."""
    steps = [step.at_index_width(index_width) for step in (*earlier, first)]
    values = steps[0].source_values()
    for step, following in pairwise(steps):
        known = step.kind is not Kind.BITS and _keeps_value(step, following, values)
        values = values if known else following.source_values()
    return values


def _within(known: IntRange, first: Conversion, values: ValueSet) -> tuple[Conversion, ValueSet]:
    """The conversion, and those of the values that reach it which are in a range."""
    low, high = known.read(first.signed_source)
    if first.kind is Kind.WRAP and first.target.width <= first.source.width:
        # A truncation reads no sign, so it may be given the one under which the range does not wrap.
        other = known.read(not first.signed_source)
        if other.high - other.low < min(high - low, values.high - values.low):
            return first._replace(signed_source=not first.signed_source), integers(*other)
    low, high = max(low, values.low), min(high, values.high)
    return first, integers(low, high) if low <= high else values


def _loss(first: Conversion, second: Conversion) -> str:
    source, middle = first.source.name, first.target.name
    if first.kind is Kind.TRUNCATE and second.kind is Kind.WRAP and second.target.width > first.target.width:
        return f"the {middle} step tells later stages that the value is quantised"
    if first.kind is Kind.WRAP and first.target.width > first.source.width:
        return f"{source} is sign-extended to {middle} and then read as unsigned"
    if first.kind is Kind.ROUND:
        return f"{source} to {middle} rounds, and skipping that would change the result"
    return f"{middle} does not hold every {source}, and skipping it would change the result"
