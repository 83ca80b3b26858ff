"""Lets the users of a cast that only forgets take its operand."""

from __future__ import annotations

from functools import partial

from castopt.analysis.effects import is_stored_whole
from castopt.analysis.structured import maps_of
from castopt.ir.core import Operation, Value, may_use
from castopt.ir.reasons import Kept, Outcome, isolated, protected
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Shaped, Type, is_memref
from castopt.passes.shapes.slices import sliced_type
from castopt.rewrite import build
from castopt.rewrite.rewriter import Rewriter, after
from castopt.semantics.shapes import compatible, have_comparable_layouts

# The new types of an op's results, by position.
Retyped = dict[int, Type]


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
        if user.role is Role.SHAPE_CAST or user.has(Trait.INSERTS):
            continue
        retyped = new_result_types(user, index, source, rewriter) if may_use(user, value) else isolated(user)
        if isinstance(retyped, Kept):
            kept = retyped
        elif sum(bool(user.results[position].uses) for position in retyped) > (len(result.uses) == 1):
            kept = Kept(
                "no-fewer-casts", f"the result of '{user.name}' would need a cast of its own, beside this one", user
            )
        else:
            _fold(cast, user, index, retyped, rewriter)
    return kept


def _fold(cast: Operation, user: Operation, index: int, retyped: Retyped, rewriter: Rewriter) -> None:
    rewriter.set_operand(user, index, cast.operands[0])
    for position, type_ in retyped.items():
        result = user.results[position]
        restore = partial(build.plain_cast, result, result.known_type, cast, after(result), rewriter)
        rewriter.set_type_behind(result, type_, list(result.uses), restore)


def new_result_types(user: Operation, index: int, source: Shaped, rewriter: Rewriter) -> Retyped | Kept:
    """What an op's results become if one operand gets a more static type, or why it cannot."""
    if user.is_protected:
        return protected(user)
    needs_it = Kept("used", f"'{user.name}' needs the type that it is cast to", user)
    if is_stored_whole(user, index):
        return needs_it
    tied: Retyped = {0: source} if index == user.destination and user.results else {}
    if user.has(Trait.SLICE):
        new = sliced_type(user, index, source, rewriter)
        retyped: Retyped | Kept = (
            new if isinstance(new, Kept) else {0: new} if user.results and new != user.result.type else {}
        )
    elif user.has(Trait.STRUCTURED):
        output = index - user.input_count
        retyped = _why_not_agree(user, index, source) or ({output: source} if output >= 0 and user.results else {})
    elif user.has(Trait.ANY_SHAPE):
        retyped = _why_not_take(user, index, source) or tied
    else:
        return needs_it
    is_pinned = not isinstance(retyped, Kept) and any(_is_fixed(user.results[at], rewriter) for at in retyped)
    return needs_it if is_pinned else retyped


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
    return Kept("contradiction", f"the operands of '{user.name}' would have sizes that contradict each other", user)


def _why_not_agree(user: Operation, index: int, source: Shaped) -> Outcome:
    """A structured op's verifier compares the static sizes of its operands through its indexing maps."""
    maps = maps_of(user)
    if maps is None or len(maps) != len(user.operands):
        return Kept("sizes-unknown", f"how '{user.name}' relates the sizes of its operands is not known", user)
    types = [source if at == index else value.type for at, value in enumerate(user.operands)]
    shapes = [(type_.shape or ()) if isinstance(type_, Shaped) and type_.kind != "vector" else () for type_ in types]
    places = [
        pair
        for indexing, shape in zip(maps, shapes, strict=True)
        for pair in zip(indexing.results, shape, strict=False)
    ]
    contradiction = Kept(
        "contradiction", f"the operands of '{user.name}' would have sizes that contradict each other", user
    )
    loops: dict[int, int] = {}
    for place, size in places:
        if (
            place
            and size is not None
            and place.dimension is not None
            and loops.setdefault(place.dimension, size) != size
        ):
            return contradiction
    for place, size in places:
        if place is None or place.constant is None or any(factor is None or factor < 0 for factor in place.factors):
            return Kept("sizes-unknown", f"'{user.name}' has an indexing map whose range is not worked out", user)
        reach = place.constant + sum(
            (factor or 0) * (loops.get(loop, 1) - 1) for loop, factor in enumerate(place.factors)
        )
        if size and place.dimension is None and not 0 <= reach < size:
            return contradiction
    return None
