"""Finds the row of an op by its name."""

from __future__ import annotations

from collections.abc import Iterable
from importlib import import_module

from castopt.ir.spec import OpSpec, Role

BUILT_IN = (
    *("affine", "arith", "bufferization", "builtin", "cf", "chlo", "complex", "flow", "func", "gpu", "linalg"),
    *("llvm", "math", "memref", "mhlo", "migraphx", "ml_program", "onnx", "quant", "rock", "scf", "sdy", "shape"),
    *("stablehlo", "tensor", "torch", "torch_c", "tosa", "tt", "ttg", "ub", "util", "vector"),
)

# Names that are written without their dialect, now or in older versions of MLIR.
SHORT_NAMES = {
    "call": "func.call",
    "func": "func.func",
    "memref_cast": "memref.cast",
    "module": "builtin.module",
    "return": "func.return",
    "tensor_cast": "tensor.cast",
    "unrealized_conversion_cast": "builtin.unrealized_conversion_cast",
}


class Dialects:
    """Looks ops up by name. A built-in dialect is imported when one of its ops is first seen."""

    def __init__(self, own_rows: Iterable[OpSpec] = (), shaped_types: Iterable[str] = ()) -> None:
        self.shaped_types = frozenset(shaped_types)  # a private dialect's types that are written like a tensor
        self._own_rows = tuple(own_rows)
        self._tables: dict[str, dict[str, list[OpSpec]]] = {}

    def table(self, dialect: str) -> dict[str, list[OpSpec]]:
        """The rows of each op, in the order in which they are tried."""
        if dialect not in self._tables:
            table = self._tables[dialect] = {}
            for row in _built_in_rows(dialect):
                table.setdefault(row.name, []).append(row)
            # A dialect file keeps its meaning when castopt learns an op that it declares.
            table.update((row.name, [row]) for row in self._own_rows if row.dialect == dialect)
        return self._tables[dialect]

    def rows_of(self, name: str) -> list[OpSpec]:
        """The op's own rows, or else the `prefix.*` row that covers it."""
        name = SHORT_NAMES.get(name, name)
        table = self.table(name.partition(".")[0])
        if name in table:
            return table[name]
        parts = name.split(".")
        for length in (2, 1):
            if covering := table.get(".".join(parts[:length]) + ".*"):
                return [row._replace(name=name) for row in covering]
        return []

    def find(self, name: str) -> OpSpec | None:
        """The op's most general row."""
        return found[-1] if (found := self.rows_of(name)) else None

    def rows_like(self, spec: OpSpec) -> list[OpSpec]:
        """The ops that are written as this one is, itself first."""
        rows = (row for listed in self.table(spec.dialect).values() for row in listed)
        return [spec, *(row for row in rows if row.syntax == spec.syntax and row != spec)]

    def casts_like(self, spec: OpSpec) -> list[OpSpec]:
        """The casts that can be written in place of this one, itself first."""
        return [row for row in self.rows_like(spec) if row.role is Role.CAST]


def _built_in_rows(dialect: str) -> list[OpSpec]:
    """A row that lists no element types has those of its dialect."""
    if dialect not in BUILT_IN:
        return []
    module = import_module(f"{__package__}.{dialect}")
    takes = getattr(module, "TAKES", "")
    return [row if row.takes else row._replace(takes=takes) for row in module.ROWS]
