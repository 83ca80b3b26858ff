"""Shape casts and unrealized casts that feed loops and branches."""

from __future__ import annotations

from functools import partial

from castopt.analysis.cache import Analyses
from castopt.analysis.flow.edges import TIED, Edge, ending_at, from_destination
from castopt.analysis.origins import ExtraEdges
from castopt.ir.core import Operation, Use, Value
from castopt.ir.reasons import MatchFailure, Outcome
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Shaped, Type, is_memref, kind_of, rank_of
from castopt.passes.shapes.consumers import new_result_types, why_not_agree
from castopt.retype import retype
from castopt.retype.cost import Objective
from castopt.retype.policy import Policy, needed_by
from castopt.rewrite.casts import Caster
from castopt.rewrite.options import CALLS
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import rule
from castopt.semantics.shapes import have_comparable_layouts, only_forgets

_FORWARDING = (Role.CONTROL, Role.YIELD, Role.BRANCH, Role.CALL, Role.RETURN)
_FEWER_CASTS = Objective(("casts",), most_casts=-1)  # these casts convert no elements


@rule(Role.SHAPE_CAST, Role.UNREALIZED_CAST)
def carry_uncast_type(op: Operation, rewriter: Rewriter) -> Outcome:
    """A loop or a branch whose inputs are all cast from one type carries that type, if fewer casts are left."""
    if not _is_simple(op.role, op) or not any(user.role in _FORWARDING for user, _ in op.result.uses):
        return None
    old, new, is_of_shapes = op.result.known_type, op.operands[0].known_type, op.role is Role.SHAPE_CAST
    if old == new or (is_of_shapes and not _only_forgets(new, old)):
        return None
    roles = {Role.CONTROL, Role.BRANCH, Role.CALL} if rewriter.option(CALLS) else {Role.CONTROL, Role.BRANCH}
    flow = rewriter.analyses.flow(frozenset(roles), _consumer_edges if is_of_shapes else None, is_of_elements=False)
    if not any((edge := flow.taking(use)) and edge.targets for use in op.result.uses):
        return None
    policy = Policy(
        old,
        new,
        flow,
        _FEWER_CASTS,
        constraint=partial(_why_not_carry, op, rewriter),
        to_old=lambda _: Caster(op, old, rewriter),
        is_cast=partial(_is_simple, op.role),
    )
    return retype(op, policy, rewriter, [op.result])


def _is_simple(role: Role, op: Operation) -> bool:
    return op.role is role and len(op.operands) == len(op.results) == 1


def _only_forgets(source: Type, target: Type) -> bool:
    if not (isinstance(source, Shaped) and isinstance(target, Shaped) and only_forgets(source, target)):
        return False
    if is_memref(source):
        return have_comparable_layouts(source, target)
    return source.container.detail == target.container.detail


def _consumer_edges(_: Analyses) -> ExtraEdges:
    """Adds edges from destinations to their results, and into ops that may take a more static operand unchanged."""

    def edge(place: Value | Use) -> Edge | None:
        if isinstance(place, Value):
            return from_destination(place)
        op, index = place
        if op.role in _FORWARDING or op.has(Trait.INSERTS):
            return None
        at = index - op.input_count if op.has(Trait.STRUCTURED) else 0
        if 0 <= at < len(op.results) and (tied := from_destination(op.results[at])) and tied.sources == [place]:
            return tied
        # A structured op is left to `fold-cast-into-consumers`, which checks one operand at a time.
        shaped = [value for value in op.operands if kind_of(value.type) in ("tensor", "memref")]
        is_plain = len(shaped) == 1 and len(op.results) <= 1 and not op.has(Trait.STRUCTURED)
        return ending_at(op, [index]) if is_plain and op.role is not Role.OPAQUE else None

    return edge


def _why_not_carry(cast: Operation, rewriter: Rewriter, edge: Edge) -> Outcome:
    old, new = cast.result.known_type, cast.operands[0].known_type
    # For an unrealized cast the rank counts too: an LLVM op takes `vector<8xf32>`, but no `vector<2x4xf32>`.
    is_same_container = kind_of(old) == kind_of(new) and (cast.role is Role.SHAPE_CAST or rank_of(old) == rank_of(new))
    for op, index in edge.sources:
        # The `shared_outs` of a parallel loop must stay tensors.
        if (op.spec.takes != "any" or op.has(Trait.THREADS)) and not is_same_container:
            return MatchFailure("type-not-taken", f"'{op.name}' may not take {new}", op)
        if edge.role is not TIED and edge.targets and not op.has(Trait.INSERTS):
            continue
        if cast.role is not Role.SHAPE_CAST or not isinstance(new, Shaped):
            return MatchFailure("used", f"'{op.name}' needs {old}", op)
        retyped = new_result_types(op, index, new, rewriter)
        if isinstance(retyped, MatchFailure):
            return retyped
        if retyped and not edge.targets:
            return needed_by(op, old)
        if op.has(Trait.STRUCTURED):
            # Its other outputs may be retyped too, and the sizes that they all get must agree.
            outputs = [at for at in range(op.input_count, len(op.operands)) if op.operands[at].type == old]
            if failure := why_not_agree(op, outputs, new):
                return failure
    return None
