"""Modules, functions and globals: the builtin, func and ml_program dialects."""

from castopt.dialects.definitions import ANYTHING, FUNCTIONAL, define, function, global_loads
from castopt.ir.spec import Role, Trait

TAKES = {"func": "any"}

DEFINITIONS = [
    *define("builtin: module", Role.OTHER, ANYTHING, Trait.SYMBOL_TABLE),
    *define(
        "builtin: unrealized_conversion_cast",
        Role.UNREALIZED_CAST,
        "(? values : types(operands) ?) to types(results) attrs",
        Trait.PURE,
    ),
    *function("func"),
    *define("func: call", Role.CALL, FUNCTIONAL),
    *define("ml_program: global", Role.GLOBAL, "... (? ( literal : type(element) ) ?) : type(element) attrs"),
    *global_loads("ml_program: global_load global_load_const"),
]
