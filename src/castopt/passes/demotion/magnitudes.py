"""Finds the values that a 16-bit float may not hold, from the constants and ops upstream of them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache

from castopt.analysis.cache import Analyses
from castopt.analysis.flow.edges import Edge, list_of
from castopt.analysis.flow.solver import Solver
from castopt.analysis.flow.sums import is_contraction_multiply, is_running_total
from castopt.analysis.ops.casts import as_cast
from castopt.analysis.ops.constants import is_none, splat_of
from castopt.analysis.ops.structured import as_generic
from castopt.analysis.origins import MOVES, Flow
from castopt.analysis.ranges.derived import Ranges, has_range
from castopt.analysis.rounding.dependence import is_unknown
from castopt.dialects.counting import counted_numbers
from castopt.dialects.functions import function_of, is_named
from castopt.ir.core import Operation, Use, Value
from castopt.ir.reasons import MatchFailure, Outcome
from castopt.ir.spec import Role, Trait
from castopt.ir.types import is_buffer
from castopt.passes.constants import global_edges
from castopt.passes.demotion.edges import multiplies
from castopt.rewrite import literals
from castopt.rewrite.rewriter import Rewriter
from castopt.semantics.fit import Misfit, misfit_of, misfit_of_number
from castopt.semantics.formats import FLOATS, FloatFormat, IntFormat, format_of

HUGE, TINY, WHOLE = Misfit.HUGE, Misfit.TINY, Misfit.WHOLE
# A sum, a power or the like. Its size is not known until it has scaled an ordinary value, as it does in a norm.
UNSCALED = "unscaled"
_VARIES = "varies"  # It is not made from constants alone.

# The dangers of a value, each with the reason that names the op at which it begins.
Facts = dict[Misfit | str, Outcome]

_EXPONENTIALS = frozenset(["exp", "exp2", "expm1", "exponential", "exponentialminusone", "sinh", "cosh"])
_LOGARITHMS = frozenset(["log", "log2", "log10", "log1p", "logplusone", "lgamma", "digamma"])
_POWERS = frozenset(["pow", "powf", "power", "broadcastpower", "fpowi", "square", "rsqrt", "reciprocal"])
_BATCH_NORMS = frozenset(["batchnorm", "nativebatchnorm", "batchnormalization"])
_COUNTERS = frozenset(["arange", "range"])
_PROMOTING = ("add", "subtract", "multiply", "divide")
_FLOAT = frozenset({"float"})
_MAY_NOT_FIT = FLOATS["bf16"], FLOATS["f32"], FLOATS["f64"]
_LONGEST_UPDATE = 32
_LONGEST_SCALING = 12  # Constant factors are looked for this many ops upstream.
_ORDINARY = 4.0  # Values that the file says nothing about are taken to reach this size.


def kind_that_stays(op: Operation, flow: Flow) -> str | None:
    """What an op is, if ops of its kind stay wide."""
    if multiplies(op) or op.role is Role.VIEW:
        return None
    if op.has(Trait.NORMALIZES) or is_named(op, _BATCH_NORMS):
        return "a norm or a softmax"
    if op.role is Role.SUM or op.has(Trait.SUMS) or is_contraction_multiply(op, flow.edges):
        return "a sum"
    if is_running_total(op, flow.edges):
        return "a running total"
    if is_named(op, _POWERS) or _is_square(op):
        return "a power"
    return "an exponential" if is_named(op, _EXPONENTIALS) else "a logarithm" if is_named(op, _LOGARITHMS) else None


def is_bounded(op: Operation) -> bool:
    """Whether the size of an op's result says little about that of its operands, as with `tanh` or a softmax."""
    function = function_of(op)
    has_bounds = function is not None and function.image.high - function.image.low <= 2
    return has_bounds or op.has(Trait.NORMALIZES) or is_named(op, _LOGARITHMS)


def holder_of(value: Value, flow: Flow) -> Operation | None:
    """The constant or the global that holds the elements of a value."""
    if is_buffer(value.type):
        symbol = flow.buffers.constant_of(flow.node(value))
        return symbol.op if symbol else None
    if value.op and value.op.has(Trait.LOADS_GLOBAL):
        edge = flow.into(value)
        return edge.op if edge else None
    return value.op if value.op and value.op.role is Role.CONSTANT else None


def inputs_of(op: Operation) -> list[Value]:
    """The floats that an op computes with, also those in a list."""
    listed = list_of(op)
    return [value for value in (listed or op).operands if isinstance(format_of(value.type), FloatFormat)]


class Magnitudes:
    def __init__(self, narrow: FloatFormat, moves: Flow, rewriter: Rewriter) -> None:
        self._narrow, self._moves, self._rewriter = narrow, moves, rewriter
        self.of = Solver[Value, Facts](self).fact
        self.of_constant = cache(self._of_constant)
        self._scale = cache(self._find_scale)

    def why_not_hold(self, values: Sequence[Value], even_unscaled: bool = True) -> Outcome:
        dangers: list[Misfit | str] = [*Misfit, UNSCALED] if even_unscaled else [*Misfit]
        return next(filter(None, (self.of(value).get(danger) for danger in dangers for value in values)), None)

    def why_not_add(self, op: Operation) -> Outcome:
        """Why a sum would leave an ordinary term only a few bits, as `x + 1000` does."""
        terms = self.read_by(op) if op.computes in ("add", "subtract") else ()
        largest = max(map(self._scale, terms), default=0.0)
        if not 1 << self._narrow.precision - 3 <= largest < math.inf:
            return None
        reason = f"a term of about {largest:.3g} would leave the other few bits in {self._narrow.name}"
        return MatchFailure("needs-precision", reason, op)

    def read_by(self, op: Operation) -> list[Value]:
        """The floats that an op computes with, and what torch makes floats: integer tensors, and numbers like 1e-12."""
        numbers = (value for value in op.operands if value.op and value.op.computes == "number")
        floats = inputs_of(op)
        promoted = filter(has_range, op.operands) if floats and op.computes in _PROMOTING else ()
        return [*floats, *promoted, *(value for value in numbers if _is_data(value, op))]

    # The methods below are the equations of the solver.

    def inputs(self, node: Value) -> Sequence[Value]:
        if holder_of(node, self._moves) or is_buffer(node.type) or has_range(node):
            return ()
        if edge := self._moves.into(node):
            return [op.operands[index] for op, index in edge.sources]
        return self.read_by(node.op) if node.op else ()

    def initial(self, node: Value) -> Facts:
        op = node.op
        if has_range(node):
            use = next(iter(node.uses))
            return self._of_whole_numbers(self._holds(use, signed=True), op or use[0], node)
        if holder := holder_of(node, self._moves):
            return self.of_constant(holder)
        if op and op.computes == "number":
            return self._of_misfit(misfit_of_number(splat_of(node) or 0.0, self._narrow), op)
        if edge := None if is_buffer(node.type) else self._moves.into(node):
            return _unscaled(edge.op, "a running total") if self._is_recomputed(edge) else {}
        if op is None or is_buffer(node.type):
            return {_VARIES: None}
        if op.role is Role.EMPTY or ((cast := as_cast(op)) and cast.conversion.is_float):
            return {}
        if op.role is Role.CAST:
            return self._of_whole_numbers(self._fits(op), op, op.operands[0])
        if op.computes == "iota" or is_named(op, _COUNTERS):
            return self._of_whole_numbers(self._fits(op), op, node)
        if is_unknown(op) and not op.has(Trait.FLOAT_MATH):
            return _unscaled(op, "an op that castopt does not know")
        kind = None if is_bounded(op) else kind_that_stays(op, self._moves)
        return _unscaled(op, kind) if kind and not is_named(op, _BATCH_NORMS) else {}

    def update(self, node: Value, fact: Facts, inputs: Sequence[Facts]) -> Facts:
        merged: Facts = {}
        for facts in reversed(inputs):
            merged |= facts
        is_moved = node.op is None or node.op.role is Role.CAST or self._moves.into(node) is not None
        if node.op and not is_moved:
            merged = self._computed(node.op, inputs, merged)
        elif TINY in merged and not all(TINY in facts for facts in inputs):
            merged[UNSCALED] = merged.pop(TINY)  # as in `where(norm == 0, 1e-12, norm)`
        return merged | fact

    def _computed(self, op: Operation, inputs: Sequence[Facts], merged: Facts) -> Facts:
        facts: Facts = {_VARIES: None} if _VARIES in merged else {}
        varying = [one for one in inputs if _VARIES in one]
        if is_bounded(op) or is_named(op, _EXPONENTIALS) or _normalises(op, varying):
            return facts
        facts |= _extremes(op, inputs, merged) or ({} if _has_unknown_size(varying) else self._of_scaling(op))
        if multiplies(op):
            return facts
        is_alone = all(UNSCALED in one or WHOLE in one for one in varying)
        if WHOLE in merged and is_alone and op.computes in ("add", "subtract", "maximum", "minimum", "negate"):
            facts[WHOLE] = merged[WHOLE]
        elif (
            reason := merged.get(HUGE) or merged.get(TINY) or (is_alone and (merged.get(UNSCALED) or merged.get(WHOLE)))
        ):
            facts[UNSCALED] = reason
        return facts

    def _of_whole_numbers(self, fits: bool, op: Operation, source: Value) -> Facts:
        reason = f"whole numbers reach it that {self._narrow.name} may not hold"
        facts: Facts = {} if fits else {WHOLE: MatchFailure("whole-numbers", reason, op)}
        return facts if splat_of(source) is not None else facts | {_VARIES: None}

    def _of_scaling(self, op: Operation) -> Facts:
        """Constants that each fit may still scale a value out of range, as a loss scale of 32768 does."""
        scale = self._scale(op.result) if op.computes in ("multiply", "divide") else 1.0
        reason, name = f"constants scale it by {scale:.3g}, so it may", self._narrow.name
        if _is_misfit(scale * _ORDINARY, HUGE, self._narrow):
            return {HUGE: MatchFailure("overflow", f"{reason} overflow {name}", op)}
        if _is_misfit(scale, TINY, self._narrow):
            return {TINY: MatchFailure("underflow", f"{reason} underflow {name}", op)}
        return {}

    def _find_scale(self, value: Value, steps: int = _LONGEST_SCALING) -> float:
        """The size of the product of the plain numbers among the factors of a value."""
        if (number := splat_of(value)) is not None:
            return abs(number)
        op, edge = value.op, None if is_buffer(value.type) else self._moves.into(value)
        if edge:
            factors = [user.operands[index] for user, index in edge.sources] if len(edge.sources) == 1 else []
        elif op and op.computes in ("multiply", "divide") and not _is_square(op):
            factors = op.operands[:2]
        else:
            factors = op.operands[:1] if op and (op.role is Role.CAST or op.computes == "negate") else []
        scales = [self._scale(factor, steps - 1) for factor in factors if steps]
        if op and op.computes == "divide" and len(scales) == 2:
            return scales[0] / scales[1] if scales[1] else math.inf
        return math.prod(scales)

    def _of_constant(self, holder: Operation) -> Facts:
        data = literals.data_of(holder, self._rewriter)
        if isinstance(data, MatchFailure) or data.format not in _MAY_NOT_FIT:
            return {}
        return self._of_misfit(misfit_of(data.chunks(), data.format, self._narrow), holder)

    def _of_misfit(self, found: tuple[Misfit, float] | None, op: Operation) -> Facts:
        if found is None:
            return {}
        (misfit, number), name = found, self._narrow.name
        if misfit is HUGE:
            return {misfit: MatchFailure("overflow", f"the constant {number:.3g} would overflow {name}", op)}
        if misfit is WHOLE:
            return {misfit: MatchFailure("whole-numbers", f"{name} does not hold the whole numbers of a constant", op)}
        what = f"the constant {number:.3g}" if misfit is TINY else "most elements of a constant"
        return {misfit: MatchFailure("underflow", f"{what} would underflow {name}", op)}

    def _fits(self, op: Operation) -> bool:
        """Whether the narrow type holds every number that an iota, a range or a cast of integers gives."""
        if op.computes == "iota":
            numbers = counted_numbers(op)
            return numbers is not None and numbers.stop <= 1 << self._narrow.precision
        if op.role is not Role.CAST:
            ends = map(splat_of, (value for value in op.operands[:2] if not is_none(value)))
            return all(end is not None and abs(end) <= 1 << self._narrow.precision for end in ends)
        cast = as_cast(op)
        if cast is None or not isinstance(cast.conversion.source, IntFormat):
            return True
        return has_range(cast.source) and self._holds((op, 0), cast.conversion.signed_source)

    def _holds(self, use: Use, signed: bool) -> bool:
        ranges, widths = self._rewriter.memo(Ranges), self._rewriter.index_widths(use[0])
        known = (ranges.of(user.operands[at], user, bits) for user, at in self._passed(use) for bits in widths)
        return all(one.fits(self._narrow.precision + signed, signed) for one in known)

    def _passed(self, use: Use) -> list[Use]:
        """What the callers pass for an operand, since ranges end at calls. `jnp.where(c, x, 0)` passes its 0 so."""
        uses, ends = [use], []
        for op, index in uses:  # the list grows
            edge = self._moves.into(op.operands[index])
            if edge and edge.role is Role.CALL:
                uses += [source for source in edge.sources if source not in uses]
            else:
                ends.append((op, index))
        return ends

    def _is_recomputed(self, edge: Edge) -> bool:
        """Whether a loop or a reduction computes a carried value anew, and does not only update a part of it."""
        yielded = [op.operands[index] for op, index in edge.sources if (op, index) not in edge.entries]
        return bool(edge.entries) and not all(self._is_update_of(value, edge.targets) for value in yielded)

    def _is_update_of(self, value: Value, carried: Sequence[Value]) -> bool:
        waiting = [value]
        for value in waiting:  # the list grows
            if value in carried:
                return True
            edge = self._moves.into(value) if len(waiting) < _LONGEST_UPDATE else None
            if edge and edge.role is Role.CALL:
                waiting += (op.operands[index] for op, index in edge.sources)
            elif edge and edge.role is Role.VIEW and edge.op.computes != "select" and edge.op.data:
                waiting.append(edge.op.operands[edge.op.destination or edge.op.data[0]])
        return False


def moves_flow(analyses: Analyses) -> Flow:
    return analyses.flow(MOVES | {Role.CALL}, global_edges)


def _unscaled(op: Operation, kind: str) -> Facts:
    return {UNSCALED: MatchFailure("stays-wide", f"it reads the result of {kind}", op), _VARIES: None}


def _is_square(op: Operation) -> bool:
    if op.computes != "multiply":
        return False
    factors, generic = op.operands[:2], as_generic(op.parent)
    if generic and all(value.op is None and value.block is op.block for value in factors):
        # torch-mlir gives a generic the same tensor twice.
        return len({(generic.op.operands[value.index], generic.maps[value.index]) for value in factors}) == 1
    return len(set(factors)) == 1


def _is_misfit(number: float, kind: Misfit, narrow: FloatFormat) -> bool:
    found = misfit_of_number(number, narrow)
    return found is not None and found[0] is kind


def _has_unknown_size(inputs: Sequence[Facts]) -> bool:
    return any(UNSCALED in one or WHOLE in one for one in inputs)


def _is_data(number: Value, op: Operation) -> bool:
    """Whether an op computes with a plain number. An integer may only be a size or a dimension."""
    return op.role in (Role.ARITHMETIC, Role.COMPARE) or (number.op is not None and is_named(number.op, _FLOAT))


def _normalises(op: Operation, varying: Sequence[Facts]) -> bool:
    """Whether an op divides or multiplies a value by a statistic that has the same dangers, as a norm does."""
    if op.computes not in ("multiply", "divide") or len(varying) != 2 or op.operands[0] is op.operands[1]:
        return False
    first, second = varying
    has_statistic = UNSCALED in second or (op.computes == "multiply" and UNSCALED in first)
    return has_statistic and all((danger in first) == (danger in second) for danger in (HUGE, TINY))


def _extremes(op: Operation, inputs: Sequence[Facts], merged: Facts) -> Facts:
    """Whether the result of an op may be huge or tiny, because one of its operands is."""
    if op.role is Role.COMMUTING and op.computes not in ("negate", "abs"):
        # A maximum drops a mask, and a clamp does not give its bounds to ordinary values.
        is_kept = op.computes in ("maximum", "minimum", "clamp")
        return {end: merged[end] for end in (HUGE, TINY) if is_kept and all(end in one for one in inputs)}
    if op.computes == "divide" and len(inputs) == 2:
        huge, tiny = inputs[0].get(HUGE) or inputs[1].get(TINY), inputs[0].get(TINY) or inputs[1].get(HUGE)
    elif op.computes == "multiply" or multiplies(op):
        huge, tiny = merged.get(HUGE), merged.get(TINY)
    else:
        huge, tiny = merged.get(HUGE), merged.get(TINY) if all(TINY in one for one in inputs) else None
    # Scaling down brings a sum, a count or a huge value back to an ordinary size, as in a mean.
    is_scaled_back = _has_unknown_size([one for one in inputs if TINY not in one and HUGE not in one])
    if tiny and (huge or is_scaled_back):
        return {}
    return {HUGE: huge} if huge else {TINY: tiny} if tiny else {}
