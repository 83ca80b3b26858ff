"""Casts that a neighbour absorbs: a contraction that widens its inputs, or an iota that counts in another type."""

from __future__ import annotations

from functools import partial

from castopt.analysis.cache import Analyses
from castopt.analysis.flow.edges import Edge, computed, ending_at
from castopt.analysis.ops.casts import Cast, as_cast
from castopt.analysis.origins import MOVES, ExtraEdges, Flow
from castopt.dialects.counting import COUNTING, counted_numbers
from castopt.ir.attributes import words_attribute
from castopt.ir.core import Operation, Use, Value
from castopt.ir.reasons import MatchFailure, Outcome
from castopt.ir.spec import Role, Trait
from castopt.passes.policies import MOVERS, allowed_flow, hoisting, sinking
from castopt.retype import retype, retype_operands
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import rule
from castopt.semantics.absorption import contraction_absorbs, iota_absorbs
from castopt.semantics.conversion import Kind
from castopt.semantics.formats import format_of, integers


@rule(Role.CONTRACTION)
def narrow_contraction_inputs(op: Operation, rewriter: Rewriter) -> Outcome:
    """A widening of an input of a matmul or a convolution is removed, if that op converts its inputs the same way."""
    for value in op.operands[:2] if op.has(Trait.WIDENS_INPUTS) else ():
        origin = allowed_flow(rewriter).origin(value)
        if (widening := as_cast(origin.op if origin else None)) is None or not widening.conversion.is_lossless:
            continue
        flow = rewriter.analyses.flow(MOVES, _contraction_edges)
        ends = (flow.taking((op, at)) for at in (0, 1) if _is_widened(op.operands[at], widening, flow))
        policy = sinking(widening, flow, rewriter)._replace(constraint=partial(_why_not_absorb, widening))
        if retype_operands(op, widening.op, [end for end in ends if end and not end.targets], policy, rewriter):
            break
    return None


def _is_widened(value: Value, widening: Cast, flow: Flow) -> bool:
    """Whether `value` has the widened type and is no constant. A constant stays as it is, even if it would fit."""
    origin = flow.origin(value) if flow.type_of(value) == widening.result_type.scalar else None
    return origin is not None and not flow.is_constant(origin)


def _contraction_edges(_: Analyses) -> ExtraEdges:
    def edge(place: Value | Use) -> Edge | None:
        if isinstance(place, Value):
            return None
        op, index = place
        if not op.has(Trait.WIDENS_INPUTS) or index > 1 or len(op.operands) != 3 or not op.results:
            return None
        return ending_at(op, [index] if op.has(Trait.STRUCTURED) else [0, 1])  # only linalg mixes input types

    return edge


def _why_not_absorb(widening: Cast, edge: Edge) -> Outcome:
    op, conversion = edge.op, widening.conversion
    if edge.targets:
        return None
    accumulator, signed = format_of(op.result.type), "cast_unsigned" not in words_attribute(op, "cast")
    takes_class = op.has(Trait.STRUCTURED) or type(conversion.source) is type(accumulator)
    if accumulator is not None and takes_class and contraction_absorbs(conversion, accumulator, signed):
        return None
    narrow = widening.source_type.scalar
    return MatchFailure("converts-otherwise", f"'{op.name}' would convert {narrow} inputs in another way", op)


@rule(Role.CAST, after=[Role.OTHER, *MOVERS])
def retype_iota(op: Operation, rewriter: Rewriter) -> Outcome:
    """An iota or an argmax whose result is cast produces the cast's type itself, if every value fits."""
    if (cast := as_cast(op)) is None:
        return None
    origin = allowed_flow(rewriter).origin(cast.source)
    if origin is None or origin.op is None or origin.op.computes not in COUNTING:
        return None
    policy = hoisting(cast, rewriter.analyses.flow(MOVES, _iota_edges))
    return retype(op, policy._replace(constraint=partial(_why_not_count, cast)), rewriter)


def _iota_edges(_: Analyses) -> ExtraEdges:
    def edge(place: Value | Use) -> Edge | None:
        op = place.op if isinstance(place, Value) else None
        return computed(op, ()) if op and op.computes in COUNTING else None

    return edge


def _why_not_count(cast: Cast, edge: Edge) -> Outcome:
    op, conversion, old, new = edge.op, cast.conversion, cast.source_type.scalar, cast.result_type.scalar
    if op.computes not in COUNTING:
        return None
    numbers = counted_numbers(op)
    if numbers is None or numbers.start != 0 or conversion.kind in (Kind.BITS, Kind.NONZERO):
        return MatchFailure("computed", f"some of the elements are computed in {old} by '{op.name}'", op)
    if not iota_absorbs(conversion, numbers.stop):
        short = new if integers(0, numbers.stop - 1).fits(conversion.source_values()) else old
        return MatchFailure("iota-too-long", f"{short} does not hold every value of '{op.name}'", op)
    return None
