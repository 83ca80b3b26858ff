"""What an op may do beside making its results, and in which order ops run."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence

from castopt.ir.core import Operation, Value, walk
from castopt.ir.spec import Role, Trait
from castopt.ir.types import Shaped, is_buffer

_HARMLESS = (Role.YIELD, Role.ALLOC, Role.DEFINITION)


def written_buffers(op: Operation) -> list[Value]:
    form = op.form
    if op.has(Trait.STRUCTURED):
        operands = op.operands[form.input_count :]
    elif op.has(Trait.FREES):
        operands = op.operands
    else:
        operands = [] if form.destination is None else [op.operands[form.destination]]
    return [value for value in operands if is_buffer(value.type)]


def is_stored_whole(op: Operation, index: int) -> bool:
    """Whether an operand becomes one element of the op's destination, as a buffer does in a buffer of buffers."""
    target = None if op.form.destination is None else op.operands[op.form.destination].type
    return isinstance(target, Shaped) and target.element == op.operands[index].type


def has_unknown_effects(op: Operation) -> bool:
    """Whether an op itself may write memory other than its `written_buffers`."""
    if op.has(Trait.FUSED):
        return any(is_buffer(value.type) or value.type is None for value in op.operands)
    is_known = op.has(Trait.PURE) or op.has(Trait.FREES) or op.role in _HARMLESS
    return not (is_known or (op.has(Trait.OPEN_REGIONS) and not any(is_buffer(value.type) for value in op.operands)))


def is_removable(op: Operation) -> bool:
    """Whether nothing would be lost with an op whose results are unused."""
    if not op.has(Trait.PURE) or op.is_protected or any(result.pin for result in op.results):
        return False
    if not op.regions and op.form.destination is None and Trait.STRUCTURED not in op.form.traits:
        return True
    return not any_has_effects((op, *walk(op.regions)))


def any_has_effects(ops: Iterable[Operation]) -> bool:
    return any(written_buffers(op) or has_unknown_effects(op) or op.form.is_kept for op in ops)


class Order:
    """The places of ops in the text, as they were when it was made. An op made later has none."""

    def __init__(self, ops: Sequence[Operation]) -> None:
        self.places = {op: place for place, op in enumerate(ops)}
        self._ends = dict(self.places)
        for op in reversed(ops):
            if parent := op.parent:
                self._ends[parent] = max(self._ends[parent], self._ends[op])

    def span(self, first: Operation, last: Operation) -> range | None:
        """The places from one op to another, with all that is nested in them."""
        return range(self.places[first], self._ends[last] + 1) if first in self._ends and last in self._ends else None

    def sorted(self, ops: Iterable[Operation]) -> Timeline:
        return Timeline(sorted({self.places.get(op, -1): op for op in ops}.items()))


class Timeline:
    """Some ops in the order of the text."""

    def __init__(self, placed: list[tuple[int, Operation]]) -> None:
        self._places = [place for place, _ in placed]
        self.ops = [op for _, op in placed]

    def last_before(self, place: int) -> Operation | None:
        index = bisect_left(self._places, place)
        return self.ops[index - 1] if index else None

    def first_within(self, span: range, ignoring: Operation | None = None) -> Operation | None:
        """An op with no place may be anywhere."""
        if self._places[:1] == [-1]:
            return self.ops[0]
        index = bisect_left(self._places, span.start)
        candidates = zip(self._places[index : index + 2], self.ops[index : index + 2], strict=True)
        return next((op for place, op in candidates if place in span and op is not ignoring), None)
