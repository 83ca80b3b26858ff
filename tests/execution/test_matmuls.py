"""Generics that are matmuls, or nearly, give the same results once specialised."""

import random

import numpy as np
import pytest

import castopt
from tests.proof.chains import arith_steps, is_float
from tests.support import mlir

pytestmark = pytest.mark.needs("mlir-opt-22", "mlir-runner-22")

INTEGERS, FLOATS = ("i1", "i8", "i16", "i32", "i64"), ("f16", "f32", "f64")
SIZE = 3  # of every loop, so that a wrong map still verifies


def converted(generator, lines, value, source, target):
    """Casts from one type to another, sometimes by way of a third."""
    middle = [generator.choice(INTEGERS[1:] if not is_float(source) else FLOATS)] * (generator.random() < 0.2)
    for element in (*middle, target):
        if steps := [step for step in arith_steps(source, element) if not step.flag]:
            step = generator.choice(steps)
            lines.append(f"{value}_{len(lines)} = {step.op} {value} : {source} to {element}")
            value, source = f"{value}_{len(lines) - 1}", element
    return value


def body(generator, left, right, total):
    lines, suffix = [], "f" if is_float(total) else "i"
    factors = [converted(generator, lines, name, element, total) for name, element in (("%l", left), ("%r", right))]
    multiply, add = ("andi", "ori") if total == "i1" and generator.random() < 0.6 else (f"mul{suffix}", f"add{suffix}")
    miss = generator.choice(("subtract", "square", "twice", *[""] * 12))
    factors = [factors[0]] * 2 if miss == "square" else generator.sample(factors, 2)
    lines.append(f"%p = arith.{multiply} {', '.join(factors)} : {total}")
    terms = ["%p", "%p"] if miss == "twice" else generator.sample(["%p", "%acc"], 2)
    lines.append(f"%s = arith.{f'sub{suffix}' if miss == 'subtract' else add} {', '.join(terms)} : {total}")
    return "\n".join([f"^bb0(%l: {left}, %r: {right}, %acc: {total}):", *lines, f"linalg.yield %s : {total}"])


def random_matmul(generator, name):
    total = generator.choice(INTEGERS + FLOATS)
    # A float becomes an integer only where that cannot be poison.
    sources = INTEGERS + FLOATS if is_float(total) else INTEGERS
    elements = [generator.choice((total, *sources)), generator.choice((total, *sources)), total]
    batch = "b" * (generator.random() < 0.3)
    subscripts = [
        batch + "".join(generator.sample(pair, 2)) if generator.random() < 0.3 else batch + pair
        for pair in ("mk", "kn", "mn")
    ]
    if generator.random() < 0.15:
        index = generator.randrange(2)
        subscripts[index] = "".join(generator.sample(subscripts[index], len(subscripts[index])))
    subscripts[:2] = generator.sample(subscripts[:2], 2)
    loops = generator.sample(f"{batch}mnk", len(batch) + 3)
    maps = ", ".join(f"affine_map<({', '.join(loops)}) -> ({', '.join(letters)})>" for letters in subscripts)
    iterators = ", ".join('"reduction"' if loop == "k" else '"parallel"' for loop in loops)
    types = [f"tensor<{f'{SIZE}x' * len(subscripts[0])}{element}>" for element in elements]
    text = (
        f"func.func @{name}(%a: {types[0]}, %b: {types[1]}, %c: {types[2]}) -> {types[2]} {{\n"
        f"%0 = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{iterators}]}}"
        f" ins(%a, %b : {types[0]}, {types[1]}) outs(%c : {types[2]})"
        f" {{\n{body(generator, *elements)}\n}} -> {types[2]}\n"
        f"return %0 : {types[2]}\n}}\n"
    )
    return text, types, elements, len(subscripts[0])


def random_values(generator, element, rank):
    if is_float(element):
        values = [round(generator.gauss(0, 20), 3) or 1.0 for _ in range(SIZE**rank)]
    else:
        # Bit 6 of each byte is clear, so that no bitcast gives a NaN, whose payload may differ.
        values = [generator.getrandbits(int(element[1:])) & ~0x4040404040404040 for _ in range(SIZE**rank)]
    return np.array(values, dtype=object).reshape((SIZE,) * rank).tolist()


@pytest.mark.long
def test_specialised_generics_give_equal_results(seed):
    generator, driver, functions = random.Random(seed), mlir.Driver(), []
    for number in range(80):
        text, types, elements, rank = random_matmul(generator, f"f{number}")
        functions.append(text)
        inputs = [
            driver.constant(random_values(generator, element, rank), type_)
            for element, type_ in zip(elements, types, strict=True)
        ]
        driver.call(f"f{number}", inputs, types, types[2:])
    text = driver.text() + "".join(functions)
    specialised = castopt.optimize(text, "linalg-specialize-generic-ops")
    for sign in ("linalg.matmul ins", "linalg.batch_matmul", "cast_unsigned", "matmul indexing_maps", "linalg.generic"):
        assert sign in specialised
    before = mlir.printed_integers(mlir.run(text))
    assert len(before) == len(functions)
    assert mlir.printed_integers(mlir.run(specialised)) == before
