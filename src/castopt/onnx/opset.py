"""What the schemas of a model's opset allow."""

from __future__ import annotations

from collections.abc import Collection
from functools import cache
from typing import Any, NamedTuple

from onnx import ModelProto, defs

from castopt.dialects import Dialects
from castopt.ir.spec import OpSpec, Role
from castopt.onnx.elements import ELEMENTS, SCHEMA_CODES

STANDARD_DOMAINS = ("", "ai.onnx")

_FLOAT = "tensor(float)"
_FIRST_WITH_NUMBERED_CAST = 6  # in earlier opsets, a Cast names its type with a string


class Parameter(NamedTuple):
    type_name: str  # such as `T`
    types: Collection[str]
    is_homogeneous: bool
    is_variadic: bool


def opset_of(model: ModelProto) -> int:
    return max((entry.version for entry in model.opset_import if entry.domain in STANDARD_DOMAINS), default=0)


@cache
def schema_of(op_type: str, opset: int) -> defs.OpSchema | None:
    """None also for an opset that is newer than the installed package, in which the op may have changed."""
    is_known = 0 < opset <= defs.onnx_opset_version() and defs.has(op_type, opset)
    return defs.get_schema(op_type, opset) if is_known else None


@cache
def parameters_of(domain: str, op_type: str, opset: int) -> tuple[list[Parameter], list[Parameter]]:
    """The inputs and the outputs of an op, also of one that onnxruntime defines. An unknown op has none."""
    domain = "" if domain in STANDARD_DOMAINS else domain
    is_fused = domain == "com.microsoft" or (not domain and op_type.endswith("LayerNormalization"))
    if not domain and (schema := schema_of(op_type, opset)):
        inputs, outputs = (
            [Parameter(one.type_str, one.types, one.is_homogeneous, one.option.name == "Variadic") for one in formals]
            for formals in (schema.inputs, schema.outputs)
        )
    elif is_fused and (own := _onnxruntime_schemas().get((domain, op_type))):
        inputs, outputs = (
            [Parameter(one.typeStr, one.types, one.isHomogeneous, one.option.name == "Variadic") for one in formals]
            for formals in (own.inputs, own.outputs)
        )
    else:
        inputs, outputs = [], []
    return inputs, outputs


@cache
def _onnxruntime_schemas() -> dict[tuple[str, str], Any]:
    """Those of the fused ops that its optimizer writes. It puts its layer norms in ONNX's own domain, in any opset."""
    try:
        from onnxruntime.capi.onnxruntime_pybind11_state import get_all_operator_schema
    except ImportError:
        return {}
    return {(schema.domain, schema.name): schema for schema in get_all_operator_schema() if schema.since_version == 1}


def parameter_at(parameters: list[Parameter], index: int) -> Parameter | None:
    """The parameter that an input or an output of a node stands for. The last may stand for many."""
    is_variadic = parameters and parameters[-1].is_variadic
    return parameters[min(index, len(parameters) - 1)] if index < len(parameters) or is_variadic else None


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
