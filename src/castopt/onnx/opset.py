"""What the schemas of a model's opset allow."""

from __future__ import annotations

from functools import cache

from onnx import ModelProto, defs

from castopt.dialects import Dialects
from castopt.ir.spec import OpSpec, Role
from castopt.onnx.elements import ELEMENTS, SCHEMA_CODES

STANDARD_DOMAINS = ("", "ai.onnx")

_FLOAT = "tensor(float)"
_FIRST_WITH_NUMBERED_CAST = 6  # in earlier opsets, a Cast names its type with a string


def opset_of(model: ModelProto) -> int:
    return max((entry.version for entry in model.opset_import if entry.domain in STANDARD_DOMAINS), default=0)


@cache
def schema_of(op_type: str, opset: int) -> defs.OpSchema | None:
    """None also for an opset that is newer than the installed package, in which the op may have changed."""
    is_known = 0 < opset <= defs.onnx_opset_version() and defs.has(op_type, opset)
    return defs.get_schema(op_type, opset) if is_known else None


def formal_at(formals: list[defs.OpSchema.FormalParameter], index: int) -> defs.OpSchema.FormalParameter | None:
    """The parameter that an input or an output of a node stands for. The last may stand for many."""
    is_variadic = formals and formals[-1].option == defs.OpSchema.FormalParameterOption.Variadic
    return formals[min(index, len(formals) - 1)] if index < len(formals) or is_variadic else None


class OpsetDialects(Dialects):
    """The op definitions, in which an ONNX op takes only the types that its schema allows."""

    def __init__(self, given: Dialects, opset: int) -> None:
        super().__init__(given.own_specs, given.shaped_types)
        self._opset = opset
        self._narrowed: dict[str, list[OpSpec]] = {}

    def table(self, dialect: str) -> dict[str, list[OpSpec]]:
        table = super().table(dialect)
        if dialect == "onnx" and not self._narrowed:
            self._narrowed = {name: list(map(self._in_opset, specs)) for name, specs in table.items()}
        return self._narrowed if dialect == "onnx" else table

    def _in_opset(self, spec: OpSpec) -> OpSpec:
        if spec.role is Role.YIELD:
            return spec  # the op around it is asked too
        schema, cast = schema_of(spec.name.partition(".")[2], self._opset), schema_of("Cast", self._opset)
        if schema is None or cast is None or self._opset < _FIRST_WITH_NUMBERED_CAST:
            return spec._replace(takes="")
        # A type that no Cast gives is of no use, even to an op that has it.
        allowed = _data_types(spec, schema) & set(cast.outputs[0].types)
        names = {ELEMENTS.get(SCHEMA_CODES.get(text, 0)) for text in allowed}
        return spec._replace(takes=" ".join(name for name in spec.takes.split() if name in names))


def _data_types(spec: OpSpec, schema: defs.OpSchema) -> set[str]:
    """The types that the data operands and the first result, as far as they can be floats, may all have."""
    inputs = schema.inputs[spec.data] if spec.data and len(schema.inputs) > 1 else schema.inputs
    choices = [set(formal.types) for formal in (*inputs, *schema.outputs[:1]) if _FLOAT in formal.types]
    return set.intersection(*choices) if choices else set()
