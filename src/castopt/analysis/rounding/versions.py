"""One value, one precision: finds an op that relies on a rounding.

Dropping a rounding gives some uses the wide version of a value. That does harm if a sensitive op sees one of
those beside another version: one that stays rounded, or the wide one that it was meant to differ from.

A question is answered from whichever side is smaller, in a bounded number of steps, so that a pass stays linear.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from castopt.analysis.cache import Analyses
from castopt.analysis.ops.casts import as_cast
from castopt.analysis.ops.constants import splat_of
from castopt.analysis.rounding.derivation import Derivation, Node, Step, place_of
from castopt.analysis.rounding.holders import Holders
from castopt.analysis.rounding.recomputed import is_scaling, recomputations, undone_scale
from castopt.analysis.rounding.sensitivity import Sensitivity
from castopt.analysis.rounding.walks import OutOfStepsError, Shortcuts, Walker
from castopt.ir.choice import Choice, auto
from castopt.ir.core import Operation, Use, Value
from castopt.ir.spec import Role, Trait

_FEW_STEPS = (60, 300)
_MANY_STEPS = (2000, 20_000)
_STEPS_FOR_EACH_USE = 50
_SPARE_STEPS_FOR_EACH_OP = 20
_ROUNDS_THAT_RETRY = 3
_ADDITIONS = ("add", "subtract", "multiply-add")


class Change(NamedTuple):
    uses: Collection[Use]  # that would see the wide version
    wide: Sequence[Value]  # whose narrowings those uses would skip
    rounded: Sequence[Value] = ()  # sums that would not be rounded for those uses


class _Addends(Choice):
    """Which operands of an addition that made a wide value count as versions of it."""

    ALL = auto()  # and all that holds them
    NONE = auto()
    OF_THIS_TURN = auto()  # and what reaches them from the turn before has no part in it


class Conflict(NamedTuple):
    op: Operation | None  # None if the versions go too far to be followed
    uses: Collection[Use]  # of the change, that lead to it


class Patience:
    """The searches that a pass has given up. If each round tried them all to fold a few, time would be quadratic."""

    def __init__(self) -> None:
        self.rounds = _ROUNDS_THAT_RETRY
        self.given_up: set[Use] = set()


class Versions:
    def __init__(self, analyses: Analyses) -> None:
        self._derivation = Derivation(analyses)
        self._sensitivity = Sensitivity(analyses, self._derivation)
        self._holders = Holders()
        self._sides = [_Search.from_changed_uses, _Search.from_other_versions]  # the last to succeed goes first
        self._shortcuts: Shortcuts | None = None  # made once a search has been long
        self._has_given_up = False
        # For the searches that run out of steps, which would be slow if they were many.
        self._spare_steps = 2 * sum(_MANY_STEPS) + _SPARE_STEPS_FOR_EACH_OP * len(analyses.ops())

    def conflict(self, change: Change, patience: Patience) -> Conflict | None:
        if patience.rounds < 0 and not patience.given_up.isdisjoint(change.uses):
            return Conflict(None, change.uses)
        conflict = self._conflict(change)
        if conflict and conflict.op is None:
            patience.given_up.update(change.uses)
            if not self._has_given_up:
                self._has_given_up = True
                patience.rounds -= 1
        return conflict

    def _conflict(self, change: Change) -> Conflict | None:
        self._derivation.memory.catch_up()
        if (conflict := self._search(change, _Addends.ALL)) is None:
            return None
        # In a loop, a use may give the addition of the next turn its operand. That is no other version of itself.
        feeding: set[Step | Node] = set()
        with suppress(OutOfStepsError):
            walker = Walker(self._derivation, _FEW_STEPS[-1], self._shortcuts)
            feeding = set(_Search(walker, self._sensitivity, self._holders, change, _Addends.ALL).behind_addends())
        later = [use for use in change.uses if use not in feeding]
        if len(later) == len(change.uses):
            return conflict
        return (
            self._search(change, _Addends.NONE)
            or self._search(change, _Addends.OF_THIS_TURN)
            or self._search(change._replace(uses=set(later)), _Addends.ALL)
        )

    def _search(self, change: Change, addends: _Addends) -> Conflict | None:
        if not change.uses:
            return None
        allowance = _STEPS_FOR_EACH_USE * max(len(change.uses) + len(change.wide) - 2, 0)
        for limit in (*_FEW_STEPS, *(_MANY_STEPS if self._spare_steps > 0 else ())):
            for side in self._sides:
                walker = Walker(self._derivation, limit + allowance, self._shortcuts)
                with suppress(OutOfStepsError):
                    conflict = side(_Search(walker, self._sensitivity, self._holders, change, addends))
                    self._sides = self._sides if side is self._sides[0] else self._sides[::-1]
                    return conflict
                self._spare_steps -= min(limit, limit + allowance - walker.steps) if limit in _MANY_STEPS else 0
            if limit == _FEW_STEPS[-1]:
                self._shortcuts = self._shortcuts or Shortcuts(self._derivation, self._sensitivity)
        return Conflict(None, change.uses)


class _Search:
    def __init__(
        self, walker: Walker, sensitivity: Sensitivity, holders: Holders, change: Change, addends: _Addends
    ) -> None:
        self._counted = addends
        self._holders = holders
        self._walker, self._graph = walker, walker.graph
        self._is_sensitive = sensitivity.is_sensitive
        self._change = change
        self._seen: set[Node] = set()  # behind the sensitive ops so far

    def from_changed_uses(self) -> Conflict | None:
        for hit in self._sensitive_uses(self._change.uses, (), self._next_turn):
            behind = self._walker.backward(_beside(hit), self._change.uses, self._seen, self._first_other)
            if self._takes_addend_away(hit) or (self._others and any(step in self._others for step in behind)):
                return self._blame(hit[0])
        return None

    def from_other_versions(self) -> Conflict | None:
        uses = self._change.uses
        self._seen.update(self._next_turn)
        for hit in self._sensitive_uses(self._others, uses):
            if any(step in uses for step in self._walker.backward(_beside(hit), uses, self._seen, self._first_change)):
                return self._blame(hit[0])
        if self._constant_addends:
            self._walker.steps = _FEW_STEPS[0]
            with suppress(OutOfStepsError):
                hits = filter(self._takes_addend_away, self._sensitive_uses(uses, (), self._next_turn))
                return next((Conflict(op, uses) for op, _ in hits), None)
        return None

    def behind_addends(self) -> Iterator[Step | Node]:
        return self._walker.backward(self._addends, self._change.uses, set(), self._first_change)

    def _takes_addend_away(self, use: Use) -> bool:
        """`widen(narrow(x + c)) - c` rounds `x` to a grid, whichever constant op each `c` is."""
        sizes = (abs(splat_of(op.operands[index]) or 0) for op, index in _beside(use))
        return use[0].computes in _ADDITIONS and not self._constant_addends.isdisjoint(sizes)

    def _blame(self, op: Operation) -> Conflict:
        uses, operands = self._change.uses, [(op, index) for index in range(len(op.operands))]
        with suppress(OutOfStepsError):
            behind = self._walker.backward(operands, uses, set(), self._first_change) if len(uses) > 1 else ()
            uses = {step for step in behind if isinstance(step, tuple)} or uses
        return Conflict(op, uses)

    @cached_property
    def _first_change(self) -> int:
        return min(place_of(op) for op, _ in self._change.uses)

    @cached_property
    def _first_other(self) -> int:
        return min(map(place_of, self._others), default=0)

    @cached_property
    def _next_turn(self) -> list[Node]:
        """The nodes that the changed uses are not followed into."""
        return list(map(self._graph.source, self._addends)) if self._counted is _Addends.OF_THIS_TURN else []

    @cached_property
    def _others(self) -> dict[Node, None]:
        if self._counted is _Addends.OF_THIS_TURN:
            return dict.fromkeys(node for node in self._next_turn if self._holders.is_data(node, self._walker))
        held = (*self._wide_holders, *self._holders.of(map(self._graph.source, self._addends), self._walker))
        computed = (node for node in (*held, *self._change.rounded) if isinstance(node, Value))
        again = [other for value in computed for other in recomputations(value)]
        rounded = (node for value in self._change.rounded for node in self._graph.nodes(value))
        data = (node for node in held if self._holders.is_data(node, self._walker))
        return dict.fromkeys((*data, *again, *rounded, *self._rounded_again()))

    @cached_property
    def _wide_holders(self) -> list[Node]:
        return list(self._holders.of(self._change.wide, self._walker))

    @cached_property
    def _addends(self) -> list[Use]:
        makers = (op for op in self._wide_holders if isinstance(op, Operation))
        return [] if self._counted is _Addends.NONE else [use for op in makers for use in self._addends_of(op)]

    def _addends_of(self, op: Operation) -> list[Use]:
        """Or what it scales, if the widened value is scaled back, as in error feedback under a loss scale."""
        if op.computes in _ADDITIONS:
            return [use for use in self._graph.before(op) if isinstance(use, tuple)]
        widened = (value for cast, _ in self._change.uses for value in cast.results) if is_scaling(op) else ()
        for user, _ in (use for value in widened for use in value.uses):
            self._walker.step()
            if (scale := undone_scale(op, user)) is not None:
                return [(op, 1 - scale)]
        return []

    @cached_property
    def _constant_addends(self) -> set[float]:
        return {abs(splat_of(op.operands[at]) or 0) for op, at in self._addends if op.computes in _ADDITIONS} - {0}

    def _rounded_again(self) -> list[Value]:
        """A narrowing of what the changed uses only move or pick from has lost nothing so far, but would then."""

        def is_lossy(use: Use) -> bool:
            cast = as_cast(use[0])
            return cast is not None and use not in self._change.uses and not cast.conversion.is_lossless

        reached = self._walker.forward(
            self._change.uses, lambda use: is_lossy(use) or use[0].role in (Role.ARITHMETIC, Role.COMPARE)
        )
        return [use[0].result for use in reached if is_lossy(use)]

    def _sensitive_uses(
        self, starts: Iterable[Use | Node], blocked: Collection[Use], avoided: Iterable[Node] = ()
    ) -> Iterator[Use]:
        reached = self._walker.forward(starts, blocked.__contains__, avoided)
        return (use for use in reached if use not in blocked and self._is_sensitive(use[0]))


def _beside(use: Use) -> list[Use]:
    """The op's operands that are other values, and no mere place to write to."""
    op, own = use
    count = op.input_count if op.has(Trait.STRUCTURED) else len(op.operands)
    return [(op, index) for index in range(count) if op.operands[index] is not op.operands[own]]
