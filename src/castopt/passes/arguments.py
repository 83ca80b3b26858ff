"""Arguments that are only ever cast, so that the caller can do the cast."""

from __future__ import annotations

from castopt.analysis.cache import Analyses
from castopt.analysis.expressions import ArgumentFlow
from castopt.analysis.flow.transfers import Transfer
from castopt.analysis.ops.casts import Cast, as_cast
from castopt.analysis.origins import MOVES, Flow, is_parameter
from castopt.dialects.targets import ANY, is_ordinary
from castopt.ir.core import Operation, Value
from castopt.ir.reasons import Kept, Outcome
from castopt.ir.spec import Role
from castopt.ir.types import Shaped, is_tied_to_its_element
from castopt.passes.flow_options import MOVERS
from castopt.retype import retype_web
from castopt.retype.goal import Goal
from castopt.retype.plan import GONE, Fold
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
        return Kept("no-plain-cast", "the caller's own conversion of an array might give other values")
    if _widens(conversion):
        return Kept("weights-would-grow", f"the argument would grow to {conversion.target.name}")
    if rewriter.option(TARGET) != ANY and not is_ordinary(conversion.target):
        return Kept("target", f"a runtime may not take an argument of {conversion.target.name}")
    return retype_web(op, _ArgumentGoal(cast, rewriter), rewriter)


def _is_plain(conversion: Conversion) -> bool:
    """Whether it does what NumPy's `astype` does, to which a signless integer is signed."""
    source, target = conversion.source, conversion.target
    has_index = any(isinstance(end, IntFormat) and end.is_index for end in (source, target))
    if conversion.rounding or "may-saturate" in conversion.flags or has_index:
        return False
    if target.width == 1 or (conversion.kind is Kind.ROUND and target.width < 32 and not _fits_f32(source)):
        return False  # an array becomes boolean by a test for zero, and back ends round twice, through f32
    has_own_sign = not isinstance(source, IntFormat) or conversion.signed_source == source.is_signed
    return conversion.is_integer or (conversion.kind is Kind.ROUND and has_own_sign)


def _fits_f32(number: Format) -> bool:
    return number.width <= (16 if isinstance(number, IntFormat) else 32)


def _widens(conversion: Conversion) -> bool:
    return conversion.target.width > conversion.source.width


def _narrowed_values(analyses: Analyses) -> set[Value | None]:
    casts = (cast for op in analyses.ops() if (cast := as_cast(op)) and not _widens(cast.conversion))
    return {analyses.flow(MOVES).origin(cast.source) for cast in casts}


def _from_arguments(analyses: Analyses) -> Flow:
    return ArgumentFlow(analyses.transfers, analyses.buffers, MOVES)


class _ArgumentGoal(Goal):
    clones_ops = False

    def __init__(self, cast: Cast, rewriter: Rewriter) -> None:
        old, new = cast.source_type.scalar, cast.result_type.scalar
        super().__init__(rewriter.memo(_from_arguments), old, new, rewriter, cast.conversion)
        self._conversion = cast.conversion

    def fold(self, cast: Cast) -> Fold | Kept:
        if cast.conversion != self._conversion:
            return super().fold(cast)
        if cast.result in self.rewriter.memo(_narrowed_values):
            return Kept("no-plain-cast", "its result is narrowed again, and one conversion by the caller is not two")
        return GONE

    def carry(self, transfer: Transfer) -> Outcome:
        function, argument = transfer.op, transfer.targets[0]
        if function.role is not Role.FUNCTION:
            return None
        symbol = self.rewriter.analyses.symbols.of(function)
        if symbol is None or symbol.is_private:
            return Kept("arrives", f"{argument.name} is an argument of a private function", function)
        if user := next(iter((*symbol.users, *symbol.other_mentions)), None):
            return Kept("escapes", f"'{user.name}' names the function, and may pass it {self.old}", user)
        if not isinstance(argument.type, Shaped) and self.rewriter.option(TARGET) != ANY:
            return Kept("target", f"a runtime may not take a scalar argument of {self.new}", function)
        if is_tied_to_its_element(argument.type) or not can_retype_argument(function, argument.index):
            reason = f"{argument.name} has attributes that may depend on its type"
            return Kept("signature-attributes", reason, function)
        return None
