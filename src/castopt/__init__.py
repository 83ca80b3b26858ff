"""castopt removes needless casts from MLIR text, and adds needed ones. The names here are its public API.

Each name is imported on first use. Those that run a model need numpy, whose import takes longer than most runs.
The command also has to handle Ctrl-C before any slow import starts.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from castopt.api import Module, compare, diagnose, optimize, parse, parse_file, repair
    from castopt.comparison.results.comparison import Comparison
    from castopt.comparison.results.diagnosis import Diagnosis, Finding
    from castopt.diagnostics import CastoptError, CompareError, Diagnostic, InputError, Location, UsageError
    from castopt.report.remark import Remark

__version__ = "0.1.0"

__all__ = [
    "CastoptError",
    "CompareError",
    "Comparison",
    "Diagnosis",
    "Diagnostic",
    "Finding",
    "InputError",
    "Location",
    "Module",
    "Remark",
    "UsageError",
    "__version__",
    "compare",
    "diagnose",
    "optimize",
    "parse",
    "parse_file",
    "repair",
]

_HOMES = {
    "api": ("Module", "compare", "diagnose", "optimize", "parse", "parse_file", "repair"),
    "comparison.results.comparison": ("Comparison",),
    "comparison.results.diagnosis": ("Diagnosis", "Finding"),
    "diagnostics": ("CastoptError", "CompareError", "Diagnostic", "InputError", "Location", "UsageError"),
    "report.remark": ("Remark",),
}

if not TYPE_CHECKING:  # a type checker that saw `__getattr__` would accept any name

    def __getattr__(name: str) -> object:
        if name in ("jax", "torch"):
            return import_module(f"castopt.{name}")
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"castopt.{module}"), name)
        raise AttributeError(f"module 'castopt' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
