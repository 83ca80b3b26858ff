"""Checks that the operand of an op such as a logarithm stays in that op's domain, whichever roundings are dropped."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce

from castopt.analysis.cache import Analyses
from castopt.analysis.flow.edges import compare_of, same_value
from castopt.analysis.flow.solver import Solver
from castopt.analysis.memory.model import Contents
from castopt.analysis.ops.casts import as_cast
from castopt.analysis.ops.constants import is_none, leading_numbers
from castopt.analysis.rounding.dependence import Graph, Link, Node, is_unknown
from castopt.analysis.rounding.recomputed import are_equal
from castopt.analysis.rounding.search import OutOfBudgetError, Walk, entering
from castopt.analysis.rounding.sources import holds_data
from castopt.dialects.dimensions import factors_of
from castopt.dialects.functions import Function, function_of, library_function
from castopt.dialects.predicates import is_greater_test
from castopt.ir.attributes import float_attribute
from castopt.ir.core import Operation, Value, walk
from castopt.ir.spec import Role, Trait
from castopt.semantics import intervals
from castopt.semantics.conversion import Kind
from castopt.semantics.formats import FloatFormat, IntFormat, format_of
from castopt.semantics.intervals import ANY_NUMBER, NOT_NEGATIVE, ZERO_TO_ONE, Interval
from castopt.syntax.symbols import symbols_in

_SMALL = 64  # A constant with more elements counts as weights, and is not read.
_ZERO = intervals.around([0])
_BINARY: dict[str, Callable[[Interval, Interval], Interval]] = {
    "add": intervals.add,
    "subtract": lambda x, y: intervals.add(x, intervals.negate(y)),
    "multiply": intervals.multiply,
    "divide": lambda x, y: intervals.multiply(x, intervals.reciprocal(y)),
    "maximum": intervals.maximum,
    "minimum": intervals.minimum,
}
_UNARY = {"negate": intervals.negate, "reciprocal": intervals.reciprocal}


class Domains:
    """Solves an interval for each node of the dependence graph. None means that no element has reached it yet."""

    def __init__(self, graph: Graph, analyses: Analyses) -> None:
        self._graph, self._analyses = graph, analyses
        self._interval = Solver[Node, Interval | None](self).fact

    def may_be_undefined(self, op: Operation) -> bool:
        function = function_at(op, self._analyses)
        if function is None or function.domain == ANY_NUMBER or function.argument >= len(op.operands):
            return False
        if function.is_power and self._exponent_is_multiple_of(1, op):
            return False
        operand = self._interval(self._graph.read_by(op, op.operands[function.argument]))
        return not (operand or ANY_NUMBER).is_within(function.domain)

    def initial(self, node: Node) -> Interval | None:
        """The interval of a node if it does not depend on its inputs, or else None."""
        if isinstance(node, Operation):
            return self._image(node)
        if not isinstance(node, Value):
            return ANY_NUMBER if isinstance(node, Contents) and node.is_given else None
        if numbers := self._numbers(node):
            return intervals.around(numbers)
        # A function's image is known only for its first result: the second of `var_mean` is a mean.
        is_further_result = node.op is not None and node.index > 0 and not self._graph.forwarding_into(node)
        return ANY_NUMBER if is_further_result or self._graph.may_come_from_outside(node) else None

    def _image(self, op: Operation) -> Interval | None:
        if _only_copies(op):
            return None
        is_on_integers = any(not isinstance(format_of(value.type), FloatFormat) for value in op.results[:1])
        if op.role is Role.OPAQUE or is_on_integers or not op.operands:
            return ANY_NUMBER
        function = function_of(op)
        if function and function.image != ANY_NUMBER:
            return function.image
        if is_unknown(op):
            return ANY_NUMBER
        is_even_power = function is not None and function.is_power and self._exponent_is_multiple_of(2, op)
        if op.computes == "abs" or is_even_power or (op.computes in ("multiply", "dot") and _has_equal_factors(op)):
            return NOT_NEGATIVE
        return ANY_NUMBER if op.role is Role.CONTRACTION else None

    def inputs(self, node: Node) -> Sequence[Node]:
        if self.initial(node):
            return ()
        if not isinstance(node, Operation):
            return [source for _, _, source in self._graph.before(node)]
        if _only_copies(node):
            return [source for link, _, source in self._graph.before(node) if link is Link.COPY]
        return [self._graph.read_by(node, value) for value in node.operands]

    def update(self, node: Node, fact: Interval | None, inputs: Sequence[Interval | None]) -> Interval | None:
        if isinstance(node, Operation) and not _only_copies(node):
            inputs = [self._result(node, inputs)]
        elif isinstance(node, Operation) and node.has(Trait.PADS):
            inputs = [*inputs, _ZERO]
        known = [interval for interval in (fact, *inputs) if interval]
        return intervals.union(known) if known else None

    def _numbers(self, node: Node) -> list[float]:
        """All the elements of a splat or of a small constant."""
        numbers = leading_numbers(node, self._analyses.module, _SMALL + 1) if isinstance(node, Value) else []
        return numbers if len(numbers) <= _SMALL else []

    def _result(self, op: Operation, inputs: Sequence[Interval | None]) -> Interval | None:
        operands = [interval for interval in inputs if interval]
        if len(operands) < len(op.operands):
            # A destination may hold nothing yet. Any other operand without an interval waits for a loop's back edge.
            if not (op.has(Trait.STRUCTURED) and all(inputs[: op.input_count])):
                return None
            operands += [ANY_NUMBER if op.results else _ZERO] * (len(op.operands) - len(operands))
        if op.role is Role.CAST:
            return self._converted(op, operands[0])
        if op.has(Trait.CONVERGENT) and op.role in (Role.SUM, Role.COMMUTING):  # a reduction over threads
            return intervals.total(operands[0]) if op.role is Role.SUM else operands[0]
        function = function_of(op)
        if function and (function.is_power or function.is_sum) and op.role is not Role.COMMUTING:
            return self._power_or_sum(op, function, operands)
        return self._computed(op, operands)

    def _converted(self, op: Operation, source: Interval) -> Interval:
        cast = as_cast(op)
        if cast is None or cast.conversion.kind is not Kind.ROUND:
            return ANY_NUMBER
        number = cast.conversion.source
        if not isinstance(number, IntFormat):
            return source
        if not cast.conversion.signed_source:
            return ZERO_TO_ONE if number.width == 1 else NOT_NEGATIVE
        return source if number.width > 1 else ANY_NUMBER

    def _power_or_sum(self, op: Operation, function: Function, operands: list[Interval]) -> Interval:
        if function.is_power:
            return NOT_NEGATIVE if operands[0].low >= 0 else ANY_NUMBER
        if op.role is not Role.SUM and not op.has(Trait.SUMS):
            return ANY_NUMBER
        terms = [known for value, known in zip(op.operands, operands) if isinstance(format_of(value.type), FloatFormat)]
        return intervals.total(intervals.union(terms)) if terms else ANY_NUMBER

    def _computed(self, op: Operation, operands: list[Interval]) -> Interval:
        computes, count = op.computes, op.input_count if op.has(Trait.STRUCTURED) else len(op.operands)
        if op.role in (Role.VIEW, Role.COMMUTING) and computes not in _UNARY:
            return _chosen(op, operands)
        if computes == "multiply-add" and count == 3 and not op.has(Trait.SUMS):
            return intervals.add(
                NOT_NEGATIVE if _has_equal_factors(op) else intervals.multiply(*operands[:2]), operands[2]
            )
        if computes in ("add", "subtract") and count == 3:  # torch scales the second term by a third operand
            return _BINARY[computes](operands[0], intervals.multiply(*operands[1:3]))
        if computes in _BINARY and count >= 2:
            return _BINARY[computes](*operands[:2])
        return _UNARY[computes](operands[0]) if computes in _UNARY else ANY_NUMBER

    def _exponent_is_multiple_of(self, factor: int, power: Operation) -> bool:
        walk = Walk(entering(power.operands[1:2]), self._graph.before, Link.COPY)
        try:
            nodes = [node for node, _, _ in walk.arrivals(lambda node: not self._numbers(node))]
        except OutOfBudgetError:
            return False
        numbers = [number for node in nodes for number in self._numbers(node)]
        return bool(numbers) and not any(map(holds_data, nodes)) and all(number % factor == 0 for number in numbers)


def _only_copies(op: Operation) -> bool:
    return op.role in (Role.VIEW, Role.SHAPE_CAST, Role.EMPTY) and compare_of(op) is None


def _has_equal_factors(op: Operation) -> bool:
    """Whether an op multiplies each element by itself. A dot does if it has equal operands and no free dimension."""
    if len(op.operands) < 2 or not are_equal(op.operands[0], op.operands[1]):
        return False
    factors = factors_of(op) if op.computes == "dot" else None
    return op.computes != "dot" or (factors is not None and factors[0] == factors[1] and not factors[0].free)


def _chosen(op: Operation, operands: list[Interval]) -> Interval:
    """The interval of the result of an op that picks among its operands, such as a maximum or a clamp."""
    computes = op.computes
    if compare := compare_of(op):
        picks_left = same_value(op.operands[1]) == same_value(compare.operands[0])
        return _BINARY["maximum" if is_greater_test(compare) == picks_left else "minimum"](*operands[1:])
    if op.spec.bounds:
        return _clamped(op, operands)
    data = [operands[index] for index in op.data]
    if computes == "clamp" and len(data) == 3:  # `clamp(low, x, high)`
        return intervals.minimum(intervals.maximum(*data[:2]), data[2])
    if computes in _BINARY:
        return reduce(_BINARY[computes], data)
    may_negate = len(data) == 1 and [value.type for value in op.results] == [op.operands[0].type]
    return ANY_NUMBER if may_negate else intervals.union(data)


def _clamped(op: Operation, operands: list[Interval]) -> Interval:
    result = operands[0]
    for limit, bound in zip(("minimum",) if op.computes == "minimum" else ("maximum", "minimum"), op.spec.bounds):
        if isinstance(bound, str):
            number = float_attribute(op, bound)
            result = _BINARY[limit](result, ANY_NUMBER if number is None else intervals.around([number]))
        elif bound < len(operands) and not is_none(op.operands[bound]):
            result = _BINARY[limit](result, operands[bound])
    return result


def function_at(op: Operation, analyses: Analyses) -> Function | None:
    """The function that an op is named after, or the library function that it calls, as in `llvm.call @logf`."""
    if (function := function_of(op)) or not op.form.has_symbols:
        return function
    callee = analyses.symbols.of(op)
    is_external = is_unknown(op) or (op.role is Role.CALL and not (callee and walk(callee.op.regions)))
    return next(filter(None, map(library_function, symbols_in(op.form))), None) if is_external else None
