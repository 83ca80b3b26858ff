"""Chooses seeded inputs on which a program shows what it does."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import cycle
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from castopt.comparison.backends import BackendError
from castopt.comparison.indices import index_limit
from castopt.comparison.input_files import given_samples
from castopt.comparison.inputs import enlarged, jittered, off_centre, seeded_inputs
from castopt.comparison.measures import count_nans
from castopt.comparison.program import Array, Program, functions_of, is_integer
from castopt.comparison.runner import Execution
from castopt.dialects.casts import conversion_of
from castopt.ir.core import Operation
from castopt.ir.spec import Role
from castopt.semantics.conversion import Kind
from castopt.semantics.formats import FloatFormat, IntFormat
from castopt.syntax.parser import ParsedModule

if TYPE_CHECKING:
    from castopt.comparison.facts import Inputs

_LARGER_INTEGERS = 1000  # enough to wrap in 8 bits
_FEW_ELEMENTS = 64  # with fewer, one draw of inputs says little
_FEW_DRAWS, _DRAWS, _MOST_DRAWS = 5, 8, 64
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
    files: Sequence[str] = ()  # of the first draws, if they are from a folder
    is_extreme: bool = False  # the program may well overflow on them as it is, so only gross harm counts

    def with_more_draws(self, elements: int = ENOUGH_ELEMENTS) -> Sample:
        """Enough for an output with so many elements in each draw. Itself, if there are no more to be had."""
        first = self.draws[0]
        affordable = _MOST_BYTES // max(sum(array.nbytes for array in first), 1)
        count = min(max(ENOUGH_ELEMENTS // max(elements, 1), _DRAWS), _MOST_DRAWS, affordable)
        if count <= len(self.draws) or not first or self.is_extreme:
            return self
        if self.recipe:
            return self.recipe._replace(draws=count).sample()
        if all(is_integer(array.dtype) for array in first):
            return self
        given = len(self.draws)
        nearby = [jittered(self.draws[seed % given], seed) for seed in range(given, count)]
        return self._replace(origin=f"{self.origin} and {len(nearby)} draws near them", draws=[*self.draws, *nearby])


def given_sample(program: Program, inputs: Inputs) -> Sample:
    draws = given_samples(program, inputs)
    files = [name for name in draws if name]
    origin = f"{len(files)} given sample{'' if len(files) == 1 else 's'}" if files else "given inputs"
    return Sample(origin, list(draws.values()), files=files)


def seeded_samples(
    program: Program, module: ParsedModule, seed: int, run: Callable[[Sample], Execution]
) -> list[Sample]:
    """An ordinary one; one with larger integers if some are only data; then extreme ones. `run` runs the program."""
    functions = functions_of(module)
    arguments = functions[program.entry].body.arguments
    integers = [index for index, type_ in enumerate(program.arguments) if is_integer(type_.dtype)]
    limits = {index: limit for index in integers if (limit := index_limit(arguments[index], functions))}
    recipe = Recipe(program, seed, limits)
    sample = recipe.sample()
    if min(_size(sample.draws[0]), _size(run(sample).outputs[0])) < _FEW_ELEMENTS:
        sample = sample.with_more_draws()
        recipe = recipe._replace(draws=len(sample.draws))
    if nans := count_nans(run(sample).joined()):
        # A variance, or the operand of a logarithm, must not be negative.
        positive = recipe._replace(positive=True)
        if count_nans(run(other := positive.sample()).joined()) < nans:
            recipe, sample = positive, other
    data = [index for index in integers if index not in limits and program.arguments[index].dtype.itemsize > 1]
    samples = [sample]
    if data:
        larger = recipe._replace(limits=limits | dict.fromkeys(data, _LARGER_INTEGERS)).sample()
        with suppress(BackendError):
            run(larger)
            samples.append(larger)
    is_affordable = _FEW_DRAWS * sum(array.nbytes for array in sample.draws[0]) <= _MOST_BYTES
    if is_affordable and not any(map(_makes_integer_of_float, module.ops())):
        samples += _extreme_samples(recipe)
    return samples


def _makes_integer_of_float(op: Operation) -> bool:
    """The result for a large float would not be defined."""
    conversion = conversion_of(op.form) if op.role is Role.CAST else None
    if conversion is None or conversion.kind in (Kind.BITS, Kind.NONZERO):
        return False
    return isinstance(conversion.source, FloatFormat) and isinstance(conversion.target, IntFormat)


def _extreme_samples(recipe: Recipe) -> Iterator[Sample]:
    """The first draw has all floats extreme. That may leave only NaN, so each later one has a single such argument.

    Those are the first two and the last two, as a model's data comes before or after its weights.
    """
    arguments = recipe.program.arguments
    floats = [at for at, type_ in enumerate(arguments) if not is_integer(type_.dtype) and type_.dtype.kind != "c"]
    choices = [floats, *([at] for at in dict.fromkeys(floats[:2] + floats[-2:]) if len(floats) > 1)]
    for name, change in (("large", enlarged), ("off-centre", off_centre)) if floats else ():
        generator = np.random.default_rng(recipe.seed)
        draws = recipe._replace(draws=max(recipe.draws, len(choices))).sample().draws
        changed = [
            [change(array, generator) if at in chosen else array for at, array in enumerate(draw)]
            for draw, chosen in zip(draws, cycle(choices))
        ]
        yield Sample(f"seed {recipe.seed}, {name} floats", changed, is_extreme=True)


def _size(arrays: list[Array]) -> int:
    return sum(array.size for array in arrays)
