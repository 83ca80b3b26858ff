"""The output runs on XLA for programs in which some releases cannot run a bf16 dot with an f32 result."""

import json
import subprocess
import sys

import pytest

import castopt
from castopt.comparison.inputs import seeded_inputs
from castopt.comparison.program import read_program
from tests.backends import neighbours

pytestmark = pytest.mark.needs("xla")


@pytest.fixture(scope="module")
def programs():
    return json.loads(subprocess.check_output([sys.executable, "-P", neighbours.__file__]))


@pytest.mark.long
@pytest.mark.parametrize("name", neighbours.NEIGHBOURS)
@pytest.mark.parametrize("passes", ["remove-redundant-casts", "promote-floats"])
def test_the_program_still_runs(run, programs, name, passes):
    text = programs[name]
    run("xla", castopt.optimize(text, passes), seeded_inputs(read_program(text)))
