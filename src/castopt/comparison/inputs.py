"""Seeded values for a program's arguments."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from castopt.analysis.flow.symbols import Symbols
from castopt.comparison.errors import pieces
from castopt.comparison.program import Array, ArrayType, Program, is_integer, limits_of
from castopt.ir.core import Operation, Value
from castopt.ir.spec import Role
from castopt.ir.types import INDEX, Shaped
from castopt.semantics.formats import FloatFormat, IntFormat, ValueSet, format_named, format_of

DYNAMIC_SIZE = 8
SMALL_INTEGERS = 100  # below this, an integer can stand for a token, an index or a trip count

# Parts of the names of ops of any dialect that look elements up in their first operand, or branch or loop on a number.
_LOOKUPS, _LOOKUP_ENDINGS = ("gather", "scatter", "embedding", "index_select"), (".extract", ".load")
_BRANCHES, _BRANCH_ENDINGS = ("index", "dynamic", "call", "while", "switch", "case"), (".for", "br")
_FEWEST_TERMS = 64
_JITTER = 2.0**-7  # a step of bf16
_LARGEST_EXPONENT = 18
_OFFSET = 30  # times the size of the elements


def seeded_inputs(
    program: Program, seed: int | Sequence[int] = 0, limits: Mapping[int, int] = {}, positive: bool = False
) -> list[Array]:
    """`limits` bounds the values of integer arguments, by their position. `positive` is about the floats."""
    generator = np.random.default_rng(seed)
    return [
        _integers(generator, type_, limits.get(index))
        if is_integer(type_.dtype)
        else _floats(generator, type_, positive)
        for index, type_ in enumerate(program.arguments)
    ]


def enlarged(array: Array, generator: np.random.Generator) -> Array:
    """With elements of every size up to past the largest f16."""
    size = _size(array)
    return _changed(array, lambda piece: piece * 2.0 ** generator.uniform(0, _LARGEST_EXPONENT, piece.size) / size)


def off_centre(array: Array, _: np.random.Generator) -> Array:
    """With elements so far from zero that their squares cancel in a variance or a distance."""
    offset = _OFFSET * _size(array)
    return _changed(array, lambda piece: piece + offset)


def _size(array: Array) -> float:
    return sum(float(np.abs(piece).sum()) for (piece,) in pieces(array)) / max(array.size, 1) or 1.0


def _changed(array: Array, change: Callable[[Array], Array]) -> Array:
    """A piece at a time, to save memory. No element leaves the range of its type."""
    largest = float(limits_of(array.dtype).max)
    changed = [np.clip(change(piece), -largest, largest).astype(array.dtype) for (piece,) in pieces(array)]
    return np.concatenate(changed).reshape(array.shape) if changed else array


def jittered(inputs: Sequence[Array], seed: int) -> list[Array]:
    """Much the same values, which round differently. No float grows, so none overflows or leaves a range up to 1."""
    generator = np.random.default_rng(seed)
    return [
        array
        if is_integer(array.dtype)
        else np.asarray(array * (1 - _JITTER * generator.random(array.shape))).astype(array.dtype)
        for array in inputs
    ]


def _shape(type_: ArrayType) -> tuple[int, ...]:
    sizes = (None,) if type_.shape is None else type_.shape
    return tuple(DYNAMIC_SIZE if size is None else size for size in sizes)


def _integers(generator: np.random.Generator, type_: ArrayType, limit: int | None) -> Array:
    if type_.dtype.kind == "b":
        return np.asarray(generator.random(_shape(type_)) < 0.5)
    held = _values_of(type_.element)
    if type_.dtype.itemsize == 1 and limit in (None, SMALL_INTEGERS):
        low, high = held.low, held.high + 1  # quantised data fills its type
    else:
        high = min(limit or SMALL_INTEGERS, held.high + 1)
        low = 1 if high >= SMALL_INTEGERS else 0  # without zero, it can be a divisor
    return np.asarray(generator.integers(low, high, _shape(type_))).astype(type_.dtype)


def _values_of(element: str) -> ValueSet:
    number = format_named("i64" if element == "index" else element)
    assert isinstance(number, IntFormat)
    return number.values(signed=not element.startswith("u"))


def _floats(generator: np.random.Generator, type_: ArrayType, positive: bool) -> Array:
    """Normal values, scaled as a layer's first weights are, so that a deep model neither overflows nor saturates."""
    shape = _shape(type_)
    if type_.dtype.kind == "c":
        values = generator.standard_normal(shape) + 1j * generator.standard_normal(shape)
        return np.asarray(values / math.sqrt(_terms(shape))).astype(type_.dtype)

    def normal(piece: Array) -> Array:
        values: Array = generator.standard_normal(piece.size) / math.sqrt(_terms(shape))
        return np.abs(values) if positive else values

    return _changed(np.zeros(shape, type_.dtype), normal)


def _terms(shape: tuple[int, ...]) -> int:
    """How many products a layer would add up for one output, if this were its matrix or its filter."""
    if len(shape) < 2:
        return 1
    return max(math.prod(shape[:3]) if len(shape) == 4 else shape[-2], _FEWEST_TERMS)


def index_limit(argument: Value, symbols: Symbols) -> int | None:
    """A bound that keeps an integer argument within what it may index. None if it is only data."""
    limits: list[int] = []
    reached, waiting = {argument}, [argument]
    while waiting:
        value = waiting.pop()
        limits += [SMALL_INTEGERS] if value.type and value.type.scalar == INDEX else []
        for op, position in value.uses:
            if position > 0 and _is_named(op, _LOOKUPS, _LOOKUP_ENDINGS):
                limits.append(_table_size(op, position))
                continue
            parameters = _parameters(op, symbols)[position : position + 1]
            limits += [SMALL_INTEGERS] if _is_named(op, _BRANCHES, _BRANCH_ENDINGS) and not parameters else []
            new = [output for output in (*parameters, *_integer_outputs(op)) if output not in reached]
            reached.update(new)
            waiting += new
    return min(limits, default=None)


def _is_named(op: Operation, parts: Sequence[str], endings: tuple[str, ...]) -> bool:
    return any(part in op.name.lower() for part in parts) or op.name.endswith(endings)


def _parameters(op: Operation, symbols: Symbols) -> list[Value]:
    """Of the function that the op calls, if its body is here."""
    callee = symbols.of(op) if op.role is Role.CALL else None
    return callee.op.body.arguments if callee and callee.op.regions and callee.op.regions[0].blocks else []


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
