"""Casts of constants and weights."""

from __future__ import annotations

from functools import cache

from castopt.analysis.cache import Analyses
from castopt.analysis.flow.edges import Edge, starting_at
from castopt.analysis.flow.symbols import Symbol
from castopt.analysis.ops.casts import Cast, as_cast
from castopt.analysis.origins import MOVES, ExtraEdges, Flow
from castopt.dialects.legality import takes
from castopt.ir.core import Operation, Use, Value
from castopt.ir.reasons import MatchFailure, Outcome, protected
from castopt.ir.spec import Role, Trait
from castopt.ir.types import is_tensor
from castopt.passes.policies import MOVERS, allowed_flow, hoisting
from castopt.retype import retype
from castopt.retype.literals import why_not_convert
from castopt.retype.policy import Constants, Fold, Policy
from castopt.rewrite import build, literals
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import rule


@rule(Role.CAST, after=[Role.CONSTANT, Role.OTHER, *MOVERS])
def fold_constant_cast(op: Operation, rewriter: Rewriter) -> Outcome:
    """A cast of a constant is folded, with the cast's own rounding, unless the stored data would grow."""
    flow = allowed_flow(rewriter)
    if (cast := as_cast(op)) is None or (origin := flow.origin(cast.source)) is None or origin.op is None:
        return None
    if not origin.op.has(Trait.LOADS_GLOBAL):
        failure = retype(op, into_constants(cast, flow), rewriter) if flow.is_constant(origin) else None
        return None if failure and failure.code == "isolated" and _replace_by_splat(cast, rewriter) else failure
    policy = into_constants(cast, rewriter.analyses.flow(MOVES, global_edges))
    return retype(op, policy._replace(constraint=lambda edge: why_not_weights(edge, policy, rewriter)), rewriter)


def _replace_by_splat(cast: Cast, rewriter: Rewriter) -> bool:
    """Replaces a cast of a splat by a new splat of the same name, so that no use in an isolated region changes."""
    constant = cast.source.op
    if constant is None or constant.role is not Role.CONSTANT or constant.is_protected or cast.result.opaque_use:
        return False
    data, scalar = literals.data_of(constant, rewriter), cast.result_type.scalar
    if (
        isinstance(data, MatchFailure)
        or data.splat is None
        or not (cast.changes_only_elements and takes(constant.spec, scalar))
    ):
        return False
    converted = data.converted(cast.conversion, rewriter.index_widths(cast.op))
    if isinstance(converted, MatchFailure):
        return False
    literals.set_held(build.replace_by_copy(cast.op, constant, [], rewriter), scalar, rewriter, converted)
    return True


def into_constants(cast: Cast, flow: Flow) -> Policy:
    policy = hoisting(cast, flow)

    def sink(other: Cast) -> Fold | MatchFailure:
        fold = policy.sink(other) if policy.sink else None
        reason = "the constant is also cast in another way, and would be stored twice"
        return fold or MatchFailure("stored-twice", reason, other.op)

    return policy._replace(sink=sink, constants=Constants(cast.conversion, weights=True))


def global_edges(analyses: Analyses) -> ExtraEdges:
    """Adds one edge for all loads of a global, since they share its type."""
    symbols = analyses.symbols

    @cache
    def loads_of(symbol: Symbol) -> Edge:
        return starting_at(symbol.op, [op.result for op in symbol.other_mentions if symbols.loaded_by(op) is symbol])

    def edge(place: Value | Use) -> Edge | None:
        symbol = symbols.loaded_by(place.op) if isinstance(place, Value) and place.op else None
        return loads_of(symbol) if symbol else None

    return edge


def why_not_weights(loads: Edge, policy: Policy, rewriter: Rewriter) -> Outcome:
    """Why a global's elements cannot be converted. A private one that is only loaded never changes, even if mutable."""
    op, symbols = loads.op, rewriter.analyses.symbols
    if op.role is not Role.GLOBAL or (symbol := symbols.of(op)) is None:
        return None
    if op.is_protected:
        return protected(op)
    if other := symbols.other_than_load(symbol):
        return MatchFailure("escapes", f"'{other.name}' may change the global, or use it as it is", other)
    if not all(is_tensor(value.type) for value in loads.targets):
        return MatchFailure(
            "target", "IREE holds a global that is no tensor in its virtual machine, which has few types", op
        )
    if not literals.holds_elements(op):
        return MatchFailure("resource-missing", "the file does not hold the elements of the global", op)
    if not symbol.is_private:
        return MatchFailure("public", "the global is public, so other modules may read it", op)
    return why_not_convert(op, policy, rewriter)
