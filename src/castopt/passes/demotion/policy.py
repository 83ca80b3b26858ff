"""What the policies for floats and for integers share: how casts are added and folded, and what a signature allows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial

from castopt.analysis.cache import Analyses
from castopt.analysis.flow.edges import Edge
from castopt.analysis.ops.casts import Cast
from castopt.dialects.casts import CastSpelling
from castopt.dialects.targets import ANY
from castopt.ir.attributes import is_marked
from castopt.ir.core import Operation, Use, Value
from castopt.ir.reasons import MatchFailure, Outcome
from castopt.ir.spec import Role
from castopt.ir.types import Shaped, Type, is_tied_to_its_element, kind_of
from castopt.passes.constants import why_not_weights
from castopt.passes.demotion.edges import DemotionEdges
from castopt.passes.promotion.choice import NARROW
from castopt.retype import literals, retype_all
from castopt.retype.cost import Objective
from castopt.retype.graph import Start
from castopt.retype.policy import GONE, Constants, Fold, Policy
from castopt.rewrite.casts import Caster, shows_how_to_cast, spelling_for
from castopt.rewrite.options import TARGET
from castopt.rewrite.rewriter import Prepared, Rewriter
from castopt.rewrite.signatures import can_retype_argument, can_retype_results
from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.formats import Format, format_named

Constraint = Callable[[Edge], Prepared | MatchFailure | None]

_FEWEST_BYTES = Objective(("targets", "elements", "casts"), prefers_new=True)


def demoting(
    edges: DemotionEdges,
    ends: tuple[Type, Type],
    constants: Constants,
    constraint: Constraint,
    why_not_fold: Callable[[Cast], Outcome],
    rewriter: Rewriter,
) -> Policy:
    """Casts may be added anywhere, and those that are there already are made to take or give the new type."""
    (old, new), narrow = ends, constants.conversion.target

    def source(cast: Cast) -> Fold | MatchFailure | None:
        return why_not_fold(cast) or _folded(cast, cast.conversion._replace(target=narrow), narrow, rewriter)

    def sink(cast: Cast) -> Fold | MatchFailure | None:
        return why_not_fold(cast) or _folded(cast, cast.conversion._replace(source=narrow), narrow, rewriter)

    def full_constraint(edge: Edge) -> Prepared | MatchFailure | None:
        op = edge.op
        if op.role is Role.GLOBAL:
            return why_not_weights(edge, policy, rewriter)
        edit = why_marked(op) or constraint(edge)
        if isinstance(edit, MatchFailure):
            return edit
        if op.role is Role.FUNCTION and edge.role is not Role.CALL:
            return _why_not_in_signature(edge, new, rewriter) or partial(rewriter.update_types, op)
        bounds = literals.convert(op, policy, rewriter) if op.spec.bounds else None
        return bounds if isinstance(bounds, MatchFailure) else edit

    def to_new(use: Use, _: Edge) -> Caster | None:
        return _caster(use[0].operands[use[1]], use[0], new, rewriter)

    def to_old(value: Value) -> Caster | None:
        back = _caster(value, value.op or next(iter(value.users()), None) or value.owner, old, rewriter)
        # The value still has the old type, so only the cast in the other direction shows whether one knows the new.
        return back if back and back._replace(target=new).can_cast(value) else None

    policy = Policy(
        old,
        new,
        edges.flow,
        _FEWEST_BYTES,
        source=source,
        sink=sink,
        constraint=full_constraint,
        constants=constants,
        to_new=to_new,
        to_old=to_old,
        clones=(Role.VIEW, Role.SHAPE_CAST),
    )
    return policy


def demote(starts: Sequence[Start], policy: Policy, rewriter: Rewriter) -> None:
    """Makes the starts narrow, as one rewrite, and notes why any of them cannot be."""
    if not starts or rewriter.history.is_full:
        return
    ops = [start.op if isinstance(start, Edge) else start.owner for start in starts]
    outcomes = [(op, failure) for op, failure in zip(ops, retype_all(starts, policy, rewriter)) if op]
    for op, _ in outcomes:
        rewriter.history.kept_wide.pop(op, None)
    rewriter.history.kept_wide.update((op, failure) for op, failure in outcomes if failure)
    if demoted := next((op for op, failure in outcomes if failure is None), None):
        rewriter.history.record(rewriter.rule, demoted)


def every_start(ops: Iterable[Operation], edges: DemotionEdges) -> list[Start]:
    """All that has the old type and could have another.

    Constants, casts and generics only follow their neighbours. A new cast may be a generic, and must not start more.
    """
    starts: dict[Start, None] = {}
    for op in ops:
        if op.role in (Role.CONSTANT, Role.EMPTY, Role.CAST, Role.GENERIC) or (
            op.parent and op.parent.has_implied_body
        ):
            continue
        starts |= dict.fromkeys((*edges.of(op).values(), *edges.of_signature(op).values()))
        regions = () if op.has_implied_body else op.regions
        values = (*op.results, *(value for region in regions for block in region.blocks for value in block.arguments))
        starts |= dict.fromkeys(value for value in values if edges.is_old(value) and edges.flow.into(value))
    return list(starts)


def note_unknown_ops(ops: Iterable[Operation], edges: DemotionEdges, new: Type, rewriter: Rewriter) -> None:
    """Gives a reason to each op that reads the old type, and of which no edge says that it could read another."""
    for op in ops:
        # Its other operands, such as the scales of a resize, are wide whatever it computes in.
        uses = [(op, index) for index in op.data or range(len(op.operands)) if edges.is_old(op.operands[index])]
        if uses and op.role in (Role.OPAQUE, Role.OTHER) and not any(map(edges.flow.taking, uses)):
            reason = f"castopt does not know that it computes the same in {new}"
            rewriter.history.kept_wide.setdefault(op, MatchFailure("unknown-op", reason, op))


def why_marked(op: Operation) -> Outcome:
    return MatchFailure("marked", "it is marked castopt.wide", op) if is_marked(op) else None


def format_for(name: str) -> Format:
    number = format_named(name)
    assert number is not None
    return number


def _folded(cast: Cast, direct: Conversion, narrow: Format, rewriter: Rewriter) -> Fold | None:
    """What is left of a cast once one of its ends is narrow, so that it does the conversion `direct`."""
    if direct.kind is Kind.BITS or direct.rounding or not cast.changes_only_elements:
        return None
    if direct.source == direct.target == narrow:
        return GONE
    spelling = spelling_for([direct], [cast.spelling], cast.op, rewriter)
    return Fold(spelling) if isinstance(spelling, CastSpelling) else None


def _why_not_in_signature(edge: Edge, new: Type, rewriter: Rewriter) -> Outcome:
    function, symbol = edge.op, rewriter.analyses.symbols.of(edge.op)
    value = edge.targets[0] if edge.targets else edge.sources[0][0].operands[edge.sources[0][1]]
    if symbol and (mention := symbol.other_mention):
        return MatchFailure("escapes", f"'{mention.name}' names the function, and may rely on its types", mention)
    if not isinstance(value.type, Shaped) and new in NARROW and rewriter.option(TARGET) != ANY:
        return MatchFailure("target", f"a runtime may not take or return a scalar of {new}", function)
    is_free = can_retype_argument(function, value.index) if edge.targets else can_retype_results(function)
    if is_tied_to_its_element(value.type) or not is_free:
        return MatchFailure("signature-attributes", "its signature has attributes that may depend on a type", function)
    return None


def _caster(value: Value, near: Operation | None, target: Type, rewriter: Rewriter) -> Caster | None:
    """A call or a yield has no cast of its own, so a cast there is written in the dialect of the other ops."""
    if near is None:
        return None
    kind = kind_of(value.type)
    neighbours = (op for op in (near, value.op) if op and shows_how_to_cast(op, kind))
    return Caster(near, target, rewriter, style=next(neighbours, None) or rewriter.memo(_styles)(kind) or near)


def _styles(analyses: Analyses) -> Callable[[str], Operation | None]:
    return cache(lambda kind: next((op for op in analyses.ops() if shows_how_to_cast(op, kind)), None))
