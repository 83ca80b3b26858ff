"""Derives the range of an integer value on demand, from the ranges of the values upstream of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import NamedTuple

from castopt.analysis.cache import Analyses
from castopt.analysis.flow.solver import Solver
from castopt.analysis.ops.casts import as_cast
from castopt.analysis.ops.computations import Computation, computation_of
from castopt.analysis.origins import MOVES
from castopt.analysis.ranges.given import given_range
from castopt.dialects.loops import Bound, formula_of, loop_bounds
from castopt.dialects.predicates import comparison_of
from castopt.ir.affine import Formula
from castopt.ir.core import OpaqueUse, Operation, Value
from castopt.ir.spec import Role, Trait
from castopt.ir.types import INDEX, is_buffer
from castopt.semantics.comparisons import known_answer
from castopt.semantics.formats import FLOATS, IntFormat, format_of
from castopt.semantics.formulas import formula_range
from castopt.semantics.ranges import IntRange, anything, cast_range, counter_range, span, union
from castopt.semantics.result_ranges import may_overflow, result_range

WIDEST = 128  # the ranges of wider integers are not worked out
_MOST_CHANGES_AT_JOINS, _MOST_CHANGES = 3, 16  # After so many changes, a value in a loop gets the full range.


class Ranges:
    def __init__(self, analyses: Analyses) -> None:
        self._analyses = analyses
        self._solvers: dict[int, Solver[Value, IntRange | None]] = {}

    def of(self, value: Value, user: Operation, index_width: int) -> IntRange:
        """The range of `value` where `user` reads it. `has_range(value)` must hold."""
        if index_width not in self._solvers:
            self._solvers[index_width] = Solver(_Equations(self._analyses, index_width))
            self._analyses.on_retype.append(self._solvers[index_width].forget_alone)
        known = self._solvers[index_width].fact(value) if _has_range_at(value, user) else None
        return known or anything(_width(value, index_width))

    def of_inputs(self, computation: Computation, index_width: int) -> list[IntRange]:
        ask = partial(self.of, user=computation.op, index_width=index_width)
        return _input_ranges(computation, ask, index_width)


def has_range(value: Value) -> bool:
    number = format_of(value.type)
    return isinstance(number, IntFormat) and number.width <= WIDEST and not is_buffer(value.type)


def is_on_integers(computation: Computation) -> bool:
    """Whether the rules for integer ranges apply to an op. On i1, they apply only to logic ops and comparisons."""
    number = computation.format
    if not all(has_range(x) if isinstance(x, Value) else _acts_as_integer(x) for x in computation.inputs):
        return False
    if not isinstance(number, IntFormat) or computation.name in ("sqrt", "abs"):
        return isinstance(number, IntFormat) and number.is_signed and computation.name == "abs"
    is_logic = computation.name in ("and", "or", "xor", "not", "select", "compare")
    numbers = (x for x in computation.inputs if not isinstance(x, Value))
    held = number.values(number.is_signed)
    return (is_logic or number.width != 1) and all(held.low <= x <= held.high for x in numbers)


def _acts_as_integer(number: float) -> bool:
    """Whether a number acts as an integer. A float must be whole and small, as it makes the op compute in f32."""
    return isinstance(number, int) or (number % 1 == 0 and abs(number) < 1 << FLOATS["f32"].precision)


def _width(value: Value, index_width: int) -> int:
    number = format_of(value.type or INDEX)
    assert isinstance(number, IntFormat)
    return number.at_index_width(index_width).width


def _has_range_at(value: Value, user: Operation) -> bool:
    """Whether the range of `value` holds at `user`. In an unknown op's region, its name may mean something else."""
    is_integer = has_range(value) or _is_unstated_index(value, user)
    return is_integer and value.home is not None and value.home.region.isolated_region is user.isolated_region


def _is_unstated_index(value: Value, user: Operation) -> bool:
    """Whether `value` is an operand or result of an affine map, whose custom form leaves out the type `index`."""
    return value.type is None and any(op and formula_of(op) for op in (user, value.op))


_Known = Callable[[Value], IntRange]


class _Step(NamedTuple):
    """How the range of a value follows from the ranges of some operands."""

    uses: Sequence[tuple[Operation, Value]]
    apply: Callable[[_Known], IntRange] | None  # None means the union of their ranges.


class _Equations:
    """The equations of ranges. A fact of None means that no element has reached the value yet."""

    def __init__(self, analyses: Analyses, index_width: int) -> None:
        self._flow, self._index_width = analyses.flow(MOVES), index_width
        self._steps: dict[Value, _Step] = {}
        self._changes = Counter[Value]()

    def initial(self, node: Value) -> IntRange | None:
        step = None if node.opaque_use is OpaqueUse.MAY_DEFINE else self._step(node)
        if step is None or not step.uses or not all(_has_range_at(value, user) for user, value in step.uses):
            self._steps[node] = _Step((), None)
            width = _width(node, self._index_width)
            if step is not None and step.apply and not step.uses:
                return step.apply(lambda _: anything(width))
            return anything(width) if node.opaque_use is OpaqueUse.MAY_DEFINE else given_range(node, width)
        self._steps[node], self._changes[node] = step, 0
        return None

    def inputs(self, node: Value) -> Sequence[Value]:
        return [value for _, value in self._steps[node].uses]

    def update(self, node: Value, fact: IntRange | None, inputs: Sequence[IntRange | None]) -> IntRange | None:
        step = self._steps[node]
        reached = [known for known in inputs if known]
        if not reached or (step.apply and len(reached) < len(inputs)):
            return fact
        new = step.apply(dict(zip(self.inputs(node), reached)).__getitem__) if step.apply else reduce(union, reached)
        self._changes[node] += 1 if new != fact else 0
        changes_too_often = self._changes[node] > (_MOST_CHANGES if step.apply else _MOST_CHANGES_AT_JOINS)
        return anything(new.width) if changes_too_often else new

    def _step(self, value: Value) -> _Step | None:
        op, index_width = value.op, self._index_width
        if op and (cast := as_cast(op)):
            conversion = cast.conversion.at_index_width(index_width)
            return _Step([(op, cast.source)], lambda known: cast_range(conversion, known(cast.source)))
        if op and (computation := computation_of(op)) and is_on_integers(computation):
            uses = [(op, operand) for operand in computation.inputs if isinstance(operand, Value)]
            return _Step(uses, partial(_computed, computation, _width(value, index_width), index_width))
        if op and (formula := formula_of(op)):
            return _mapped(op, formula, _width(value, index_width))
        if counted := _counted(value, _width(value, index_width)):
            return counted
        edge = self._flow.into(value)
        if edge and edge.op.has(Trait.CONVERGENT):
            return None  # A thread that has no partner in a shuffle may get any value.
        uses = [(user, user.operands[index]) for user, index in edge.sources] if edge else []
        if any(format_of(source.type) != format_of(value.type) for _, source in uses):
            return None
        if edge and edge.op.has(Trait.PADS):  # The op pads with zeros unless an operand gives the padding value.
            zero = span(_width(value, index_width), 0, 0)
            return _Step(uses, lambda known: reduce(union, (known(source) for _, source in uses), zero))
        return _Step(uses, None)


def _input_ranges(computation: Computation, known: _Known, index_width: int) -> list[IntRange]:
    width = computation.format.width or index_width
    return [known(x) if isinstance(x, Value) else span(width, int(x), int(x)) for x in computation.inputs]


def _computed(computation: Computation, width: int, index_width: int, known: _Known) -> IntRange:
    op, number, operands = computation.op, computation.format, _input_ranges(computation, known, index_width)
    assert isinstance(number, IntFormat)
    if op.role is Role.COMPARE:
        comparison = comparison_of(op, number.is_signed)
        answer = known_answer(comparison, *operands) if comparison else None
        return anything(width) if answer is None else span(width, int(answer), int(answer))
    if op.has(Trait.NEVER_WRAPS) and may_overflow(computation.name, operands, width, number.is_signed):
        return anything(width)
    return result_range(computation.name, operands, number.is_signed, computation.overflow_flags)


def _mapped(op: Operation, formula: Formula, width: int) -> _Step | None:
    operands = op.operands.copy()
    if any(value.type not in (None, INDEX) for value in (*operands, op.result)):
        return None
    uses = [(op, operand) for operand in operands]
    return _Step(uses, lambda known: formula_range(formula, list(map(known, operands)), width))


def _counted(value: Value, width: int) -> _Step | None:
    """The step for a loop's induction variable, or None for any other value."""
    loop = value.owner
    counters = loop_bounds(loop) if loop and value.op is None and value.block is loop.body else None
    if loop is None or counters is None or value.index >= len(counters):
        return None
    bounds = counters[value.index]
    operands = [bound for bound in bounds if isinstance(bound, Value)]
    if any((operand.type or INDEX) != (value.type or INDEX) for operand in operands):
        return None

    def range_of(known: _Known, bound: Bound) -> IntRange:
        if isinstance(bound, Value):
            return known(bound)
        return anything(width) if bound is None else span(width, bound, bound)

    def counted(known: _Known) -> IntRange:
        start, end, step = (range_of(known, bound) for bound in bounds)
        return counter_range(start, end, step)

    return _Step([(loop, operand) for operand in operands], counted)
