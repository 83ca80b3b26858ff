"""Random programs with control flow give the same bits before and after a pass, in every printed form."""

import random
import re

import pytest

import castopt
from tests.support import mlir
from tests.support.control import ControlProgram, SelectProgram

pytestmark = pytest.mark.needs("mlir-opt-22", "mlir-runner-22")

FUNCTIONS = 6
FORMS = {
    "custom": None,
    "generic": ["--mlir-print-op-generic"],
    "debug info": ["--mlir-print-debuginfo"],
    "generic with debug info in place": [
        "--mlir-print-op-generic",
        "--mlir-print-debuginfo",
        "--mlir-print-local-scope",
    ],
}
# Whether the program is on floats, how an input is sampled, and the pass with the options to choose from.
CASES = {
    "exact on integers": (False, lambda rng: rng.randint(-128, 127), "canonicalize", ["calls=true"]),
    "exact on floats": (
        True,
        lambda rng: round(rng.gauss(0, 30), 6),
        "canonicalize",
        ["calls=true", "narrow-ops=true"],
    ),
    "on floats that never round": (
        True,
        lambda rng: float(rng.randint(-9, 9)),
        "remove-redundant-casts",
        ["calls=true", "widen-ops=true"],
    ),
}


def module_of(generator, is_float, sample, functions=FUNCTIONS):
    driver, texts = mlir.Driver(), []
    for number in range(functions):
        program = ControlProgram(generator, is_float)
        texts.append(program.build(f"f{number}"))
        takes, gives = ([value.type for value in values] for values in (program.arguments, program.results))
        for _ in range(2):
            inputs = [driver.constant([sample(generator) for _ in range(4)], type_) for type_ in takes]
            driver.call(f"f{number}", inputs, takes, gives)
    return driver.text() + "".join(texts)


def sample_case(case, seed, functions=FUNCTIONS):
    generator, (is_float, sample, name, options) = random.Random(f"{case}{seed}"), CASES[case]
    # The seed's bits choose the options, so that the first seeds already differ in `calls`.
    chosen = [option for bit, option in enumerate(options) if seed >> bit & 1]
    text, flags = module_of(generator, is_float, sample, functions), generator.choice(list(FORMS.values()))
    return mlir.verify(text, *flags) if flags else text, f"{name}{{{' '.join(chosen)}}}" if chosen else name


def results(text):
    """MLIR 22 cannot bufferize every loop over shape casts, so a verified module gets its sizes back: all are 4."""
    static = mlir.verify(text).replace("tensor<?x", "tensor<4x")
    return mlir.printed_integers(mlir.run(re.sub(r"tensor\.empty\(%\w+\)", "tensor.empty()", static)))


@pytest.mark.long
@pytest.mark.parametrize("case", CASES)
def test_every_bit_is_kept(case, seed):
    text, passes = sample_case(case, seed)
    optimized = castopt.optimize(text, passes)
    assert mlir.count_casts(optimized) < mlir.count_casts(text)
    assert castopt.optimize(optimized, passes) == optimized
    before = results(text)
    assert len(before) == 6 * FUNCTIONS
    assert results(optimized) == before


@pytest.mark.parametrize(
    ("passes", "elements"), [("canonicalize", ["i8", "i32"]), ("remove-redundant-casts", ["f16", "f32"])]
)
def test_casts_that_are_both_source_and_sink_stay_valid(passes, elements, seed):
    generator = random.Random(seed)
    text = "".join(SelectProgram(generator, elements).build(f"f{number}") for number in range(150))
    optimized = castopt.optimize(text, passes)
    mlir.verify(optimized)
    assert mlir.count_casts(optimized) < mlir.count_casts(text)
    assert castopt.optimize(optimized, passes) == optimized
