"""Moves a cast to where it converts fewer elements. These rules decline in silence, since the cast stays either way."""

from __future__ import annotations

from itertools import islice

from castopt.analysis.cost import Count, element_count
from castopt.analysis.ops.casts import Cast, as_cast
from castopt.analysis.ops.structured import as_generic
from castopt.ir.core import Operation, Value
from castopt.ir.reasons import Outcome
from castopt.ir.spec import Role
from castopt.ir.types import is_buffer
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import rule

_LONGEST_PATH = 8


@rule(Role.CAST)
def move_cast_behind_slice(op: Operation, rewriter: Rewriter) -> Outcome:
    """A cast goes behind a slice, a gather or an extract, if nothing else needs the whole."""
    uses = op.results[0].uses
    user = next(iter(uses))[0] if len(uses) == 1 else None
    if user is None or user.role not in (Role.VIEW, Role.YIELD):
        return None
    whole = user.parent if user.role is Role.YIELD else op
    if whole is None or len(whole.results) != 1 or _only_view_of(whole.result) is None:
        return None
    if (cast := as_cast(op)) is None or whole not in (op, _generic_of(cast)):
        return None
    path = list(dict.fromkeys((cast.result, whole.result)))
    while len(path) < _LONGEST_PATH and (view := _only_view_of(path[-1])):
        path.append(view.result)
        if _shrinks(view, rewriter):
            from castopt.passes.placement_goals import move_to_end

            move_to_end(cast, path, rewriter)
            break
    return None


@rule(Role.CAST, after=[Role.VIEW, None])
def move_cast_before_broadcast(op: Operation, rewriter: Rewriter) -> Outcome:
    """A cast goes in front of a broadcast that nothing else uses."""
    source = op.operands[0]
    whole = op if source.op else source.owner
    if whole is None or (whole is not op and (whole.role is not Role.GENERIC or source.index >= whole.input_count)):
        return None
    value = source if whole is op else whole.operands[source.index]
    view = value.op
    if view is None or len(value.uses) != 1 or view.block is not whole.block or not _is_plain_view(view):
        return None
    if (cast := as_cast(op)) is None or (whole is not op and whole is not _generic_of(cast)):
        return None
    if _is_smaller(element_count(view.operands[view.data[0]]), element_count(value), view.computes == "broadcast"):
        from castopt.passes.placement_goals import move_to_start

        move_to_start(cast, view, rewriter)
    return None


def _generic_of(cast: Cast) -> Operation | None:
    """The generic on tensors that does nothing but this cast, if there is one."""
    op = cast.op
    generic = as_generic(op.parent) if op.previous is None and op.next is op.block.last else None
    if generic is None or len(generic.op.results) != 1 or generic.terminator.operands != [cast.result]:
        return None
    return generic.op if generic.copied_input(0, cast.source) else None


def _only_view_of(value: Value) -> Operation | None:
    users = list(islice((op for op, _ in value.uses if op.role is not Role.QUERY), 2))
    return (
        users[0]
        if len(users) == 1 and _is_plain_view(users[0]) and users[0].operands[users[0].data[0]] is value
        else None
    )


def _is_plain_view(op: Operation) -> bool:
    """Whether it takes its elements from one value, and gives one."""
    if op.role is not Role.VIEW or op.regions or len(op.data) != 1 or len(op.results) != 1:
        return False
    return not is_buffer(op.operands[op.data[0]].type)


def _shrinks(view: Operation, rewriter: Rewriter) -> bool:
    source = view.operands[view.data[0]]
    if source.home is None or source.home is view.block:
        return _is_smaller(element_count(view.result), element_count(source), view.computes == "slice")
    costs = rewriter.analyses.costs
    return _is_smaller(costs.elements(view.result, view.block), costs.elements(source, source.home), is_implied=False)


def _is_smaller(first: Count, second: Count, is_implied: bool) -> bool:
    """Guessed sizes count only if the op implies that the first is no larger, as a slice does."""
    return first.number < second.number and (is_implied or (first.is_exact and second.is_exact))
