"""Finds the values that an op carries through its regions, from the `carries` of its definition."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypeVar

from castopt.ir.attributes import integer_attribute
from castopt.ir.core import Operation, Region, Use, Value
from castopt.ir.form import Form
from castopt.ir.spec import Carry, Role, Trait

Place = TypeVar("Place")

_COUNTER_AND_CONDITION = 2  # the first arguments of an ONNX Loop


def iter_args(op: Operation) -> list[tuple[list[Use], list[Value]]]:
    """The sources and targets of each carried value. Empty if the op's regions do not fit its definition.

    For `scf.for`, the sources are the initial value and the yield, and the targets are the argument and the result.
    """
    found = [_iter_args(op, carry) for carry in op.spec.carries]
    return [] if None in found else [iter_arg for listed in found for iter_arg in listed or ()]


class IterArgsByForm:
    """Caches `iter_args` for ops with one block, such as generics. All such ops of one form have the same layout."""

    def __init__(self) -> None:
        self._places: dict[Form, list[tuple[list[tuple[bool, int]], list[tuple[bool, int]]]]] = {}

    def at(self, op: Operation, index: int) -> tuple[list[Use], list[Value]]:
        if op.form not in self._places:
            self._places[op.form] = [
                ([(user is op, at) for user, at in uses], [(value.op is op, value.index) for value in values])
                for uses, values in iter_args(op)
            ]
        (uses, values), body = self._places[op.form][index], op.body
        return (
            [(op if is_own else body.terminator, at) for is_own, at in uses],
            [op.results[at] if is_own else body.arguments[at] for is_own, at in values],
        )


def _iter_args(op: Operation, carry: Carry) -> list[tuple[list[Use], list[Value]]] | None:
    targets = [_part(op, word, listed) for word in carry.targets for listed in _values(op, word.partition(".")[0])]
    sources = [_part(op, word, listed) for word in carry.sources for listed in _uses(op, word.partition(".")[0])]
    if op.role is Role.GENERIC and "results" in carry.targets:
        targets = targets if op.results else targets[:-1]  # A generic on buffers has no results.
        count = len(op.operands) - op.input_count
    else:
        count = min(map(len, targets), default=0)
    if not count:
        return []
    if not sources or any(len(listed) < count for listed in sources) or not _has_known_terminators(op):
        return None
    carried_values = _matched(targets, count, carry.targets[0].startswith("*"))
    carried_uses = _matched(sources, count, carry.sources[0].startswith("*"))
    if "inserts" in carry.sources:
        for uses, values in zip(carried_uses, carried_values, strict=True):
            uses += _inserts_into(values[0])
    return list(zip(carried_uses, carried_values, strict=True))


def _part(op: Operation, word: str, listed: Sequence[Place]) -> Sequence[Place]:
    """Each list of an ONNX Loop or Scan has its states, and then the values that are sliced or stacked."""
    name, _, part = word.partition(".")
    if not part or not op.regions:
        return listed
    sliced = integer_attribute(op, "num_scan_inputs")
    states = len(op.body.arguments) - (_COUNTER_AND_CONDITION if sliced is None else sliced)
    scanned = (sliced or 0) if name in ("operands", "arguments") else len(op.results) - states
    end = max(len(listed) - scanned, 0)
    return listed[end:] if part == "scanned" else listed[max(end - states, 0) : end]


def _matched(lists: Sequence[Sequence[Place]], count: int, is_first_repeated: bool) -> list[list[Place]]:
    matched: list[list[Place]] = [[] for _ in range(count)]
    for number, listed in enumerate(lists):
        for index, place in enumerate(listed if is_first_repeated and number == 0 else listed[-count:]):
            matched[index % count].append(place)
    return matched


def _regions(op: Operation, word: str) -> Sequence[Region]:
    number = word.partition(":")[2]
    return op.regions[int(number) : int(number) + 1] if number else op.regions


def _values(op: Operation, word: str) -> Iterator[Sequence[Value]]:
    if word == "results":
        yield op.results
        return
    for region in _regions(op, word):
        arguments = region.blocks[0].arguments if region.blocks else []
        yield arguments[: op.input_count] if word == "input_arguments" else arguments


def _uses(op: Operation, word: str) -> Iterator[Sequence[Use]]:
    if word.startswith("yields"):
        ends = (block.last for region in _regions(op, word) for block in region.blocks)
        yield from (_operands(end) for end in ends if end and end.role is Role.YIELD)
    elif word != "inserts":
        operands = _operands(op)
        yield {"inputs": operands[: op.input_count], "outputs": operands[op.input_count :]}.get(word, operands)


def _operands(op: Operation) -> list[Use]:
    return [(op, index) for index in range(len(op.operands))]


def _has_known_terminators(op: Operation) -> bool:
    """Whether every block ends in an op that is understood. Any other may yield or insert values of its own."""
    ends = [block.last for region in op.regions for block in region.blocks]
    inner = [part for end in ends if end and end.role is Role.CONTROL and end.regions[0:1] for part in _parts(end)]
    are_known = all(end and end.role in (Role.YIELD, Role.BRANCH, Role.CONTROL) for end in ends)
    return are_known and all(part.has(Trait.INSERTS) for part in inner)


def _parts(op: Operation) -> Iterator[Operation]:
    return (part for block in op.regions[0].blocks for part in block)


def _inserts_into(argument: Value) -> list[Use]:
    inserts = [op for op, index in argument.uses if op.has(Trait.INSERTS) and index == 1]
    return [(op, index) for op in inserts for index in (0, 1)]
