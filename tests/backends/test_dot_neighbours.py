"""A dot that XLA runs with a bf16 result, and not with f32, because of an op beside it."""

import json
import subprocess
import sys

import pytest

import castopt
from castopt.comparison.backends import BackendError
from castopt.comparison.inputs import seeded_inputs
from castopt.comparison.program import read_program
from tests.backends import neighbours

pytestmark = pytest.mark.needs("xla")


@pytest.fixture(scope="module")
def programs():
    return json.loads(subprocess.check_output([sys.executable, "-P", neighbours.__file__]))


@pytest.mark.long
@pytest.mark.parametrize("name", neighbours.NEIGHBOURS)
def test_the_program_still_runs(run, programs, name):
    narrow, wide = programs[name]
    inputs = seeded_inputs(read_program(narrow))
    with pytest.raises(BackendError, match="DotThunk"):
        run("xla", wide, inputs)
    run("xla", castopt.optimize(narrow, "remove-redundant-casts"), inputs)
