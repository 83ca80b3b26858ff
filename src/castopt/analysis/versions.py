"""One value, one precision: finds an op that relies on a rounding.

Dropping a rounding gives some uses the wide version of a value. That does harm if a sensitive op sees one of
those beside another version: one that stays rounded, or the wide one that it was meant to differ from.

A question is answered from whichever side is smaller, in a bounded number of steps, so that a pass stays linear.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from castopt.analysis.cache import Analyses
from castopt.analysis.casts import as_cast
from castopt.analysis.constants import splat_of
from castopt.analysis.contents import Contents
from castopt.analysis.derivation import Derivation, Node, Step, place_of
from castopt.analysis.sensitivity import Sensitivity
from castopt.ir.core import Operation, Use, Value
from castopt.ir.spec import Role, Trait

_STEP_LIMITS = (200, 2000, 20_000)
_STEPS_FOR_EACH_USE = 50
_SPARE_STEPS_FOR_EACH_OP = 20
_NEARBY = 50
_ADDITIONS = ("add", "subtract", "multiply-add")
_HOLDING = (Role.CAST, Role.VIEW, Role.SHAPE_CAST, Role.GENERIC, Role.CONTROL, Role.UNREALIZED_CAST)


class Change(NamedTuple):
    uses: Collection[Use]  # that would see the wide version
    wide: Sequence[Value]  # whose narrowings those uses would skip
    rounded: Sequence[Value] = ()  # sums that would not be rounded for those uses


class Conflict(NamedTuple):
    op: Operation | None  # None if the versions go too far to be followed
    uses: Collection[Use]  # of the change, that lead to it


class Versions:
    def __init__(self, analyses: Analyses) -> None:
        self._derivation = Derivation(analyses)
        self._sensitivity = Sensitivity(analyses)
        # For the searches that pass the first limit, which would be slow if they were many.
        self._spare_steps = 2 * sum(_STEP_LIMITS) + _SPARE_STEPS_FOR_EACH_OP * len(analyses.ops())

    def conflict(self, change: Change) -> Conflict | None:
        self._derivation.memory.catch_up()
        allowance = _STEPS_FOR_EACH_USE * max(len(change.uses) + len(change.wide) - 2, 0)
        for limit in _STEP_LIMITS if self._spare_steps > 0 else _STEP_LIMITS[:1]:
            for side in (_Search.from_other_versions, _Search.from_changed_uses):
                search = _Search(self._derivation, self._sensitivity, change, limit + allowance)
                search.prunes = limit == _STEP_LIMITS[-1]
                with suppress(_OutOfStepsError):
                    return side(search)
                self._spare_steps -= 0 if limit == _STEP_LIMITS[0] else limit
        return Conflict(None, change.uses)


class _OutOfStepsError(Exception):
    pass


class _Search:
    prunes = False  # with an analysis of all that comes before, which only a long search repays

    def __init__(self, derivation: Derivation, sensitivity: Sensitivity, change: Change, steps: int) -> None:
        self._graph = derivation
        self._is_sensitive = sensitivity.is_sensitive
        self._change = change
        self._steps = steps
        self._addends: set[float] = set()  # the constants that were added before the rounding

    def from_changed_uses(self) -> Conflict | None:
        hits = self._sensitive_uses(self._change.uses, (), [])
        if not hits:
            return None
        others, seen = self._other_versions(), set[Node]()
        earliest = min(map(place_of, others), default=0)
        for hit in hits if others else ():
            if any(node in others for node in self._behind(_beside(hit), seen, earliest)[0]):
                return self._blame(hit[0])
        return self._taken_away(hits)

    def from_other_versions(self) -> Conflict | None:
        seen = set[Node]()
        for hit in self._sensitive_uses(self._other_versions(), self._change.uses, []):
            if self._behind(_beside(hit), seen, self._first_change())[1]:
                return self._blame(hit[0])
        nearby: list[Use] = []
        if self._addends:
            self._steps = _NEARBY
            with suppress(_OutOfStepsError):
                self._sensitive_uses(self._change.uses, (), nearby)
        return self._taken_away(nearby)

    def _taken_away(self, uses: list[Use]) -> Conflict | None:
        """`widen(narrow(x + c)) - c` rounds `x` to a grid, whichever constant op each `c` is."""
        for use in uses if self._addends else ():
            sizes = {abs(splat_of(op.operands[index]) or 0) for op, index in _beside(use)}
            if use[0].computes in _ADDITIONS and sizes & self._addends:
                return Conflict(use[0], self._change.uses)
        return None

    def _blame(self, op: Operation) -> Conflict:
        operands = [(op, index) for index in range(len(op.operands))]
        return Conflict(op, self._behind(operands, set(), self._first_change())[1])

    def _first_change(self) -> int:
        return min(place_of(op) for op, _ in self._change.uses) if self.prunes else 0

    def _other_versions(self) -> dict[Node, None]:
        holders = self._holders(self._change.wide)
        additions = [op for op in holders if isinstance(op, Operation) and op.computes in _ADDITIONS]
        addends = [use for op in additions for use in self._graph.before(op) if isinstance(use, tuple)]
        self._addends = {abs(splat_of(op.operands[index]) or 0) for op, index in addends} - {0}
        held = (*holders, *self._holders(map(self._graph.source, addends)))
        rounded = (node for value in self._change.rounded for node in self._graph.nodes(value))
        return dict.fromkeys((*filter(self._is_data, held), *rounded, *self._rounded_again()))

    def _holders(self, starts: Iterable[Node]) -> list[Node]:
        """The nodes, the tensors, buffers and earlier values that hold the same elements, and what made those."""
        nodes = list(dict.fromkeys(starts))
        seen = set(nodes)
        for node in nodes:  # grows as the search goes on
            if isinstance(node, Operation) and node.role not in _HOLDING and not node.has(Trait.LISTS):
                continue
            for step in self._graph.before(node):
                self._step()
                if _holds(step) and (source := self._graph.source(step)) not in seen:
                    seen.add(source)
                    nodes.append(source)
        return nodes

    def _is_data(self, node: Node) -> bool:
        """False for an op, and for a constant, an empty tensor or a cleared buffer, which unrelated values share."""
        if isinstance(node, Value):
            return node.op is None or (node.op.role is not Role.EMPTY and splat_of(node) is None)
        if isinstance(node, Operation):
            return False
        return any(map(_is_computed, self._holders([node])))

    def _rounded_again(self) -> list[Value]:
        """A narrowing of what the changed uses only move or pick from has lost nothing so far, but would then."""
        narrowed: list[Value] = []

        def goes_on(use: Use) -> bool:
            op, cast = use[0], as_cast(use[0])
            if cast and use not in self._change.uses and not cast.conversion.is_lossless:
                narrowed.append(cast.result)
                return False
            return op.role not in (Role.ARITHMETIC, Role.COMPARE)

        self._forward(self._change.uses, goes_on)
        return narrowed

    def _sensitive_uses(self, starts: Iterable[Use | Node], blocked: Collection[Use], hits: list[Use]) -> list[Use]:
        """Adds to `hits`, which so holds what was found if the steps run out."""

        def goes_on(use: Use) -> bool:
            if use not in blocked and self._is_sensitive(use[0]):
                hits.append(use)
            return use not in blocked

        self._forward(starts, goes_on)
        return hits

    def _forward(self, starts: Iterable[Use | Node], goes_on: Callable[[Use], bool]) -> None:
        graph, seen, pending = self._graph, set[Node](), [starts]
        for steps in pending:  # grows as the search goes on
            for step in steps:
                self._step()
                if not isinstance(step, tuple) or goes_on(step):
                    reached = [
                        node
                        for node in (graph.after_use(step) if isinstance(step, tuple) else [step])
                        if node not in seen
                    ]
                    seen.update(reached)
                    pending += map(graph.after, reached)

    def _behind(self, uses: Iterable[Use], seen: set[Node], earliest: int) -> tuple[list[Node], list[Use]]:
        """The nodes not yet seen that the operands are made from, and the changed uses at which the search ends."""
        graph, nodes, changed = self._graph, list[Node](), list[Use]()
        pending: list[Iterable[Step]] = [uses]
        for steps in pending:  # grows as the search goes on
            for step in steps:
                self._step()
                if isinstance(step, tuple) and step in self._change.uses:
                    changed.append(step)
                elif (node := graph.source(step)) not in seen:
                    seen.add(node)
                    nodes.append(node)
                    if not (self.prunes and graph.latest(node) < earliest):
                        pending.append(graph.before(node))
        return nodes, changed

    def _step(self) -> None:
        self._steps -= 1
        if self._steps < 0:
            raise _OutOfStepsError


def _beside(use: Use) -> list[Use]:
    """The op's operands that are other values, and no mere place to write to."""
    op, own = use
    count = op.input_count if op.has(Trait.STRUCTURED) else len(op.operands)
    return [(op, index) for index in range(count) if op.operands[index] is not op.operands[own]]


def _holds(step: Step) -> bool:
    """False for an index, a condition or a size."""
    if not isinstance(step, tuple):
        return True
    op, index = step
    return index in op.data if op.role is Role.VIEW else index == 0 or op.role is not Role.CAST


def _is_computed(node: Node) -> bool:
    """Whether elements start at a node, and are not those of a constant."""
    if isinstance(node, Operation):
        return node.role not in (*_HOLDING, Role.CONSTANT, Role.EMPTY)
    return isinstance(node, Contents) and node.statement is None and not node.is_undefined
