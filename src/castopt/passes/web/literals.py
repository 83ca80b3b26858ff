"""The constants of a web, and the bounds of a clamp, in the new type."""

from __future__ import annotations

from castopt.ir.core import Operation, Value
from castopt.ir.form import Edit
from castopt.ir.spec import Role
from castopt.passes.constants.data import Converted, constant_data
from castopt.passes.web.goal import Goal
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import Kept, Outcome
from castopt.semantics import scalars
from castopt.semantics.conversion import Conversion, Kind
from castopt.semantics.formats import FLOATS, format_of
from castopt.syntax.numbers import print_number, read_number


def may_copy(op: Operation, goal: Goal, rewriter: Rewriter) -> bool:
    """Whether a constant is too small to count as weights."""
    data = constant_data(op, rewriter)
    return not isinstance(data, Kept) and (data.splat is not None or (goal.changes_rounding and data.is_short_list))


def why_not_convert(op: Operation, goal: Goal, rewriter: Rewriter) -> Outcome:
    """The checks that need no more than one element."""
    data, conversions = constant_data(op, rewriter), goal.constant_conversion()
    if isinstance(data, Kept):
        return data
    if conversions is not None and data.splat is None and may_copy(op, goal, rewriter):
        return None
    if conversions is None or (data.splat is None and not goal.changes_weights):
        return Kept(f"some of the elements are {goal.old} weights, which are stored as they are", op)
    if data.splat is None:
        return data.why_not_store(conversions[0])
    return _not_held(op, goal) if _convert_bits(data.splat, *conversions) is None else None


def convert(op: Operation, goal: Goal, rewriter: Rewriter) -> Converted | Kept:
    conversions = goal.constant_conversion()
    if op.role is not Role.MONOTONE:
        data = constant_data(op, rewriter)
        assert conversions is not None
        return data if isinstance(data, Kept) else data.converted(conversions[0])
    others = (value for index, value in enumerate(op.operands) if index not in (*op.form.data, op.form.destination))
    if not all(_is_held_bound(value, goal) for value in others):
        return Kept(f"a bound of '{op.name}' is not a constant that both {goal.old} and {goal.new} hold", op)
    edits: list[Edit] = []
    for value in op.form.attributes.values():
        if len(value) == 3 and value[0].type == "NUMBER" and value[2].head == goal.old.text:
            bits = conversions and read_number(value[0].head, conversions[0].source)
            converted = None if conversions is None or bits is None else _convert_bits(bits, *conversions)
            if conversions is None or converted is None or value[0].phrase.text != op.form.template:
                return _not_held(op, goal)
            edits.append(
                (value[0].start, value[2].end, f"{print_number(converted, conversions[0].target)} : {goal.new}")
            )
    return Converted(edits)


def _is_held_bound(bound: Value, goal: Goal) -> bool:
    """torch gives a clamp its bounds as scalars of no particular format, or leaves one out with a `none`."""
    if str(bound.type).endswith("none"):
        return True
    items = bound.op.form.items if bound.op and not bound.op.operands else ()
    bits = read_number(items[0].head, FLOATS["f64"]) if len(items) == 1 and "0x" not in items[0].head else None
    steps = [Conversion(Kind.ROUND, FLOATS["f64"], end) for end in filter(None, map(format_of, (goal.old, goal.new)))]
    return bits is not None and all(
        _convert_bits(bits, step, step._replace(source=step.target, target=step.source)) is not None for step in steps
    )


def _convert_bits(bits: int, forth: Conversion, back: Conversion | None) -> int | None:
    if "index" in (forth.source.name, forth.target.name):
        return None if back else bits  # whether it holds at each width of index is checked with the data
    converted = scalars.convert(bits, forth)
    return converted if converted is None or back is None or scalars.convert(converted, back) == bits else None


def _not_held(op: Operation, goal: Goal) -> Kept:
    return Kept(f"a constant has no defined value in {goal.new}", op)
