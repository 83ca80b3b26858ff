"""castopt removes needless casts from MLIR text, and adds needed ones. The names here are its public API.

They are imported on first use. So the command can take over Ctrl-C before anything slow happens, and a run that
compares nothing imports nothing for that.
"""

TYPE_CHECKING = False  # type checkers know this name; importing it would take longer than all else here
if TYPE_CHECKING:
    from castopt.api import Module, compare, diagnose, optimize, parse, parse_file, repair
    from castopt.comparison.result import Comparison
    from castopt.diagnosis.result import Diagnosis, Finding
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
    "diagnosis.result": ("Diagnosis", "Finding"),
    "comparison.result": ("Comparison",),
    "diagnostics": ("CastoptError", "CompareError", "Diagnostic", "InputError", "Location", "UsageError"),
    "report.remark": ("Remark",),
}

if not TYPE_CHECKING:  # with this in sight, a type checker would accept any name

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name == "jax":
            return import_module("castopt.jax")
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"castopt.{module}"), name)
        raise AttributeError(f"module 'castopt' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
