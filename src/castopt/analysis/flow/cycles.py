"""The cycles of a directed graph."""

from __future__ import annotations

from collections import Counter
from typing import TypeVar

_Node = TypeVar("_Node")


def in_cycles(edges: list[tuple[_Node, _Node]]) -> set[_Node]:
    """The nodes that are in a cycle, or between two."""
    return _after_a_cycle(edges) & _after_a_cycle([(target, source) for source, target in edges])


def _after_a_cycle(edges: list[tuple[_Node, _Node]]) -> set[_Node]:
    """What is left when nodes with no incoming edge are taken away again and again."""
    incoming = Counter(target for _, target in edges)
    outgoing: dict[_Node, list[_Node]] = {}
    for source, target in edges:
        outgoing.setdefault(source, []).append(target)
    free = [node for node in outgoing if not incoming[node]]
    while free:
        for target in outgoing.get(free.pop(), ()):
            incoming[target] -= 1
            if not incoming[target]:
                free.append(target)
    return set(+incoming)
