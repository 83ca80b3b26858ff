"""Seeded values for a program's arguments."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import ml_dtypes
import numpy as np

from castopt.comparison.indices import SMALL_INTEGERS
from castopt.comparison.program import Array, ArrayType, Program, is_integer
from castopt.semantics.formats import IntFormat, ValueSet, format_named

DYNAMIC_SIZE = 8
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
    factors = 2.0 ** generator.uniform(0, _LARGEST_EXPONENT, array.shape) / _size(array)
    return _held(array.astype(np.float64) * factors, array.dtype)


def off_centre(array: Array, _: np.random.Generator) -> Array:
    """With elements so far from zero that their squares cancel in a variance or a distance."""
    return _held(array.astype(np.float64) + _OFFSET * _size(array), array.dtype)


def _size(array: Array) -> float:
    return float(np.abs(array.astype(np.float64)).mean()) if array.any() else 1.0


def _held(values: Array, dtype: np.dtype[Any]) -> Array:
    largest = float(ml_dtypes.finfo(dtype).max)  # type: ignore[no-untyped-call, unused-ignore]
    return np.asarray(np.clip(values, -largest, largest)).astype(dtype)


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
    values: Array = np.asarray(generator.standard_normal(shape))
    if positive:
        values = np.abs(values)
    if type_.dtype.kind == "c":
        values = np.asarray(values + 1j * generator.standard_normal(shape))
    return np.asarray(values / math.sqrt(_terms(shape))).astype(type_.dtype)


def _terms(shape: tuple[int, ...]) -> int:
    """How many products a layer would add up for one output, if this were its matrix or its filter."""
    if len(shape) < 2:
        return 1
    return max(math.prod(shape[:3]) if len(shape) == 4 else shape[-2], _FEWEST_TERMS)
