"""Seeded values for a program's arguments."""

from __future__ import annotations

import math
from collections.abc import Mapping

import ml_dtypes
import numpy as np

from castopt.comparison.program import Array, ArrayType, Program, is_integer

DYNAMIC_SIZE = 8
SMALL_INTEGERS = 100  # below this, an integer can stand for a token, an index or a number of turns
_FEWEST_TERMS = 64


def seeded_inputs(program: Program, seed: int = 0, limits: Mapping[int, int] = {}) -> list[Array]:
    """`limits` bounds the values of integer arguments, by their position."""
    generator = np.random.default_rng(seed)
    return [
        _integers(generator, type_, limits.get(index, SMALL_INTEGERS))
        if is_integer(type_.dtype)
        else _floats(generator, type_)
        for index, type_ in enumerate(program.arguments)
    ]


def _shape(type_: ArrayType) -> tuple[int, ...]:
    sizes = (None,) if type_.shape is None else type_.shape
    return tuple(DYNAMIC_SIZE if size is None else size for size in sizes)


def _integers(generator: np.random.Generator, type_: ArrayType, limit: int) -> Array:
    if type_.dtype.kind == "b":
        return np.asarray(generator.random(_shape(type_)) < 0.5)
    held = ml_dtypes.iinfo(type_.dtype)  # type: ignore[no-untyped-call]
    if held.bits <= 8 and limit >= SMALL_INTEGERS:
        low, high = int(held.min), int(held.max) + 1  # quantised data fills its type
    else:
        low, high = int(limit >= SMALL_INTEGERS), min(limit, int(held.max) + 1)  # without zero, it can be a divisor
    return np.asarray(generator.integers(low, high, _shape(type_))).astype(type_.dtype)


def _floats(generator: np.random.Generator, type_: ArrayType) -> Array:
    """Normal values, scaled as a layer's first weights are, so that a deep model neither overflows nor saturates."""
    shape = _shape(type_)
    values: Array = np.asarray(generator.standard_normal(shape))
    if type_.dtype.kind == "c":
        values = np.asarray(values + 1j * generator.standard_normal(shape))
    return np.asarray(values / math.sqrt(_terms(shape))).astype(type_.dtype)


def _terms(shape: tuple[int, ...]) -> int:
    """How many products a layer would add up for one output, if this were its matrix or its filter."""
    if len(shape) < 2:
        return 1
    return max(math.prod(shape[:3]) if len(shape) == 4 else shape[-2], _FEWEST_TERMS)
