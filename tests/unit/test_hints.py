"""A pass that a remark names really removes the cast, and asking changes nothing."""

import contextlib
import random

import pytest

import castopt
from tests.support.command import lit_inputs
from tests.support.control import ControlProgram, SelectProgram
from tests.support.programs import HELPERS, BufferProgram, TensorProgram
from tests.support.roundings import RoundingProgram

FIRST_PASSES = ["", "canonicalize", "remove-redundant-casts"]
PROGRAMS = {
    "tensors": lambda generator: HELPERS + TensorProgram(generator).build("f"),
    "buffers": lambda generator: HELPERS + BufferProgram(generator).build("f"),
    "floats": lambda generator: ControlProgram(generator, True).build("f"),
    "integers": lambda generator: ControlProgram(generator, False).build("f"),
    "cast cycles": lambda generator: SelectProgram(generator, ["f16", "f32"]).build("f"),
    "roundings": lambda generator: RoundingProgram(generator.randrange(1 << 30), 0.0).text(),
}


def remarks_after(text, passes):
    module = castopt.parse(text)
    module.run(passes)
    before, remarks = module.text(), module.remarks()
    assert module.text() == before
    return remarks


def check_hints(text, passes):
    """Returns the number of hints."""
    hinted = [remark for remark in remarks_after(text, passes) if remark.hint]
    for hint in {remark.hint for remark in hinted}:
        removed = {remark.location for remark in remarks_after(text, f"{passes},{hint}") if remark.outcome == "removed"}
        assert [remark.message for remark in hinted if remark.hint == hint and remark.location not in removed] == []
    return len(hinted)


@pytest.mark.long
@pytest.mark.parametrize("passes", FIRST_PASSES)
def test_hints_on_the_lit_suite(passes):
    count = 0
    for text in lit_inputs():
        with contextlib.suppress(castopt.InputError):  # some tests need a dialect file
            count += check_hints(text, passes)
    assert count > 50


@pytest.mark.parametrize("passes", FIRST_PASSES)
def test_hints_on_random_programs(passes, seed):
    generator = random.Random(seed)
    assert sum(check_hints(make(generator), passes) for make in PROGRAMS.values() for _ in range(8)) > 0


def test_widen_ops_is_suggested_for_narrow_arithmetic():
    hint = "remove-redundant-casts{widen-ops=true}"
    text = """func.func @f(%x: f32) -> f32 {
      %half = arith.truncf %x : f32 to f16
      %square = arith.mulf %half, %half : f16
      %wide = arith.extf %square : f16 to f32
      return %wide : f32
    }"""
    assert [remark.hint for remark in remarks_after(text, "remove-redundant-casts")] == [hint, hint]
