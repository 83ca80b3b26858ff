"""What each integer op does, once for small widths and once for z3. Nothing here comes from castopt.

A range is a triple (width, low, high): the low bits of each number from low to high.
"""

import itertools
import math
import operator
from fractions import Fraction
from functools import cache

import numpy as np
import z3

UNDEFINED = -1
RELATIONS = ("eq", "ne", "lt", "le", "gt", "ge")
_SECONDS = 120

_ON_NUMBERS = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "negate": operator.neg,
    "not": operator.invert,
    "abs": abs,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "maximum": max,
    "minimum": min,
    "clamp": lambda low, value, high: min(max(value, low), high),
    "select": lambda condition, yes, no: yes if condition else no,
    "divide": lambda a, b: math.trunc(Fraction(a, b)),
    "ceil-divide": lambda a, b: math.ceil(Fraction(a, b)),
    "floor-divide": lambda a, b: math.floor(Fraction(a, b)),
    "remainder": lambda a, b: a - b * math.trunc(Fraction(a, b)),
    "shift-left": operator.lshift,
    "shift-right": operator.rshift,
    **{relation: getattr(operator, relation) for relation in RELATIONS},
}
_DIVISIONS = ("divide", "ceil-divide", "floor-divide", "remainder")
_WITH_A_SIGN = (*_DIVISIONS, "maximum", "minimum", "clamp", "shift-right")
OPS = [
    *(name for name in _ON_NUMBERS if name not in (*_WITH_A_SIGN, *RELATIONS)),
    *(f"{name}-{sign}" for name in _WITH_A_SIGN for sign in ("signed", "unsigned")),
]
COMPARISONS = [f"{relation}-{sign}" for relation in RELATIONS for sign in ("signed", "unsigned")]


def parts(op):
    """`add/nuw` is the name `add`, read unsigned, and undefined on overflow. `/total` defines every shift."""
    op, _, flag = op.partition("/")
    name, _, sign = op.rpartition("-") if op.endswith("signed") else (op, "", "")
    return name, sign != "unsigned" and flag != "nuw", flag


def operand_widths(op, width):
    name = parts(op)[0]
    count = {"negate": 1, "not": 1, "abs": 1, "clamp": 3}.get(name, 2)
    return (1, width, width) if name == "select" else (width,) * count


def _number(bits, width, signed):
    return bits - (1 << width) if signed and bits >= 1 << (width - 1) else bits


def _run(op, width, operands):
    name, signed, flag = parts(op)
    numbers = [_number(bits, width, signed) for bits in operands]
    if name.startswith("shift"):
        numbers[1] = operands[1]
        if operands[1] >= width and flag != "total":
            return UNDEFINED
    if name in _DIVISIONS and (numbers[1] == 0 or numbers == [-(1 << (width - 1)), -1]):
        return UNDEFINED
    result = int(_ON_NUMBERS[name](*numbers))
    bits = result % (1 << width)
    return UNDEFINED if flag in ("nsw", "nuw") and _number(bits, width, signed) != result else bits


@cache
def table(op, width):
    """The bits of the result, with one axis for each operand."""
    shape = [1 << bits for bits in operand_widths(op, width)]
    return np.array([_run(op, width, operands) for operands in np.ndindex(*shape)]).reshape(shape)


@cache
def patterns(range_):
    width, low, high = range_
    return np.arange(low, high + 1) % (1 << width)


@cache
def _grid(ranges):
    return np.ix_(*map(patterns, ranges))


def every_range(width):
    half = 1 << (width - 1)
    runs = itertools.product(range(-half, half), range(2 * half - 1))
    return [(width, -half, half - 1), *((width, low, low + more) for low, more in runs)]


def random_range(width, generator):
    """Its ends lie near zero and the powers of two, where the faults are."""

    def end():
        power = generator.choice([0, 1 << generator.choice((3, 7, 8, 15, 16, 31, 32, width - 1)) % width])
        return generator.choice((-1, 1, 1)) * power + generator.choice((-1, 0, 0, 1, generator.randint(-40, 40)))

    low, high = sorted((end(), end()))
    high = low if generator.random() < 0.2 else high
    return width, low, min(high, low + (1 << width) - 1)


def escapes(op, ranges, claimed):
    """Whether operands in the ranges can give a defined result outside the claimed range."""
    width = ranges[-1][0]
    if width <= 4:
        results = table(op, width)[_grid(tuple(ranges))]
        outside = (results - claimed[1]) % (1 << claimed[0]) > claimed[2] - claimed[1]
        return bool((outside & (results != UNDEFINED)).any())
    if op in ("multiply/nsw", "multiply/nuw"):
        return _product_escapes(ranges, parts(op)[1], claimed)
    theory = _theory(op)
    operands, facts = theory.variables(ranges)
    result, is_defined = theory.run(op, width, operands)
    return _is_satisfiable(*facts, is_defined, theory.is_outside(result, claimed))


def _product_escapes(ranges, signed, claimed):
    """z3 gives up on products of remainders. One that cannot wrap needs none, and is checked on the real numbers."""
    width = claimed[0]
    product, facts = _real_product(ranges, width, signed)
    return _is_satisfiable(*facts, _fits(product, width, signed), z3.Not(_is_among(product, claimed, width)))


def _product_may_wrap(ranges, width, signed):
    product, facts = _real_product(ranges, width, signed)
    return _is_satisfiable(*facts, z3.Not(_fits(product, width, signed)))


def _real_product(ranges, width, signed):
    """Of the numbers that the low bits of the operands stand for, and what is known of those."""
    a, b = z3.Reals("a b")
    facts = [
        z3.And(
            _fits(number, width, signed),
            _is_among(number, range_, width),
            z3.Or(number <= -1, number == 0, number >= 1),
        )
        for number, range_ in zip((a, b), ranges)
    ]
    return a * b, facts


def _fits(number, width, signed):
    least = -(1 << (width - 1)) if signed else 0
    return z3.And(least <= number, number <= least + (1 << width) - 1)


def _is_among(number, range_, width):
    modulus, (_, low, high) = 1 << width, range_
    if high - low >= modulus - 1:
        return z3.BoolVal(True)
    starts = (low % modulus + turn * modulus for turn in range(-2, 1))
    return z3.Or([z3.And(start <= number, number <= start + high - low) for start in starts])


def differs(op, ranges, narrow_op, narrow_width):
    """Whether the narrow op, on the low bits, can miss the low bits of a defined result of the wide one."""
    width = ranges[-1][0]
    if width <= 4:
        return bool(_differences(op, width, narrow_op, narrow_width)[_grid(tuple(ranges))].any())
    if op == "multiply" and narrow_op in ("multiply/nsw", "multiply/nuw"):
        return _product_may_wrap(ranges, narrow_width, parts(narrow_op)[1]) or differs(op, ranges, op, narrow_width)
    theory = _theory(op)
    operands, facts = theory.variables(ranges)
    wide, was_defined = theory.run(op, width, operands)
    cut = [theory.low_bits(*pair) for pair in zip(operands, operand_widths(op, narrow_width))]
    narrow, is_defined = theory.run(narrow_op, narrow_width, cut)
    return _is_satisfiable(
        *facts, was_defined, z3.Or(z3.Not(is_defined), narrow != theory.low_bits(wide, narrow_width))
    )


@cache
def _differences(op, width, narrow_op, narrow_width):
    wide = table(op, width)
    cut = np.ix_(*(np.arange(size) % (1 << narrow_width) for size in wide.shape))
    return (wide != UNDEFINED) & (table(narrow_op, narrow_width)[cut] != wide % (1 << narrow_width))


def _is_satisfiable(*facts):
    solver = z3.Solver()
    solver.set("timeout", 1000 * _SECONDS)
    solver.add(*facts)
    verdict = solver.check()
    assert verdict != z3.unknown, "z3 gave up"
    return verdict == z3.sat


def _theory(op):
    """z3 is slow on wide products and quotients of bit vectors, and quick on those of numbers."""
    return _Numbers if parts(op)[0] in ("multiply", *_DIVISIONS) else _Bits


class _Bits:
    @staticmethod
    def variables(ranges):
        operands = [z3.BitVec(f"x{at}", range_[0]) for at, range_ in enumerate(ranges)]
        return operands, [z3.Not(_Bits.is_outside(*pair)) for pair in zip(operands, ranges)]

    @staticmethod
    def is_outside(value, range_):
        width, low, high = range_
        return z3.UGT(_Bits.low_bits(value, width) - low, high - low)

    @staticmethod
    def low_bits(value, width):
        return z3.Extract(width - 1, 0, value)

    @staticmethod
    def run(op, width, operands):
        """With two more bits, each number is itself under z3's signed operators."""
        name, signed, flag = parts(op)
        extend = z3.SignExt if signed else z3.ZeroExt
        numbers, is_defined = [extend(2, operand) for operand in operands], z3.BoolVal(True)
        if name.startswith("shift"):
            numbers[1] = z3.ZeroExt(2, operands[1])
            is_defined = z3.Or(flag == "total", z3.ULT(operands[1], width))
        result = _CHOICES.get(name, _ON_NUMBERS[name])(*numbers)
        if name in RELATIONS:
            return z3.If(result, z3.BitVecVal(1, width), z3.BitVecVal(0, width)), is_defined
        bits = _Bits.low_bits(result, width)
        return bits, extend(2, bits) == result if flag in ("nsw", "nuw") else is_defined


def _larger(a, b):
    return z3.If(a > b, a, b)


def _smaller(a, b):
    return z3.If(a < b, a, b)


_CHOICES = {
    "abs": lambda a: _larger(a, -a),
    "maximum": _larger,
    "minimum": _smaller,
    "clamp": lambda low, value, high: _smaller(_larger(value, low), high),
    "select": lambda condition, yes, no: z3.If(condition != 0, yes, no),
}


class _Numbers:
    """A value is any number with the right low bits."""

    @staticmethod
    def variables(ranges):
        operands = [z3.Int(f"x{at}") for at in range(len(ranges))]
        return operands, [z3.And(low <= x, x <= high) for x, (_, low, high) in zip(operands, ranges)]

    @staticmethod
    def is_outside(value, range_):
        width, low, high = range_
        return (value - low) % (1 << width) > high - low

    @staticmethod
    def low_bits(value, width):
        return value % (1 << width)

    @staticmethod
    def run(op, width, operands):
        name, signed, flag = parts(op)
        least = -(1 << (width - 1)) if signed else 0
        a, b = ((operand - least) % (1 << width) + least for operand in operands)
        if name == "multiply":
            product = a * b if flag else operands[0] * operands[1]
            fits = z3.And(least <= product, product < least + (1 << width))
            return product % (1 << width), fits if flag else z3.BoolVal(True)
        floor, ceiling = z3.If(b > 0, a / b, -a / -b), z3.If(b > 0, -(-a / b), -(a / -b))
        toward_zero = z3.If((a < 0) == (b < 0), floor, ceiling)
        remainder = z3.If(a < 0, -(-a % b), a % b)
        result = {"floor-divide": floor, "ceil-divide": ceiling, "divide": toward_zero, "remainder": remainder}[name]
        return result % (1 << width), z3.And(b != 0, z3.Not(z3.And(a == -(1 << (width - 1)), b == -1)))
