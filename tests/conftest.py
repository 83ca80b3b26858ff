import importlib.util
import os
import shutil

import pytest

TOOL_PACKAGES = {
    "mlir-opt-22": "mlir-22-tools",
    "mlir-runner-22": "mlir-22-tools",
    "mlir-translate-22": "mlir-22-tools",
    "dot": "graphviz",
    "patch": "patch",
    "git": "git",
    "make": "make",
}
EXTRA_MODULES = {"onnx": ["onnx", "onnxruntime"], "xla": ["jax"], "iree": ["iree", "iree.compiler", "iree.runtime"]}


def pytest_addoption(parser):
    parser.addoption("--thorough", action="store_true", help="run every proof and many more random programs")


def pytest_configure(config):
    config.addinivalue_line(
        "markers", "needs(*tools): skip, or with CASTOPT_TOOLS=required fail, without these programs or extras"
    )
    config.addinivalue_line("markers", "long: takes seconds, so `make test` leaves it to `make sweeps` and `make fuzz`")
    os.environ["LLVM_DISABLE_SYMBOLIZATION"] = "1"  # some inputs crash mlir-opt, and its stack trace takes a second


def why_missing(tool):
    if tool in EXTRA_MODULES:
        installed = all(importlib.util.find_spec(module) for module in EXTRA_MODULES[tool])
        return None if installed else f"{tool} is missing (pip install 'castopt[{tool}]')"
    return None if shutil.which(tool) else f"{tool} is missing (Debian: {TOOL_PACKAGES[tool]})"


def pytest_runtest_setup(item):
    for tool in (tool for marker in item.iter_markers("needs") for tool in marker.args):
        if reason := why_missing(tool):
            stop = pytest.fail if os.environ.get("CASTOPT_TOOLS") == "required" else pytest.skip
            stop(reason)


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        later = range(1, 40 if metafunc.config.getoption("thorough") else 2)
        metafunc.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in later)])
    if "slow_seed" in metafunc.fixturenames:  # for a test that takes seconds to compile its program
        metafunc.parametrize("slow_seed", range(12 if metafunc.config.getoption("thorough") else 1))


@pytest.fixture(scope="session")
def thorough(request):
    return request.config.getoption("thorough")
