"""A model's graphs with their names resolved, their nodes in order, and a type for each value where one is known."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from onnx import (
    GraphProto,
    ModelProto,
    NodeProto,
    SparseTensorProto,
    TensorProto,
    TypeProto,
    ValueInfoProto,
    checker,
    helper,
    shape_inference,
)

from castopt.diagnostics import MalformedError
from castopt.onnx.elements import SCHEMA_CODES
from castopt.onnx.opset import opset_of, parameter_at, parameters_of

Initializer: TypeAlias = TensorProto | SparseTensorProto

INFERENCE_ERRORS = (shape_inference.InferenceError, checker.ValidationError, ValueError, RuntimeError)
# Before this version of the format, every initializer had to be an input too, and no caller can override it.
FIRST_WITH_OVERRIDES = 4


@dataclass(eq=False)
class Variable:
    name: str
    type: TypeProto = field(default_factory=TypeProto)
    is_shadowing: bool = False  # whether a graph around its own has the same name
    is_overridable: bool = False  # whether it is an initializer that the caller may replace
    ssa_name: str = ""


class Node(NamedTuple):
    """A node or an initializer. An input or an output that is left out is None."""

    proto: NodeProto | Initializer
    inputs: Sequence[Variable | None]
    outputs: Sequence[Variable | None]
    bodies: Sequence[Graph] = ()


class Graph(NamedTuple):
    proto: GraphProto
    scope: ChainMap[str, Variable]
    arguments: list[Variable]
    nodes: list[Node]
    results: list[Variable]

    def walk(self) -> Iterator[Node]:
        for node in self.nodes:
            yield node
            for body in node.bodies:
                yield from body.walk()


def resolved(model: ModelProto) -> Graph:
    """Sorts the model's nodes if it must. Raises `MalformedError` for a name that is undefined or defined twice."""
    _sort(model.graph)
    try:
        inferred = shape_inference.infer_shapes(model, data_prop=True)
    except INFERENCE_ERRORS:
        inferred = model
    graph = _resolved(model.graph, inferred.graph, ChainMap(), model.ir_version >= FIRST_WITH_OVERRIDES)
    _spread_elements(graph, opset_of(model))
    return graph


def subgraphs(node: NodeProto) -> list[GraphProto]:
    """In the order of the op's regions, which for an If starts with the branch for true."""
    attributes = sorted(node.attribute, key=lambda attribute: attribute.name != "then_branch")
    return [graph for each in attributes for graph in ([each.g] if each.HasField("g") else each.graphs)]


def values_of(initializer: Initializer) -> TensorProto:
    """The tensor that has the initializer's name and element type."""
    return initializer.values if isinstance(initializer, SparseTensorProto) else initializer


def _initializers(graph: GraphProto) -> list[Initializer]:
    return [*graph.initializer, *graph.sparse_initializer]


def _check_names(graph: GraphProto) -> None:
    """protobuf gives bytes in place of a string that is not UTF-8."""
    values = (*graph.input, *graph.output, *map(values_of, _initializers(graph)))
    of_nodes = (name for node in graph.node for name in (node.op_type, *node.input, *node.output))
    for name in (*of_nodes, *(value.name for value in values)):
        if not isinstance(name, str):
            raise MalformedError(f"the name {name!r} is not UTF-8")


def _sort(graph: GraphProto) -> set[str]:
    """Puts each node after those that it reads, as some converters do not. Returns the names read from outside."""
    _check_names(graph)
    needs = [[*node.input, *(name for body in subgraphs(node) for name in sorted(_sort(body)))] for node in graph.node]
    definers = {name: index for index, node in enumerate(graph.node) for name in node.output if name}
    order: dict[int, None] = {}
    entered: set[int] = set()
    waiting = list(reversed(range(len(needs))))
    while waiting:
        if (index := waiting[-1]) in entered:
            order[waiting.pop()] = None  # in a cycle, a name is then read before it is defined
        else:
            entered.add(index)
            waiting += (definers[name] for name in needs[index] if definers.get(name, index) not in entered)
    if list(order) != sorted(order):
        nodes = [graph.node[index] for index in order]
        del graph.node[:]
        graph.node.extend(nodes)
    own = {*definers, *(value.name for value in graph.input), *(values_of(each).name for each in _initializers(graph))}
    return {*(name for names in needs for name in names), *(value.name for value in graph.output)} - own


def _resolved(proto: GraphProto, inferred: GraphProto, outer: ChainMap[str, Variable], may_override: bool) -> Graph:
    scope, inputs = outer.new_child(), {value.name for value in proto.input}
    types = _stated_types([*inferred.value_info, *inferred.output, *inferred.input])

    def define(name: str, type_: TypeProto | None = None) -> Variable:
        if name in scope.maps[0]:
            raise MalformedError(f"'{name}' is defined twice")
        scope[name] = Variable(name, type_ or types.get(name) or TypeProto(), is_shadowing=name in outer)
        return scope[name]

    def look_up(name: str, reader: str) -> Variable:
        if name not in scope:
            raise MalformedError(f"{reader} '{name}', which is not defined before it")
        return scope[name]

    nodes = []
    for initializer in _initializers(proto):
        name, code = values_of(initializer).name, values_of(initializer).data_type
        is_overridable = may_override and name in inputs
        own_type = helper.make_tensor_type_proto(code, list(initializer.dims))
        variable = define(name, types.get(name, own_type) if is_overridable else own_type)
        variable.is_overridable = is_overridable
        nodes.append(Node(initializer, [], [variable]))
    defaults = set(scope.maps[0])
    arguments = [define(value.name) for value in proto.input if value.name not in defaults]
    for node, typed in zip(proto.node, inferred.node, strict=True):
        operands = [
            look_up(name, f"the node '{node.name or node.op_type}' reads") if name else None for name in node.input
        ]
        bodies = [_resolved(*pair, scope, may_override) for pair in zip(subgraphs(node), subgraphs(typed), strict=True)]
        nodes.append(Node(node, operands, [define(name) if name else None for name in node.output], bodies))
    return Graph(proto, scope, arguments, nodes, [look_up(value.name, "a graph gives") for value in proto.output])


def _stated_types(values: Sequence[ValueInfoProto]) -> dict[str, TypeProto]:
    """Copies of the types, which can be filled in. Of two for one name, the later counts."""
    return {
        value.name: TypeProto.FromString(value.type.SerializeToString()) for value in values if _is_known(value.type)
    }


def _is_known(type_: TypeProto) -> bool:
    kind = type_.WhichOneof("value")
    return bool(type_.tensor_type.elem_type) if kind == "tensor_type" else kind is not None


def _spread_elements(graph: Graph, opset: int) -> None:
    """Gives an element type to each value that a schema ties to a known one.

    ONNX's inference stops at an op of another domain. But the operands of a MatMul share a type, so if one of them
    were left unknown, a pass could change the other alone.
    """
    groups = [group for node in graph.walk() for group in _tied_values(node, opset)]
    groups_of: dict[Variable, list[list[Variable]]] = {}
    for group in groups:
        for variable in group:
            groups_of.setdefault(variable, []).append(group)
    while groups:
        group = groups.pop()
        code = max(variable.type.tensor_type.elem_type for variable in group)
        for variable in group if code else ():
            if not _is_known(variable.type):
                variable.type.tensor_type.elem_type = code
                groups += groups_of[variable]


def _tied_values(node: Node, opset: int) -> list[list[Variable]]:
    """The values of each type parameter. One whose type the node fixes is grouped with a stand-in of that type."""
    proto = node.proto
    if not isinstance(proto, NodeProto):
        return []
    groups: dict[str, list[Variable]] = {}
    for formals, variables in zip(parameters_of(proto.domain, proto.op_type, opset), (node.inputs, node.outputs)):
        for index, variable in enumerate(variables):
            if variable and (formal := parameter_at(formals, index)) and formal.is_homogeneous:
                fixed = [SCHEMA_CODES.get(text, 0) for text in formal.types] if len(formal.types) == 1 else []
                if proto.op_type == "Cast" and variables is node.outputs:
                    fixed = [
                        each.i for each in proto.attribute if each.name == "to" and each.i in SCHEMA_CODES.values()
                    ]
                groups.setdefault(formal.type_name, []).append(variable)
                groups[formal.type_name] += (Variable("", helper.make_tensor_type_proto(code, None)) for code in fixed)
    return list(groups.values())
