import os

from tests.conftest import why_missing

# These tests import onnx as they are collected, which is before a mark could skip them.
if why_missing("onnx") and os.environ.get("CASTOPT_TOOLS") != "required":
    collect_ignore_glob = ["test_*.py"]
