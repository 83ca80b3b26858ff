"""Chooses which 64-bit integers get 32 bits."""

from __future__ import annotations

from castopt.analysis.flow.edges import Edge
from castopt.analysis.ops.casts import Cast
from castopt.analysis.ops.computations import computation_of
from castopt.analysis.ranges.derived import Ranges, has_range, is_on_integers
from castopt.ir.core import Operation, Value
from castopt.ir.reasons import MatchFailure, Outcome
from castopt.ir.spec import Role
from castopt.ir.types import Scalar
from castopt.passes.demotion.edges import DemotionEdges, Scope
from castopt.passes.demotion.policy import demote, demoting, every_start, format_for, note_unknown_ops, why_marked
from castopt.passes.narrowing.integers import IntegerArithmetic
from castopt.retype.policy import Constants
from castopt.rewrite import literals
from castopt.rewrite.options import ASSUME_FIT
from castopt.rewrite.rewriter import Prepared, Rewriter
from castopt.rewrite.rule import module_rule
from castopt.semantics.computations import depends_on_width
from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.fit import integer_outside
from castopt.semantics.formats import IntFormat

_NARROWER = {"i64": "i32", "si64": "si32", "ui64": "ui32"}
_BITS = 32


@module_rule()
def demote_integer_ops(ops: list[Operation], rewriter: Rewriter) -> None:
    """An op on 64-bit integers is done in 32 bits, if the ranges prove that its operands and results fit."""
    if not rewriter.option(ASSUME_FIT):
        _demote_one_type(ops, rewriter)


@module_rule(exact=False, narrows=True)
def demote_unproved_integer_ops(ops: list[Operation], rewriter: Rewriter) -> None:
    """With assume-fit=true, every op on 64-bit integers is done in 32 bits."""
    if rewriter.option(ASSUME_FIT):
        _demote_one_type(ops, rewriter)


def _demote_one_type(ops: list[Operation], rewriter: Rewriter) -> None:
    """After an edit the analyses are stale, so the next type waits for the next iteration."""
    ops, edits_before = [op for op in ops if not op.erased], rewriter.module.edit_count
    present = {value.type.scalar for op in ops for value in (*op.operands, *op.results) if value.type}
    for old, new in _NARROWER.items():
        if Scalar(old) in present and rewriter.module.edit_count == edits_before:
            _Demotion(old, new, rewriter).apply(ops)


class _Demotion:
    def __init__(self, old: str, new: str, rewriter: Rewriter) -> None:
        self._rewriter, self._ends, self._assumes_fit = (
            rewriter,
            (Scalar(old), Scalar(new)),
            rewriter.option(ASSUME_FIT),
        )
        self._edges = DemotionEdges(*self._ends, Scope.EVERYTHING, rewriter)
        self._is_signed = old != "ui64"
        self._conversion = Conversion(Kind.WRAP, format_for(old), format_for(new), self._is_signed, self._is_signed)

    def apply(self, ops: list[Operation]) -> None:
        rewriter, edits_before = self._rewriter, self._rewriter.module.edit_count
        constants = Constants(self._conversion, short_lists=True, weights=True, constraint=self._why_keep_constant)
        policy = demoting(self._edges, self._ends, constants, self._narrowed, self._why_not_fold, rewriter)
        demote(every_start(ops, self._edges), policy, rewriter)
        if rewriter.module.edit_count == edits_before:
            note_unknown_ops(ops, self._edges, policy.new, rewriter)

    def _narrowed(self, edge: Edge) -> Prepared | MatchFailure | None:
        op, computation = edge.op, computation_of(edge.op)
        places = [(user.operands[index], user) for user, index in edge.sources]
        places += [(value, value.op or next(iter(value.users()), op)) for value in edge.targets]
        if failure := next(filter(None, (self._why_not_fit(*place) for place in places)), None):
            return failure
        if computation is None or edge.role in (Role.VIEW, Role.CONTROL):
            return None
        if op.role is Role.COMMUTING and len(computation.data) < len(op.data):
            return MatchFailure("needs-high-bits", f"'{op.name}' starts from an extreme of {self._ends[0]}", op)
        takes_its_numbers = is_on_integers(computation._replace(format=self._conversion.target))
        if self._assumes_fit and takes_its_numbers and not depends_on_width(computation.name):
            return None
        return IntegerArithmetic(op, *self._ends, self._rewriter).narrowed(computation)

    def _why_not_fit(self, value: Value, user: Operation) -> Outcome:
        ranges, widths = self._rewriter.memo(Ranges), self._rewriter.index_widths(user)
        if self._assumes_fit or (
            has_range(value) and all(ranges.of(value, user, bits).fits(_BITS, self._is_signed) for bits in widths)
        ):
            return None
        return MatchFailure("may-not-fit", f"nothing proves that {value.name} fits in {self._ends[1]}", value.owner)

    def _why_not_fold(self, cast: Cast) -> Outcome:
        if not self._edges.is_old(cast.source):
            return why_marked(cast.op) or self._why_not_fit(cast.result, cast.op)
        target = cast.conversion.target
        keeps_low_bits = isinstance(target, IntFormat) and 0 < target.width <= _BITS
        if keeps_low_bits or cast.conversion.signed_source == self._is_signed:
            return why_marked(cast.op)
        return MatchFailure("needs-high-bits", f"'{cast.op.name}' reads its operand as unsigned", cast.op)

    def _why_keep_constant(self, holder: Operation) -> Outcome:
        """Raises `InputError` for a constant that disproves `assume-fit`."""
        data = literals.data_of(holder, self._rewriter)
        number = None if isinstance(data, MatchFailure) else integer_outside(data.chunks(), _BITS, self._is_signed)
        if number is None:
            return why_marked(holder)
        reason = f"the constant {number} does not fit in {self._ends[1]}"
        if self._assumes_fit:
            advice = "mark the ops that need 64 bits with castopt.wide, or leave out assume-fit"
            raise self._rewriter.module.source.error(holder.start, f"{reason}; {advice}")
        return MatchFailure("may-not-fit", reason, holder)
