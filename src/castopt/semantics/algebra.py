"""Decides when two consecutive conversions equal one conversion, or none, bit for bit on every defined result."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise, zip_longest
from typing import NamedTuple

from castopt.semantics.conversion import INDEX_WIDTHS, Conversion, Kind
from castopt.semantics.formats import FloatFormat, IntFormat, ValueSet, integers
from castopt.semantics.ranges import IntRange


class Composition(NamedTuple):
    """What can replace a pair of casts: no cast at all if `is_identity`, or any one of `conversions`."""

    is_identity: bool = False
    conversions: tuple[Conversion, ...] = ()
    obstacle: str = ""  # the reason, if nothing can replace the pair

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
    """Composes two conversions. The result holds at each of the index widths.

    `earlier` are the conversions that made the input of `first`. `ranges`, if given, bound that input at each width.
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
    """Whether both casts of a float round trip have `fastmath<contract>`, which allows the pair to be removed."""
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
    """Whether the second step sees exactly the number that the first was given."""
    if not values.fits(first.target_values(second.signed_source)):
        return False
    return first.kind is Kind.WRAP or values.fits(first.target_values())


def _exact_where_defined(first: Conversion, second: Conversion) -> bool:
    """Whether the pair goes from integer to float to integer, and any integer that is rounded ends as poison."""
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
    """Composes a pair whose first step changes no value, by applying the second step to the source."""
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
    """Composes a pair into one extension with the given sign, or into one truncation."""
    grows = second.target.width > first.source.width
    signs = _signs(first, signed, values) if grows else (signed, not signed)
    direct = Conversion(Kind.WRAP, first.source, second.target, flags=first.flags & second.flags)
    return _one_of(first, second, [direct._replace(signed_source=sign) for sign in signs], is_exact=True)


def _signs(first: Conversion, signed: bool, values: ValueSet | None) -> tuple[bool, ...]:
    """The signs with which the source reads as the same number, starting with the given one."""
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
    """Restricts the incoming values to a known range. Returns them with the conversion, whose sign may be changed."""
    low, high = known.read(first.signed_source)
    if first.kind is Kind.WRAP and first.target.width <= first.source.width:
        # A truncation ignores the sign, so it may take the one under which the range does not wrap.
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
