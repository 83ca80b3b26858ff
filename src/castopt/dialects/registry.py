"""Finds the definitions of an op by its name."""

from __future__ import annotations

from collections.abc import Iterable

from castopt.dialects import (
    affine,
    arith,
    builtin,
    control_flow,
    gpu,
    iree,
    linalg,
    llvm,
    memref,
    migraphx,
    onnx,
    quant,
    rock,
    spirv,
    stablehlo,
    tensor,
    torch,
    tosa,
    triton,
    vector,
)
from castopt.dialects.matrices import MATRIX
from castopt.ir.spec import OpSpec, Role, Trait

_FILES = (
    *(affine, arith, builtin, control_flow, gpu, iree, linalg, llvm, memref, migraphx),
    *(onnx, quant, rock, spirv, stablehlo, tensor, torch, tosa, triton, vector),
)
_TAKES: dict[str, str] = {dialect: types for file in _FILES for dialect, types in file.TAKES.items()}
_DEFINITIONS: dict[str, list[OpSpec]] = {}
for _spec in (spec for file in _FILES for spec in file.DEFINITIONS):
    _DEFINITIONS.setdefault(_spec.dialect, []).append(_spec)
BUILT_IN = frozenset(_DEFINITIONS)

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
    """Looks ops up by name."""

    def __init__(self, own_specs: Iterable[OpSpec] = (), shaped_types: Iterable[str] = ()) -> None:
        self.shaped_types = frozenset((MATRIX, *shaped_types))  # the types of dialects that are written like a tensor
        self.own_specs = tuple(own_specs)  # from dialect files
        self._tables: dict[str, dict[str, list[OpSpec]]] = {}

    def table(self, dialect: str) -> dict[str, list[OpSpec]]:
        """The definitions of each op, in the order in which they are tried."""
        if dialect not in self._tables:
            table = self._tables[dialect] = {}
            for spec in _DEFINITIONS.get(dialect, ()):
                # A definition that lists no element types has those of its dialect.
                table.setdefault(spec.name, []).append(spec._replace(takes=spec.takes or _TAKES.get(dialect, "")))
            # A dialect file keeps its meaning when castopt learns an op that it declares.
            table.update((spec.name, [spec]) for spec in self.own_specs if spec.dialect == dialect)
        return self._tables[dialect]

    def specs_of(self, name: str) -> list[OpSpec]:
        """The op's own definitions, or else those of the `prefix.*` that covers it."""
        name = SHORT_NAMES.get(name, name)
        table = self.table(name.partition(".")[0])
        if name in table:
            return table[name]
        parts = name.split(".")
        for length in (2, 1):
            if covering := table.get(".".join(parts[:length]) + ".*"):
                return [spec._replace(name=name) for spec in covering]
        return []

    def find(self, name: str) -> OpSpec | None:
        """The op's most general definition."""
        return found[-1] if (found := self.specs_of(name)) else None

    def specs_like(self, spec: OpSpec) -> list[OpSpec]:
        """The ops of the same dialect that have the same syntax, starting with this one."""
        others = (other for listed in self.table(spec.dialect).values() for other in listed)
        return [spec, *(other for other in others if other.syntax == spec.syntax and other != spec)]

    def casts_like(self, spec: OpSpec) -> list[OpSpec]:
        """The casts that can be written in place of this one, starting with this one."""
        return [other for other in self.specs_like(spec) if other.role is Role.CAST and _may_stand_for(other, spec)]


def _may_stand_for(cast: OpSpec, other: OpSpec) -> bool:
    """A cast keeps its attributes when it gets another name, so a dialect file must declare them for both."""
    if Trait.FROM_FILE not in cast.traits | other.traits:
        return True
    has_attributes = cast.attributes == "*" or set(other.attributes.split()) <= set(cast.attributes.split())
    return has_attributes and cast.traits == other.traits
