"""Random programs give the same bits before and after a pass, under mlir-runner."""

import random

import numpy as np
import pytest

import castopt
from tests.proof import exhaustive
from tests.proof.chains import arith_steps, is_float, width
from tests.support import mlir
from tests.support.programs import ARGUMENT_BOUND, ARGUMENT_TYPES, HELPERS, BufferProgram, TensorProgram

pytestmark = pytest.mark.needs("mlir-opt-22", "mlir-runner-22")

FUNCTIONS = 25


def module_of(kind, generator, sample):
    driver, functions = mlir.Driver(), []
    for number in range(FUNCTIONS):
        program = kind(generator)
        functions.append(program.build(f"f{number}"))
        tensors = [
            driver.constant([[sample() for _ in range(4)] for _ in range(4)], type_) for type_ in ARGUMENT_TYPES[:3]
        ]
        flag = driver.constant(generator.randrange(2), "i1")
        driver.call(f"f{number}", [*tensors, flag], ARGUMENT_TYPES, program.result_types)
    return driver.text() + HELPERS + "".join(functions)


def casts_in(text):
    return text.count("arith.extf") + text.count("arith.truncf")


def check(text, passes):
    optimized = castopt.optimize(text, passes)
    assert casts_in(optimized) <= casts_in(text)
    assert castopt.optimize(optimized, passes) == optimized
    before = mlir.printed_integers(mlir.run(text))
    assert len(before) >= FUNCTIONS
    assert mlir.printed_integers(mlir.run(optimized)) == before
    return casts_in(text) - casts_in(optimized)


@pytest.mark.parametrize("kind", [TensorProgram, BufferProgram])
def test_exact_mode_keeps_every_bit(kind, seed):
    generator = random.Random(seed)
    text = module_of(kind, generator, lambda: round(generator.gauss(0, 3), 6) or 1.0)
    assert check(text, "canonicalize") > 0


@pytest.mark.long
@pytest.mark.parametrize("kind", [TensorProgram, BufferProgram])
@pytest.mark.parametrize("options", ["", "{widen-ops=true}"])
def test_dropped_roundings_change_nothing_that_the_narrow_type_holds(kind, options, seed):
    generator = random.Random(f"{seed}{options}")
    text = module_of(kind, generator, lambda: float(generator.randint(-ARGUMENT_BOUND, ARGUMENT_BOUND)))
    assert check(text, f"remove-redundant-casts{options}") > 0


@pytest.mark.long
def test_generic_form_is_rewritten_like_custom_form(seed):
    generator = random.Random(seed)
    text = module_of(TensorProgram, generator, lambda: float(generator.randint(-ARGUMENT_BOUND, ARGUMENT_BOUND)))
    assert check(mlir.verify(text, "--mlir-print-op-generic"), "remove-redundant-casts") > 0


CHAIN_TYPES = ("i1", "i8", "i16", "i32", "i64", "index", "f16", "f32", "f64")
LANES = 32


def random_chain(generator):
    """It starts from an integer, so that any bits can be an input."""
    chain, source = [], generator.choice(CHAIN_TYPES[1:5])
    while len(chain) < 4 or source == "index":
        steps = [step for step in arith_steps(source, generator.choice(CHAIN_TYPES)) if step.flag != "upward"]
        if steps:
            chain.append(generator.choice(steps))
            source = chain[-1].target
    return chain


def test_chains_of_number_casts_keep_every_defined_bit(seed):
    generator, driver, functions, defined = random.Random(seed), mlir.Driver(), [], []
    for number in range(60):
        chain = random_chain(generator)
        bits = width(chain[0].source)
        inputs = [
            generator.choice((1, -1)) * generator.getrandbits(generator.randint(1, bits)) % (1 << bits)
            for _ in range(LANES)
        ]
        results, poison = exhaustive.evaluate(chain, np.array(inputs, dtype=np.uint64))
        defined.append(~poison & ~(np.isnan(results) if is_float(chain[-1].target) else np.False_))
        types = [f"tensor<{LANES}x{name}>" for name in (chain[0].source, *(step.target for step in chain))]
        body = "".join(
            f"%v{at + 1} = {step.op} %v{at} {step.flag} : {types[at]} to {types[at + 1]}\n"
            for at, step in enumerate(chain)
        )
        functions.append(
            f"func.func @f{number}(%v0: {types[0]}) -> {types[-1]} {{\n{body}return %v{len(chain)} : {types[-1]}\n}}\n"
        )
        driver.call(f"f{number}", [driver.constant(inputs, types[0])], types[:1], types[-1:])
    text = driver.text() + "".join(functions)
    optimized = castopt.optimize(text)
    assert optimized.count("arith.") < text.count("arith.")
    before, after = (np.array(mlir.printed_integers(mlir.run(module))) for module in (text, optimized))
    assert (before == after)[np.array(defined)].all()
