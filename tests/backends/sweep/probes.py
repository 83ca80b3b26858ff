"""A probe is a small function with the numbers that it must give. A cell of the table is a few probes."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tests.backends.sweep import values

FLOATS = ("f16", "bf16", "f32", "f64")
INTEGERS = ("i1", "i8", "i16", "i32", "i64")
COMMON_F8 = ("f8E4M3FN", "f8E5M2", "f8E4M3FNUZ", "f8E5M2FNUZ")
MICROSCALING = ("f8E8M0FNU", "f4E2M1FN")


class Operand(NamedTuple):
    numbers: np.ndarray
    element: str

    @property
    def type(self):
        return self.type_with(self.element)

    def type_with(self, element):
        return f"tensor<{''.join(f'{size}x' for size in self.numbers.shape)}{element}>"


class Probe(NamedTuple):
    """The body makes %r from %x and %y. In it, $X, $Y and $R are their types, and $T is the element type of %x."""

    body: str
    inputs: list[Operand]
    result: Operand
    is_stored: bool = False  # whether the inputs and the result must be in memory, and not only in registers

    def without_nans(self):
        """Of a cast."""
        source, result = (
            side._replace(numbers=np.where(np.isnan(side.numbers), 1.0, side.numbers))
            for side in (self.inputs[0], self.result)
        )
        return self._replace(inputs=[source], result=result)

    def text(self, type_of=lambda operand: operand.type):
        body = self.body.replace("$T", self.inputs[0].element).replace("$R", type_of(self.result))
        for mark, operand in zip(("$X", "$Y"), self.inputs):
            body = body.replace(mark, type_of(operand))
        return body


def cast(body, source, target, signed_source, signed_target, rounding=np.trunc):
    numbers = values.sample(source, signed_source)
    if values.is_float(source):
        numbers = np.where(values.is_subnormal(numbers), 1.0, numbers)
    expected = values.converted(numbers, target, signed_target, rounding) if values.is_float(source) else numbers
    return Probe(body, [Operand(numbers, source)], Operand(expected, target))


def cast_by_types(body, source, target, rounding=np.trunc):
    """For a dialect in which the types say how an integer is read, and i1 is a truth value."""
    probe = cast(body, source, target, values.is_signed(source), values.is_signed(target), rounding)
    return probe._replace(result=Operand(1.0 * (probe.inputs[0].numbers != 0), "i1")) if target == "i1" else probe


def move(body, element, function):
    """%x and %y are 15x17, so that a row of a type under a byte starts inside a byte."""
    numbers = values.sample(element, values.is_signed(element))
    left, right = numbers[:255].reshape(15, 17), numbers[1:256].reshape(15, 17)
    inputs = [Operand(left, element), Operand(right, element)]
    return Probe(body, inputs, Operand(np.ascontiguousarray(function(left, right)), element), is_stored=True)


def elementwise(body, element, function, result=None, is_stored=True):
    """On every pair of 256 values, which are all that a type of up to 8 bits has."""
    numbers = values.sample(element, values.is_signed(element))
    if not values.is_float(element):
        numbers = numbers[np.abs(numbers) < 2**20]  # so that f64 holds the products
    count = 256 * 256 + 1 if is_stored else 256 * 256  # with one more, elements under a byte do not end at a byte
    left, right = (np.resize(spread(numbers[:256], 256), count) for spread in (np.repeat, np.tile))
    inputs = [Operand(left, element), Operand(right, element)]
    return Probe(body, inputs, Operand(1.0 * function(left, right), result or element), is_stored)


def product(body, element, result, signed=None):
    """A 15x17 matrix times a 17x15 one, of whole numbers so small that every sum is exact."""
    signed = values.is_signed(element) if signed is None else signed
    numbers = values.sample(element, signed)
    small = numbers[(np.abs(numbers) <= 2) & (numbers % 1 == 0)] if values.is_float(element) else numbers[:255]
    if not values.is_float(element) and values.width(element) > 8:
        small = small % 3
    left, right = np.random.default_rng(0).choice(small, (2, 255))
    left, right = left.reshape(15, 17), right.reshape(17, 15)
    inputs = [Operand(left, element), Operand(right, element)]
    return Probe(body, inputs, Operand(left @ right + 0.0, result), is_stored=True)


def accumulators(element):
    return ("f16", "bf16", "f32") if values.is_float(element) else ("i16", "i32")


def module_of(probes, suite, backend):
    """One module whose `main` takes the carriers of all inputs, and gives those of all results."""
    functions, parameters, calls, results = [], [], [], []
    for index, probe in enumerate(probes):
        takes, gives = [suite.carrier_type(operand) for operand in probe.inputs], suite.carrier_type(probe.result)
        given = [f"%in{index}_{position}" for position in range(len(takes))]
        own = ", ".join(f"%{name}_in: {type_}" for name, type_ in zip("xy", takes))
        body = suite.carried(probe, backend)
        functions.append(f"func.func private @probe{index}({own}) -> {gives} {{\n{body}\nreturn %out : {gives}\n}}")
        parameters += [f"{name}: {type_}" for name, type_ in zip(given, takes)]
        calls.append(f"%out{index} = call @probe{index}({', '.join(given)}) : ({', '.join(takes)}) -> {gives}")
        results.append(gives)
    types, names = ", ".join(results), ", ".join(f"%out{index}" for index in range(len(probes)))
    main = [f"func.func @main({', '.join(parameters)}) -> ({types}) {{", *calls, f"return {names} : {types}", "}"]
    return "\n".join([*main, *functions])


class Suite:
    """The probes of one group of dialects. `rows` and `probes` say what the cells are."""

    types: tuple[str, ...]
    backends: tuple[str, ...]

    def rows(self, backend):
        """The columns that each row has."""
        raise NotImplementedError

    def probes(self, row, column):
        raise NotImplementedError

    def cast_rows(self):
        return {f"cast {source}": [target for target in self.types if target != source] for source in self.types}

    def carrier_type(self, operand):
        return operand.type_with(values.carrier(operand.element))

    def carried(self, probe, backend):
        """The body, from %x_in and %y_in to %out. A barrier keeps the compiler from fusing a stored tensor away."""
        lines = []
        for name, operand in zip("xy", probe.inputs):
            barrier = [self.barrier(operand, backend)] if probe.is_stored else []
            lines += _chained(f"%{name}_in", [*self._casts(operand, _way_in(operand.element)), *barrier], f"%{name}")
        barrier = [self.barrier(probe.result, backend)] if probe.is_stored else []
        way_out = self._casts(probe.result, _way_in(probe.result.element)[::-1])
        return "\n".join([*lines, probe.text(), *_chained("%r", [*barrier, *way_out], "%out")])

    def _casts(self, operand, elements):
        return [
            self.cast_of(source, target)
            .replace("$X", operand.type_with(source))
            .replace("$R", operand.type_with(target))
            for source, target in pairwise(elements)
        ]

    def cast_of(self, source, target):
        """The op that takes `%` one step into its carrier, or out of it."""
        raise NotImplementedError

    def barrier(self, operand, backend):
        raise NotImplementedError


def _chained(first, steps, last):
    names = [first, *(f"{last}_{index}" for index in range(len(steps) - 1)), last]
    return [f"{after} = {step.replace('%', before)}" for step, before, after in zip(steps, names, names[1:])]


def _way_in(element):
    """The types that lead from a carrier to its element."""
    is_packed_float = values.is_float(element) and values.width(element) < 8
    return [values.carrier(element), *([f"i{values.width(element)}"] if is_packed_float else []), element]
