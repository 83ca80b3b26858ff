"""Moves a cast to where it converts fewer elements. These rules give no reasons, since the cast stays either way."""

from __future__ import annotations

from itertools import islice

from castopt.analysis.cost import Count, element_count
from castopt.analysis.ops.casts import Cast, as_cast
from castopt.analysis.ops.structured import as_generic
from castopt.analysis.targets import Targets
from castopt.ir.attributes import has_discardable_attributes
from castopt.ir.core import Operation, Value
from castopt.ir.reasons import Outcome
from castopt.ir.spec import Role
from castopt.ir.types import is_buffer
from castopt.passes.policies import allowed_flow, hoisting
from castopt.retype import retype
from castopt.retype.cost import FEWER_BYTES
from castopt.retype.policy import GONE, Policy, needed_by
from castopt.rewrite.casts import Caster
from castopt.rewrite.options import TARGET
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import rule

_LONGEST_PATH = 8


@rule(Role.CAST)
def move_cast_behind_slice(op: Operation, rewriter: Rewriter) -> Outcome:
    """A cast moves downstream of a slice, a gather or an extract, if nothing else needs the whole tensor."""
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
            _move_to_end(cast, path, rewriter)
            break
    return None


@rule(Role.CAST, after=[Role.VIEW, None])
def move_cast_before_broadcast(op: Operation, rewriter: Rewriter) -> Outcome:
    """A cast moves upstream of a broadcast that nothing else uses."""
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
        _move_to_start(cast, view, rewriter)
    return None


def _move_to_end(cast: Cast, path: list[Value], rewriter: Rewriter) -> None:
    """Moves a cast downstream along `path`, which runs from its result to the value that is to be its operand."""
    if has_discardable_attributes(cast.op):
        return  # An attribute such as a sharding may hold only for this shape.
    if element_count(path[-1]).number == 0:
        return  # Some dialects have no cast of a tensor with no elements.
    if cast.is_narrowing and rewriter.memo(Targets).why_keep_narrowing([cast.source], rewriter.option(TARGET)):
        return
    old = cast.result_type.scalar
    policy = Policy(
        old,
        cast.source_type.scalar,
        allowed_flow(rewriter),
        FEWER_BYTES,
        source=lambda _: GONE,
        constraint=lambda edge: None if edge.targets[-1] in path else needed_by(edge.op, old),
        to_old=lambda value: Caster(cast.op, old, rewriter, cast.spelling) if value is path[-1] else None,
        clones=(),
        key=cast.op,
    )
    retype(cast.op, policy, rewriter, [cast.result])


def _move_to_start(cast: Cast, view: Operation, rewriter: Rewriter) -> None:
    settings = cast.op.operands[1:]
    are_settings_earlier = all(value.op and value.op.spans and value.op.start < view.start for value in settings)
    if not are_settings_earlier or has_discardable_attributes(cast.op):
        return
    old, new = cast.source_type.scalar, cast.result_type.scalar
    policy = hoisting(cast, allowed_flow(rewriter))._replace(
        objective=FEWER_BYTES,
        constraint=lambda edge: None if edge.op in (view, cast.op.parent) else needed_by(edge.op, old),
        to_new=lambda _, edge: Caster(cast.op, new, rewriter, cast.spelling) if edge.op is view else None,
        clones=(),
        key=cast.op,
    )
    retype(cast.op, policy, rewriter)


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
    """Whether an op is a view with one data operand, which is no buffer, and one result."""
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
    """Whether `first` is smaller. Guessed sizes count only if the op implies that it is no larger, as a slice does."""
    return first.number < second.number and (is_implied or (first.is_exact and second.is_exact))
