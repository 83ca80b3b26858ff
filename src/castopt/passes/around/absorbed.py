"""Casts that a neighbour absorbs: a contraction that widens its inputs, or an iota that counts in another type."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from castopt.analysis.cache import Analyses
from castopt.analysis.expressions import ContractionFlow, IotaFlow
from castopt.analysis.flow.transfers import Transfer
from castopt.analysis.ops.casts import Cast
from castopt.analysis.origins import MOVES, Flow
from castopt.dialects.counting import COUNTING, counted_numbers
from castopt.ir.attributes import words_attribute
from castopt.ir.core import Operation, Value
from castopt.ir.reasons import Kept, Outcome
from castopt.ir.spec import Trait
from castopt.passes.around.attempts import first_that_edits
from castopt.passes.chain_goal import ChainGoal
from castopt.passes.folds import exact_fold
from castopt.retype import retype_web
from castopt.retype.goal import Goal
from castopt.retype.plan import GONE, Fold
from castopt.rewrite.rewriter import Rewriter
from castopt.semantics.absorption import contraction_absorbs, iota_absorbs
from castopt.semantics.conversion import Kind
from castopt.semantics.formats import format_of, integers


def narrow_inputs(contraction: Operation, widenings: Sequence[Cast], rewriter: Rewriter) -> Outcome:
    return first_that_edits(contraction, _attempts(contraction, widenings, rewriter), rewriter)


def _attempts(op: Operation, widenings: Sequence[Cast], rewriter: Rewriter) -> Iterator[tuple[Cast, Outcome]]:
    flow = rewriter.memo(_into_contractions)
    for widening in widenings:
        ends = (flow.taking((op, at)) for at in (0, 1) if _is_widened(op.operands[at], widening, flow))
        if starts := list(dict.fromkeys(end.targets[0] for end in ends if end and end.is_end)):
            yield widening, retype_web(op, _InputGoal(widening, exact_fold, flow, rewriter), rewriter, starts)


def _is_widened(value: Value, widening: Cast, flow: Flow) -> bool:
    """A constant that could be narrow too stays as it is."""
    origin = flow.origin(value) if flow.type_of(value) == widening.result_type.scalar else None
    return origin is not None and not flow.is_constant(origin)


def _into_contractions(analyses: Analyses) -> ContractionFlow:
    return ContractionFlow(analyses, MOVES)


class _InputGoal(ChainGoal):
    def carry(self, transfer: Transfer) -> Outcome:
        op, widening = transfer.op, self.model.conversion
        if not transfer.is_end:
            return None
        accumulator, is_named = format_of(op.result.type), op.has(Trait.STRUCTURED)
        signed = "cast_unsigned" not in words_attribute(op, "cast")
        takes_class = is_named or type(widening.source) is type(accumulator)
        if accumulator is None or not takes_class or not contraction_absorbs(widening, accumulator, signed):
            return Kept("converts-otherwise", f"'{op.name}' would convert {self.new} inputs in another way", op)
        return None


def count_in_cast_type(cast: Cast, rewriter: Rewriter) -> Outcome:
    return retype_web(cast.op, _IotaGoal(cast, rewriter), rewriter)


def _from_iotas(analyses: Analyses) -> Flow:
    return IotaFlow(analyses.transfers, analyses.buffers, MOVES)


class _IotaGoal(Goal):
    def __init__(self, cast: Cast, rewriter: Rewriter) -> None:
        old, new = cast.source_type.scalar, cast.result_type.scalar
        super().__init__(rewriter.memo(_from_iotas), old, new, rewriter, cast.conversion)
        self._conversion = cast.conversion

    def fold(self, cast: Cast) -> Fold | Kept:
        return GONE if cast.conversion == self._conversion else super().fold(cast)

    def carry(self, transfer: Transfer) -> Outcome:
        op, conversion = transfer.op, self._conversion
        if op.computes not in COUNTING:
            return None
        numbers = counted_numbers(op)
        if numbers is None or numbers.start != 0 or conversion.kind in (Kind.BITS, Kind.NONZERO):
            return Kept("computed", f"some of the elements are computed in {self.old} by '{op.name}'", op)
        if not iota_absorbs(conversion, numbers.stop):
            short = self.new if integers(0, numbers.stop - 1).fits(conversion.source_values()) else self.old
            return Kept("iota-too-long", f"{short} does not hold every value of '{op.name}'", op)
        return None
