"""Arguments that are only ever cast, so that the caller can do the cast."""

from __future__ import annotations

from functools import partial

from castopt.analysis.cache import Analyses
from castopt.analysis.flow.edges import Edge, starting_at
from castopt.analysis.ops.casts import Cast, as_cast
from castopt.analysis.origins import MOVES, ExtraEdges, is_parameter
from castopt.dialects.targets import ANY, is_ordinary
from castopt.ir.core import Operation, Use, Value
from castopt.ir.reasons import MatchFailure, Outcome
from castopt.ir.spec import Role
from castopt.ir.types import Shaped, is_tied_to_its_element
from castopt.passes.policies import MOVERS, hoisting
from castopt.retype import retype
from castopt.retype.policy import GONE, Fold, Policy
from castopt.rewrite.options import TARGET
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import rule
from castopt.rewrite.signatures import can_retype_argument
from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.formats import Format, IntFormat


@rule(Role.CAST, after=MOVERS)
def retype_argument(op: Operation, rewriter: Rewriter) -> Outcome:
    """With arguments=true, an argument that is only ever cast to one type gets that type."""
    if (cast := as_cast(op)) is None:
        return None
    origin = rewriter.analyses.flow(MOVES).origin(cast.source)
    if origin is None or not is_parameter(origin):
        return None
    conversion = cast.conversion
    if not _is_plain(conversion):
        return MatchFailure("no-plain-cast", "the caller's own conversion of an array might give other values")
    if _widens(conversion):
        return MatchFailure("weights-would-grow", f"the argument would grow to {conversion.target.name}")
    if rewriter.option(TARGET) != ANY and not is_ordinary(conversion.target):
        return MatchFailure("target", f"a runtime may not take an argument of {conversion.target.name}")
    policy = hoisting(cast, rewriter.analyses.flow(MOVES, _argument_edges))

    def sink(other: Cast) -> Fold | MatchFailure | None:
        if other.conversion == conversion and other.result in rewriter.memo(_narrowed_values):
            return MatchFailure(
                "no-plain-cast", "its result is narrowed again, and one conversion by the caller is not two"
            )
        return GONE if other.conversion == conversion else None

    constraint = partial(_why_not_retype, policy, rewriter)
    return retype(op, policy._replace(sink=sink, constraint=constraint, clones=()), rewriter)


def _is_plain(conversion: Conversion) -> bool:
    """Whether a conversion does what NumPy's `astype` does, which reads a signless integer as signed."""
    source, target = conversion.source, conversion.target
    has_index = any(isinstance(end, IntFormat) and end.is_index for end in (source, target))
    if conversion.rounding or "may-saturate" in conversion.flags or has_index:
        return False
    if target.width == 1 or (conversion.kind is Kind.ROUND and target.width < 32 and not _fits_f32(source)):
        return False  # An array becomes boolean by a test for zero, and back ends round twice, through f32.
    has_own_sign = not isinstance(source, IntFormat) or conversion.signed_source == source.is_signed
    return conversion.is_integer or (conversion.kind is Kind.ROUND and has_own_sign)


def _fits_f32(number: Format) -> bool:
    return number.width <= (16 if isinstance(number, IntFormat) else 32)


def _widens(conversion: Conversion) -> bool:
    return conversion.target.width > conversion.source.width


def _narrowed_values(analyses: Analyses) -> set[Value | None]:
    casts = (cast for op in analyses.ops() if (cast := as_cast(op)) and not _widens(cast.conversion))
    return {analyses.flow(MOVES).origin(cast.source) for cast in casts}


def _argument_edges(_: Analyses) -> ExtraEdges:
    def edge(place: Value | Use) -> Edge | None:
        if isinstance(place, Value) and place.owner and is_parameter(place):
            return starting_at(place.owner, [place])
        return None

    return edge


def _why_not_retype(policy: Policy, rewriter: Rewriter, edge: Edge) -> Outcome:
    function, argument = edge.op, edge.targets[0]
    if function.role is not Role.FUNCTION:
        return None
    symbol = rewriter.analyses.symbols.of(function)
    if symbol is None or symbol.is_private:
        return MatchFailure("arrives", f"{argument.name} is an argument of a private function", function)
    if user := next(iter((*symbol.users, *symbol.other_mentions)), None):
        return MatchFailure("escapes", f"'{user.name}' names the function, and may pass it {policy.old}", user)
    if not isinstance(argument.type, Shaped) and rewriter.option(TARGET) != ANY:
        return MatchFailure("target", f"a runtime may not take a scalar argument of {policy.new}", function)
    if is_tied_to_its_element(argument.type) or not can_retype_argument(function, argument.index):
        return MatchFailure(
            "signature-attributes", f"{argument.name} has attributes that may depend on its type", function
        )
    return None
