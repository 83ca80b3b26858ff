"""Chooses which floats become narrow."""

from __future__ import annotations

from collections.abc import Iterator

from castopt.analysis.cost import element_count
from castopt.analysis.flow.edges import Edge
from castopt.analysis.flow.sums import is_contraction_multiply
from castopt.analysis.ops.casts import Cast
from castopt.analysis.ops.constants import splat_of
from castopt.analysis.rounding.dependence import is_unknown
from castopt.ir.attributes import words_attribute
from castopt.ir.core import Operation, Value
from castopt.ir.reasons import MatchFailure, Outcome, protected
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Scalar, Shaped
from castopt.passes.demotion.edges import DemotionEdges, Scope, multiplies
from castopt.passes.demotion.exactness import Exactness
from castopt.passes.demotion.magnitudes import HUGE, TINY, WHOLE, Magnitudes, holder_of, kind_that_stays, moves_flow
from castopt.passes.demotion.policy import demote, demoting, every_start, note_unknown_ops, why_marked
from castopt.retype.graph import Start
from castopt.retype.legality import Legality
from castopt.retype.policy import Constants
from castopt.rewrite.options import DEMOTED_OPS, DEMOTED_TO
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import module_rule
from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.formats import FLOATS

_LONGEST_VECTOR = 4096  # A bias or a gain takes little room, so it gets the type of the op that reads it.
_HIGH_PRECISIONS = frozenset(["HIGH", "HIGHEST", "ieee", "tf32x3", "bf16x3", "bf16x6"])
_MOVING = (Role.VIEW, Role.SHAPE_CAST, Role.GENERIC, Role.CONTROL, Role.BRANCH, Role.CALL)
_COMPUTING = (Role.COMMUTING, Role.ARITHMETIC, Role.SUM, Role.OTHER)


@module_rule(exact=False, narrows=True)
def demote_float_ops(ops: list[Operation], rewriter: Rewriter) -> None:
    """Weights and the inputs of contractions become narrow, and with ops=all every op that this saves casts for."""
    new, edits_before = rewriter.option(DEMOTED_TO), rewriter.module.edit_count
    ops = [op for op in ops if not op.erased]
    present = {value.type.scalar for op in ops for value in (*op.operands, *op.results) if value.type}
    # After an edit the analyses are stale, so the next type waits for the next iteration.
    for old in ("f64", "f32"):
        if old != new and Scalar(old) in present and rewriter.module.edit_count == edits_before:
            _Demotion(old, new, rewriter).apply(ops)


class _Demotion:
    def __init__(self, old: str, new: str, rewriter: Rewriter) -> None:
        self._rewriter, self._moves = rewriter, moves_flow(rewriter.analyses)
        self._scope = Scope.EVERYTHING if new == "f32" else Scope[rewriter.option(DEMOTED_OPS).upper()]
        self._edges = DemotionEdges(Scalar(old), Scalar(new), self._scope, rewriter)
        self._magnitudes = Magnitudes(FLOATS[new], self._moves, rewriter)
        self._narrow = FLOATS[new]
        self._factors: set[Value] = set()  # the arguments that the body of a generic multiplies and adds up
        ops = [] if self._scope is Scope.EVERYTHING else rewriter.analyses.ops()
        self._exactness = Exactness(ops, self._why_needs_inputs, rewriter.analyses)
        for op in rewriter.analyses.ops():
            self._keep_fixed_operands(op)
        conversion = Conversion(Kind.ROUND, FLOATS[old], FLOATS[new])
        constants = Constants(conversion, weights=True, copies=True, constraint=self._why_keep_constant)
        ends = Scalar(old), Scalar(new)
        self._policy = demoting(self._edges, ends, constants, self._why_keep, self._why_not_fold, rewriter)

    def apply(self, ops: list[Operation]) -> None:
        policy, rewriter, edits_before = self._policy, self._rewriter, self._rewriter.module.edit_count
        starts = [start for op in ops for start in self._starts_at(op)]
        if self._scope is Scope.EVERYTHING:
            starts += every_start(ops, self._edges)
        if self._scope is Scope.WEIGHTS:  # Only the caller's own results may get a cast to the narrow type.
            add = policy.to_new
            policy = policy._replace(
                to_new=lambda use, edge: (add and edge.role is Role.RETURN and add(use, edge)) or None
            )
        demote(starts, policy, rewriter)
        if rewriter.module.edit_count == edits_before and self._scope >= Scope.ALL:
            self._note_other_ops(ops)
            note_unknown_ops(ops, self._edges, policy.new, rewriter)

    def _starts_at(self, op: Operation) -> Iterator[Start]:
        edges = self._edges
        if op.results and edges.is_old(op.result) and holder_of(op.result, self._moves) and _is_weight(op.result):
            yield op.result
        elif op.role is Role.FUNCTION:
            yield from dict.fromkeys(edges.of_signature(op).values())
        elif self._scope is Scope.WEIGHTS:
            return
        elif multiplies(op):
            yield from dict.fromkeys(edges.of(op).values())
        elif op.has(Trait.FIXED_ROUNDING) and op.computes == "dot" and any(map(edges.is_old, op.operands)):
            self._rewriter.history.kept_wide[op] = _asks_for_precision(op)
        elif (factors := _factors_in_generic(op, self._rewriter)) and all(map(edges.is_old, factors)):
            if failure := self._exactness.ops.get(op):
                self._rewriter.history.kept_wide[op] = failure
            else:
                self._factors.update(factors)
                yield from factors

    def _why_needs_inputs(self, op: Operation) -> Outcome:
        """Why an op stays wide for its own sake, so that its constants must too."""
        if op.role in (Role.FUNCTION, Role.YIELD, Role.RETURN, Role.QUERY) or not op.operands:
            return None
        if is_unknown(op) and not op.has(Trait.FLOAT_MATH) and not op.has(Trait.OPEN_REGIONS):
            return MatchFailure("unknown-op", f"'{op.name}' reads it, and castopt does not know that op", op)
        if op.has(Trait.FIXED_ROUNDING) or (op.role is Role.CONTRACTION and _has_high_precision(op)):
            return _asks_for_precision(op)
        read = self._magnitudes.read_by(op) if op.role in _COMPUTING or multiplies(op) else []
        dangers = (HUGE, TINY, WHOLE) if multiplies(op) or _factors_in_generic(op, self._rewriter) else (WHOLE,)
        return next(filter(None, (self._magnitudes.of(value).get(kind) for kind in dangers for value in read)), None)

    def _keep_fixed_operands(self, op: Operation) -> None:
        """Holds back what a marked op reads, and an operand such as the scales of a resize, which is no data."""
        if failure := protected(op) if op.is_protected else why_marked(op):
            self._exactness.spread(op.operands, failure)
        elif op.data and (op.role is Role.VIEW or op.has(Trait.FLOAT_MATH)):
            others = [value for at, value in enumerate(op.operands) if at not in op.data and at != op.destination]
            if others := [] if op.has(Trait.STRUCTURED) else list(filter(self._edges.is_old, others)):
                self._exactness.spread(
                    others, MatchFailure("needs-precision", f"'{op.name}' takes it as a setting", op)
                )

    def _why_keep(self, edge: Edge) -> Outcome:
        op, magnitudes = edge.op, self._magnitudes
        sources = [user.operands[index] for user, index in edge.sources]
        if edge.role in _MOVING or op.role is Role.FUNCTION:
            if failure := next(filter(None, map(self._exactness.values.get, edge.targets)), None):
                return failure
            values, is_end = edge.targets or sources, not edge.targets or edge.targets[0] in self._factors
        elif self._scope is Scope.EVERYTHING:
            values, is_end = sources, True
        elif kind := kind_that_stays(op, self._moves):
            return MatchFailure("stays-wide", f"it is {kind}", op)
        elif failure := self._exactness.ops.get(op) or (self._why_needs_inputs(op) if multiplies(op) else None):
            return failure
        elif multiplies(op):
            values, is_end = [*sources, *magnitudes.read_by(op)], True
        else:
            failure = magnitudes.why_not_hold([*sources, *magnitudes.read_by(op)])
            return failure or magnitudes.why_not_hold(edge.targets, even_unscaled=False) or magnitudes.why_not_add(op)
        if self._scope is Scope.EVERYTHING:
            return next(filter(None, (magnitudes.of(value).get(end) for end in (HUGE, TINY) for value in values)), None)
        return magnitudes.why_not_hold(values, even_unscaled=not is_end)

    def _why_keep_constant(self, holder: Operation) -> Outcome:
        facts = self._magnitudes.of_constant(holder)
        misfits = (failure for kind, failure in facts.items() if kind is not WHOLE or self._scope < Scope.EVERYTHING)
        return why_marked(holder) or next(misfits, None) or self._exactness.values.get(holder)

    def _why_not_fold(self, cast: Cast) -> Outcome:
        """A cast may give the narrow type itself if that loses nothing, or if everything is to be narrow."""
        direct = cast.conversion._replace(target=self._narrow)
        if self._scope is Scope.EVERYTHING or self._edges.is_old(cast.source) or direct.is_lossless:
            return why_marked(cast.op)
        return MatchFailure("other-cast", "some of the elements come from another cast", cast.op)

    def _note_other_ops(self, ops: list[Operation]) -> None:
        """Gives a reason to each op that computes in the old type, and that was no start."""
        flow, legality, kept = (
            self._edges.flow,
            Legality(self._policy, self._rewriter),
            self._rewriter.history.kept_wide,
        )
        for op in ops:
            if op in kept or op.role not in _COMPUTING or not (op.results and self._edges.is_old(op.result)):
                continue
            if kind := kind_that_stays(op, self._moves):
                kept[op] = why_marked(op) or MatchFailure("stays-wide", f"it is {kind}", op)
            elif op.operands and (edge := flow.into(op.result)):
                failure = why_marked(op) or self._why_keep(edge) or legality.why_not_retype(edge)
                kept[op] = failure or MatchFailure("more-elements", "its casts would convert more bytes", op)


def _is_weight(value: Value) -> bool:
    shape = value.type.shape or () if isinstance(value.type, Shaped) else ()
    is_matrix = sum(size != 1 for size in shape) > 1
    return (is_matrix or element_count(value).number > _LONGEST_VECTOR) and splat_of(value) is None


def _factors_in_generic(op: Operation, rewriter: Rewriter) -> list[Value]:
    """The two inputs of a generic, if this op in its body is the multiplication of a contraction."""
    generic = op.parent
    if generic is None or generic.role is not Role.GENERIC or not is_contraction_multiply(op, rewriter.analyses.edges):
        return []
    factors = op.operands[:2]
    return factors if all(value.block is op.block and value.index < generic.input_count for value in factors) else []


def _has_high_precision(op: Operation) -> bool:
    asked = (word for name in ("precision", "precision_config", "inputPrecision") for word in words_attribute(op, name))
    return not _HIGH_PRECISIONS.isdisjoint(asked)


def _asks_for_precision(op: Operation) -> MatchFailure:
    return MatchFailure("asks-precision", f"'{op.name}' asks for its precision", op)
