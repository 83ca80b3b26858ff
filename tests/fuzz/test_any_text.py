"""Properties of the parser and the passes, on damaged, re-flowed and renamed IR."""

import random
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import castopt
from tests.support import mlir
from tests.support.command import castopt as command
from tests.support.command import environment, lit_inputs
from tests.support.programs import HELPERS, BufferProgram, TensorProgram

PASSES = "linalg-specialize-generic-ops,remove-redundant-casts{min-bits=4 integers=true widen-ops=true}"
TOKEN = re.compile(r'"[^"\n]*"|[%#!@^]?[\w.$]+|->|\s+|.', re.S)
FREE_SPACE = r"(?<!-> \(\))\s"  # only its line's end parts an unknown op from a next op with no result
FRAGMENTS = [*'(){}[]<>"%^#!@:,=?*-\n\r\0é', "//", "{-#", "#-}", "->", "loc(", "%0", "^bb0:", "f16", "index", "0", "{}"]
INPUTS = [re.sub(r"(?m)^\s*//.*\n", "", text) for text in lit_inputs()]


@pytest.fixture
def fuzz(thorough):
    count = 20_000 if thorough else 400
    return settings(
        max_examples=count,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )


def squeezed(text):
    return "".join(text.split())


def check(text):
    try:
        module = castopt.parse(text)
    except castopt.InputError as error:
        location = error.diagnostic.location
        assert 1 <= location.line <= len(re.split(r"\r\n?|\n", text))
        assert location.column >= 1
        return
    assert module.text(keep_layout=True) == text
    for name in PASSES.split(","):
        module.run(name)
        again = castopt.parse(module.text())
        assert not again.run(name)
    module.remarks()
    assert squeezed(castopt.parse(module.text(keep_layout=True)).text()) == squeezed(again.text())


def damaged(text, generator):
    tokens = TOKEN.findall(text)
    for _ in range(generator.randint(1, 3)):
        at, other = generator.randrange(len(tokens)), generator.choice(tokens)
        alike = generator.choice([token for token in tokens if token[0] == tokens[at][0]])
        choices = ([], [other], [alike], [alike], [alike], [tokens[at], other], [generator.choice(FRAGMENTS)])
        tokens[at : at + 1] = generator.choice(choices) or [" "]
    return "".join(tokens)


@pytest.mark.long
def test_any_text_gives_output_or_a_located_error(fuzz):
    pieces = st.sampled_from([*FRAGMENTS, " ", "a.b", '"a.b"', "func.func", "arith.extf", "to", "tensor<2xf32>"])
    fuzz(given(st.lists(pieces | st.text(max_size=3), max_size=25).map("".join))(check))()


def check_damaged(text, seed):
    broken = damaged(text, random.Random(seed))
    try:
        check(broken)
    except castopt.InputError as error:
        # The check after a pass may meet damage that reading does not look for.
        is_from_the_check = re.match("internal error: the rule|the definition of", error.diagnostic.message)
        if not (is_from_the_check and mlir.accepted([text, broken]) == [True, False]):
            raise


@pytest.mark.long
@pytest.mark.needs("mlir-opt-22")
def test_damaged_ir_gives_stable_output_or_a_located_error(fuzz):
    fuzz(given(st.sampled_from([text for text in INPUTS if text]), st.integers(0, 1 << 32))(check_damaged))()


def programs(generator, count):
    return HELPERS + "".join(
        generator.choice((TensorProgram, BufferProgram))(generator).build(f"f{n}") for n in range(count)
    )


@pytest.mark.long
def test_random_programs_settle_in_one_run(seed):
    check(programs(random.Random(seed), 40))


def normalized(text):
    """Without white space, and with each value named by its place."""
    names = {}
    return squeezed(re.sub(r"%\w+", lambda name: names.setdefault(name[0], f"%{len(names)}"), text))


def test_reflowing_and_renaming_change_nothing(seed):
    generator = random.Random(seed)
    text = programs(generator, 20)
    renamed = re.sub(r"%v(\d+)", lambda name: f"%n{int(name[1]) * 7}_", text)
    gaps = (" ", " ", " ", "\t", "  ", "\n", " // %x }\n")
    reflowed = re.sub(FREE_SPACE, lambda _: generator.choice(gaps), renamed)
    expected = normalized(castopt.optimize(text, PASSES))
    for variant in (renamed, re.sub(FREE_SPACE, " ", renamed), reflowed):
        assert normalized(castopt.optimize(variant, PASSES)) == expected


@pytest.mark.long
def test_output_does_not_depend_on_the_hash_seed():
    text = "\n// -----\n".join([programs(random.Random(0), 20), *INPUTS[::4]])
    flags = (f"--pass={PASSES}", "--split-input-file", "--explain")
    first, *others = (command(*flags, text=text, env=environment(PYTHONHASHSEED=value)) for value in "012")
    assert all((other.stdout, other.stderr) == (first.stdout, first.stderr) for other in others)
