from contextlib import ExitStack

import pytest

from castopt.comparison.program import read_program
from castopt.comparison.runner import Runner


@pytest.fixture(scope="package")
def runner():
    """One child process for each back end, since starting one takes longer than most programs."""
    with ExitStack() as stack:
        yield {name: stack.enter_context(Runner(name)) for name in ("xla", "iree", "mlir-runner")}


@pytest.fixture
def run(runner):
    def run(backend, text, inputs, strict=False):
        return runner[backend].run(read_program(text), [inputs], strict=strict).outputs[0]

    return run
