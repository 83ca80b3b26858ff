"""Chooses seeded inputs on which a program shows what it does."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from castopt.comparison.backends import BackendError
from castopt.comparison.indices import index_limit
from castopt.comparison.inputs import jittered, seeded_inputs
from castopt.comparison.measures import as_numbers
from castopt.comparison.program import Array, Program, functions_of, is_integer
from castopt.comparison.runner import Execution
from castopt.syntax.parser import ParsedModule

_LARGER_INTEGERS = 1000  # enough to wrap in 8 bits
_FEW_ELEMENTS = 64  # with fewer, one draw of inputs says little
_DRAWS, _MOST_DRAWS = 8, 64
ENOUGH_ELEMENTS = 1024  # to tell an error that grew by a tenth from chance
_MOST_BYTES = 1 << 28  # of all draws


class Recipe(NamedTuple):
    program: Program
    seed: int
    limits: Mapping[int, int]
    draws: int = 1
    positive: bool = False

    def sample(self) -> Sample:
        origin = f"seed {self.seed}"
        origin += f" in {self.draws} draws" if self.draws > 1 else ""
        origin += ", positive floats" if self.positive else ""
        origin += f", integers below {_LARGER_INTEGERS}" if _LARGER_INTEGERS in self.limits.values() else ""
        seeds = ((self.seed, draw) for draw in range(self.draws))
        return Sample(origin, [seeded_inputs(self.program, seed, self.limits, self.positive) for seed in seeds], self)


class Sample(NamedTuple):
    """Inputs of one kind, in one or more draws."""

    origin: str
    draws: list[list[Array]]
    recipe: Recipe | None = None  # None for the user's own

    def with_more_draws(self, elements: int = ENOUGH_ELEMENTS) -> Sample:
        """Enough for an output with so many elements in each draw. Itself, if there are no more to be had."""
        first = self.draws[0]
        affordable = _MOST_BYTES // max(sum(array.nbytes for array in first), 1)
        count = min(max(ENOUGH_ELEMENTS // max(elements, 1), _DRAWS), _MOST_DRAWS, affordable)
        if count <= len(self.draws) or not first:
            return self
        if self.recipe:
            return self.recipe._replace(draws=count).sample()
        nearby = [jittered(first, seed) for seed in range(1, count)]
        return Sample(f"{self.origin} and {len(nearby)} draws near them", [first, *nearby])


def seeded_samples(
    program: Program, module: ParsedModule, seed: int, run: Callable[[Sample], Execution]
) -> list[Sample]:
    """One with small integers, and one with larger ones if some are only data. `run` runs the program."""
    functions = functions_of(module)
    arguments = functions[program.entry].body.arguments
    integers = [index for index, type_ in enumerate(program.arguments) if is_integer(type_.dtype)]
    limits = {index: limit for index in integers if (limit := index_limit(arguments[index], functions))}
    recipe = Recipe(program, seed, limits)
    sample = recipe.sample()
    if min(_size(sample.draws[0]), _size(run(sample).outputs[0])) < _FEW_ELEMENTS:
        sample = sample.with_more_draws()
        recipe = recipe._replace(draws=len(sample.draws))
    if nans := _count_nans(run(sample)):
        # A variance, or the operand of a logarithm, must not be negative.
        positive = recipe._replace(positive=True)
        if _count_nans(run(other := positive.sample())) < nans:
            recipe, sample = positive, other
    data = [index for index in integers if index not in limits and program.arguments[index].dtype.itemsize > 1]
    if data:
        larger = recipe._replace(limits=limits | dict.fromkeys(data, _LARGER_INTEGERS)).sample()
        with suppress(BackendError):
            run(larger)
            return [sample, larger]
    return [sample]


def _size(arrays: list[Array]) -> int:
    return sum(array.size for array in arrays)


def _count_nans(execution: Execution) -> int:
    return sum(int(np.isnan(as_numbers(array)).sum()) for array in execution.joined())
