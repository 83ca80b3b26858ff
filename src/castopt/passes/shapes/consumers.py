"""Lets the users of a cast that only forgets take its operand."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial
from typing import NamedTuple

from castopt.analysis.ops.effects import is_stored_whole
from castopt.analysis.ops.structured import maps_of
from castopt.ir.attributes import stated_sizes
from castopt.ir.core import Operation, Use, Value, may_use
from castopt.ir.reasons import Kept, Outcome, isolated, protected
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Shape, Shaped, Type, is_memref
from castopt.passes.shapes.reshapes import reshaped_type
from castopt.passes.shapes.sizes import contradiction, not_understood
from castopt.passes.shapes.slices import inserted_sizes, sliced_type
from castopt.rewrite import build
from castopt.rewrite.rewriter import Rewriter, after
from castopt.rewrite.sizes import state_sizes
from castopt.semantics.shapes import compatible, have_comparable_layouts, join, merged

_LONGEST_SEARCH = 8

# The new types of an op's results, by position.
Retyped = dict[int, Type]


class _Change(NamedTuple):
    """What an op needs, to take a more static operand."""

    results: Retyped
    sizes: Shape | None = None  # that it must state


def fold_into_consumers(cast: Operation, source: Shaped, target: Shaped, rewriter: Rewriter) -> Outcome:
    value, result = cast.operands[0], cast.result
    if result.pin:
        return rewriter.why_not_replace(result)
    if is_memref(source) and not have_comparable_layouts(source, target):
        return Kept("layout", "one of the layouts is not strided, so they cannot be compared")
    if not is_memref(source) and source.container.detail != target.container.detail:
        return Kept("encoding", "it changes the encoding")
    kept: Outcome = None
    for user, index in list(result.uses):
        if user.role is Role.SHAPE_CAST or (user.has(Trait.INSERTS) and index == user.destination):
            continue
        change = _change_of(user, index, source, rewriter) if may_use(user, value) else isolated(user)
        if isinstance(change, Kept):
            kept = change
        elif _casts_added(user, change) > (len(result.uses) == 1):
            reason = f"the result of '{user.name}' would need a cast of its own, beside this one"
            kept = Kept("no-fewer-casts", reason, user)
        else:
            _fold(cast, user, index, change, rewriter)
    return kept


def _casts_added(user: Operation, change: _Change) -> int:
    return sum(bool(_needing_old_type(user.results[at], type_)) for at, type_ in change.results.items())


def _needing_old_type(result: Value, new: Type) -> list[Use]:
    """A shape cast can as well start from the new type."""
    return [use for use in result.uses if not _can_cast_from(use[0], new)]


def _can_cast_from(op: Operation, source: Type) -> bool:
    if op.role is not Role.SHAPE_CAST or op.is_protected:
        return False
    target = op.result.type
    if not isinstance(source, Shaped) or not isinstance(target, Shaped) or join(source, target) is None:
        return False
    return not is_memref(source) or have_comparable_layouts(source, target)


def _fold(cast: Operation, user: Operation, index: int, change: _Change, rewriter: Rewriter) -> None:
    rewriter.set_operand(user, index, cast.operands[0])
    if change.sizes is not None:
        state_sizes(user, change.sizes, rewriter)
    for position, type_ in change.results.items():
        result = user.results[position]
        restore = partial(build.plain_cast, result, result.known_type, cast, after(result), rewriter)
        rewriter.set_type_behind(result, type_, _needing_old_type(result, type_), restore)


def new_result_types(user: Operation, index: int, source: Shaped, rewriter: Rewriter) -> Retyped | Kept:
    """What an op's results become if one operand gets a more static type and nothing else changes, or why it cannot."""
    change = _change_of(user, index, source, rewriter)
    if isinstance(change, Kept):
        return change
    return change.results if change.sizes is None else _needs_it(user)


def _needs_it(user: Operation) -> Kept:
    return Kept("used", f"'{user.name}' needs the type that it is cast to", user)


def _change_of(user: Operation, index: int, source: Shaped, rewriter: Rewriter) -> _Change | Kept:
    change = _fullest_change(user, index, source, rewriter)
    # A concatenation verifies with the result that it has, so it gets another only to be rid of a later cast.
    is_optional = user.spec.sizes == "concatenate" and isinstance(change, _Change)
    return _Change({}) if is_optional and not _ends_in_casts(user, change, rewriter) else change


def _ends_in_casts(op: Operation, change: _Change | Kept, rewriter: Rewriter) -> bool:
    """Whether the new type of a result goes through single users to where no cast need be added."""
    for _ in range(_LONGEST_SEARCH):
        if isinstance(change, Kept) or not _casts_added(op, change):
            return not isinstance(change, Kept)
        (position, type_), *others = change.results.items()
        if others or len(op.results[position].uses) != 1 or not isinstance(type_, Shaped):
            return False
        [(op, index)] = op.results[position].uses
        change = _fullest_change(op, index, type_, rewriter)
    return False


def _fullest_change(user: Operation, index: int, source: Shaped, rewriter: Rewriter) -> _Change | Kept:
    if user.is_protected:
        return protected(user)
    if is_stored_whole(user, index) or user.role is Role.OPAQUE:
        return _needs_it(user)
    change = _verified_change(user, index, source, rewriter)
    is_pinned = isinstance(change, _Change) and any(_is_fixed(user.results[at], rewriter) for at in change.results)
    return _needs_it(user) if is_pinned else change


def _verified_change(user: Operation, index: int, source: Shaped, rewriter: Rewriter) -> _Change | Kept:
    tied = _Change({0: source} if index == user.destination and user.results else {})
    if user.has(Trait.SLICE) and user.destination not in (None, index):
        sizes = inserted_sizes(user, source)
        return sizes if isinstance(sizes, Kept) else _Change({}, sizes)
    if user.has(Trait.SLICE):
        return _with_result(user, sliced_type(user, source, rewriter))
    if user.has(Trait.STRUCTURED):
        output = index - user.input_count
        return why_not_agree(user, [index], source) or _Change({output: source} if output >= 0 and user.results else {})
    if user.has(Trait.ANY_SHAPE) or user.spec.sizes == "same":
        return _why_not_take(user, index, source) or tied
    return _with_result(user, reshaped_type(user, index, source, rewriter)) if user.spec.sizes else _needs_it(user)


def _with_result(user: Operation, new: Type | Kept) -> _Change | Kept:
    if isinstance(new, Kept):
        return new
    if not user.results or new == user.result.type:
        return _Change({})
    stated = stated_sizes(user) if user.spec.sizes == "expand" else None
    if stated and isinstance(new, Shaped) and new.shape:
        return _Change({0: new}, merged(stated.sizes, new.shape))
    return _Change({0: new})


def _is_fixed(result: Value, rewriter: Rewriter) -> bool:
    return rewriter.why_not_replace(result) is not None


def _why_not_take(user: Operation, index: int, source: Shaped) -> Outcome:
    if user.role is Role.QUERY:
        if not user.has(Trait.FREES) and source.shape == ():
            return Kept("used", f"'{user.name}' does not take a value of rank 0", user)
        return None
    others = [value.type for at, value in enumerate(user.operands) if at != index and is_memref(value.type)]
    if all(isinstance(other, Shaped) and compatible(other.shape, source.shape) for other in others):
        return None
    return contradiction(user)


def why_not_agree(user: Operation, indices: Collection[int], source: Shaped) -> Outcome:
    """A structured op's verifier compares the static sizes of its operands through its indexing maps."""
    maps = maps_of(user)
    if maps is None or len(maps) != len(user.operands):
        return not_understood(user)
    types = [source if at in indices else value.type for at, value in enumerate(user.operands)]
    shapes = [(type_.shape or ()) if isinstance(type_, Shaped) and type_.kind != "vector" else () for type_ in types]
    places = [
        pair
        for indexing, shape in zip(maps, shapes, strict=True)
        for pair in zip(indexing.results, shape, strict=False)
    ]
    loops: dict[int, int] = {}
    for place, size in places:
        if (
            place
            and size is not None
            and place.dimension is not None
            and loops.setdefault(place.dimension, size) != size
        ):
            return contradiction(user)
    for place, size in places:
        if place is None or place.constant is None or any(factor is None or factor < 0 for factor in place.factors):
            return Kept("sizes-unknown", f"'{user.name}' has an indexing map whose range is not worked out", user)
        reach = place.constant + sum(
            (factor or 0) * (loops.get(loop, 1) - 1) for loop, factor in enumerate(place.factors)
        )
        if size and place.dimension is None and not 0 <= reach < size:
            return contradiction(user)
    return None
