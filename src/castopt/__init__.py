"""castopt removes casts from MLIR text. The names here are its public API."""

from castopt.api import Module, optimize, parse, parse_file
from castopt.diagnostics import CastoptError, Diagnostic, InputError, Location, UsageError
from castopt.report.remark import Remark

__version__ = "0.1.0"

__all__ = [
    "CastoptError",
    "Diagnostic",
    "InputError",
    "Location",
    "Module",
    "Remark",
    "UsageError",
    "__version__",
    "optimize",
    "parse",
    "parse_file",
]
