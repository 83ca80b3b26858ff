"""Walks over the graph of versions, with a limit on their steps."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from castopt.analysis.flow.solver import Solver
from castopt.analysis.rounding.derivation import Derivation, Node, Step, place_of
from castopt.analysis.rounding.sensitivity import Sensitivity
from castopt.ir.core import Use


class OutOfStepsError(Exception):
    pass


class Shortcuts:
    """Facts about all that lies before or after a node, which only long walks repay.

    Edits only cut ways short, so what is worked out stays true of the ops of the input.
    """

    def __init__(self, graph: Derivation, sensitivity: Sensitivity) -> None:
        self.latest = Solver[Node, int](_Latest(graph)).fact
        self.matters = Solver[Node, bool](_Matters(graph, sensitivity)).fact


class Walker:
    def __init__(self, graph: Derivation, steps: int, shortcuts: Shortcuts | None) -> None:
        self.graph = graph
        self.steps = steps
        self._shortcuts = shortcuts

    def step(self) -> None:
        self.steps -= 1
        if self.steps < 0:
            raise OutOfStepsError

    def forward(
        self, starts: Iterable[Use | Node], ends_at: Callable[[Use], bool], avoided: Iterable[Node] = ()
    ) -> Iterator[Use]:
        """The operands that are reached, nearest first, but perhaps not those that lead to no sensitive op."""
        graph, shortcuts, seen, pending = self.graph, self._shortcuts, set(avoided), [starts]
        for steps in pending:  # grows as the walk goes on
            for step in steps:
                self.step()
                if isinstance(step, tuple):
                    yield step
                for node in ([] if ends_at(step) else graph.after_use(step)) if isinstance(step, tuple) else [step]:
                    if node not in seen and (shortcuts is None or shortcuts.matters(node)):
                        seen.add(node)
                        pending.append(graph.after(node))

    def backward(
        self, uses: Iterable[Use], ends: Collection[Use], seen: set[Node], earliest: int
    ) -> Iterator[Step | Node]:
        """The nodes not yet seen that the operands are made from, and the ends that are met.

        What is made only of ops before the offset `earliest` may be left out.
        """
        graph, shortcuts, pending = self.graph, self._shortcuts, list[Iterable[Step]]([uses])
        for steps in pending:  # grows as the walk goes on
            for step in steps:
                self.step()
                if step in ends:
                    yield step
                elif (node := graph.source(step)) not in seen:
                    seen.add(node)
                    yield node
                    if shortcuts is None or shortcuts.latest(node) >= earliest:
                        pending.append(graph.before(node))


class _Latest:
    """How far into the source the last op is that a node is made from."""

    def __init__(self, graph: Derivation) -> None:
        self._graph = graph

    def initial(self, node: Node) -> int:
        return place_of(node)

    def inputs(self, node: Node) -> list[Node]:
        return [self._graph.source(step) for step in self._graph.before(node)]

    def update(self, node: Node, fact: int, inputs: Sequence[int]) -> int:
        return max(fact, *inputs)


class _Matters:
    """Whether a node leads to a sensitive op."""

    def __init__(self, graph: Derivation, sensitivity: Sensitivity) -> None:
        self._graph, self._is_sensitive = graph, sensitivity.is_sensitive

    def initial(self, node: Node) -> bool:
        return any(isinstance(step, tuple) and self._is_sensitive(step[0]) for step in self._graph.after(node))

    def inputs(self, node: Node) -> list[Node]:
        steps = self._graph.after(node)
        return [
            later for step in steps for later in (self._graph.after_use(step) if isinstance(step, tuple) else [step])
        ]

    def update(self, node: Node, fact: bool, inputs: Sequence[bool]) -> bool:
        return fact or any(inputs)
