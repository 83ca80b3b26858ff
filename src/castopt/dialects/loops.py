"""Reads the bounds of counted loops and the formulas of affine ops. An op's `computes` says how they are written."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise

from castopt.ir.affine import Formula, read_affine_map, read_formulas
from castopt.ir.attributes import DYNAMIC, has_attribute, integer_attribute, integers_in
from castopt.ir.core import Operation, Value
from castopt.ir.form import Form
from castopt.ir.items import Item, integer

Bound = Value | int | None  # None where it is not read
Bounds = tuple[Bound, Bound, Bound]  # the lower bound, the exclusive upper bound and the step

_JOINS = {"map": "", "least-of-map": "minimum", "greatest-of-map": "maximum"}  # how the results of a map become one


def formula_of(op: Operation) -> Formula | None:
    """The formula of an op that applies an affine map to its operands, such as `affine.apply`."""
    return _formula(op.form, len(op.operands)) if op.computes in _JOINS and len(op.results) == 1 else None


@lru_cache(maxsize=4096)
def _formula(form: Form, operand_count: int) -> Formula | None:
    written, join = form.attributes.get("map") or form.items, _JOINS[form.spec.computes]
    rank, symbols, results = (read_formulas(written[0]) if written else None) or (0, 0, [])
    if rank + symbols != operand_count or not results or (len(results) > 1 and not join):
        return None
    return (*(step for result in results for step in result), *[join] * (len(results) - 1))


def loop_bounds(op: Operation) -> list[Bounds] | None:
    """The signed bounds of each induction variable. Those variables are the first arguments of the body."""
    reader = _READERS.get(op.computes)
    return reader(op) if reader else None


def _from_operands(op: Operation) -> list[Bounds] | None:
    """The operands are all the lower bounds, then the upper bounds, then the steps."""
    if has_attribute(op, "unsignedCmp") or any(item.head == "unsigned" for item in op.form.items):
        return None
    count = (len(op.operands) - len(op.results)) // 3
    return list(zip(*(op.operands[start * count : (start + 1) * count] for start in range(3))))


def _from_maps(op: Operation) -> list[Bounds] | None:
    items = op.form.items
    if op.form.is_generic:
        lower, upper = (_constant_of(op.form.attributes.get(f"{end}BoundMap", ())) for end in ("lower", "upper"))
        return [(lower, upper, integer_attribute(op, "step"))]
    after = {item.head: integer([following]) for item, following in reversed(list(pairwise(items)))}
    return [(after.get("="), after.get("to"), after.get("step", 1))]


def _constant_of(items: Sequence[Item]) -> int | None:
    affine_map = read_affine_map(items[0]) if items else None
    result = affine_map.results[0] if affine_map and len(affine_map.results) == 1 else None
    return result.constant if result and result.is_constant else None


def _from_lists(op: Operation) -> list[Bounds] | None:
    """Reads lists that mix numbers and operands. `in (4, %n)` starts at 0 and steps by 1."""
    operands, form = iter(op.operands), op.form
    if form.is_generic:
        arrays = [form.attributes.get(f"static{name}") for name in ("LowerBound", "UpperBound", "Step")]
        numbers = [[None if size == DYNAMIC else size for size in integers_in(array[0])] for array in arrays if array]
    else:
        pairs = pairwise(form.items)
        numbers = [
            list(map(integer, listed.entries())) for word, listed in pairs if word.head in ("=", "to", "step", "in")
        ]
    lists: list[list[Bound]] = [[next(operands, None) if size is None else size for size in part] for part in numbers]
    if len(lists) == 1:
        return [(0, upper, 1) for upper in lists[0]]
    return list(zip(*lists)) if len(lists) == 3 else None


_READERS: dict[str, Callable[[Operation], list[Bounds] | None]] = {
    "count-by-operands": _from_operands,
    "count-by-maps": _from_maps,
    "count-by-lists": _from_lists,
}
