"""castopt removes casts from MLIR text. The names here are its public API."""

from typing import TYPE_CHECKING

from castopt.api import Module, compare, optimize, parse, parse_file
from castopt.diagnostics import CastoptError, CompareError, Diagnostic, InputError, Location, UsageError
from castopt.report.remark import Remark

if TYPE_CHECKING:
    from castopt.comparison.facts import Comparison

__version__ = "0.1.0"

__all__ = [
    "CastoptError",
    "CompareError",
    "Comparison",
    "Diagnostic",
    "InputError",
    "Location",
    "Module",
    "Remark",
    "UsageError",
    "__version__",
    "compare",
    "optimize",
    "parse",
    "parse_file",
]


def __getattr__(name: str) -> object:
    """A run that compares nothing imports nothing for it."""
    if name == "Comparison":
        from castopt.comparison.facts import Comparison

        return Comparison
    raise AttributeError(f"module 'castopt' has no attribute '{name}'")
