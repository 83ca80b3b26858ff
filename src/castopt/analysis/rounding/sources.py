"""Finds the values that a rounded value was computed from.

For `narrow(a * s + b)` they are the sum, its terms, their factors, and whatever those were copied from. The terms of a
reduction or a contraction are left out, as `x - mean(x)` reveals no rounding error.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

from castopt.analysis.memory.model import Contents
from castopt.analysis.ops.casts import as_cast
from castopt.analysis.ops.constants import splat_of
from castopt.analysis.rounding.dependence import Graph, Link, Node
from castopt.analysis.rounding.search import Budget
from castopt.ir.core import Operation, Use, Value
from castopt.ir.spec import Role, Trait

_ADDITIONS = ("add", "subtract", "multiply-add")
_SCALINGS = ("multiply", "divide")
_ELEMENTWISE = (Role.CAST, Role.ARITHMETIC)
# A residual stream is a sum of all the layers before it, so the search needs a limit. Arithmetic is followed past only
# this many earlier roundings, or sums that have other users. An op such as `x + 0` does not count.
_DEEPEST = 2


class Sources(NamedTuple):
    nodes: dict[Node, None]
    terms: list[Use]  # the operands of the additions on the way
    own_terms: set[Use]  # those of the addition that defines the value, unless it is a loop's running total
    carried: set[Use]  # the changed uses from which a loop's next iteration computes the value


class _Step(NamedTuple):
    node: Node
    depth: int = 0
    is_shared: bool = False  # whether it, or a copy of it on the path, has other users


def sources_of(
    rounding_ops: Collection[Operation], changed: Collection[Use], graph: Graph, budget: Budget, with_factors: bool
) -> Sources:
    found, steps = Sources({}, [], set(), set()), [_Step(op) for op in rounding_ops if op.role in _ELEMENTWISE]
    seen, first_addition = set(steps), None
    for node, depth, is_shared in steps:  # grows as the search goes on
        found.nodes[node] = None
        computes = node.computes if isinstance(node, Operation) and depth < _DEEPEST else ""
        dependences = [
            dependence for dependence in budget.spend(graph.before(node)) if dependence[0] <= Link.ARITHMETIC
        ]
        if computes == "subtract" and first_addition and _takes_any(dependences, changed):
            continue  # In `w + k * (x - w)`, `x - w` only computes the next value.
        if computes in _ADDITIONS:
            found.terms.extend(use for _, use, _ in dependences if use)
            if first_addition is None:
                first_addition = node
                found.own_terms.update(found.terms)
        if (computes in _ADDITIONS and is_shared) or (is_rounding(node) and node not in rounding_ops):
            depth = min(depth + 1, _DEEPEST)
        is_followed = computes in _ADDITIONS or (with_factors and computes in _SCALINGS)
        found.carried.update(use for _, use, _ in dependences if use and use in changed)
        for source in (
            node for link, use, node in dependences if use not in changed and (is_followed or link <= Link.UNKNOWN)
        ):
            if source is first_addition:
                found.own_terms.clear()
            step = _Step(source, depth, (is_shared and not is_followed) or _has_several_users(source))
            if step not in seen:
                seen.add(step)
                steps.append(step)
    return found


def terms_of(op: Operation) -> list[Use]:
    """The operands that an op adds or subtracts."""
    if op.computes not in _ADDITIONS:
        return []
    places = (2,) if op.computes == "multiply-add" else (0, 1)
    return [(op, index) for index in places if index < len(op.operands)]


def _takes_any(dependences: Iterable[tuple[Link, Use | None, Node]], changed: Collection[Use]) -> bool:
    return any(isinstance(source, Value) and (source.op, 0) in changed for _, _, source in dependences)


def _has_several_users(node: Node) -> bool:
    if isinstance(node, Value):
        first = next(iter(node.uses), (None, 0))[0]
        return any(op is not first for op, _ in node.uses)
    return isinstance(node, Contents) and len(node.readers) > 1


def is_rounding(node: Node) -> bool:
    if isinstance(node, Operation) and node.has(Trait.PACKED):
        return True
    cast = as_cast(node) if isinstance(node, Operation) else None
    return cast is not None and cast.conversion.is_float and not cast.conversion.is_lossless


def holds_data(node: Node) -> bool:
    """Whether elements start at a node. Splats and empty tensors do not count, as unrelated values share them."""
    if isinstance(node, Contents):
        return node.is_given
    if isinstance(node, Value) and node.op is None:
        return node.owner is None or node.owner.role in (Role.FUNCTION, Role.OPAQUE)
    if not isinstance(node, Operation) or node.role in (Role.VIEW, Role.COMMUTING, Role.CAST, Role.SHAPE_CAST):
        return False
    return node.role is not Role.EMPTY and not (node.results and splat_of(node.result) is not None)
