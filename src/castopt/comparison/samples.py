"""Chooses seeded inputs on which a program shows what it does."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from castopt.analysis.flow.symbols import Symbols
from castopt.comparison.errors import count_nans
from castopt.comparison.input_files import given_samples
from castopt.comparison.inputs import enlarged, index_limit, jittered, off_centre, seeded_inputs
from castopt.comparison.program import Array, Program, functions_of, is_integer, reordered
from castopt.comparison.results.wording import counted
from castopt.dialects.casts import conversion_of
from castopt.ir.core import Operation
from castopt.ir.spec import Role
from castopt.semantics.conversion import Kind
from castopt.semantics.formats import FloatFormat, IntFormat
from castopt.syntax.parser import ParsedModule

if TYPE_CHECKING:
    from castopt.comparison.request import Inputs

_LARGER_INTEGERS = 1000  # enough to wrap in 8 bits
_FEW_ELEMENTS = 64  # with fewer, one sample of inputs says little
_FEW_SAMPLES, _SAMPLES, _MOST_SAMPLES = 5, 8, 64
ENOUGH_ELEMENTS = 1024  # to tell an error that grew by a tenth from chance
_MOST_BYTES = 1 << 28  # of the inputs of all samples
_MOST_ELEMENTS = 1 << 24  # of the outputs of all samples


class Recipe(NamedTuple):
    program: Program
    seed: int
    limits: Mapping[int, int]
    samples: int = 1
    positive: bool = False
    outputs: int = 0  # how many elements one sample gives

    def dataset(self) -> Dataset:
        origin = f"seed {self.seed}"
        origin += f" in {self.samples} draws" if self.samples > 1 else ""
        origin += ", positive floats" if self.positive else ""
        origin += f", integers below {_LARGER_INTEGERS}" if _LARGER_INTEGERS in self.limits.values() else ""
        seeds = ((self.seed, sample) for sample in range(self.samples))
        return Dataset(origin, [seeded_inputs(self.program, seed, self.limits, self.positive) for seed in seeds], self)


class Dataset(NamedTuple):
    """One or more samples of one kind. A sample has an array for each argument."""

    origin: str
    samples: list[list[Array]]
    recipe: Recipe | None = None  # None for the user's own
    files: Sequence[str] = ()  # of the first samples, if they are from a folder
    is_extreme: bool = False  # the program may well overflow on them as it is, so only gross harm counts

    def samples_for(self, program: Program) -> list[list[Array]]:
        """In the types of a version of the program."""
        dtypes = [type_.dtype for type_ in program.arguments]
        samples = (reordered(sample, program.argument_order) for sample in self.samples)
        return [[array.astype(dtype, copy=False) for array, dtype in zip(sample, dtypes)] for sample in samples]

    def with_more_samples(self, elements: int, outputs: int) -> Dataset:
        """Enough for an output with so many elements in each sample. Itself, if there are no more to be had.

        `outputs` counts the elements of all outputs of one sample.
        """
        first = self.samples[0]
        affordable = _affordable_samples(first, outputs)
        count = min(max(ENOUGH_ELEMENTS // max(elements, 1), _SAMPLES), _MOST_SAMPLES, affordable)
        if count <= len(self.samples) or not first or self.is_extreme:
            return self
        if self.recipe:
            return self.recipe._replace(samples=count).dataset()
        if all(is_integer(array.dtype) for array in first):
            return self
        given = len(self.samples)
        nearby = [jittered(self.samples[seed % given], seed) for seed in range(given, count)]
        return self._replace(
            origin=f"{self.origin} and {len(nearby)} draws near them", samples=[*self.samples, *nearby]
        )


def given_dataset(program: Program, inputs: Inputs, keeps_f32: bool, warnings: list[str]) -> Dataset:
    samples = given_samples(program, inputs, keeps_f32, warnings)
    files = [name for name in samples if name]
    return Dataset(
        counted(len(files), "given sample") if files else "given inputs", list(samples.values()), files=files
    )


def seeded_dataset(
    program: Program, module: ParsedModule, seed: int, run: Callable[[Dataset], list[list[Array]]]
) -> Dataset:
    """Ordinary values. `run` gives the outputs of the program for each sample."""
    arguments, symbols = functions_of(module)[program.entry].body.arguments, Symbols(module.ops())
    integers = [index for index, type_ in enumerate(program.arguments) if is_integer(type_.dtype)]
    recipe = Recipe(program, seed, {at: limit for at in integers if (limit := index_limit(arguments[at], symbols))})
    dataset = recipe.dataset()
    recipe = recipe._replace(outputs=_size(run(dataset)[0]))
    if min(_size(dataset.samples[0]), recipe.outputs) < _FEW_ELEMENTS:
        dataset = dataset.with_more_samples(ENOUGH_ELEMENTS, recipe.outputs)
        recipe = recipe._replace(samples=len(dataset.samples))
    if nans := count_nans(run(dataset)):
        # A variance, or the operand of a logarithm, must not be negative.
        positive = recipe._replace(positive=True).dataset()
        if count_nans(run(positive)) < nans:
            return positive
    return dataset._replace(recipe=recipe)


def harder_datasets(ordinary: Dataset, module: ParsedModule) -> Iterator[Dataset]:
    """For seeded inputs: larger integers if some are only data, and then extreme floats."""
    if (recipe := ordinary.recipe) is None:
        return
    wide = (
        at for at, type_ in enumerate(recipe.program.arguments) if is_integer(type_.dtype) and type_.dtype.itemsize > 1
    )
    if data := [at for at in wide if at not in recipe.limits]:
        yield recipe._replace(limits={**recipe.limits, **dict.fromkeys(data, _LARGER_INTEGERS)}).dataset()
    is_affordable = _affordable_samples(ordinary.samples[0], recipe.outputs) >= _FEW_SAMPLES
    if is_affordable and not any(map(_makes_integer_of_float, module.as_read().ops())):
        yield from _extreme_datasets(recipe)


def _makes_integer_of_float(op: Operation) -> bool:
    """The result for a large float would not be defined."""
    conversion = conversion_of(op.form) if op.role is Role.CAST else None
    if conversion is None or conversion.kind in (Kind.BITS, Kind.NONZERO):
        return False
    return isinstance(conversion.source, FloatFormat) and isinstance(conversion.target, IntFormat)


def _extreme_datasets(recipe: Recipe) -> Iterator[Dataset]:
    """The first sample has all floats extreme. That may leave only NaN, so each later one has a single such argument.

    Those are the first two and the last two, as a model's data comes before or after its weights.
    """
    arguments = recipe.program.arguments
    floats = [at for at, type_ in enumerate(arguments) if not is_integer(type_.dtype) and type_.dtype.kind != "c"]
    choices = [floats, *([at] for at in dict.fromkeys(floats[:2] + floats[-2:]) if len(floats) > 1)]
    for name, change in (("large", enlarged), ("off-centre", off_centre)) if floats else ():
        generator = np.random.default_rng(recipe.seed)
        samples = recipe._replace(samples=max(recipe.samples, len(choices))).dataset().samples
        changed = [
            [change(array, generator) if at in chosen else array for at, array in enumerate(sample)]
            for sample, chosen in zip(samples, cycle(choices))
        ]
        yield Dataset(f"seed {recipe.seed}, {name} floats", changed, is_extreme=True)


def _affordable_samples(inputs: list[Array], outputs: int) -> int:
    return min(_MOST_BYTES // max(sum(array.nbytes for array in inputs), 1), _MOST_ELEMENTS // max(outputs, 1))


def _size(arrays: list[Array]) -> int:
    return sum(array.size for array in arrays)
