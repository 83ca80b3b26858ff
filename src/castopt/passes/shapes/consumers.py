"""Lets the users of a cast to a less static type take the cast's operand instead."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial
from typing import NamedTuple

from castopt.analysis.ops.effects import is_stored_whole
from castopt.analysis.ops.structured import maps_of
from castopt.ir.attributes import stated_sizes
from castopt.ir.core import Operation, Use, Value, may_use
from castopt.ir.reasons import MatchFailure, Outcome, isolated, protected
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Shape, Shaped, Type, is_memref
from castopt.passes.shapes.result_types import contradiction, inserted_sizes, not_understood, reshaped_type, sliced_type
from castopt.rewrite.casts import Caster
from castopt.rewrite.rewriter import Rewriter, after
from castopt.rewrite.rule import rule
from castopt.rewrite.sizes import state_sizes
from castopt.semantics.shapes import compatible, have_comparable_layouts, join, merged, only_forgets

_LONGEST_SEARCH = 8

# The new types of an op's results, by position.
Retyped = dict[int, Type]


class _Change(NamedTuple):
    """What an op needs, to take a more static operand."""

    results: Retyped
    sizes: Shape | None = None  # the static sizes that it must then state


@rule(Role.SHAPE_CAST)
def fold_cast_into_consumers(cast: Operation, rewriter: Rewriter) -> Outcome:
    """A cast to a less static type is skipped by the users that verify without it."""
    value, result = cast.operands[0], cast.result
    source, target = value.type, result.type
    if not (isinstance(source, Shaped) and isinstance(target, Shaped) and only_forgets(source, target)):
        return None
    if result.opaque_use:
        return rewriter.why_not_replace(result)
    if is_memref(source) and not have_comparable_layouts(source, target):
        return MatchFailure("layout", "one of the layouts is not strided, so they cannot be compared")
    if not is_memref(source) and source.container.detail != target.container.detail:
        return MatchFailure("encoding", "it changes the encoding")
    failure: Outcome = None
    for user, index in list(result.uses):
        if user.role is Role.SHAPE_CAST or (user.has(Trait.INSERTS) and index == user.destination):
            continue
        change = _change_of(user, index, source, rewriter) if may_use(user, value) else isolated(user)
        casts_removed = 1 if len(result.uses) == 1 else 0
        if isinstance(change, MatchFailure):
            failure = change
        elif _casts_added(user, change) > casts_removed:
            reason = f"the result of '{user.name}' would need a cast of its own, beside this one"
            failure = MatchFailure("no-fewer-casts", reason, user)
        else:
            _fold(cast, user, index, change, rewriter)
    return failure


def _casts_added(user: Operation, change: _Change) -> int:
    return sum(bool(_needing_old_type(user.results[at], type_)) for at, type_ in change.results.items())


def _needing_old_type(result: Value, new: Type) -> list[Use]:
    """The uses of `result` that need its old type. A shape cast that also works from the new type does not."""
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
        restore = partial(Caster(cast, result.known_type, rewriter).cast, result, after(result))
        rewriter.set_type_and_cast_back(result, type_, _needing_old_type(result, type_), restore)


def new_result_types(user: Operation, index: int, source: Shaped, rewriter: Rewriter) -> Retyped | MatchFailure:
    """What an op's results become if one operand gets a more static type and nothing else changes, or why it cannot."""
    change = _change_of(user, index, source, rewriter)
    if isinstance(change, MatchFailure):
        return change
    return change.results if change.sizes is None else _needs_it(user)


def _needs_it(user: Operation) -> MatchFailure:
    return MatchFailure("used", f"'{user.name}' needs the type that it is cast to", user)


def _change_of(user: Operation, index: int, source: Shaped, rewriter: Rewriter) -> _Change | MatchFailure:
    change = _fullest_change(user, index, source, rewriter)
    # A concatenation verifies with its old result type, so that changes only if no cast must be added for it.
    is_optional = user.spec.sizes == "concatenate" and isinstance(change, _Change)
    return _Change({}) if is_optional and not _ends_in_casts(user, change, rewriter) else change


def _ends_in_casts(op: Operation, change: _Change | MatchFailure, rewriter: Rewriter) -> bool:
    """Whether the new type of a result propagates through single users until no cast need be added."""
    for _ in range(_LONGEST_SEARCH):
        if isinstance(change, MatchFailure) or not _casts_added(op, change):
            return not isinstance(change, MatchFailure)
        (position, type_), *others = change.results.items()
        if others or len(op.results[position].uses) != 1 or not isinstance(type_, Shaped):
            return False
        [(op, index)] = op.results[position].uses
        change = _fullest_change(op, index, type_, rewriter)
    return False


def _fullest_change(user: Operation, index: int, source: Shaped, rewriter: Rewriter) -> _Change | MatchFailure:
    if user.is_protected:
        return protected(user)
    if is_stored_whole(user, index) or user.role is Role.OPAQUE:
        return _needs_it(user)
    change = _verified_change(user, index, source, rewriter)
    is_fixed = isinstance(change, _Change) and any(_is_fixed(user.results[at], rewriter) for at in change.results)
    return _needs_it(user) if is_fixed else change


def _verified_change(user: Operation, index: int, source: Shaped, rewriter: Rewriter) -> _Change | MatchFailure:
    tied = _Change({0: source} if index == user.destination and user.results else {})
    if user.has(Trait.SLICE) and user.destination not in (None, index):
        sizes = inserted_sizes(user, source)
        return sizes if isinstance(sizes, MatchFailure) else _Change({}, sizes)
    if user.has(Trait.SLICE):
        return _with_result(user, sliced_type(user, source, rewriter))
    if user.has(Trait.STRUCTURED):
        output = index - user.input_count
        return why_not_agree(user, [index], source) or _Change({output: source} if output >= 0 and user.results else {})
    if user.has(Trait.ANY_SHAPE) or user.spec.sizes == "same":
        return _why_not_take(user, index, source) or tied
    return _with_result(user, reshaped_type(user, index, source, rewriter)) if user.spec.sizes else _needs_it(user)


def _with_result(user: Operation, new: Type | MatchFailure) -> _Change | MatchFailure:
    if isinstance(new, MatchFailure):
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
            return MatchFailure("used", f"'{user.name}' does not take a value of rank 0", user)
        return None
    others = [value.type for at, value in enumerate(user.operands) if at != index and is_memref(value.type)]
    if all(isinstance(other, Shaped) and compatible(other.shape, source.shape) for other in others):
        return None
    return contradiction(user)


def why_not_agree(user: Operation, indices: Collection[int], source: Shaped) -> Outcome:
    """Why the verifier would reject these operands as `source`. It compares static sizes through the indexing maps."""
    if user.has(Trait.SAME_SHAPES):
        return _needs_it(user)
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
            return MatchFailure(
                "sizes-unknown", f"'{user.name}' has an indexing map whose range is not worked out", user
            )
        reach = place.constant + sum(
            (factor or 0) * (loops.get(loop, 1) - 1) for loop, factor in enumerate(place.factors)
        )
        if size and place.dimension is None and not 0 <= reach < size:
            return contradiction(user)
    return None
