# ruff: noqa: F821
"""lit's settings. `-Dfilecheck=llvm` uses LLVM's FileCheck in place of the one from PyPI."""

import os
import shutil
import sys

import lit.formats

config.name = "castopt"
config.test_format = lit.formats.ShTest()
config.test_exec_root = os.path.join(os.path.dirname(__file__), "build", "lit")
config.environment["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
config.environment.update(
    {name: os.environ[name] for name in ("HOME", "XDG_CACHE_HOME", "PYTHONPATH") if name in os.environ}
)

if shutil.which("mlir-opt-22") or os.environ.get("CASTOPT_TOOLS") == "required":
    config.available_features.add("mlir-opt-22")

uses_llvm = lit_config.params.get("filecheck") == "llvm"
config.substitutions.append((r"\bFileCheck\b", "FileCheck-22" if uses_llvm else "filecheck --reject-empty-vars"))
