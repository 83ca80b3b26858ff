"""Finds the integer arguments that a program may use as indices, so that seeded values stay in bounds."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from castopt.ir.core import Operation, Value
from castopt.ir.types import INDEX, Shaped
from castopt.semantics.formats import FloatFormat, format_of

SMALL_INTEGERS = 100  # below this, an integer can stand for a token, an index or a trip count

# Ops of any dialect that look elements up in their first operand, or branch or loop on a number.
_LOOKUP = re.compile(r"gather|scatter|embedding|index_select|\.(?:extract|load)$")
_INDEXES_OR_BRANCHES = re.compile(r"index|dynamic|call|while|\.for$|br$|switch|case")


def index_limit(argument: Value, functions: Mapping[str, Operation]) -> int | None:
    """A bound for the values of an argument; None if it is only data, whose values may be any."""
    limits: list[int] = []
    reached, waiting = {argument}, [argument]
    while waiting:
        value = waiting.pop()
        limits += [SMALL_INTEGERS] if value.type and value.type.scalar == INDEX else []
        for op, position in value.uses:
            if _LOOKUP.search(op.name) and position > 0:
                limits.append(_table_size(op, position))
                continue
            parameters = _parameters(op, functions)[position : position + 1]
            limits += [SMALL_INTEGERS] if _INDEXES_OR_BRANCHES.search(op.name) and not parameters else []
            new = [output for output in (*parameters, *_integer_outputs(op)) if output not in reached]
            reached.update(new)
            waiting += new
    return min(limits, default=None)


def _parameters(op: Operation, functions: Mapping[str, Operation]) -> list[Value]:
    """Of the function that the op calls, if it calls one that is here."""
    symbol = re.search(r'@([\w$.-]+|"[^"]*")', op.form.template) if op.name.endswith("call") else None
    callee = functions.get(symbol[1].strip('"')) if symbol else None
    return callee.body.arguments if callee else []


def _table_size(op: Operation, position: int) -> int:
    table = op.operands[0].type
    shape = (table.shape or ()) if isinstance(table, Shaped) else ()
    dimension = position - 1 if len(op.operands) == len(shape) + 1 else 0  # an operand for each dimension, or rows
    size = shape[dimension] if shape else None
    return min(size or SMALL_INTEGERS, SMALL_INTEGERS)


def _integer_outputs(op: Operation) -> Iterator[Value]:
    """The values, other than floats, that an operand of the op may reach next."""
    outputs = [*op.results, *(value for region in op.regions for block in region.blocks for value in block.arguments)]
    if op.next is None and op.parent:  # a terminator
        outputs += op.parent.results
    return (value for value in outputs if not isinstance(format_of(value.type), FloatFormat))
