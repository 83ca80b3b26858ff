"""Casts whose work a contraction behind them, or an iota in front of them, does itself."""

from __future__ import annotations

from collections.abc import Sequence

from castopt.analysis.cache import Analyses
from castopt.analysis.expressions import ContractionFlow, IotaFlow
from castopt.analysis.flow.transfers import Transfer
from castopt.analysis.ops.casts import Cast
from castopt.analysis.origins import MOVES, Flow
from castopt.dialects.counting import counted_numbers
from castopt.dialects.legality import PORTABLE, is_listed
from castopt.ir.attributes import words_attribute
from castopt.ir.core import Operation, Value
from castopt.ir.reasons import Kept, Outcome
from castopt.ir.spec import Trait
from castopt.passes.around.attempts import first_that_edits
from castopt.passes.chain_goal import ChainGoal
from castopt.passes.folds import exact_fold
from castopt.retype import retype_web
from castopt.retype.goal import NumberGoal
from castopt.retype.plan import GONE, Fold
from castopt.rewrite.options import TARGET
from castopt.rewrite.rewriter import Rewriter
from castopt.semantics.absorption import contraction_absorbs, iota_absorbs
from castopt.semantics.conversion import Kind
from castopt.semantics.formats import format_of, integers


def narrow_inputs(contraction: Operation, widenings: Sequence[Cast], rewriter: Rewriter) -> Outcome:
    flow = rewriter.memo(_into_contractions)
    goals = (_InputGoal(widening, exact_fold, flow, rewriter) for widening in widenings)
    return first_that_edits(contraction, [goal for goal in goals if goal.starts(contraction)], rewriter)


def _into_contractions(analyses: Analyses) -> ContractionFlow:
    return ContractionFlow(analyses, MOVES)


class _InputGoal(ChainGoal):
    def starts(self, op: Operation) -> list[Value]:
        ends = (self.flow.taking((op, index)) for index in (0, 1) if self._is_widened(op.operands[index]))
        return list(dict.fromkeys(end.targets[0] for end in ends if end and end.is_end))

    def _is_widened(self, value: Value) -> bool:
        """A constant that could be narrow too stays as it is."""
        origin = self.flow.origin(value) if self.has_old_type(value) else None
        return origin is not None and not self.flow.is_constant(origin)

    def why_not_carry(self, transfer: Transfer) -> Outcome:
        op, widening = transfer.op, self.model.conversion
        if not transfer.is_end:
            return super().why_not_carry(transfer)
        accumulator, is_named = format_of(op.result.type), op.has(Trait.STRUCTURED)
        signed = "cast_unsigned" not in words_attribute(op, "cast")
        takes_class = is_named or type(widening.source) is type(accumulator)
        if accumulator is None or not takes_class or not contraction_absorbs(widening, accumulator, signed):
            return Kept("converts-otherwise", f"'{op.name}' would convert {self.new} inputs in another way", op)
        if self.rewriter.option(TARGET) == "any":
            return None
        if widening.source.width < 8:
            return Kept("target", f"IREE may not run '{op.name}' on {self.new}, or may read it with another sign", op)
        if op.has(Trait.UNMIXED):
            return Kept("target", f"MLIR's default lowering takes no '{op.name}' of mixed types", op)
        return None


def count_in_cast_type(cast: Cast, rewriter: Rewriter) -> Outcome:
    return retype_web(cast.op, _IotaGoal(cast, rewriter), rewriter)


def _from_iotas(analyses: Analyses) -> Flow:
    return IotaFlow(analyses.transfers, analyses.buffers, MOVES)


class _IotaGoal(NumberGoal):
    def __init__(self, cast: Cast, rewriter: Rewriter) -> None:
        old, new = cast.source_type.scalar, cast.result_type.scalar
        super().__init__(rewriter.memo(_from_iotas), old, new, cast.conversion, rewriter)
        self.model = cast

    def fold_cast(self, cast: Cast) -> Fold | Kept:
        is_alike = cast.conversion == self.model.conversion
        return GONE if is_alike else Kept("used", f"'{cast.op.name}' uses the elements as {self.old}", cast.op)

    def why_not_carry(self, transfer: Transfer) -> Outcome:
        op, conversion = transfer.op, self.model.conversion
        if op.computes != "iota":
            return None
        numbers = counted_numbers(op)
        if numbers is None or numbers.start != 0 or conversion.kind in (Kind.BITS, Kind.NONZERO):
            return Kept("computed", f"some of the elements are computed in {self.old} by '{op.name}'", op)
        if not iota_absorbs(conversion, numbers.stop):
            short = self.new if integers(0, numbers.stop - 1).fits(conversion.source_values()) else self.old
            return Kept("iota-too-long", f"{short} does not hold every value of '{op.name}'", op)
        if self.rewriter.option(TARGET) != "any" and not is_listed(conversion.target, f"{PORTABLE} ui8 ui16 ui32 ui64"):
            return Kept("narrow-arithmetic", f"counting in {self.new} may not lower", op)
        return None
