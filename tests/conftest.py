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


def pytest_addoption(parser):
    parser.addoption("--thorough", action="store_true", help="run every proof and many more random programs")


def pytest_configure(config):
    config.addinivalue_line("markers", "needs(*tools): skip, or with CASTOPT_TOOLS=required fail, without these tools")


def pytest_runtest_setup(item):
    for tool in (tool for marker in item.iter_markers("needs") for tool in marker.args):
        if not shutil.which(tool):
            stop = pytest.fail if os.environ.get("CASTOPT_TOOLS") == "required" else pytest.skip
            stop(f"{tool} is missing (Debian: {TOOL_PACKAGES[tool]})")


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize("seed", range(40 if metafunc.config.getoption("thorough") else 2))


@pytest.fixture(scope="session")
def thorough(request):
    return request.config.getoption("thorough")
