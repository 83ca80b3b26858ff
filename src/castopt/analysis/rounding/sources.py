"""What a rounded value was made from.

For `narrow(a * s + b)` that is the sum, its terms, the factors of those, and all that any of them was copied from.
The terms of a long sum or a contraction are not among them: `x - mean(x)` measures no rounding.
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
from castopt.ir.spec import Role

_ADDITIONS = ("add", "subtract", "multiply-add")
_SCALINGS = ("multiply", "divide")
_ELEMENTWISE = (Role.CAST, Role.ARITHMETIC)
# A residual stream is a sum of all the layers before it. So arithmetic is followed only past so many sums that have
# other uses too, or earlier roundings. An op that changes nothing is neither, and hides no source.
_DEEPEST = 2


class Sources(NamedTuple):
    nodes: dict[Node, None]
    terms: list[Use]  # of the additions on the way
    own_terms: set[Use]  # of the addition that makes the value, unless it takes its own result of an earlier iteration
    carried: set[Use]  # the changed uses that the value of the next iteration is made from


class _Step(NamedTuple):
    node: Node
    depth: int = 0
    is_shared: bool = False  # whether it has other uses, or a copy of it on the way has


def sources_of(
    makers: Collection[Operation], changed: Collection[Use], graph: Graph, budget: Budget, with_factors: bool
) -> Sources:
    found, steps = Sources({}, [], set(), set()), [_Step(op) for op in makers if op.role in _ELEMENTWISE]
    seen, first_addition = set(steps), None
    for node, depth, is_shared in steps:  # grows as the search goes on
        found.nodes[node] = None
        computes = node.computes if isinstance(node, Operation) and depth < _DEEPEST else ""
        edges = [edge for edge in budget.spend(graph.before(node)) if edge[0] <= Link.ARITHMETIC]
        if computes == "subtract" and first_addition and _takes_any(edges, changed):
            continue  # in `w + k * (x - w)` the step `x - w` makes the next value, and measures none
        if computes in _ADDITIONS:
            found.terms.extend(use for _, use, _ in edges if use)
            if first_addition is None:
                first_addition = node
                found.own_terms.update(found.terms)
        if (computes in _ADDITIONS and is_shared) or (is_rounding(node) and node not in makers):
            depth = min(depth + 1, _DEEPEST)
        is_followed = computes in _ADDITIONS or (with_factors and computes in _SCALINGS)
        found.carried.update(use for _, use, _ in edges if use and use in changed)
        for source in (
            node for link, use, node in edges if use not in changed and (is_followed or link <= Link.UNKNOWN)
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
    places = () if op.computes not in _ADDITIONS else (2,) if op.computes == "multiply-add" else (0, 1)
    return [(op, index) for index in places if index < len(op.operands)]


def _takes_any(edges: Iterable[tuple[Link, Use | None, Node]], changed: Collection[Use]) -> bool:
    return any(isinstance(source, Value) and (source.op, 0) in changed for _, _, source in edges)


def _has_several_users(node: Node) -> bool:
    if isinstance(node, Value):
        first = next(iter(node.uses), (None, 0))[0]
        return any(op is not first for op, _ in node.uses)
    return isinstance(node, Contents) and len(node.readers) > 1


def is_rounding(node: Node) -> bool:
    cast = as_cast(node) if isinstance(node, Operation) else None
    return cast is not None and cast.conversion.is_float and not cast.conversion.is_lossless


def holds_data(node: Node) -> bool:
    """Whether elements start at a node, other than a splat or an empty tensor, which unrelated values share."""
    if isinstance(node, Contents):
        return node.is_given
    if isinstance(node, Value) and node.op is None:
        return node.owner is None or node.owner.role in (Role.FUNCTION, Role.OPAQUE)
    if not isinstance(node, Operation) or node.role in (Role.VIEW, Role.COMMUTING, Role.CAST, Role.SHAPE_CAST):
        return False
    return node.role is not Role.EMPTY and not (node.results and splat_of(node.result) is not None)
